"""The report beside a trained or calibrated model."""

from dataclasses import replace
from pathlib import Path

import pytest
from models import random_trained

from steerwake.core.binding.tables import FEATURES
from steerwake.core.pipeline import Input
from steerwake.core.signals import SIGNALS
from steerwake.edge.trained import Trained
from steerwake.train.evaluation.input_words import describe, described_inputs
from steerwake.train.evaluation.report import is_report, training_report

YAW_RATE = SIGNALS.index("yaw_rate")
SPARE_ID = 255


@pytest.mark.parametrize(
    ("feature", "settings", "weight", "words"),
    [
        (
            "excursions",
            (4, 1, 0.2628),
            1,
            "swings out and back of over 0.26 deg/s that last about 6 s; "
            "more of them means more tired",
        ),
        (
            "slow_band_1",
            (3,),
            -1,
            "the usual size of waves of 6.4 to 13 s; a higher value means less tired",
        ),
        ("slow_scale_entropy_0", (2,), 0, "how evenly waves of over 6.4 s are spread over time"),
        ("scale_entropy_7", (), 0, "how evenly waves of 0.2 to 0.23 s are spread over time"),
        ("rate_variance", (), 0, "for its rate of change, how much it varies"),
        ("something_new", (), 0, "something_new"),
    ],
)
def test_an_input_in_words(monkeypatch, feature, settings, weight, words):
    monkeypatch.setitem(FEATURES, SPARE_ID, feature)
    assert describe(Input(YAW_RATE, SPARE_ID, *settings), 10, weight) == f"Yaw rate: {words}"


def test_inputs_are_ranked_by_the_size_of_their_weight():
    pipeline = random_trained(inputs=3, units=(8,), count=2).pipeline
    first, second, third = (entry.name for entry in pipeline.inputs)
    ranked = described_inputs(pipeline, [0.1, -0.9, 0.5])
    assert [(each.name, each.weight) for each in ranked] == [
        (second, -0.9),
        (third, 0.5),
        (first, 0.1),
    ]
    assert [each.name for each in described_inputs(pipeline, None)] == [first, second, third]


def test_weights_and_the_label_share_are_shown_where_they_are_recorded():
    path = Path(__file__).parent / "released/0.1.0/default.swm"
    trained = Trained.from_bytes(path.read_bytes(), path)
    page = training_report(trained)
    assert "are not ranked" in page and "share of labels" not in page

    trained.provenance["weights"] = [0.25] * len(trained.pipeline.inputs)
    trained.provenance["chosen"]["label_share"] = 0.375
    page = training_report(trained)
    assert "+0.250" in page and "means more tired" in page and "<td>37.5%</td>" in page


def test_a_calibrated_model_is_reported_with_its_limits(tmp_path):
    calibration = {
        "logs": 12,
        "hours_logged": 9.5,
        "hours_usable": 6.25,
        "hours_winding": 0.75,
        "aimed_alerts_an_hour": 0.2,
        "held_out_alerts_an_hour": 0.16,
        "held_out_by": "log",
    }
    trained = random_trained(inputs=3, units=(8,), count=2, trained_on="<b>fleet")
    page = training_report(replace(trained, provenance={"calibration": calibration}))
    for words in (
        "Hours usable</td><td>6.25",
        "held out by log</td><td>0.16",
        "unusual for this fleet",
        "accuracy is unknown",
        "in shadow first",
        "&lt;b&gt;fleet",
    ):
        assert words in page
    (tmp_path / "report.html").write_text(page)
    assert is_report(tmp_path / "report.html")
