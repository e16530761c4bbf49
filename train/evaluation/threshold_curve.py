"""How the alerts would change with the alert threshold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from steerwake.core.binding.monitor import Policy
from steerwake.train.data.dataset import Indices
from steerwake.train.evaluation.metrics import alerting
from steerwake.train.evaluation.replay import Record

_THRESHOLDS = [step / 20 for step in range(2, 20)]
_FIGURES = (
    "alert_sensitivity",
    "alerted_within_3_minutes",
    "false_alerts",
    "false_alerts_per_hour",
    "awake_time_in_alert",
)


def alerts_at(record: Record, threshold: float) -> Indices:
    """The alert that the core's policy gives at each assessment, from the probabilities alone."""
    probabilities = record.probabilities
    if record.model_probabilities is not None:
        probabilities = record.model_probabilities
    steps = np.diff(record.seconds, prepend=record.seconds[:1]).tolist()
    rated = (record.predicted >= 0).tolist()
    # At the threshold itself, time passes and the evidence neither rises nor falls.
    no_evidence = [1 - threshold, threshold]
    policy = Policy(threshold)
    alerts = [
        policy.observe(seconds, row if has_level else no_evidence)
        for seconds, row, has_level in zip(steps, probabilities.tolist(), rated, strict=True)
    ]
    return np.array(alerts, np.int64)


def threshold_curve(records: Sequence[Record]) -> dict[str, Any]:
    """The alert figures at each of a range of thresholds and at the models' own, for JSON."""
    # A model stores its threshold as a float32, in which 0.65 is not quite 0.65.
    own = sorted({round(record.alert_threshold, 6) for record in records})
    points = []
    for threshold in sorted({*_THRESHOLDS, *own}):
        replayed = [replace(record, alerts=alerts_at(record, threshold)) for record in records]
        figures = alerting(replayed)
        points.append({"threshold": threshold} | {name: figures[name] for name in _FIGURES})
    return {"model_thresholds": own, "points": points}
