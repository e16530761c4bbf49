"""The threshold curve, the EU rule and the conclusions of an evaluation."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from steerwake.edge import load
from steerwake.train.data.simulate import simulate
from steerwake.train.data.trips import Trip, read_trips
from steerwake.train.evaluation.conclusions import drivers_needed
from steerwake.train.evaluation.eu_rule import eu_scores
from steerwake.train.evaluation.replay import Record, replay
from steerwake.train.evaluation.threshold_curve import alerts_at, threshold_curve


def record(labels, alerts=None, driver="a", step=100.0, fatigue=0.0):
    """One character for each assessment. A dot is "no label"."""
    truth = np.array([-1 if character == "." else int(character) for character in labels])
    count = len(truth)
    seconds = np.arange(count) * step
    fatigue = np.broadcast_to(fatigue, count)
    return Record(
        trip=Trip(Path(), Path(), driver, None, "road"),
        times=seconds,
        seconds=seconds,
        truth=truth,
        states=np.zeros(count),
        alerts=np.array([int(character) for character in alerts or "0" * count]),
        probabilities=np.column_stack([1 - fatigue, fatigue]),
        predicted=np.where(np.isnan(fatigue), -1, fatigue > 0.5),
        attention=np.ones(count),
        warmed_up=np.ones(count, bool),
    )


def test_a_higher_threshold_trades_sensitivity_for_false_alerts():
    awake = record("0" * 721, step=5, fatigue=0.62)
    tired = record("1" * 721, step=5, fatigue=0.82)
    curve = threshold_curve([replace(each, alert_threshold=0.675) for each in (awake, tired)])
    points = {
        point["threshold"]: (point["false_alerts_per_hour"], point["alert_sensitivity"])
        for point in curve["points"]
    }
    assert curve["model_thresholds"] == [0.675]
    assert [points[threshold] for threshold in (0.6, 0.675, 0.85)] == [(1, 1), (0, 1), (0, 0)]


def test_time_without_a_level_keeps_the_evidence():
    fatigue = [1.0] * 7 + [np.nan] * 20 + [1.0] * 10
    alerts = alerts_at(record("1" * 37, step=5, fatigue=fatigue), 0.5)
    assert alerts.tolist() == [0] * 32 + [1] * 5  # 30 s before the pause, and 30 s after it


def test_the_replay_matches_the_monitor_even_when_levels_are_merged(tmp_path):
    trips = simulate(tmp_path / "trips.csv", [0], 12, 5, 50, "parquet", course=(1, 2))
    model = load(Path(__file__).parent / "released/0.1.0/demo.swb")
    real = replay(read_trips(trips)[0], model, levels=2)
    assert real.alerts.max() == 2
    np.testing.assert_array_equal(alerts_at(real, real.alert_threshold), real.alerts)
    assert eu_scores([real])["event_level"] == "very_fatigued"


@pytest.mark.parametrize(
    ("labels", "alerts", "true_and_false"),
    [
        ("0000011", "0010000", (1, 0)),  # fatigue follows within 5 minutes
        ("0000011", "0100000", (0, 1)),
        ("1000000", "0100000", (0, 1)),
        ("1..0000", "0010000", (1, 0)),  # the last rating was 7
        ("1......", "0000010", (0, 0)),  # no rating is near
        ("1111111", "0122100", (1, 0)),  # one alert that grows
    ],
)
def test_a_warning_is_judged_by_the_ratings_around_it(labels, alerts, true_and_false):
    scores = eu_scores([record(labels, alerts)])
    assert (scores["true_positives"], scores["false_positives"]) == true_and_false


def test_sensitivity_is_over_events_of_kss_8_and_averaged_over_drivers():
    scores = eu_scores(
        [
            record("1122111122", "1000000000", "a"),
            record("0122", "0001", "b"),
            record("0111", "0000", "c"),
        ]
    )
    assert scores["driver_sensitivities"] == {"a": 0.5, "b": 1}
    assert (scores["events"], scores["events_warned"], scores["mean_sensitivity"]) == (3, 2, 0.75)
    assert not scores["enough_drivers"]


def test_fatigued_stands_in_and_the_bound_follows_the_spread():
    scores = eu_scores([record("11", "01" if n < 4 else "00", str(n)) for n in range(10)])
    assert (scores["event_level"], scores["enough_drivers"]) == ("fatigued", True)
    assert scores["lower_bound"] == pytest.approx(0.4 - 1.833 * 0.5164 / 10**0.5, abs=1e-3)
    assert not scores["mean_over_40_percent"] and not scores["lower_bound_over_20_percent"]


@pytest.mark.parametrize(
    ("accuracies", "needed"), [([0.7, 0.8, 0.9], 18), ([0.8] * 3, 10), ([0.7, 0.9], None)]
)
def test_drivers_needed_follow_the_spread(accuracies, needed):
    assert drivers_needed(accuracies) == needed


@pytest.mark.parametrize(
    ("label", "sentences"),
    [
        ("awake", ["No fatigue was scored", "raised 1 false alert,"]),
        ("fatigued", ["No awake driving was scored", "alerted in 1 of 1 spell ", "stand in"]),
    ],
)
def test_trips_of_one_level_can_be_scored(cli, swing_file, tmp_path, label, sentences):
    time = np.arange(3000) / 10
    table = pl.DataFrame({"time": time, "steering_angle": 6 * np.sin(1.3 * time), "speed": 90})
    table.write_csv(tmp_path / "a.csv")
    (tmp_path / "trips.csv").write_text(f"log,driver,label\na.csv,<b>x,{label}\n")
    said = cli("evaluate", tmp_path / "trips.csv", "-o", tmp_path, "--model", swing_file).stdout
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    page = (tmp_path / "report.html").read_text()
    assert (metrics["auc"], metrics["balanced_accuracy"]) == (None, label == "fatigued")
    assert list(metrics)[-1] == "folds"  # by which evaluate knows its own output
    for sentence in [*sentences, "More drivers are needed"]:
        assert sentence in " ".join(said.split())
        assert sentence in page
    assert "<b>" not in page
