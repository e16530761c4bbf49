"""Drafts a profile for twelve makes, from a simulated drive encoded with opendbc's DBC files.

    python bench/makes.py OPENDBC [--others noise|constant|counters|drift] [--witnesses] [--folder]

Only the steering angle and the speeds that opendbc's own code reads carry the drive, and Ford's
yaw rate. Every other signal of the DBC is as --others says. --witnesses adds each make's yaw
rate, and the difference between its left and right wheels. With --folder, the DBC is not named.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from steerwake.core.errors import InputError
from steerwake.core.logs import open_log
from steerwake.core.notices import discard
from steerwake.core.rows import joined
from steerwake.core.signals import SIGNALS, unit_factor
from steerwake.core.vehicle.dbc import read_dbc
from steerwake.core.vehicle.draft import draft_vehicle
from steerwake.core.vehicle.names import wheel_side
from steerwake.train.data.simulator import simulate_drive

RATE = 20
TRACK = 1.6  # metres


class Make(NamedTuple):
    dbc: str
    steering: str  # "A+B" is a coarse and a fine part, "A*B" has a sign bit, and "-A" is inverted
    speeds: str
    yaw_rate: str = ""


def wheels(pattern, places="FL FR RL RR"):
    return " ".join(pattern.format(place) for place in places.split())


MAKES = {
    "Toyota": Make(
        "toyota_nodsu_pt",
        "STEER_ANGLE_SENSOR.STEER_ANGLE+STEER_ANGLE_SENSOR.STEER_FRACTION",
        wheels("WHEEL_SPEEDS.WHEEL_SPEED_{}"),
        "KINEMATICS.YAW_RATE",
    ),
    "Honda": Make(
        "honda_civic_touring_2016_can",
        "STEERING_SENSORS.STEER_ANGLE",
        wheels("WHEEL_SPEEDS.WHEEL_SPEED_{}") + " ENGINE_DATA.XMISSION_SPEED",
    ),
    "Hyundai": Make(
        "hyundai_can", "SAS11.SAS_Angle", wheels("WHL_SPD11.WHL_SPD_{}"), "ESP12.YAW_RATE"
    ),
    "GM": Make(
        "gm_global_a_powertrain",
        "PSCMSteeringAngle.SteeringWheelAngle",
        wheels("EBCMWheelSpdFront.{}WheelSpd", "FL FR")
        + wheels(" EBCMWheelSpdRear.{}WheelSpd", "RL RR"),
        "EBCMVehicleDynamic.YawRate2",
    ),
    "Ford": Make(
        "ford_lincoln_base_pt",
        "SteeringPinion_Data.StePinComp_An_Est",
        "BrakeSysFeatures.Veh_V_ActlBrk",
        "Yaw_Data_FD1.VehYaw_W_Actl",
    ),
    "VW MQB": Make(
        "vw_mqb",
        "LWI_01.LWI_Lenkradwinkel*LWI_01.LWI_VZ_Lenkradwinkel",
        wheels("ESP_19.ESP_{}_Radgeschw_02", "VL VR HL HR"),
        "ESP_02.ESP_Gierrate*ESP_02.ESP_VZ_Gierrate",
    ),
    "VW PQ": Make(
        "vw_pq",
        "Lenkhilfe_3.LH3_BLW*Lenkhilfe_3.LH3_BLWSign",
        "Bremse_1.BR1_Rad_kmh",
        "Bremse_5.BR5_Giergeschw*Bremse_5.BR5_Vorzeichen",
    ),
    "Subaru": Make(
        "subaru_global_2017", "Steering_Torque.Steering_Angle", wheels("Wheel_Speeds.{}")
    ),
    "Mazda": Make("mazda_2017", "STEER.STEER_ANGLE", wheels("WHEEL_SPEEDS.{}")),
    "Nissan": Make(
        "nissan_x_trail_2017",
        "STEER_TORQUE_SENSOR.STEER_ANGLE",
        wheels("WHEEL_SPEEDS_FRONT.WHEEL_SPEED_{}", "FL FR")
        + wheels(" WHEEL_SPEEDS_REAR.WHEEL_SPEED_{}", "RL RR"),
    ),
    "Chrysler": Make(
        "chrysler_pacifica_2017_hybrid",
        "STEERING.STEERING_ANGLE+STEERING.STEERING_ANGLE_HP",
        wheels("SPEED_1.SPEED_{}", "LEFT RIGHT"),
    ),
    "Tesla": Make(
        "tesla_model3_party", "-EPAS3S_sysStatus.EPAS3S_internalSAS", "DI_speed.DI_vehicleSpeed"
    ),
}


def true_values(make, drive, entries, with_witnesses):
    """The physical values of the DBC signals that carry the drive."""
    values = {}

    def put(signal, written, series):
        name, _, sign = written.removeprefix("-").partition("*")
        name, _, fine = name.partition("+")
        series = series / (unit_factor(signal, entries[name].signal.unit or "") or 1.0)
        values[name] = -series if written.startswith("-") else series
        if sign:
            values[name], values[sign] = np.abs(series), series < 0
        if fine:
            step = entries[name].signal.scale
            values[name] = np.rint(series / step) * step
            values[fine] = series - values[name]

    put("steering_angle", make.steering, drive["steering_angle"])
    outer_wheel_gain = np.radians(drive["yaw_rate"]) * TRACK / 2 * 3.6 * with_witnesses
    for name in make.speeds.split():
        side = {"left": -1, "right": 1, None: 0}[wheel_side(entries[name])]
        put("speed", name, drive["speed"] + side * outer_wheel_gain)
    if make.yaw_rate and (with_witnesses or make is MAKES["Ford"]):
        put("yaw_rate", make.yaw_rate, drive["yaw_rate"])
    return values


def other_codes(kind, bits, count, rng):
    size = 1 << min(bits, 31)
    if kind == "noise":
        return rng.integers(size, size=count)
    if kind == "counters":
        return np.arange(count) % size
    if kind == "drift":
        walk = lfilter([0.1], [1, -0.995], rng.standard_normal(count))
        return np.clip(size * (0.5 + 0.15 * walk), 0, size - 1).astype(np.int64)
    return np.zeros(count, np.int64)


def put_codes(payloads, signal, codes):
    position = signal.start
    is_big_endian = signal.byte_order == "big_endian"
    for bit in reversed(range(signal.length)) if is_big_endian else range(signal.length):
        if position < payloads.shape[1]:
            payloads[:, position] = codes >> min(bit, 63) & 1
        if is_big_endian:
            position += 15 if position % 8 == 0 else -1
        else:
            position += 1


def write_log(path, entries, values, times, others, rng):
    payloads = {}
    for name in sorted(entries, key=lambda name: name in values):  # the true ones overwrite
        message, signal = entries[name].message, entries[name].signal
        if name in values:
            codes = np.rint((values[name] - signal.offset) / signal.scale).astype(np.int64)
        else:
            codes = other_codes(others, signal.length, len(times), rng)
        empty = np.zeros((len(times), 8 * message.length), np.uint8)
        put_codes(payloads.setdefault(message.frame_id, empty), signal, codes)
    packed = {key: np.packbits(bits, axis=1, bitorder="little") for key, bits in payloads.items()}
    with path.open("w") as file:
        for index, time in enumerate(times):
            for frame_id, data in packed.items():
                name = f"{frame_id & 0x1FFFFFFF:08X}" if frame_id > 0x7FF else f"{frame_id:03X}"
                mark = "##0" if data.shape[1] > 8 else "#"
                file.write(f"({time:.6f}) can0 {name}{mark}{data[index].tobytes().hex()}\n")


def verdicts(log, dbc, drive):
    try:
        vehicle = draft_vehicle(log, (dbc,)).vehicle
    except InputError:
        return ["not drafted"] * 3
    rows = joined(open_log(log, vehicle, discard).rows)["values"]
    cells = []
    for signal in ("speed", "steering_angle", "yaw_rate"):
        found = rows[:, SIGNALS.index(signal)]
        found = found[np.isfinite(found)]
        if signal not in vehicle.sources:
            cells.append("not drafted")
            continue
        is_right = len(found) == len(drive[signal]) and np.allclose(found, drive[signal], 0.02, 0.3)
        cells.append(f"{'right' if is_right else 'WRONG'}: {vehicle.sources[signal].names[0]}")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opendbc", type=Path)
    parser.add_argument("--others", default="noise")
    parser.add_argument("--witnesses", action="store_true")
    parser.add_argument("--folder", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    simulated = simulate_drive(options.seed, 1, 2, RATE)
    drive = {name: values.astype(float) for name, values in simulated.signals.items()}
    rng = np.random.default_rng(options.seed)
    print("| make | speed | steering | yaw rate |\n|---|---|---|---|")
    for name, make in MAKES.items():
        dbc = next(options.opendbc.rglob(f"{make.dbc}.dbc"))
        entries = {entry.name: entry for entry in read_dbc([dbc])}
        values = true_values(make, drive, entries, options.witnesses)
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder) / "drive.log"
            write_log(log, entries, values, simulated.time, options.others, rng)
            cells = verdicts(log, options.opendbc if options.folder else dbc, drive)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
