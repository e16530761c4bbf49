"""Text logs of frames as different loggers write them."""

import base64
import struct

import numpy as np
import pytest

from steerwake.core.errors import InputError
from steerwake.core.logs import open_frames, open_log
from steerwake.core.rows import joined
from steerwake.core.vehicle.profile import load_vehicle

DBC = """VERSION ""
BO_ 256 MOTION: 4 ECU
 SG_ Angle : 0|16@1- (0.1,0) [0|0] "deg" ECU
 SG_ Speed : 16|16@1+ (0.01,0) [0|0] "km/h" ECU
"""
PROFILE = 'dbc = "car.dbc"\nbus = "can0"\n[signals]\nsteering_angle = "Angle"\nspeed = "Speed"\n'
DRIVE = [(-1.5, 80.0), (0.5, 80.1), (2.5, 80.2), (0.0, 80.3)]
PAYLOADS = [struct.pack("<hH", round(angle * 10), round(speed * 100)) for angle, speed in DRIVE]


@pytest.fixture
def saved(tmp_path):
    def save(*lines, end="\n"):
        (tmp_path / "log").write_text("\n".join(lines) + end)
        return tmp_path / "log"

    return save


@pytest.fixture
def decoded(tmp_path):
    (tmp_path / "car.dbc").write_text(DBC)
    (tmp_path / "car.toml").write_text(PROFILE)
    return lambda path: joined(open_log(path, load_vehicle(tmp_path / "car.toml")).rows)


def rows(pattern):
    """A line for each sample of the drive. They are a tenth of a second apart."""
    return [
        pattern.format(
            n=n,
            hex=data.hex(),
            spaced=data.hex(" ").upper(),
            cells=data.hex(","),
            decimal=",".join(map(str, data)),
            base64=base64.b64encode(data).decode(),
        )
        for n, data in enumerate(PAYLOADS)
    ]


def assert_is_the_drive(result):
    np.testing.assert_allclose(result["values"][:, :2], DRIVE, atol=1e-4)
    np.testing.assert_allclose(np.diff(result["time"]), 100_000, atol=1)


def frames_of(path):
    source, chunks = open_frames(path)
    return np.concatenate(list(chunks)), source


ASC = "date Mon Mar 04 06:00:00.000 2024\nbase hex  timestamps absolute"
LOGS = {
    "panda": ("Time,Bus,MessageID,Message,MessageLength", "1700000000.{n},0,256,{hex},4"),
    "time last": ("Bus,MessageID,Message,MessageLength,Time", "0,0x100,0x{hex},4,7.{n}"),
    "cabana": ("time,addr,bus,data", "12.{n},0x100,0,0x{hex}"),
    "python-can": (
        "timestamp,arbitration_id,extended,remote,error,dlc,data\n0.0,0x100,0,0,1,4,AAAAAA==",
        "1.{n},0x100,0,0,0,4,{base64}",
    ),
    "CANedge": (
        "TimestampEpoch;BusChannel;ID;IDE;DLC;DataLength;Dir;EDL;BRS;DataBytes",
        "1700000000.{n}00000;1;100;0;4;4;0;0;0;{hex}",
    ),
    "CL2000": (
        '# Logger type: CL2000\n# Value separator: ";"\n# Time: 20240304T091500\n'
        "Timestamp;Type;ID;Data",
        "04T091500{n}00;0;100;{hex}",
    ),
    "decimal bytes": (
        "Logger,1\n\nTime,Channel,id,Flags,DLC,Data0,Data1,Data2,Data3,Data4,Counter",
        "0.{n},1,256,2,4,{decimal},,9",
    ),
    "spaced bytes": (
        '"Time Offset (ms)";"ID (hex)";"Note";"Length";"Data (hex)"',
        '"{n}00,0";"100";"a;b";"4";"{spaced}"',
    ),
    "dates, named buses": (
        "time\tinterface\tcan_id\tpayload",
        "2024-03-04T09:15:00.{n}Z\tcan0\t0x100\t{spaced}",
    ),
    "ns": ("timestamp,id,dlc,b0,b1,b2,b3", "1700000000{n}00000000,0100,4,{cells}"),
    "a list": ("time_us,id,data", '{n}00000,256,"[{decimal}]"'),
    "one name for all bytes": ("Time,ID,DLC,Data", "0.{n},0100,4,{cells}"),
    "a data frame's floats": ("time,id,bus,len,data", "{n}.0e-01,256.0,0.0,4.0,{hex}"),
    "a stray quote": ("time,id,note,data", '0.{n},0x100,17" wheel,{hex}'),
    "ASC, channel 0": (ASC, " 0.{n} 0 100 Rx d 4 {spaced}"),
    "ASC, names": (ASC, " 0.{n} 1 MOTION Rx d 4 {spaced}  Length = 1 BitCount = 1 ID = 256"),
    "ASC, a name like hex": (ASC, " 0.{n} 1 EEC1 Rx d 4 {spaced}  Length = 1 ID = 256"),
    "candump -8": ("", " (1.{n})  can0  100  {{4}}  {spaced}"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("header", "pattern"), LOGS.values(), ids=LOGS)
def test_each_loggers_layout_gives_the_drive(saved, decoded, header, pattern):
    assert_is_the_drive(decoded(saved(header, *rows(pattern))))


def test_a_cut_off_row_and_a_repeated_header_are_skipped(saved, decoded):
    header, pattern = LOGS["time last"]
    lines = rows(pattern)
    assert_is_the_drive(decoded(saved(header, *lines[:2], header, *lines[2:], "0,0x1", end="")))


def test_a_time_of_day_passes_midnight_on_the_loggers_date(saved):
    lines = ["01T235959900;0;1a;00", "02T000000000;1;1a;00"]
    frames, _ = frames_of(saved("# Time: 20240301T235959", "Timestamp;Type;ID;Data", *lines))
    assert frames["time"].tolist() == [1709337599_900000, 1709337600_000000]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["time,id,data", "100,123,00", "200,123,00"], r"(?s)time \(ms\).*ID \(hex\)"),
        (["time,id,data", *(f"{n}0.5,1a,00" for n in range(9))], r"time \(ms\)"),
        (["time,id,data", *(f"0.0{n % 3},1a,00" for n in range(9))], "one frame to the next"),
        (["time,id,d0,d1", "0.5,1a,7,45"], r"d0 \(hex\)"),
        (["time,id,data", *["1.7E+15,1a,00"] * 9], "repeats on most rows"),
        (["time,id,len,data", "0.5,1a,8,00"], "line 2: .*all the bytes"),
        (["Bus,MessageID,Message", "0,0x1a,00"], "no times"),
        (
            ["time,id,data", "0.5,1a,00", "time (ms),id,data", "600,1a,00"],
            "line 3: a second header",
        ),
        ([ASC, *rows(" 0.{n} 1 EEC1 Rx d 4 {spaced}")], "symbolic names"),
    ],
)
def test_a_doubt_is_named_with_its_cure(saved, lines, message):
    with pytest.raises(InputError, match=message):
        frames_of(saved(*lines))[1].conclude()


def test_the_cures_for_doubtful_columns_work(saved):
    frames, _ = frames_of(saved("time (ms),ID (dec),d0 (hex),d1", "100,123,7,45"))
    assert (frames["time"][0], frames["id"][0], frames["data"][0, 1]) == (100_000, 123, 0x45)


@pytest.mark.parametrize(
    "deltas",
    [[0, 0.10002, 0.09999, 0.10001, 0.09998], [0, *[0.1] * 9], [0.003, 0.0002, 0.0002] * 200],
)
def test_the_deltas_of_candump_are_summed(saved, deltas):
    frames, _ = frames_of(saved(*(f" ({delta:010.6f})  can0  100  [1]  00" for delta in deltas)))
    np.testing.assert_allclose(frames["time"] / 1e6, np.cumsum(deltas), atol=1e-6)


@pytest.mark.parametrize(
    "times",
    [[0, 0, 0, 0, 0.1, 0.1], [0, 5, 5.001, 5.002], [0, 1, 2, 3] * 2, [0, 0.2, 0.1, 0.4, 0.3, 0.6]],
)
def test_times_from_zero_are_no_deltas(saved, times):
    frames, _ = frames_of(saved(*(f" ({time:010.6f})  can0  100  [1]  00" for time in times)))
    np.testing.assert_allclose(frames["time"] / 1e6, times)


@pytest.mark.parametrize("times", [(0, 0.5), (9000, 9600.5)], ids=["per block", "from the date"])
def test_asc_frames_lie_at_their_trigger_blocks_dates(saved, times):
    blocks = [
        f"Begin Triggerblock Mon Mar 04 {clock} 2024\n {time:.6f} 1 100 Rx d 1 00\nEnd TriggerBlock"
        for clock, time in zip(("08:30:00.000", "08:40:00.000 am"), times, strict=True)
    ]
    frames, source = frames_of(saved(ASC, *blocks))
    assert ((frames["time"] + source.epoch) / 1e6 % 86400).tolist() == [30600, 31200.5]


def test_a_late_channel_0_in_asc_is_a_bus_of_its_own(saved):
    frames, source = frames_of(saved(ASC, *[" 0.1 1 100 Rx d 1 00"] * 999, " 0.2 0 100 Rx d 1 00"))
    assert (len(frames), source.buses) == (1000, ["can0", "channel0"])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("***BUSMASTER Ver 3.2.2***\n09:15:00:0000 Rx 1 0x100 s 1 F1", "BusMaster"),
        ("[header]\ntime\n\n[column names]\ntime velocity\n\n[data]\n091559.80 080.0", "VBOX"),
        ("1700000000.0 1R11 100 00", "CRTD"),
        ("PK\x03\x04", "workbook"),
        ("ts,frame,octets\n0.5,0x100,F1FF", "time, id and data"),
        ("some words\nand more", "no header"),
        ("1478198376.38,031f,2,05,a1,R\n1478198376.39,031f,2,05,a1,R", "no time column"),
    ],
)
def test_another_format_is_refused_with_those_that_are_read(saved, decoded, content, name):
    with pytest.raises(InputError, match=name) as refusal:
        decoded(saved(content))
    assert "candump, ASC, BLF" in str(refusal.value)
