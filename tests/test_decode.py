"""candump text through a DBC, against cantools."""

import gzip

import cantools
import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from steerwake.core.errors import InputError
from steerwake.core.logs import open_log
from steerwake.core.rows import ROW
from steerwake.core.signals import SIGNALS
from steerwake.core.vehicle.profile import load_vehicle

DBC = """VERSION ""
NS_ :
BS_:
BU_: X
BO_ 256 WHEEL: 8 X
 SG_ ANGLE : 7|16@0- (0.1,0) [0|0] "deg" X
 SG_ FINE : 16|4@1+ (0.01,0) [0|0] "deg" X
 SG_ BLINK : 24|2@1+ (1,0) [0|0] "" X
 SG_ BARE : 32|8@1+ (1,0) [0|0] "" X
BO_ 2147483904 MUXED: 8 X
 SG_ PAGE M : 0|8@1+ (1,0) [0|0] "" X
 SG_ SPEED m1 : 8|8@1+ (1,0) [0|0] "m/s" X
 SG_ OTHER m2 : 8|8@1+ (1,0) [0|0] "m/s" X
BA_DEF_ BO_ "GenMsgCycleTime" INT 0 0;
BA_ "GenMsgCycleTime" BO_ 999 100;
"""


def decode(folder, log, signals='steering_angle = "WHEEL.ANGLE"', dbc=DBC, top=""):
    (folder / "car.dbc").write_text(dbc)
    (folder / "car.toml").write_text(f'dbc = "car.dbc"\n{top}\n[signals]\n{signals}\n')
    (folder / "drive").write_bytes(log if isinstance(log, bytes) else log.encode())
    opened = open_log(folder / "drive", load_vehicle(folder / "car.toml"))
    rows = np.concatenate([np.empty(0, ROW), *opened.rows])
    found = {signal: rows["values"][:, SIGNALS.index(signal)] for signal in opened.sources}
    found = {signal: values[~np.isnan(values)].tolist() for signal, values in found.items()}
    return found | {"time": rows["time"].tolist(), "counts": opened.summary.counts}


@settings(max_examples=150)
@given(
    start=st.integers(0, 511),
    bits=st.integers(1, 64),
    order=st.sampled_from("01"),
    sign=st.sampled_from(["+", "-", "float"]),
    payload=st.binary(min_size=64, max_size=64),
)
def test_any_field_decodes_as_in_cantools(tmp_path_factory, start, bits, order, sign, payload):
    bits = (32 if bits % 2 else 64) if sign == "float" else bits
    assume((start if order == "1" else start // 8 * 8 + 7 - start % 8) + bits <= 512)
    layout = f"{start}|{bits}@{order}{'+' if sign == '+' else '-'}"
    dbc = f'VERSION ""\nBO_ 1 M: 64 X\n SG_ S : {layout} (0.5,-3) [0|0] "deg" X\n'
    dbc += f"SIG_VALTYPE_ 1 S : {bits // 32};\n" * (sign == "float")
    expected = cantools.database.load_string(dbc, "dbc").decode_message(1, payload)["S"]
    assume(abs(expected) < 1e29)
    log = f"(1.0) can0 001##1{payload.hex()}\n"
    found = decode(tmp_path_factory.mktemp("field"), log, 'steering_angle = "M.S"', dbc)
    assert found["steering_angle"] == [pytest.approx(expected, rel=1e-6)]


@pytest.mark.parametrize(
    "line",
    [
        "(1709539200.250000) can0 100#FF9C",
        "(1709539200.25) vcan0 100#ff.9c R\r",
        "(1709539200.250000123) can0 100##5FF9C",
        "(1709539200.250000) can0 100#FF9C000000000000_9",
        " (1709539200.250000)  \x1b[1m\x1b[34mcan0\x1b[0m  100   [2]  FF 9C   '..'",
        " (2024-03-04 08:00:00.250000)  can0  RX - -  100  [02]  FF 9C",
    ],
)
def test_every_form_of_a_line(tmp_path, line):
    found = decode(tmp_path, line + "\n")
    assert (found["time"], found["steering_angle"]) == ([1709539200_250000], [-10])


def test_sums_units_switches_multiplexing_and_extended_ids(tmp_path):
    log = "(1.0) can0 100#00640503\n(1.1) can0 100#00640001\n"
    log += "(1.2) can0 00000100#0119\n(1.3) can0 00000100#0263\n"
    signals = """
    Steering_Angle = { from = ["wheel.angle", "FINE"], invert = true }
    speed = "MUXED.SPEED"
    turn_signal = { from = "WHEEL.BLINK", on = [1, 2] }"""
    found = decode(tmp_path, log, signals)
    assert found["steering_angle"] == pytest.approx([-10.05, -10])
    assert (found["speed"], found["turn_signal"]) == ([90], [0, 1])


def test_every_line_is_counted(tmp_path):
    lines = ["100#0001", "100#00", "100#R", "20000004#0000000000000000", "200#00", "100#000"]
    found = decode(tmp_path, "".join(f"(1.0) can0 {line}\n" for line in lines))
    assert found["counts"] == {
        "frames": 3,
        "decoded": 1,
        "without_data": 2,
        "unreadable": 1,
        "steering_angle.too_short": 1,
    }


def test_buses_are_never_mixed(tmp_path, caplog):
    log = "(1.0) can1 100#0001\n(1.1) can0 100#0064\n(1.2) can1 100#0001\n"
    assert decode(tmp_path, log, top='bus = "can0"')["steering_angle"] == [10]
    assert decode(tmp_path, log)["steering_angle"] == pytest.approx([0.1, 0.1])
    assert "both can1 and can0" in caplog.text
    with pytest.raises(InputError, match="no frames on can7, only on can1, can0"):
        decode(tmp_path, log, top='bus = "can7"')


def test_a_cut_off_gzip_is_read_as_far_as_it_goes(tmp_path, caplog):
    log = "".join(f"({i / 100:.2f}) can0 100#{i % 999:04X}\n" for i in range(20000))
    packed = gzip.compress(log.encode())
    assert len(decode(tmp_path, packed)["time"]) == 20000
    assert 15000 < len(decode(tmp_path, packed[:-2000])["time"]) < 20000
    assert "cut off" in caplog.text


@pytest.mark.parametrize(
    ("signals", "message"),
    [
        ('steering_angle = "WHEEL.ANGEL"', "not in the DBC.*WHEEL.ANGLE"),
        ('steering_angle = "WHEEL.BARE"', 'has no unit.*unit = "deg"'),
        ('steering_angle = "MUXED.SPEED"', "unknown unit 'm/s'"),
        ('steering = "WHEEL.ANGLE"', "unknown key 'steering'.*steering_angle"),
        ('speed = { from = "MUXED.SPEED", invert = "no" }', "true or false"),
        ("speed = MUXED.SPEED", "not valid TOML.*line 4"),
    ],
)
def test_a_wrong_profile_names_the_cause(tmp_path, signals, message):
    with pytest.raises(InputError, match=message):
        decode(tmp_path, "(1.0) can0 100#0001\n", signals)


def test_rav4_decodes_to_its_reference(cli, rav4, shared, tmp_path):
    cli("convert", rav4[0], "--vehicle", rav4[1], "--rate", 0, "-o", tmp_path / "raw.csv")
    table = pl.read_csv(tmp_path / "raw.csv")
    steering = table.select("time", "steering_angle").drop_nulls()
    reference = pl.read_csv(shared / "rav4/steering_reference.csv")
    assert len(steering) == 4974
    np.testing.assert_allclose(steering, reference, rtol=0, atol=1e-6)
    assert (table["speed"].min(), table["speed"].max()) == (29.38, 73.05)
