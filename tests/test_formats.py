"""Every format of log gives the same drive, and every frame is accounted for."""

import gzip
import json
import time

import can
import numpy as np
import polars as pl
import pytest
from asammdf import MDF, Signal
from models import random_trained
from vehicles import FORMATS, j1939_frames, save

from steerwake.core.errors import InputError
from steerwake.core.logs import open_frames, open_log
from steerwake.core.rows import joined
from steerwake.core.vehicle.profile import load_vehicle
from steerwake.export import export
from steerwake.train.data.simulator import simulate_drive


@pytest.fixture(scope="module")
def drive(tmp_path_factory, monitor_json, cli):
    """Frames, a profile, a model, the monitor's verdicts and the decoded table."""
    folder = tmp_path_factory.mktemp("drive")
    messages = list(j1939_frames(simulate_drive(0, 0, 1.5, rate=20)))
    profile = folder / "truck.toml"
    profile.write_text(
        load_vehicle("j1939").path.read_text().replace('"j1939.dbc"', '"j1939"\nbus = "can0"')
    )
    model = random_trained(
        inputs=30, units=(8,), steps=3, window=64, hop=10, alert_threshold=0.02, count=4000
    )
    export(model, folder / "model.swb")
    log = save(messages, folder, "log")
    cli("convert", log, "--vehicle", profile, "--rate", 0, "-o", folder / "raw.parquet")
    expected = monitor_json(folder / "model.swb", log, "--vehicle", profile)
    assert expected[-1]["alert"] != "none"
    return (
        messages,
        profile,
        folder / "model.swb",
        expected,
        pl.read_parquet(folder / "raw.parquet"),
    )


def assert_same_verdicts(actual, expected):
    def column(lines, key):
        return [line[key] for line in lines]

    for key in ("state", "alert"):
        assert column(actual, key) == column(expected, key)
    for ours, theirs in zip(
        column(actual, "probabilities"), column(expected, "probabilities"), strict=True
    ):
        assert ours == (theirs and pytest.approx(theirs, abs=0.01))


@pytest.fixture
def far_away(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NZST-12NZDT,M9.5.0,M4.1.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("far_away")
@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_of_frames_gives_the_same_verdicts(drive, monitor_json, tmp_path, kind):
    messages, profile, model, expected, _ = drive
    log = save(messages, tmp_path, kind).rename(tmp_path / "no suffix")
    assert_same_verdicts(monitor_json(model, log, "--vehicle", profile), expected)
    opened = open_log(log, load_vehicle(profile))
    joined(opened.rows)
    assert opened.summary.counts["frames"] == len(messages)


@pytest.mark.usefixtures("far_away")
@pytest.mark.parametrize("kind", ["csv", "parquet", "ndjson"])
@pytest.mark.parametrize("form", ["wide", "dates", "long", "long, by name"])
def test_each_form_of_table_gives_the_same_verdicts(drive, monitor_json, tmp_path, kind, form):
    *_, model, expected, table = drive
    if form == "dates":
        table = table.with_columns((pl.col("time") * 1e6).round().cast(pl.Int64).cast(pl.Datetime))
    elif form != "wide":
        table = table.unpivot(index="time", variable_name="name").drop_nulls()
        table = table.sort("time" if form == "long" else "name", maintain_order=True)
    getattr(table, f"write_{kind}")(tmp_path / "table")
    assert_same_verdicts(monitor_json(model, tmp_path / "table"), expected)


def test_decoded_mf4_channels_with_their_own_units_and_times(drive, monitor_json, tmp_path):
    *_, model, expected, table = drive
    units = {"speed": ("VehicleSpeed", "m/s", 3.6), "steering_angle": ("SWA", "rad", 180 / np.pi)}
    with MDF() as mdf:
        for signal in table.columns[1:]:
            times, values = table.select("time", signal).drop_nulls().to_numpy().T
            name, unit, size = units.get(signal, (signal, "", 1))
            mdf.append(Signal(values / size, times - 1.7e9, unit, name))
        mdf.save(tmp_path / "decoded.mf4")
    assert_same_verdicts(monitor_json(model, tmp_path / "decoded.mf4"), expected)


def test_a_gzipped_blf_and_a_log_of_another_vehicle(drive, cli, tmp_path):
    messages, _, model, *_ = drive
    (tmp_path / "zipped").write_bytes(gzip.compress(save(messages, tmp_path, "blf").read_bytes()))
    assert len(frames_of(tmp_path / "zipped")[0]) == len(messages)
    other = save(messages[3::4], tmp_path, "log")
    assert "no value" in cli("monitor", model, other, "--vehicle", "j1939", status=2).stderr


def frames_of(path):
    source, chunks = open_frames(path)
    frames = [frame for chunk in chunks for frame in chunk]
    return [
        (source.buses[f["bus"]], int(f["id"]), bytes(f["data"][: f["length"]])) for f in frames
    ], source


@pytest.mark.parametrize(
    "kind", [kind for kind in FORMATS if kind != "trc"]
)  # python-can writes no FD TRC
def test_can_fd_and_empty_frames(tmp_path, kind):
    messages = [
        can.Message(1.7e9, 0x10, False, channel="can0", data=bytes(range(64)), is_fd=True),
        can.Message(1.7e9 + 1, 0x10, True, channel="can2", data=bytes(range(12)), is_fd=True),
        can.Message(1.7e9 + 2, 0x7FF, False, channel="can0", data=b""),
        can.Message(1.7e9 + 3, 0x1, False, channel="can0", data=b"LOBJLOBJ"),
    ]
    assert frames_of(save(messages, tmp_path, kind))[0] == [
        ("can0", 0x10, bytes(range(64))),
        ("can2", 0x80000010, bytes(range(12))),
        ("can0", 0x7FF, b""),
        ("can0", 0x1, b"LOBJLOBJ"),
    ]


@pytest.mark.filterwarnings("error")
def test_asc_in_decimal_with_negative_and_relative_times(tmp_path):
    (tmp_path / "a").write_text(
        "date Mo Okt 2 08:00:00 MESZ 2023\nbase dec  timestamps relative\n"
        " -0,5 1 256 Rx d 2 255 10\n 0.25 1 Statistic: D 0\n 0.5 2 256x Tx d 1 7\n"
        " 0.1 1 ErrorFrame\n 0.1 1 256 Rx d 2 300 1\n 0.1 1 256 Rx d 8 1 2"
    )
    frames, source = frames_of(tmp_path / "a")
    assert frames == [("can0", 256, b"\xff\x0a"), ("can1", 0x80000100, b"\x07")]
    assert next(open_frames(tmp_path / "a")[1])["time"].tolist() == [-500_000, 250_000]
    assert +source.counts == {"events": 1, "without_data": 1, "unreadable": 2}
    assert source.epoch == 1696233600_000000


def test_trc_with_can_fd_and_lines_that_are_no_frames(tmp_path):
    (tmp_path / "a").write_text(
        ";$FILEVERSION=2.1\n;$STARTTIME=25569.5\n;$COLUMNS=N,O,T,B,I,d,R,L,D\n\n"
        f" 1 1,5 FD 12 00000010 Rx - 9 {'0A ' * 12}\n 2 2.0 RR 1 0300 Rx - 1\n"
        " 3 2.0005 DT 1 0300 Tx - 1 FF\n 4 3.0 DT 1 0300 Rx - 2 FF\n 5 3.0 D"
    )
    frames, source = frames_of(tmp_path / "a")
    assert frames == [("can11", 0x80000010, b"\n" * 12), ("can0", 0x300, b"\xff")]
    assert (next(open_frames(tmp_path / "a")[1])["time"] - 43200e6).tolist() == [1500, 2001]
    assert +source.counts == {"without_data": 1, "unreadable": 2}


@pytest.mark.parametrize("separator", ",;\t")
def test_savvycan_through_a_spreadsheet(tmp_path, separator):
    rows = [
        "Monday",
        "TIME STAMP|ID|Extended|Dir|Bus|LEN|D1|D2|D3",
        '"1,5"|"0x10"|TRUE||0|2| 0|"FF"|',
        "||||||||",
        "2000000|7ff|false|Rx|1|1|7",
        "1.7E+15|7ff|false|Rx|1|1|7",
    ]
    (tmp_path / "a").write_text("\r\n".join(rows).replace("|", separator))
    frames, source = frames_of(tmp_path / "a")
    assert frames == [("can0", 0x80000010, b"\0\xff"), ("can1", 0x7FF, b"\x07")]
    assert next(open_frames(tmp_path / "a")[1])["time"].tolist() == [1_500_000, 2_000_000]
    assert (+source.counts, source.first_unreadable) == ({"unreadable": 1}, 6)


REFUSALS = (
    "is a damaged BLF file",
    "is a damaged or cut-off MF4 file",
    "damaged gzip data",
    "is damaged or unknown",
    "has no CAN data frames",
    "most lines are not frames of this format",
    # With the first line or bytes lost:
    "is empty",
    "has no header row",
    "save it from SavvyCAN again",
)


def rows_or_refusal(path):
    try:
        return joined(open_log(path, load_vehicle("j1939")).rows)
    except InputError as error:
        return str(error)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_a_cut_off_or_damaged_log_is_read_in_part_or_refused(drive, tmp_path, kind):
    whole = save(drive[0][:200], tmp_path, kind)
    content, path = whole.read_bytes(), tmp_path / "copy"
    all_rows, rng = rows_or_refusal(whole), np.random.default_rng(0)
    for at in rng.integers(1, len(content), 25):
        cut_off, overwritten = content[:at], content[:at] + rng.bytes(3) + content[at + 3 :]
        for changed in (cut_off, overwritten):
            path.write_bytes(changed)
            result = rows_or_refusal(path)
            if isinstance(result, str):
                assert result.startswith(str(path))
                cause = result.removeprefix(str(path))
                assert any(refusal in cause for refusal in REFUSALS), cause
            else:
                assert len(result) <= 151
                if changed is cut_off:  # only the last row may have lost something
                    for field in ("time", "values"):
                        kept = result[field][:-1]
                        np.testing.assert_array_equal(kept, all_rows[field][: len(kept)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04 workbook", "save it as CSV"),
        (bytes(range(256)) * 9, "not a log"),
        (b"  can0  123   [1]  00\n", "no times"),
        (b"(1.0) can0 123#00\n" + b"0" * 10_000_000, "line over the limit"),
        (gzip.compress(b"(1.0) can0 123#00\n" + b"\n" * 200_000_000), "expands more than"),
        (b"(1.0) can0 123#00\n" + b"junk\n" * 9, "most lines are not frames"),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_cause(cli, tmp_path, content, message):
    (tmp_path / "log").write_bytes(content)
    assert message in cli("inspect", tmp_path / "log", "--vehicle", "j1939", status=2).stderr


@pytest.mark.parametrize("kind", ["log", "asc", "blf", "trc", "savvycan"])
def test_a_log_of_too_many_buses_is_refused(tmp_path, kind):
    messages = [can.Message(1.7e9, 1, False, channel=f"can{n}", data=b"1") for n in range(33)]
    assert len(frames_of(save(messages[:32], tmp_path, kind))[1].buses) == 32
    with pytest.raises(InputError, match="over 32 buses"):
        frames_of(save(messages, tmp_path, kind))


def test_other_tools_files_read_as_python_can_reads_them(shared):
    files = [
        path
        for path in (shared / "formats").glob("*/*")
        if {".asc", ".blf", ".trc", ".log"} & set(path.suffixes)
    ]
    assert len(files) > 25
    for path in files:
        with can.LogReader(path) as reader:
            theirs = [m for m in reader if m.data and not m.is_error_frame]
        ours = [(frame_id & 0x1FFFFFFF, data) for _, frame_id, data in frames_of(path)[0] if data]
        assert ours == [(m.arbitration_id, bytes(m.data)) for m in theirs], path
    savvycan = [
        frames_of(shared / "formats/savvycan" / name)[0]
        for name in ("GVRET_Log.csv", "candump.log")
    ]
    assert {frame[1:] for frame in savvycan[0][:5]} & {frame[1:] for frame in savvycan[1][:5]}


def raw(cli, log, tmp_path, *options):
    result = cli("convert", log, "--rate", 0, "-o", tmp_path / "out.csv", *options)
    return pl.read_csv(tmp_path / "out.csv").drop_nulls("steering_angle"), result.stderr


@pytest.mark.parametrize(
    ("name", "samples", "notices"),
    [
        ("short_payload.log", 114, ["6 frames", "too short"]),
        ("not_available.log", 60, ["60 frames", "not available"]),
        ("two_senders.log", 120, ["0x0B", "0x3E"]),
        ("clock_jump.log", 120, ["steps back", "jumps forward"]),
        ("cut_off.log", 120, ["line 121", "cut-off"]),
        ("negative_time.asc", 120, []),
    ],
)
def test_recorded_faults(cli, shared, tmp_path, name, samples, notices):
    table, said = raw(cli, shared / "faults" / name, tmp_path, "--vehicle", "j1939")
    np.testing.assert_allclose(table["steering_angle"], [10.02] * samples, atol=0.005)
    assert all(notice in said for notice in notices), said


def test_recorded_tables(cli, shared, tmp_path):
    table, _ = raw(cli, shared / "faults/spreadsheet.csv", tmp_path)
    assert (len(table), table.row(-1)) == (120, pytest.approx((5.95, 10, 89.32), abs=0.005))
    cli("convert", shared / "faults/late_steering.csv", "-o", tmp_path / "grid.csv")
    assert pl.read_csv(tmp_path / "grid.csv").drop_nulls()["time"][0] == 4


def test_j1939_senders_priorities_and_codes_that_are_not_data(cli, tmp_path):
    lines = ["18F0090B#00FB", "0CF0090B#327E", "18F0093E#B47A", "18F0090B#FFFF", "1CF0090B#327E"]
    (tmp_path / "log").write_text(
        "".join(f"({i / 10}) can0 {line}\n" for i, line in enumerate(lines))
    )
    table, said = raw(cli, tmp_path / "log", tmp_path, "--vehicle", "j1939")
    assert table["steering_angle"].round(2).to_list() == [10.02, 10.02]
    assert "sender = 0x3E" in said
    (tmp_path / "p.toml").write_text(
        'dbc = "j1939"\n[signals]\nsteering_angle = { from = "SteeringWheelAngle", sender = 0x3E }'
    )
    table, _ = raw(cli, tmp_path / "log", tmp_path, "--vehicle", tmp_path / "p.toml")
    assert table["steering_angle"].round().to_list() == [-40]


def test_the_recorded_truck_and_logan(cli, shared):
    def inspected(*arguments):
        return json.loads(cli("inspect", *arguments, "--json").stdout)

    truck, logan = shared / "j1939_truck", shared / "logan"
    for how in (("--vehicle", "j1939"), ("--dbc", next(truck.glob("*.dbc")))):
        report = inspected(truck / "00000001.MF4", *how)
        assert report["counts"]["frames"] == 150411
        assert (report["signals"]["speed"]["samples"], report["signals"]["speed"]["max"]) == (
            3993,
            0,
        )
        assert "steering_angle" in report["missing"]
    for log in ("drive", "terminal_capture"):
        assert inspected(logan / log, "--dbc", logan / "logan.dbc")["signals"]["speed"]["max"] == 0
