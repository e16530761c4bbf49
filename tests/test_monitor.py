"""Timed driver scenarios, with a model that calls a swing of over 6° fatigue."""

from dataclasses import replace

import numpy as np
import pytest
from models import random_trained, swing_model
from reference import reference_features
from scenarios import AWAKE, SLEEPY, Driver, loaded, runs

from steerwake.core.binding.tables import Measure
from steerwake.core.pipeline import Expectation
from steerwake.core.signals import USUAL_ANALOG
from steerwake.edge import InputError, Monitor
from steerwake.train.data.inputs import paper_inputs
from steerwake.train.data.simulator import simulate_drive


@pytest.fixture
def driver(swing):
    warmed_up = Driver(swing)
    warmed_up.drive(180)
    return warmed_up


def test_warms_up_for_one_sequence_and_then_reports_each_hop(driver):
    times = [a.time for a in driver.seen if a.state == "monitoring"]
    assert runs(driver.seen, "state") == ["warming_up", "monitoring"]
    assert times == pytest.approx(np.arange(120.5, 180, 5))
    assert runs(driver.seen, "level") == [None, "awake"]


def test_a_slow_slide_gives_an_advisory_and_then_a_warning(driver):
    slide = [a for swing in np.linspace(AWAKE, SLEEPY, 20) for a in driver.drive(30, swing)]
    assert runs(slide, "alert") == ["none", "advisory", "warning"]
    assert runs(driver.drive(500), "alert") == ["warning", "advisory", "none"]


def test_one_bad_window_raises_nothing(driver):
    assert runs(driver.drive(20, 30) + driver.drive(200), "alert") == ["none"]


def test_one_bad_assessment_raises_nothing_even_with_a_long_hop():
    driver = Driver(loaded(swing_model(steps=1, hop=1200)))
    seen = driver.drive(100) + driver.drive(100, SLEEPY) + driver.drive(300)
    assert "fatigued" in runs(seen, "level")
    assert runs(seen, "alert") == ["none"]


@pytest.mark.parametrize(
    ("interruption", "state", "reason"),
    [
        ({"speed": 30.0}, "inactive", "under 50"),
        ({"lane_assist": 1}, "inactive", "lane assist"),
        ({"steering_angle": None}, "degraded", "steering_angle is missing"),
        ({"speed": None}, "degraded", "speed is missing"),
        ({"steering_angle": 2.0}, "degraded", "steering_angle is stuck"),
    ],
)
def test_not_knowing_is_never_awake_and_never_clears_an_alert(driver, interruption, state, reason):
    driver.drive(300, SLEEPY)
    driver.drive(20, SLEEPY, **interruption)
    during = driver.drive(400, SLEEPY, **interruption)
    assert runs(during, "state") == [state]
    assert reason in during[0].reason
    assert {(a.level, a.score, a.probabilities, a.alert) for a in during} == {
        (None, None, None, "warning")
    }
    after = driver.drive(140, SLEEPY, lane_assist=0)
    assert (runs(after, "alert"), after[-1].state) == (["warning"], "monitoring")


@pytest.mark.parametrize(
    ("seconds", "interruption", "most_lost"),
    [
        (2, {"steering_angle": None, "speed": None, "yaw_rate": None}, 0),
        (6, {"turn_signal": 1}, 0),
        (8, {"speed": 45.0}, 2),
        (5, {"lane_assist": 1}, 1),
        (40, {"speed": 45.0}, 20),
        (6, {"steering_angle": None}, 31),
    ],
)
def test_a_short_interruption_does_not_cost_the_warm_up(driver, seconds, interruption, most_lost):
    driver.drive(seconds, **interruption)
    ended = driver.tick / 10
    after = driver.drive(60, lane_assist=0)
    resumed = next(a.time for a in after if a.state == "monitoring")
    assert after[0].state == "monitoring" or resumed - ended <= most_lost


def test_a_long_stop_resets_the_trip_and_a_short_one_does_not(driver):
    driver.drive(300, SLEEPY)
    driver.drive(600, 0, speed=0.0)
    assert driver.drive(1)[-1].alert == "warning"
    driver.drive(901, 0, speed=0.0)
    after = driver.drive(200)
    assert runs(after, "state")[-2:] == ["warming_up", "monitoring"]
    assert runs(after, "alert") == ["none"]


def test_ignition_off_is_a_stop(driver):
    driver.drive(300, SLEEPY)
    driver.drive(10, 0, speed=0.0)
    driver.tick += 36000
    assert driver.drive(10)[-1].alert == "none"


def test_no_window_spans_a_jump_of_the_clock(driver):
    driver.tick += 4 * 36000
    states = [a.state for a in driver.drive(119)]
    assert "monitoring" not in states[states.index("degraded") :]


def test_long_holds_that_end_in_violent_corrections_alert_and_never_degrade(driver):
    def angle(time):
        return np.interp(time % 24, [22.5, 22.7, 23.3, 24], [0, 70, -25, 0])

    seen = driver.drive(300, steering_angle=angle, yaw_rate=lambda t: 0.4 * angle(t - 0.15))
    assert runs(seen, "state") == ["monitoring"]
    assert seen[-1].alert == "warning"


def test_a_silent_bus_is_degraded_within_three_seconds(driver):
    seen = [a for tenth in range(30) for a in driver.monitor.push(180 + tenth / 10, {})]
    assert seen[-1].state == "degraded"


def test_acknowledging_quiets_an_alert_until_it_worsens_or_lasts(driver):
    while driver.drive(5, SLEEPY)[-1].alert == "none":
        pass
    driver.monitor.acknowledge()
    assert runs(driver.drive(110, SLEEPY), "alert") == ["none", "warning"]
    driver.monitor.acknowledge()
    assert runs(driver.drive(115, SLEEPY), "alert") == ["none"]
    assert driver.drive(15, SLEEPY)[-1].alert == "warning"


def test_reset_forgets_the_driver(driver):
    driver.drive(300, SLEEPY)
    driver.monitor.reset()
    after = driver.drive(130)
    assert (runs(after, "state"), runs(after, "alert")) == (["warming_up", "monitoring"], ["none"])


def test_a_wrong_unit_is_degraded_before_it_is_ever_awake():
    model = loaded(swing_model(expectations=(Expectation(0, Measure.SWING, 0.4, 100.0),)))
    seen = Driver(model).drive(300, np.radians(SLEEPY))
    assert runs(seen, "state") == ["warming_up", "degraded"]
    assert "check its unit" in seen[-1].reason


def test_a_simulated_model_alerts_only_where_that_is_allowed(caplog):
    model = loaded(swing_model(trained_on="road+simulated"))
    assert runs(Driver(model).drive(400, SLEEPY), "alert") == ["none"]
    assert "raises no alerts" in caplog.text
    assert Driver(model, allow_simulated=True).drive(400, SLEEPY)[-1].alert == "warning"


def test_without_speed_there_is_no_gate_and_a_notice(swing, caplog):
    assert Driver(swing).drive(130, speed=None)[-1].state == "monitoring"
    assert "no speed gate" in caplog.text
    waiting = Driver(swing, signals=["speed"]).drive(130, speed=None)
    assert runs(waiting, "state") == ["warming_up", "degraded"]
    assert next(a.time for a in waiting if a.state == "degraded") == pytest.approx(30.1)
    assert {a.reason for a in waiting if a.time > 3} == {"speed is missing"}


@pytest.mark.parametrize(
    ("time", "values", "message"),
    [(0, {"sped": 1}, "unknown signal"), (0, {"speed": "9"}, "number"), (np.nan, {}, "time")],
)
def test_a_bad_push_is_refused(swing, time, values, message):
    with pytest.raises(InputError, match=message):
        Monitor(swing).push(time, values)


@pytest.mark.parametrize("suffix", ["swb", "onnx", "tflite"])
def test_pushing_one_by_one_gives_exactly_what_training_sees(suffix):
    drive = simulate_drive(0, 0, 3, rate=25)
    model = loaded(random_trained(inputs=60, units=(16,), steps=6, window=100, hop=30), suffix)
    monitor, pushed = Monitor(model), []
    for index, time in enumerate(drive.time):
        pushed += monitor.push(time, {name: x[index] for name, x in drive.signals.items()})
    pushed = [list(a.probabilities.values()) for a in pushed + monitor.finish() if a.level]
    sequences = model.sequences({"time": drive.time} | drive.signals)
    assert len(pushed) > 40
    np.testing.assert_array_equal(pushed, [model.predict(sequence) for sequence in sequences])


def test_the_table_gives_the_papers_features_and_any_subset_the_same_values():
    drive = simulate_drive(0, 0, 10, rate=10)
    table, inputs = {"time": drive.time} | drive.signals, paper_inputs([*USUAL_ANALOG, "brake"])

    def last_windows(chosen):
        trained = random_trained(inputs=len(chosen), units=(8,), steps=1)
        pipeline = replace(trained.pipeline, inputs=chosen)
        return loaded(replace(trained, pipeline=pipeline)).sequences(table)[:, 0]

    everything = last_windows(inputs)
    windows = {
        name: np.lib.stride_tricks.sliding_window_view(x, 256)[::50]
        for name, x in drive.signals.items()
    }
    expected = [reference_features(windows[name]) for name in USUAL_ANALOG]
    expected.insert(1, reference_features(np.diff(windows["steering_angle"]) * 10)[:, 10:])
    expected.append((np.diff(windows["brake"]) > 0).sum(axis=1, keepdims=True) * 60 / 25.6)
    assert expected[-1].any()
    np.testing.assert_allclose(everything, np.hstack(expected), rtol=1e-3, atol=1e-3)
    for subset in np.array_split(np.random.default_rng(0).permutation(len(inputs)), 12):
        chosen = tuple(inputs[index] for index in subset)
        np.testing.assert_array_equal(last_windows(chosen), everything[:, subset])
