"""The probability of fatigue over which a model's evidence rises."""

import numpy as np

from steerwake.core.native import MICROSECONDS, Floats, ffi, lib
from steerwake.train.dataset import Dataset
from steerwake.train.recipes import Recipe
from steerwake.train.splits import folds_of
from steerwake.train.teacher import Scaling, Teacher

_THRESHOLDS = np.arange(0.6, 0.76, 0.025).round(3).tolist()
_FALSE_ALERTS_AN_HOUR = 0.5


def false_alerts(dataset: Dataset, probabilities: Floats, threshold: float) -> int:
    """How often the core's policy would start an alert on an awake driver."""
    policy, count, previous, alert = ffi.new("sw_policy *"), 0, None, lib.SW_NO_ALERT
    hop = dataset.pipeline.hop / dataset.pipeline.rate
    rows = dataset.rows[["trip", "level"]].tolist()
    for (trip, level), row in zip(rows, probabilities.tolist(), strict=True):
        if (trip, level) != previous:
            lib.sw_policy_init(policy, threshold)
            previous, alert = (trip, level), lib.SW_NO_ALERT
        lib.sw_policy_pass_time(policy, round(hop * MICROSECONDS))
        lib.sw_policy_observe(policy, hop, row, len(row), False)
        was, alert = alert, lib.sw_policy_alert(policy)
        alert_began = was == lib.SW_NO_ALERT and alert != lib.SW_NO_ALERT
        if alert_began and level == 0:
            count += 1
    return count


def alert_threshold(dataset: Dataset, recipe: Recipe, seed: int) -> float:
    """The lowest that keeps false alerts rare, judged by teachers on drivers they have not seen."""
    counts, hours = np.zeros(len(_THRESHOLDS)), 0.0
    for training, held_out in folds_of(dataset, 8, seed).masks:
        awake = dataset[held_out & (dataset.levels == 0)]
        if len(awake):
            scaling = Scaling.fit(dataset[training])
            teacher = Teacher.fit(dataset[training], scaling, recipe)
            probabilities = teacher(scaling.means(awake))
            counts += [false_alerts(awake, probabilities, threshold) for threshold in _THRESHOLDS]
            hours += len(awake) * dataset.pipeline.hop / dataset.pipeline.rate / 3600
    allowed = max(_FALSE_ALERTS_AN_HOUR * hours, counts.min())
    return float(_THRESHOLDS[np.argmax(counts <= allowed)])
