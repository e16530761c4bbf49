from itertools import pairwise

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from steerwake.core.binding.tables import LEVELS
from steerwake.train.data.route import Conditions
from steerwake.train.data.simulator import _simulate_motion, simulate_drive

RATE = 50


@pytest.fixture(scope="module")
def drives():
    return [simulate_drive(seed=0, driver=driver, minutes=30) for driver in range(8)]


def at_10_hz(signal):
    return signal.astype(np.float64).reshape(-1, RATE // 10).mean(axis=1)


def pieces(drive, name, label):
    return [
        drive.signals[name][round(stretch.start) * RATE : round(stretch.end) * RATE]
        for stretch in drive.stretches
        if stretch.label == label
    ]


def magnitudes(signal):
    """Spread, rate and noise, as docs/simulator.md defines them."""
    slow = at_10_hz(signal)
    spread = np.std(slow[50:-50] - sliding_window_view(slow, 101).mean(axis=1))
    noise = np.sqrt(signal.reshape(-1, RATE // 10).var(axis=1, ddof=1).mean())
    return spread, np.std(np.diff(slow)) * 10, noise


def hold_and_correction(drive, label):
    """Mean seconds that the wheel is held, and mean degrees that it moves between two holds."""
    wheel = at_10_hz(np.concatenate(pieces(drive, "steering_angle", label)))
    moving = np.abs(np.diff(wheel)) > 0.12
    corrections = np.count_nonzero(moving[1:] & ~moving[:-1])
    return np.sum(~moving) / 10 / corrections, np.abs(np.diff(wheel))[moving].sum() / corrections


def test_a_drive_depends_only_on_seed_and_driver():
    first = simulate_drive(3, 1, 1)
    others = [simulate_drive(3, 2, 1), simulate_drive(4, 1, 1)]
    again = simulate_drive(3, 1, 1)
    assert first.stretches == again.stretches
    for name, signal in first.signals.items():
        np.testing.assert_array_equal(signal, again.signals[name])
    for other in others:
        assert not np.array_equal(first.signals["speed"], other.signals["speed"])


@pytest.mark.parametrize("rate", [1, 12.5, 25])
def test_rate_only_changes_the_logging(rate):
    slow, fast = simulate_drive(1, 0, 3, rate), simulate_drive(1, 0, 3, 100)
    stride = round(100 / rate)
    assert slow.stretches == fast.stretches
    np.testing.assert_array_equal(slow.time, fast.time[::stride])
    for name, signal in slow.signals.items():
        np.testing.assert_array_equal(signal, fast.signals[name][::stride])


@pytest.mark.parametrize(("minutes", "rate", "samples"), [(0.001, 1, 1), (0.5, 33.3, 999)])
def test_short_drives_and_odd_rates(minutes, rate, samples):
    drive = simulate_drive(0, 0, minutes, rate)
    assert drive.time[0] == 0 and len(drive.time) == samples
    assert len(drive.signals) == 7
    for signal in drive.signals.values():
        assert signal.dtype == np.float32 and signal.shape == (samples,)
        assert np.isfinite(signal).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [("seed", -1), ("driver", -1), ("minutes", 0), ("minutes", np.nan), ("rate", 0), ("rate", 101)],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        simulate_drive(**{"seed": 0, "driver": 0, "minutes": 1, name: value})


def test_long_stretches_cover_the_drive_and_share_out_the_levels():
    openings = set()
    for driver in range(12):
        stretches = simulate_drive(2, driver, 10, rate=1).stretches
        openings.add(stretches[0].label)
        assert (stretches[0].start, stretches[-1].end) == (0, 600)
        assert all(a.end == b.start and a.label != b.label for a, b in pairwise(stretches))
        for label in LEVELS:
            lengths = [s.end - s.start for s in stretches if s.label == label]
            assert sum(lengths) > 130 and min(lengths) > 65
    assert len(openings) > 1


def test_signals_agree_physically(drives):
    for drive in drives:
        second = {name: x.reshape(-1, RATE).mean(axis=1) for name, x in drive.signals.items()}
        speed = second["speed"] / 3.6
        centripetal = np.radians(second["yaw_rate"]) * speed
        assert np.polyfit(centripetal, second["accel_lat"], 1)[0] == pytest.approx(1, abs=0.08)
        assert np.corrcoef(second["steering_angle"], second["yaw_rate"])[0, 1] > 0.9
        assert np.corrcoef(np.gradient(speed), second["accel_long"])[0, 1] > 0.7
        assert np.corrcoef(second["throttle"], second["accel_long"])[0, 1] > 0.75
        braking = drive.signals["brake"] == 1
        assert set(np.unique(drive.signals["brake"])) == {0, 1} and braking.mean() < 0.04
        assert np.median(drive.signals["throttle"][braking]) == 0
        assert drive.signals["accel_long"][braking].mean() < -0.8
        assert drive.signals["speed"].min() > 55


def test_signals_have_the_resolution_of_the_sensors(drives):
    resolutions = {
        "steering_angle": 0.1,
        "speed": 0.01,
        "throttle": 0.5,
        "accel_long": 0.03589,
        "accel_lat": 0.03589,
        "yaw_rate": 0.244,
    }
    for name, resolution in resolutions.items():
        smallest_step = np.diff(np.unique(drives[0].signals[name])).min()
        assert smallest_step == pytest.approx(resolution, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_fatigue_loosens_lane_keeping_but_leaves_the_speed_level(seed):
    awake, tired = (
        _simulate_motion(np.random.default_rng(seed), np.full(12_000, fatigue), Conditions())
        for fatigue in (0.0, 2.0)
    )
    assert awake["lane_offset"].std() < tired["lane_offset"].std() < 0.5
    assert np.abs(tired["lane_offset"]).max() < 1.75
    assert tired["speed"].mean() == pytest.approx(awake["speed"].mean(), abs=0.7)


def test_holds_and_corrections_grow_with_fatigue(drives):
    for drive in drives:
        awake, fatigued, very = (np.array(hold_and_correction(drive, label)) for label in LEVELS)
        assert (fatigued > 1.1 * awake).all() and (very > 1.1 * fatigued).all()


def test_drivers_differ_as_much_as_levels(drives):
    awake, fatigued = (
        np.array([hold_and_correction(drive, label) for drive in drives]) for label in LEVELS[:2]
    )
    between_drivers = fatigued.max(axis=0) / fatigued.min(axis=0)
    between_levels = np.median(fatigued / awake, axis=0)
    assert (between_drivers > 0.9 * between_levels).all()


# Each range holds the value of the RAV4 over its whole log or its smooth 25 s.
@pytest.mark.parametrize(
    ("name", "spread", "rate", "noise"),
    [
        ("steering_angle", (0.4, 0.9), (2.0, 3.3), (0.07, 0.13)),
        ("yaw_rate", (0.16, 0.32), (1.0, 1.5), (0.07, 0.11)),
        ("accel_lat", (0.08, 0.17), (0.85, 1.25), (0.11, 0.16)),
        ("accel_long", (0.1, 0.35), (0.6, 1.1), (0.07, 0.12)),
    ],
)
def test_awake_magnitudes_match_a_real_rav4(drives, name, spread, rate, noise):
    measured = [magnitudes(piece) for drive in drives for piece in pieces(drive, name, "awake")]
    for value, (low, high) in zip(np.median(measured, axis=0), (spread, rate, noise), strict=True):
        assert low < value < high
