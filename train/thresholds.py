"""The limits that a model carries: when to alert, and which signal sizes to believe."""

import numpy as np

from steerwake.core.native import Floats, ffi, lib
from steerwake.core.signals import ANALOG
from steerwake.train.dataset import Dataset
from steerwake.train.splits import folds_of
from steerwake.train.teacher import Scaling, Teacher

_THRESHOLDS = np.arange(0.6, 0.76, 0.025).round(3).tolist()
_FALSE_ALERTS_AN_HOUR = 0.5


def false_alerts(dataset: Dataset, probabilities: Floats, threshold: float) -> int:
    """How often the core's policy would start an alert on an awake driver."""
    policy, count, previous, alert = ffi.new("sw_policy *"), 0, None, lib.SW_NO_ALERT
    hop = dataset.pipeline.hop / dataset.pipeline.rate
    rows = dataset.rows[["trip", "level", "time"]].tolist()
    for (trip, level, time), row in zip(rows, probabilities.tolist(), strict=True):
        if (trip, level) != previous:
            lib.sw_policy_init(policy, threshold)
            previous, alert = (trip, level), lib.SW_NO_ALERT
        lib.sw_policy_observe(policy, time, hop, row, len(row))
        was, alert = alert, lib.sw_policy_alert(policy, time)
        count += level == 0 and was == lib.SW_NO_ALERT != alert
    return count


def alert_threshold(dataset: Dataset, seed: int) -> float:
    """The lowest that keeps false alerts rare, judged by teachers on drivers they have not seen."""
    counts, hours = np.zeros(len(_THRESHOLDS)), 0.0
    for training, held_out in folds_of(dataset, 8, seed).masks:
        awake = dataset[held_out & (dataset.levels == 0)]
        if len(awake):
            scaling = Scaling.fit(dataset[training])
            probabilities = Teacher.fit(dataset[training], scaling)(scaling.means(awake))
            counts += [false_alerts(awake, probabilities, threshold) for threshold in _THRESHOLDS]
            hours += len(awake) * dataset.pipeline.hop / dataset.pipeline.rate / 3600
    allowed = max(_FALSE_ALERTS_AN_HOUR * hours, counts.min())
    return float(_THRESHOLDS[np.argmax(counts <= allowed)])


def believable_swings(dataset: Dataset) -> tuple[tuple[float, float], ...]:
    """Wide enough for any driver, and narrower than the tenfold error of a wrong unit."""
    ranges = []
    for signal, swings in zip(ANALOG, dataset.swings[dataset.rows["end"]].T, strict=True):
        swings = swings[swings > 0]
        usual_least, usual_most = np.percentile(swings, [5, 99]) if len(swings) else (0, np.inf)
        least, most = usual_least / 3, usual_most * 4
        if signal == "speed":  # the gate takes care of too slow
            least, most = 0, max(usual_most * 1.5, 250)
        elif signal == "throttle":  # a light foot is normal, but not a fraction for a percentage
            least = min(least, 1.01)
        ranges.append((float(least), float(most)))
    return tuple(ranges)
