"""The probability of fatigue over which a model's evidence rises."""

from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from steerwake.core.binding.monitor import Policy
from steerwake.core.rows import Floats
from steerwake.train.data.dataset import Dataset
from steerwake.train.data.splits import folds_of
from steerwake.train.fitting.teacher import Scaling, Teacher
from steerwake.train.recipes import Recipe

_THRESHOLDS = np.arange(0.6, 0.76, 0.025).round(3).tolist()
_FALSE_ALERTS_AN_HOUR = 0.5


def false_alerts(dataset: Dataset, probabilities: Floats, threshold: float) -> int:
    """How often the core's policy would start an alert on an awake driver."""
    hop = dataset.pipeline.hop / dataset.pipeline.rate
    count = 0
    rows = zip(dataset.rows[["trip", "level"]].tolist(), probabilities.tolist(), strict=True)
    for (_, level), stretch in groupby(rows, key=itemgetter(0)):
        if level == 0:
            policy = Policy(threshold)
            alerted = [policy.observe(hop, row) > 0 for _, row in stretch]
            count += sum(now and not before for before, now in pairwise([False, *alerted]))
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
