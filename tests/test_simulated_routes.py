"""The simulator's options: roads, manoeuvres, cruise control, the lane camera and the course."""

import numpy as np
import polars as pl
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from steerwake.train.data.simulator import simulate_drive
from steerwake.train.evaluation.metrics import spells_in

RATE = 10


def signals(minutes=10, course=(0,), **options):
    return simulate_drive(0, 0, minutes, RATE, course=course, **options).signals


def cornering(drive):
    """The 3.2 s mean of the lateral acceleration."""
    accel = np.radians(drive["yaw_rate"]) * drive["speed"] / 3.6
    return sliding_window_view(accel, 32).mean(axis=1)


def test_hills_have_tight_bends_in_most_windows():
    hills = signals(road="hills")
    spans = np.ptp(sliding_window_view(cornering(hills), 256), axis=1)
    assert 0.55 < (spans > 1.5).mean() < 0.9
    assert 55 < np.percentile(hills["speed"], 5) < np.percentile(hills["speed"], 95) < 80
    assert np.abs(cornering(signals())).max() < 1


def test_a_slip_road_is_rare_slow_and_tight():
    drive = signals(slip_roads=True)
    tight = np.abs(cornering(drive)) > 1.8
    assert 0 < tight.mean() < 0.06
    assert 50 < drive["speed"][31:][tight].mean() < 75


def test_the_lane_offset_jumps_once_in_each_signalled_lane_change():
    drive = signals(lane_changes=True, lane_offset=True)
    changes = spells_in(drive["turn_signal"] == 1)[1:]  # the first begins before the log does
    assert len(changes) >= 4
    for index, (start, end) in enumerate(changes[:4]):
        offset = drive["lane_offset"][start:end]
        steps = np.diff(offset[~np.isnan(offset)])
        assert np.sign(steps[np.abs(steps) > 1.75]).sum() == (-1 if index % 2 else 1)
    assert np.nanmax(np.abs(np.diff(drive["lane_offset"]))) == pytest.approx(3.5, abs=0.2)


def test_the_camera_is_often_briefly_invalid_and_changes_nothing_else():
    drive = signals(lane_offset=True)
    lengths_s = np.diff(spells_in(np.isnan(drive["lane_offset"]))) / RATE
    assert 25 < len(lengths_s) < 60
    assert np.median(lengths_s) < 1.5
    for name, signal in signals().items():
        np.testing.assert_array_equal(drive[name], signal)


def test_cruise_control_rests_the_pedals_and_holds_the_speed():
    drive = signals(cruise=True)
    start, end = spells_in(drive["cruise"] == 1)[0]
    settled = slice(start + 20 * RATE, end - 1)
    assert end - start >= 180 * RATE
    assert not drive["throttle"][settled].any() and not drive["brake"][settled].any()
    assert drive["speed"][settled].std() < 0.1 < drive["speed"][:start].std()


def test_the_route_and_the_camera_do_not_depend_on_fatigue():
    options = {"road": "hills", "lane_changes": True, "cruise": True, "lane_offset": True}
    awake, tired = signals(course=(0,), **options), signals(course=(2,), **options)
    for switch in ("turn_signal", "cruise"):
        np.testing.assert_array_equal(awake[switch], tired[switch])
    np.testing.assert_array_equal(np.isnan(awake["lane_offset"]), np.isnan(tired["lane_offset"]))
    assert np.corrcoef(cornering(awake), cornering(tired))[0, 1] > 0.97


def test_a_course_of_two_levels_shares_the_whole_trip_between_them():
    first, middle, last = simulate_drive(0, 0, 1, 1, course=(0, 1, 0)).stretches
    assert [first.label, middle.label, last.label] == ["awake", "fatigued", "awake"]
    assert (first.start, last.end) == (0, 60)
    assert last.end - last.start == pytest.approx(first.end)


@pytest.mark.parametrize(
    ("name", "value"),
    [("road", "town"), ("course", ()), ("course", (3,)), ("course", (0, 2)), ("course", (1, 1))],
)
def test_bad_options_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        simulate_drive(0, 0, 1, **{name: value})


def test_the_command_passes_on_its_options(cli, tmp_path):
    options = ("--road", "hills", "--slip-roads", "--lane-changes", "--cruise", "--lane-offset")
    cli("simulate", tmp_path, "--drivers", 1, "--minutes", 1, "--course", "awake,1", *options)
    log = pl.read_csv(tmp_path / "simulated_d01.csv")
    assert {"turn_signal", "cruise", "lane_offset"} < set(log.columns)
    assert log["speed"].max() < 82
    assert pl.read_csv(tmp_path / "trips.csv")["label"].to_list() == ["awake", "fatigued"]
    assert "--course sleepy" in cli("simulate", tmp_path, "--course", "sleepy", status=2).stderr
