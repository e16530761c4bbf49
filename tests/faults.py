"""What goes wrong between a sensor and the monitor, applied to a simulated drive.

A fault takes a random generator and a drive, changes the drive in place, and returns words for
the parameters that it drew. NaN is a sample that never arrives.
"""

import numpy as np
from scipy.signal import butter, lfilter, lfilter_zi

from steerwake.train.data.simulator import SENSORS

STEERING_SIDE = ["steering_angle", "yaw_rate", "accel_lat"]
VDC2 = [*STEERING_SIDE, "accel_long"]
ANALOG = [*VDC2, "speed", "throttle"]


def rate_of(drive):
    return 1 / (drive.time[1] - drive.time[0])


def from_some_moment(rng, drive):
    """From the start in half of the draws."""
    return drive.time >= rng.choice([0, rng.uniform(0.1, 0.6) * drive.time[-1]])


def periodically(drive, seconds, period):
    return drive.time % period >= period - seconds


def some_signals(rng):
    """One sensor, one message, or the whole bus."""
    return [[str(rng.choice(ANALOG))], VDC2, ANALOG][rng.integers(3)]


def hold(drive, names, held):
    latest_live = np.maximum.accumulate(np.where(held, 0, np.arange(len(held))))
    for name in names:
        drive.signals[name] = drive.signals[name][latest_live]


def drop(drive, names, lost):
    for name in names:
        drive.signals[name][lost] = np.nan


def as_sensed(name, values):
    resolution = SENSORS[name][0]
    return (np.rint(values / resolution) * resolution).astype("f4")


def frozen_bus(rng, drive):
    hold(drive, list(drive.signals), from_some_moment(rng, drive))
    return ""


def frozen_signals(rng, drive):
    names = [[str(rng.choice(ANALOG))], VDC2][rng.integers(2)]
    hold(drive, names, from_some_moment(rng, drive))
    return names


def frozen_now_and_then(rng, drive):
    names, period = some_signals(rng), rng.uniform(3, 90)
    seconds = rng.uniform(0.1, 0.7) * period
    hold(drive, names, periodically(drive, seconds, period))
    return names, seconds, period


def cruise_control(rng, drive):
    """The pedal rests, and the speed is steady. Only some vehicles report the switch."""
    on, signals = from_some_moment(rng, drive), drive.signals
    for name, steady in (("speed", np.mean(signals["speed"])), ("accel_long", 0)):
        noise = SENSORS[name][1] * rng.standard_normal(on.sum())
        signals[name][on] = as_sensed(name, steady + noise)
    signals["throttle"][on] = signals["brake"][on] = 0
    if rng.integers(2):
        signals["cruise"] = on.astype("f4")
    return "cruise" in signals


def resting_pedal(rng, drive):
    blip, period = rng.choice([0, 0.4, 0.8]), rng.uniform(5, 40)
    drive.signals["throttle"] = (blip * periodically(drive, 0.3, period)).astype("f4")
    return blip, period


def low_rate(rng, drive):
    names, rate = some_signals(rng), np.exp(rng.uniform(np.log(0.5), np.log(15)))
    drop(drive, names, np.diff(np.floor(drive.time * rate), prepend=-1) == 0)
    return names, rate


def repeated_values(rng, drive):
    """A gateway sends at the full rate what it learns at a low one."""
    names, rate = some_signals(rng), np.exp(rng.uniform(np.log(0.5), np.log(15)))
    hold(drive, names, np.diff(np.floor(drive.time * rate), prepend=-1) == 0)
    return names, rate


def lost_frames(rng, drive):
    names, period = some_signals(rng), np.exp(rng.uniform(0, np.log(60)))
    seconds = min(rng.uniform(0.05, 0.6) * period, rng.uniform(1, 4))
    drop(drive, names, periodically(drive, seconds, period))
    return names, seconds, period


def low_pass(rng, drive):
    names, order = some_signals(rng), int(rng.integers(1, 5))
    cutoff, rounded = np.exp(rng.uniform(np.log(0.2), np.log(4))), rng.integers(2)
    b, a = butter(order, cutoff, fs=rate_of(drive))
    for name in names:
        values = drive.signals[name].astype(float)
        smooth, _ = lfilter(b, a, values, zi=lfilter_zi(b, a) * values[0])
        drive.signals[name] = as_sensed(name, smooth) if rounded else smooth.astype("f4")
    return names, cutoff, order, rounded


def coarse_resolution(rng, drive):
    name, factor = str(rng.choice(ANALOG)), np.exp(rng.uniform(np.log(2), np.log(30)))
    step = SENSORS[name][0] * factor
    drive.signals[name] = (np.rint(drive.signals[name] / step) * step).astype("f4")
    return name, step


def noisy_sensor(rng, drive):
    name, factor = str(rng.choice(VDC2)), np.exp(rng.uniform(np.log(2), np.log(30)))
    noise = factor * SENSORS[name][1] * rng.standard_normal(len(drive.time))
    drive.signals[name] = as_sensed(name, drive.signals[name] + noise)
    return name, factor


def swapped_signals(rng, drive):
    pairs = [("accel_lat", "accel_long"), ("accel_lat", "yaw_rate"), ("steering_angle", "yaw_rate")]
    first, second = pairs[rng.integers(len(pairs))]
    drive.signals[first], drive.signals[second] = drive.signals[second], drive.signals[first]
    return first, second


def wrong_unit(rng, drive):
    mistakes = [
        ("speed", 1 / 3.6),
        ("speed", 1 / 1.609),
        ("speed", 0),
        ("steering_angle", np.pi / 180),
        ("steering_angle", 1 / 16),  # at the road wheels
        ("yaw_rate", np.pi / 180),
        ("accel_lat", 1 / 9.81),
        ("accel_long", 1 / 9.81),
        ("throttle", 0.01),
    ]
    name, factor = mistakes[rng.integers(len(mistakes))]
    drive.signals[name] *= factor
    return name, factor


def wrong_factor(rng, drive):
    name = str(rng.choice(STEERING_SIDE))
    factor = rng.uniform(2, 5) ** rng.choice([-1, 1])
    drive.signals[name] *= factor
    return name, factor


def lane_assist_now_and_then(rng, drive):
    period = rng.uniform(5, 40)
    seconds = rng.uniform(0.1, 0.6) * period
    drive.signals["lane_assist"] = periodically(drive, seconds, period).astype("f4")
    return seconds, period


FAULTS = [
    frozen_bus,
    frozen_signals,
    frozen_now_and_then,
    cruise_control,
    resting_pedal,
    low_rate,
    repeated_values,
    lost_frames,
    low_pass,
    coarse_resolution,
    noisy_sensor,
    swapped_signals,
    wrong_unit,
    wrong_factor,
    lane_assist_now_and_then,
]
