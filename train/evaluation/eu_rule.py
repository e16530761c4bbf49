"""Alerts scored after the rule of EU 2021/1341, as secondary sources give it.

The figures are no evidence of compliance. docs/evaluation.md says how labels stand in for ratings.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from steerwake.core.binding.tables import LEVELS
from steerwake.train.data.dataset import Indices
from steerwake.train.evaluation.metrics import alert_onsets, sensitivity_lower_bound, spells_in
from steerwake.train.evaluation.replay import Record

FEWEST_DRIVERS = 10
MEAN_TO_EXCEED = 0.4
LOWER_BOUND_TO_EXCEED = 0.2
_RATING_INTERVAL_S = 300
_KSS_7, _KSS_8 = LEVELS.index("fatigued"), LEVELS.index("very_fatigued")


def _ratings(record: Record) -> Indices:
    return record.truth if record.listed_levels is None else record.listed_levels


def _judged_warnings(record: Record) -> list[bool]:
    """For each alert with a label near it, whether it is a true positive."""
    seconds, ratings = record.seconds[record.labelled], _ratings(record)[record.labelled]
    verdicts = []
    for time in record.seconds[alert_onsets(record)]:
        nearby = np.abs(seconds - time) <= _RATING_INTERVAL_S
        if nearby.any():
            before = ratings[nearby & (seconds <= time)][-1:]
            after = ratings[nearby & (seconds > time)]
            verdicts.append(bool((before >= _KSS_7).any() or (after >= _KSS_7).any()))
    return verdicts


def _warned_events(record: Record, level: int) -> list[bool]:
    """For each spell at `level` or over, whether it had an alert, or one began shortly before."""
    onsets = record.seconds[alert_onsets(record)]
    warned = []
    for start, end in spells_in(record.scored & (_ratings(record) >= level)):
        lead = record.seconds[start] - onsets
        just_before = (lead > 0) & (lead <= _RATING_INTERVAL_S)
        warned.append(bool(record.alerts[start:end].any() or just_before.any()))
    return warned


def eu_scores(records: Sequence[Record]) -> dict[str, Any]:
    """The warnings, the events and the sensitivity over drivers, for JSON."""
    has_kss_8 = any((_ratings(record) == _KSS_8).any() for record in records)
    level = _KSS_8 if has_kss_8 else _KSS_7
    events_of: dict[str, list[bool]] = defaultdict(list)
    for record in records:
        events_of[record.trip.driver] += _warned_events(record, level)
    shares = {name: sum(own) / len(own) for name, own in sorted(events_of.items()) if own}
    events = [warned for own in events_of.values() for warned in own]
    warnings = [verdict for record in records for verdict in _judged_warnings(record)]
    mean = sum(shares.values()) / len(shares) if shares else None
    bound = sensitivity_lower_bound(list(shares.values()), sum(events), len(events))
    return {
        "event_level": LEVELS[level],
        "events": len(events),
        "events_warned": sum(events),
        "true_positives": sum(warnings),
        "false_positives": len(warnings) - sum(warnings),
        "driver_sensitivities": shares,
        "mean_sensitivity": mean,
        "lower_bound": bound,
        "mean_over_40_percent": None if mean is None else mean > MEAN_TO_EXCEED,
        "lower_bound_over_20_percent": None if bound is None else bound > LOWER_BOUND_TO_EXCEED,
        "enough_drivers": len(shares) >= FEWEST_DRIVERS,
    }
