"""The metrics of replayed trips, which docs/evaluation.md defines.

A metric that the data cannot give is None.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from steerwake.core.binding.tables import LEVELS
from steerwake.core.rows import Floats
from steerwake.train.data.dataset import Indices
from steerwake.train.data.labels import UNLABELLED
from steerwake.train.evaluation.replay import Record

PROMPT_SECONDS = 180
_RESAMPLES = 2000


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _by_driver(records: Sequence[Record]) -> dict[str, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.trip.driver].append(record)
    return dict(sorted(grouped.items()))


def _confusion(records: Sequence[Record]) -> Indices:
    """Rows are true levels. The last column is "no level"."""
    levels = records[0].probabilities.shape[1]
    counts = np.zeros((levels, levels + 1), np.int64)
    for record in records:
        truth = record.truth[record.scored]
        predicted = record.predicted[record.scored]  # -1 without a level, so the last column
        np.add.at(counts, (truth, predicted), 1)
    return counts


def _balanced_accuracy(counts: Indices) -> NDArray[np.float64]:
    """The mean recall of the levels that are present, in one confusion matrix or in a stack."""
    totals = counts.sum(axis=-1)
    recalls = np.diagonal(counts, axis1=-2, axis2=-1) / np.maximum(totals, 1)
    levels_present = (totals > 0).sum(axis=-1)
    return np.asarray(recalls.sum(axis=-1) / np.maximum(levels_present, 1))


def _interval(records: Sequence[Record]) -> list[float] | None:
    """95%, by resampling drivers: a driver's assessments are far from independent."""
    counts = np.array([_confusion(own) for own in _by_driver(records).values()])
    drivers = len(counts)
    if drivers < 3:
        return None
    rng = np.random.default_rng(0)
    times_drawn = rng.multinomial(drivers, [1 / drivers] * drivers, _RESAMPLES)
    resampled_counts = np.tensordot(times_drawn, counts, 1)
    low, high = np.percentile(_balanced_accuracy(resampled_counts), [2.5, 97.5])
    return [float(low), float(high)]


def _auc(higher: Floats, lower: Floats) -> float | None:
    pairs = len(higher) * len(lower)
    return float(stats.mannwhitneyu(higher, lower).statistic) / pairs if pairs else None


def classification(records: Sequence[Record]) -> dict[str, Any]:
    """How well the levels match the labels, for JSON."""
    counts = _confusion(records)
    when_tired, when_awake = [], []
    for record in records:
        rated = record.scored & (record.predicted >= 0)
        fatigue_probability = 1 - record.probabilities[rated, 0]
        tired = record.truth[rated] > 0
        when_tired.append(fatigue_probability[tired])
        when_awake.append(fatigue_probability[~tired])
    awake_row, tired_rows = counts[0], counts[1:]
    missed = tired_rows[:, 0].sum() + tired_rows[:, -1].sum()  # called awake, or given no level
    wrongly_tired = awake_row[1:-1].sum()
    return {
        "balanced_accuracy": float(_balanced_accuracy(counts)),
        "balanced_accuracy_interval": _interval(records),
        "accuracy": _share(np.trace(counts), counts.sum()),
        "auc": _auc(np.concatenate(when_tired), np.concatenate(when_awake)),
        "levels": {
            LEVELS[level]: {
                "precision": _share(row[level], counts[:, level].sum()),
                "recall": _share(row[level], row.sum()),
            }
            for level, row in enumerate(counts)
        },
        "confusion": counts.tolist(),
        "missed_rate": _share(missed, tired_rows.sum()),
        "false_rate": _share(wrongly_tired, awake_row.sum()),
        "assessments": int(counts.sum()),
    }


def spells_in(condition: NDArray[np.bool_]) -> Indices:
    """A row for each run of true values: its first index, and the one after its last."""
    return np.flatnonzero(np.diff(condition, prepend=False, append=False)).reshape(-1, 2)


def _delays(record: Record) -> list[float | None]:
    """For each spell of fatigue, the seconds until the first alert in it."""
    tired = record.scored & (record.truth > 0)
    delays: list[float | None] = []
    for start, end in spells_in(tired):
        alerted = record.seconds[start:end][record.alerts[start:end] > 0]
        delays.append(float(alerted[0] - record.seconds[start]) if len(alerted) else None)
    return delays


def alert_onsets(record: Record) -> NDArray[np.bool_]:
    """True at each assessment that has an alert, where the one before it had none."""
    in_alert = (record.alerts > 0).astype(int)
    return np.diff(in_alert, prepend=0) > 0


def alerting(records: Sequence[Record]) -> dict[str, Any]:
    """How much of the time had a level, and how well the alerts match the labels, for JSON."""
    durations = np.concatenate([record.durations for record in records])
    truth = np.concatenate([record.truth for record in records])
    scored = np.concatenate([record.scored for record in records])
    rated = np.concatenate([record.predicted >= 0 for record in records])
    in_alert = np.concatenate([record.alerts > 0 for record in records])
    onsets = np.concatenate([alert_onsets(record) for record in records])
    labelled = truth != UNLABELLED
    awake = scored & (truth == 0)
    delays = [delay for record in records for delay in _delays(record)]
    answered = [delay for delay in delays if delay is not None]
    return {
        "coverage": _share(durations[labelled & rated].sum(), durations[labelled].sum()),
        "coverage_after_warm_up": _share(durations[scored & rated].sum(), durations[scored].sum()),
        "awake_hours": float(durations[awake].sum() / 3600),
        "false_alerts": int((onsets & awake).sum()),
        "false_alerts_per_hour": _share((onsets & awake).sum(), durations[awake].sum() / 3600),
        "awake_time_in_alert": _share(durations[awake & in_alert].sum(), durations[awake].sum()),
        "fatigue_spells": len(delays),
        "alerted_within_3_minutes": sum(delay <= PROMPT_SECONDS for delay in answered),
        "median_seconds_to_alert": float(np.median(answered)) if answered else None,
        "seconds_to_alert": delays,
        "alert_sensitivity": _share(len(answered), len(delays)),
    }


def sensitivity_lower_bound(shares: list[float], alerted: int, spells: int) -> float | None:
    """The lower end of a 90% interval. `shares` has each driver's sensitivity."""
    if len(shares) < 2:
        return None
    by_spread = np.mean(shares) - stats.t.ppf(0.95, len(shares) - 1) * stats.sem(shares)
    # A few drivers who all score alike have no spread, and still prove little.
    by_count = stats.binomtest(alerted, spells).proportion_ci(0.9).low
    return float(max(min(by_spread, by_count), 0))


def summarise(records: Sequence[Record]) -> dict[str, Any]:
    """Every metric, over all the records and under "drivers" for each driver."""
    drivers = {
        name: classification(own) | alerting(own) for name, own in _by_driver(records).items()
    }
    shares = [own["alert_sensitivity"] for own in drivers.values() if own["fatigue_spells"]]
    summary = classification(records) | alerting(records)
    summary["mean_driver_sensitivity"] = _share(sum(shares), len(shares))
    alerted = sum(delay is not None for delay in summary["seconds_to_alert"])
    summary["driver_sensitivity_lower_bound"] = sensitivity_lower_bound(
        shares, alerted, summary["fatigue_spells"]
    )
    summary["drivers"] = drivers
    return summary
