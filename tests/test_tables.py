"""Signal tables and trip lists as people save them."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steerwake.core import files
from steerwake.core.errors import InputError
from steerwake.core.files import read_text
from steerwake.core.logs import open_log
from steerwake.core.rows import joined
from steerwake.core.vehicle.dbc import read_dbc
from steerwake.core.vehicle.profile import load_vehicle
from steerwake.train.data.trips import read_trips

CLEAN = "time,speed,steering_angle\n0,90,-1.5\n0.5,90,\n1,90,2.25\n1.5,90,0\n"
TRIPS = "log,driver,label,start,end\na.csv,d1,awake,0,90.5\na.csv,d1,very_fatigued,90.5,\n"


@pytest.fixture
def read(tmp_path):
    def run(content, profile=None):
        (tmp_path / "a.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        (tmp_path / "p.toml").write_text(profile or "")
        rows = joined(
            open_log(tmp_path / "a.csv", load_vehicle(profile and tmp_path / "p.toml")).rows
        )
        return rows["time"] / 1e6, rows["values"]

    return run


def table(header, *rows):
    return "\n".join([header, *rows]) + "\n"


def timed(header, *times):
    values = ("90,-1.5", "90,", "90,2.25", "90,0")
    return table(f"{header},speed,steering_angle", *map(",".join, zip(times, values, strict=True)))


GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "semicolons and decimal commas": GERMAN,
    "tabs, UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": GERMAN.replace("steering_angle", "Lenkwinkel [°]")
    .replace("\n", "\r\n")
    .encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "\ufeffSpeed, run 2\nStart time,08:00\n,,\n" + CLEAN,
    "separator hint": "sep=;\n" + GERMAN,
    "empty rows, a remark, a repeated header": CLEAN.replace(
        "\n1,", "\n\n,,\n# lap 2\ntime,speed,steering_angle\n1,"
    )
    + "End\n",
    "spaces, quotes and trailing commas": table(
        '"TIME", "Speed" , Steering Angle,',
        '0, 90, "-1.5",',
        "0.5,90,N/A,",
        '"1", 90, 2.25,',
        "1.5,9e1,+0,",
    ),
    "quoted decimal commas": table(
        "time,speed,steering_angle", '0,90,"-1,5"', '"0,5",90,', '1,90,"2,25"', '"1,5",90,0'
    ),
    "a row of units": table(
        "t,velocity,SWA", "ms,m/s,deg", "0,25,-1.5", "500,25,", "1000,25,2.25", "1500,25,0"
    ),
    "units as suffixes": table(
        "time_ms,vehicleSpeedMps,steer_deg", "0,25,-1.5", "500,25,", "1000,25,2.25", "1500,25,0"
    ),
    "grouped thousands": timed("time (us)", "0", '"500,000"', '"1,000,000"', '"1,500,000"'),
    "ns since 1970": timed(
        "timestamp", *(str(1_700_000_000 * 10**9 + n * 5 * 10**8) for n in range(4))
    ),
    "dates over midnight": timed(
        "Time",
        "31.12.2023 23:59:59.5",
        "01.01.2024 00:00:00",
        "01.01.2024 00:00:00.5",
        "01.01.2024 00:00:01",
    ),
    "American dates over noon": timed(
        "Time",
        "3/24/2024 11:59:59.5 AM",
        "3/24/2024 12:00:00 PM",
        "3/24/2024 12:00:00.5 PM",
        "3/24/2024 12:00:01 PM",
    ),
    "a change of zone": timed(
        "time",
        "2024-03-31T01:59:59.5+01:00",
        "2024-03-31T03:00:00+02:00",
        "2024-03-31T01:00:00.5Z",
        "2024-03-31T01:00:01Z",
    ),
    "minutes and seconds": timed("time", "00:59.5", "01:00.0", "01:00.5", "01:01.0"),
    "a time of day over midnight": timed(
        "time", "23:59:59.5", "00:00:00.0", "00:00:00.5", "00:00:01.0"
    ),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_gives_the_clean_result(read, content):
    (times, values), (clean_times, clean_values) = read(content), read(CLEAN)
    np.testing.assert_allclose(times - times[0], clean_times, atol=1e-6)
    np.testing.assert_allclose(values, clean_values, rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "message", "profile"),
    [
        (
            timed("time", "0", "500", "1000", "1500"),
            'time = { from = "time", unit = "s" }',
            'time = { unit = "ms" }',
        ),
        (
            timed("time", *(f"03/04/2024 08:00:0{s}" for s in (0, 0.5, 1, 1.5))),
            "day_first = true",
            "time = { day_first = true }",
        ),
        (
            CLEAN.replace("speed", "speed (furlongs)"),
            "unknown unit 'furlongs'",
            '[signals]\nspeed = { unit = "km/h" }',
        ),
        (CLEAN.replace("time", "clock"), "no time column", 'time = "Clock"'),
        (
            CLEAN.replace("speed,steering_angle", "a,b"),
            "no signal",
            '[signals]\nspeed = "a"\nsteering_angle = "B"',
        ),
        (
            CLEAN.replace("speed", "gps_speed,velocity").replace(",90,", ",1,90,"),
            "could be 'gps_speed' or 'velocity'",
            '[signals]\nspeed = { from = "velocity" }',
        ),
    ],
)
def test_an_ambiguity_is_named_and_a_profile_line_settles_it(read, content, message, profile):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert message in str(refusal.value)
    times, values = read(content, profile)
    np.testing.assert_array_equal(values, read(CLEAN)[1])
    np.testing.assert_allclose(np.diff(times), 0.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(".", ","), "line 2: has more cells than the header"),
        (CLEAN.replace("2.25", "2.2.5"), "line 4, steering_angle: '2.2.5' is not a number"),
        (CLEAN + "Mean,90,0.25\n", "line 6, time"),
        (CLEAN + ",90,1\n", "line 6, time: is empty"),
        (timed("time", "3", "2", "1", "0"), "runs backwards"),
        (timed("time", "0", "0", "0", "1"), "fractions of a second"),
        (timed("time", "0", "1", "2", "1e30"), "out of range"),
        (table("time,speed", '0,"1,234"'), "decimals or thousands"),
        (table("time,speed,Speed", "0,1,2"), "could be"),
        ("time,speed\n", "no rows"),
        ('{"time": 0, "speed": 1}\n{"time": \n{"time": 2}', "line 2"),
    ],
)
def test_bad_input_names_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.filterwarnings("error")
def test_odd_clocks_leak_no_warning_from_a_library(read):
    with pytest.raises(InputError, match="moves 0 s"):
        read(timed("time", *"5551"))
    with pytest.raises(InputError, match="is not a time"):
        read(table("time,speed", "2024-03-31T01:5O9:59:00,90"))


def test_long_names_in_any_case_and_pythons_nan(read):
    long = table("time,name,value", "0,speed,90", "1,SPEED,91", "2, Speed ,92")
    assert read(long)[1][:, 1].tolist() == [90, 91, 92]
    lines = '{"time": 0, "speed": NaN}\n{"time": 1, "speed": 90.5}\n'
    np.testing.assert_array_equal(read(lines)[1][:, 1], [np.nan, 90.5])


def test_utf_8_that_begins_far_into_a_file(tmp_path):
    (tmp_path / "a.csv").touch()
    (tmp_path / "trips.csv").write_text(TRIPS + "\n" * 70_000 + "a.csv,José,awake,,\n")
    assert read_trips(tmp_path / "trips.csv")[-1].driver == "josé"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(name=st.text("岛谅并仅éüЖ✅", min_size=1, max_size=9), rows=st.sampled_from([1, 9000]))
@settings(max_examples=25)
def test_any_script_is_read_as_written(tmp_path, encoding, name, rows):
    content = f"{name},{name}\n" * rows
    (tmp_path / "a").write_text(content, encoding)
    assert set(read_text(tmp_path / "a", 1 << 20).splitlines()) == {f"{name},{name}"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_long_file_whose_lines_end_in_a_carriage_return(tmp_path, encoding):
    (tmp_path / "a").write_bytes(("José,5°\r" * 20_000).encode(encoding))
    assert set(read_text(tmp_path / "a", 1 << 20).splitlines()) == {"José,5°"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_dbc_whose_first_degree_sign_comes_late(tmp_path, encoding):
    message = 'BO_ 1 STEERING: 8 X\n SG_ ANGLE : 0|16@1- (1,0) [0|0] "°" X\n'
    (tmp_path / "a.dbc").write_text('VERSION ""' + "\n" * 70_000 + message, encoding)
    assert read_dbc([tmp_path / "a.dbc"])[0].signal.unit == "°"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_block_never_ends_inside_a_line(tmp_path, monkeypatch, encoding, line_end):
    (tmp_path / "a").write_bytes(line_end.join(["José,5°"] * 20).encode(encoding))
    for size in range(24, 48):
        monkeypatch.setattr(files, "BLOCK", size)
        blocks = list(files.text_blocks(tmp_path / "a"))
        assert "".join(blocks) == "\n".join(["José,5°"] * 20)
        assert all(block.endswith("\n") for block in blocks[:-1])


def test_one_driver_in_two_spellings_is_one_driver(spans):
    assert len(spans(TRIPS.replace("d1,a", "José,a").replace("d1,v", "JOSE\u0301,v"))) == 2


def test_switches_in_words(read):
    values = read(table("time,speed,Lane Assist", "0,90,TRUE", "1,90,off", "2,90,"))[1]
    np.testing.assert_array_equal(values[:, 8], [1, 0, np.nan])


@pytest.fixture
def spans(tmp_path):
    def run(content, log_start=1709539200_000000):
        (tmp_path / "a.csv").touch()
        (tmp_path / "trips.csv").write_text(content)
        trip, *_ = read_trips(tmp_path / "trips.csv")
        return [
            (start / 1e6, end / 1e6, stretch.level)
            for start, end, stretch in trip.spans(log_start, 1800e6)
        ]

    return run


@pytest.mark.parametrize(
    "content",
    [
        TRIPS,
        "Study 4\n\nLog;Driver;Label;Start (s);End (s)\n"
        ".\\a.csv; D1 ;Awake;;90,5\n;;;;\na.csv;d1;Very fatigued;90,5;\n",
        "file,subject,KSS,start_ms,end_ms\na.csv,1,9,90500,\na.csv,1,6,0,90500\n",
        TRIPS.replace("90.5", "08:01:30.5").replace(",0,", ",8:00,"),
        TRIPS.replace("90.5", "2024-03-04 09:01:30.5+01:00"),
    ],
)
def test_trip_lists_as_people_save_them(spans, content):
    assert spans(content) == [(0, 90.5, 0), (90.5, np.inf, 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TRIPS.replace("awake", "awak"), "line 2: unknown label 'awak'"),
        (TRIPS.replace("awake", "3"), "kss column"),
        (TRIPS.replace("d1,very", ",very"), "line 3: driver is empty"),
        (TRIPS.replace("a.csv", "b.csv"), "no such log"),
        (TRIPS.replace("0,90.5", "0,100"), "lines 2 and 3.*overlap"),
        (TRIPS.replace("0,90.5", "50,40"), "end is not after start"),
        (TRIPS.replace("90.5", "2000"), "line 3: starts 2000 s into a.csv, which lasts 1800 s"),
        (TRIPS.replace("90.5", "08:75:00"), "is not a time"),
        (TRIPS.replace("end", "duration"), "cannot use the column"),
        (TRIPS.replace("driver", "who"), "needs the columns"),
        ("log,driver,kss\na.csv,d,10\n", "from 1 to 9"),
        ("log,driver,kss,label\na.csv,d,9,awake\n", "disagree"),
    ],
)
def test_a_bad_trip_list_names_its_line(spans, content, message):
    with pytest.raises(InputError, match=message):
        spans(content)


@pytest.mark.parametrize("log_start", [0, 1709517600_000000], ids=["from zero", "at 2:00"])
@pytest.mark.parametrize("end", ["15:00", "30:00"])
def test_minutes_and_seconds_are_never_taken_for_a_time_of_day(spans, log_start, end):
    with pytest.raises(InputError, match=r"line 2: .*minutes into a.csv"):
        spans(f"log,driver,label,start,end\na.csv,d,awake,0:00,{end}\n", log_start)


PROFILE = (
    'time = { unit = "s" }\n[signals]\nspeed = { from = ["speed"], scale = 2, invert = true }\n'
)
LONG = "time,name,value,unit\n0,speed,90,km/h\n0,swa,1.5,deg\n1,speed,91,km/h\n"
JSON_LINES = '{"time": 0, "speed": 90}\n{"time": 1, "speed": 91, "brake": true}\n'
pieces = st.sampled_from(
    [
        *"\n\r\t\0,;\"'.:-=[]{}()#eE9 ",
        "",
        "nan",
        "inf",
        "1e999",
        "9" * 30,
        "12:30",
        "99:99:99",
        "2024-13-45 ",
        "é",
        "٣",
        "null",
        "time",
        "speed",
        "#line",
    ]
)
edits = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 6), pieces), min_size=1, max_size=4)


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
@pytest.mark.parametrize(
    "original",
    [CLEAN, GERMAN, SAME["dates over midnight"], LONG, JSON_LINES, TRIPS, PROFILE],
    ids=range(7),
)
@given(edits=edits)
def test_any_edit_is_read_or_refused_but_never_crashes(read, spans, original, edits):
    content = original
    for at, length, piece in edits:
        at %= len(content) + 1
        content = content[:at] + piece + content[at + length :]
    try:
        if original == TRIPS:
            assert all(start < end for start, end, _ in spans(content))
        else:
            times, _ = read(CLEAN, content) if original == PROFILE else read(content)
            assert np.isfinite(times).all()
    except InputError as refusal:
        assert ".csv" in str(refusal) or ".toml" in str(refusal)
