"""Records to figures. docs/evaluation.md defines each. One that the data cannot give is None."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from steerwake.core.native import Floats
from steerwake.core.signals import LEVELS
from steerwake.train.dataset import Indices
from steerwake.train.labels import UNLABELLED
from steerwake.train.replay import Record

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
        np.add.at(counts, (record.truth[record.scored], record.predicted[record.scored]), 1)
    return counts


def _balanced(counts: Indices) -> NDArray[np.float64]:
    """The mean recall of the levels that are present."""
    totals = counts.sum(axis=-1)
    recalls = np.diagonal(counts, axis1=-2, axis2=-1) / np.maximum(totals, 1)
    return np.asarray(recalls.sum(axis=-1) / np.maximum((totals > 0).sum(axis=-1), 1))


def _interval(records: Sequence[Record]) -> list[float] | None:
    """95%, by resampling drivers: a driver's assessments are far from independent."""
    counts = np.array([_confusion(own) for own in _by_driver(records).values()])
    if len(counts) < 3:
        return None
    draws = np.random.default_rng(0).multinomial(
        len(counts), [1 / len(counts)] * len(counts), _RESAMPLES
    )
    return list(np.percentile(_balanced(np.tensordot(draws, counts, 1)), [2.5, 97.5]).tolist())


def _auc(higher: Floats, lower: Floats) -> float | None:
    pairs = len(higher) * len(lower)
    return float(stats.mannwhitneyu(higher, lower).statistic) / pairs if pairs else None


def classification(records: Sequence[Record]) -> dict[str, Any]:
    counts = _confusion(records)
    rated = [record.scored & (record.predicted >= 0) for record in records]
    tired = np.concatenate([r.truth[mask] > 0 for r, mask in zip(records, rated, strict=True)])
    belief = np.concatenate(
        [1 - r.probabilities[mask, 0] for r, mask in zip(records, rated, strict=True)]
    )
    return {
        "balanced_accuracy": float(_balanced(counts)),
        "balanced_accuracy_interval": _interval(records),
        "accuracy": _share(np.trace(counts), counts.sum()),
        "auc": _auc(belief[tired], belief[~tired]),
        "levels": {
            LEVELS[level]: {
                "precision": _share(row[level], counts[:, level].sum()),
                "recall": _share(row[level], row.sum()),
            }
            for level, row in enumerate(counts)
        },
        "confusion": counts.tolist(),
        "missed_rate": _share(counts[1:, [0, -1]].sum(), counts[1:].sum()),
        "false_rate": _share(counts[0, 1:-1].sum(), counts[0].sum()),
        "assessments": int(counts.sum()),
    }


def _delays(record: Record) -> list[float | None]:
    """For each spell of fatigue, the seconds until the first alert in it."""
    tired = record.scored & (record.truth > 0)
    edges = np.flatnonzero(np.diff(tired, prepend=False, append=False)).reshape(-1, 2)
    delays: list[float | None] = []
    for start, end in edges:
        alerted = record.seconds[start:end][record.alerts[start:end] > 0]
        delays.append(float(alerted[0] - record.seconds[start]) if len(alerted) else None)
    return delays


def alerting(records: Sequence[Record]) -> dict[str, Any]:
    def joined(name: str) -> Any:
        return np.concatenate([getattr(record, name) for record in records])

    durations, scored, rated = joined("durations"), joined("scored"), joined("predicted") >= 0
    awake, labelled = scored & (joined("truth") == 0), joined("truth") != UNLABELLED
    onsets = np.concatenate(
        [np.diff((record.alerts > 0).astype(int), prepend=0) > 0 for record in records]
    )
    delays = [delay for record in records for delay in _delays(record)]
    answered = [delay for delay in delays if delay is not None]
    return {
        "coverage": _share(durations[labelled & rated].sum(), durations[labelled].sum()),
        "coverage_after_warm_up": _share(durations[scored & rated].sum(), durations[scored].sum()),
        "false_alerts": int((onsets & awake).sum()),
        "false_alerts_per_hour": _share((onsets & awake).sum(), durations[awake].sum() / 3600),
        "awake_time_in_alert": _share(
            durations[awake & (joined("alerts") > 0)].sum(), durations[awake].sum()
        ),
        "fatigue_spells": len(delays),
        "alerted_within_3_minutes": sum(delay <= PROMPT_SECONDS for delay in answered),
        "median_seconds_to_alert": float(np.median(answered)) if answered else None,
        "seconds_to_alert": delays,
        "alert_sensitivity": _share(len(answered), len(delays)),
    }


def summarise(records: Sequence[Record]) -> dict[str, Any]:
    drivers = {
        name: classification(own) | alerting(own) for name, own in _by_driver(records).items()
    }
    shares = [own["alert_sensitivity"] for own in drivers.values() if own["fatigue_spells"]]
    lower = None
    if len(shares) > 1:
        by_spread = np.mean(shares) - stats.t.ppf(0.95, len(shares) - 1) * stats.sem(shares)
        # A few drivers who all score alike have no spread, and still prove little.
        alerted = [
            delay is not None for own in drivers.values() for delay in own["seconds_to_alert"]
        ]
        by_count = stats.binomtest(sum(alerted), len(alerted)).proportion_ci(0.9).low
        lower = float(max(min(by_spread, by_count), 0))
    return (
        classification(records)
        | alerting(records)
        | {
            "mean_driver_sensitivity": _share(sum(shares), len(shares)),
            "driver_sensitivity_lower_bound": lower,
            "drivers": drivers,
        }
    )
