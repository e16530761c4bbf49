"""Faulty signals never give a wrong level, and sound ones are never refused.

The drivers are simulated, so this shows that the checks work, not that fatigue is detected.
"""

import zlib
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import faults
import numpy as np
import pytest
from scenarios import loaded, monitored, runs

from steerwake.core.pipeline import Pipeline
from steerwake.edge import load
from steerwake.train.data.loading import load_dataset
from steerwake.train.data.simulator import simulate_drive
from steerwake.train.data.trips import read_trips
from steerwake.train.fitting.training import train
from steerwake.train.recipes import Budget, Plan
from steerwake.train.workers import open_workers

DRAWS = 8
WARM_UP = 125


@pytest.fixture(scope="module")
def model(cli, tmp_path_factory):
    """As the demo's, with a shorter search."""
    folder = tmp_path_factory.mktemp("training")
    cli("simulate", folder, "--format", "parquet")
    plan = Plan(budget=Budget(3, 1, 1), max_weights=12000)
    dataset = load_dataset(read_trips(folder / "trips.csv"), Pipeline(), plan.recipe)
    with open_workers(1) as workers:
        return loaded(train(dataset, plan, workers))


@pytest.fixture(scope="module")
def released_model():
    return load(Path(__file__).parent / "released/0.1.0/demo.swb")


@pytest.fixture(scope="module", params=["model", "released_model"])
def any_model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def unseen():
    return [simulate_drive(11, driver, 30) for driver in range(8)]


class Outcome(NamedTuple):
    missed: float  # percent of the fatigued time
    false: float  # percent of the awake time
    degraded: float  # percent of the assessments
    alerted: set  # of the drivers


def outcome(model, drives):
    tired, levels, states, alerted = [], [], [], set()
    for driver, drive in enumerate(drives):
        seen = monitored(model, drive)
        seconds = np.arange(WARM_UP, drive.time[-1])
        standing = np.searchsorted([a.time for a in seen], seconds, "right") - 1
        stretches = np.searchsorted([stretch.end for stretch in drive.stretches], seconds)
        tired += [drive.stretches[index].label != "awake" for index in stretches]
        levels += [seen[index].level or "" for index in standing]
        states += [a.state for a in seen]
        if any(a.alert != "none" for a in seen):
            alerted.add(driver)
    tired, levels = np.array(tired), np.array(levels)
    return Outcome(
        100 * np.mean(levels[tired] == "awake"),
        100 * np.mean(np.char.endswith(levels[~tired], "fatigued")),
        100 * states.count("degraded") / len(states),
        alerted,
    )


@pytest.fixture(scope="module")
def clean(model, unseen):
    return outcome(model, unseen)


def test_clean_drives_are_not_degraded(any_model, unseen):
    assert outcome(any_model, unseen).degraded < 1


@pytest.mark.parametrize("rate", [10, 25, 100])
def test_logging_at_another_sufficient_rate_is_no_fault(model, rate):
    drives = [simulate_drive(11, driver, 15, rate) for driver in range(4)]
    assert outcome(model, drives).degraded < 1


@pytest.mark.parametrize("fault", faults.FAULTS)
def test_no_fault_gives_a_wrong_level(model, unseen, clean, fault):
    for draw in range(DRAWS):
        drives = deepcopy(unseen)
        for drive in drives:
            drawn = fault(np.random.default_rng([zlib.crc32(fault.__name__.encode()), draw]), drive)
        faulty = outcome(model, drives)
        print(f"{faulty.missed - clean.missed:+.1f} {faulty.false - clean.false:+.1f}", drawn)
        assert faulty.missed - clean.missed <= 5, drawn
        assert faulty.false - clean.false <= 8, drawn
        if fault in (faults.cruise_control, faults.resting_pedal):
            assert faulty.alerted >= clean.alerted != set()
            assert faulty.degraded < 1


def after_a_warning(model, unseen, change):
    """The assessments from the moment at which `change` begins, in mid-warning."""
    drive = deepcopy(unseen[0])
    began = next(a.time for a in monitored(model, drive) if a.alert == "warning") + 30
    change(drive, drive.time >= began)
    return began, [a for a in monitored(model, drive) if a.time >= began]


@pytest.mark.parametrize(
    ("names", "seconds"), [(faults.ANALOG, 4), (faults.VDC2, 10), (["yaw_rate"], 10)]
)
def test_frozen_signals_are_degraded_in_seconds_and_the_alert_stays(
    any_model, unseen, names, seconds
):
    began, seen = after_a_warning(any_model, unseen, lambda d, when: faults.hold(d, names, when))
    assert runs(seen, "alert") == ["warning"]
    assert runs([a for a in seen if a.time > began + seconds], "state") == ["degraded"]
    assert "is stuck" in seen[-1].reason


@pytest.mark.parametrize("factor", [0, 1 / 3.6])
def test_a_speed_that_the_other_signals_contradict_is_degraded(any_model, unseen, factor):
    def misread(drive, when):
        drive.signals["speed"][when] *= factor

    began, seen = after_a_warning(any_model, unseen, misread)
    assert runs(seen, "alert") == ["warning"]
    assert runs([a for a in seen if a.time > began + 60], "state") == ["degraded"]
    assert seen[-1].reason.startswith("speed is too low")


def test_a_released_model_never_lowers_an_alert_under_cruise_control(released_model, unseen):
    def cruise(drive, when):
        drive.signals["throttle"][when] = 0.4 * faults.periodically(drive, 0.3, 20)[when]

    _, seen = after_a_warning(released_model, unseen, cruise)
    assert (runs(seen, "state"), runs(seen, "alert")) == (["monitoring"], ["warning"])


def settled(model, drive):
    return [a for a in monitored(model, drive) if a.time > WARM_UP]


def test_lost_frames_are_degraded_and_raise_no_alert(any_model, unseen):
    drive = deepcopy(unseen[0])
    faults.drop(drive, faults.ANALOG, faults.periodically(drive, 2, 5))
    seen = settled(any_model, drive)
    assert (runs(seen, "state"), runs(seen, "alert")) == (["degraded"], ["none"])
    assert "too low a rate" in seen[-1].reason


@pytest.mark.parametrize("rate", [1, 2, 5])
@pytest.mark.parametrize("slow_down", [faults.drop, faults.hold])
def test_a_low_rate_is_named(model, unseen, slow_down, rate):
    drive = deepcopy(unseen[0])
    slow_down(drive, faults.ANALOG, np.arange(len(drive.time)) % (50 // rate) != 0)
    seen = settled(model, drive)
    assert runs(seen, "state") == ["degraded"]
    words, figures = seen[-1].reason.split(": ")
    assert words.endswith("has too low a rate, or loses frames")
    assert float(figures.split()[0]) == pytest.approx(rate, rel=0.1)


def test_a_missing_pedal_costs_no_level(model, unseen):
    drive = deepcopy(unseen[0])
    del drive.signals["throttle"]
    assert runs(settled(model, drive), "state") == ["monitoring"]


def without_yaw_now_and_then(drive):
    faults.drop(drive, ["yaw_rate"], faults.periodically(drive, 3, 25))


def assisted_now_and_then(drive):
    drive.signals["lane_assist"] = faults.periodically(drive, 3, 10).astype("f4")


@pytest.mark.parametrize(
    ("change", "cause"),
    [(without_yaw_now_and_then, "yaw_rate"), (assisted_now_and_then, "lane assist")],
)
def test_a_warm_up_that_cannot_finish_names_its_cause(any_model, unseen, change, cause):
    drive = deepcopy(unseen[0])
    change(drive)
    without_a_level = [a for a in settled(any_model, drive) if not a.level]
    assert len(without_a_level) > 300
    assert {(a.reason or "")[: len(cause)] for a in without_a_level} == {cause}
