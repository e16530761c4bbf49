"""The figures of a monitor on given trips, and what to beware of in them. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from steerwake.core.errors import InputError, without_repeats
from steerwake.core.trips import Trip
from steerwake.edge import Model
from steerwake.edge.backends.reference import ReferenceModel
from steerwake.train.metrics import classification, summarise
from steerwake.train.replay import Record, replay
from steerwake.train.workers import progress

_CONFOUNDED = 0.15  # balanced accuracy over chance


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    records: list[Record]


def evaluation_of(
    trips: Sequence[Trip],
    records: list[Record],
    baselines: dict[str, list[Record]],
    cautions: list[str],
    **facts: Any,
) -> Evaluation:
    if not any(record.scored.any() for record in records):
        raise InputError(
            f"{trips[0].listed_in}: no labelled stretch outlasts the monitor's warm-up"
        )
    metrics = summarise(records)
    others = {name: classification(own) for name, own in baselines.items()}
    sources = sorted({trip.source for trip in trips})
    if any("simulated" in source for source in sources):
        cautions.append(
            "Simulated data shows that the pipeline works, not that it detects fatigue."
        )
    if len(metrics["drivers"]) < 10:
        cautions.append(
            f"Only {len(metrics['drivers'])} driver(s): a gap of a few points is noise."
        )
    for name, scores in others.items():
        if (
            name.endswith("alone")
            and scores["balanced_accuracy"] > 1 / len(scores["levels"]) + _CONFOUNDED
        ):
            cautions.append(
                f"{name.capitalize()} scores {scores['balanced_accuracy']:.0%}: "
                "the labels are confounded with it."
            )
    return Evaluation(
        {"cautions": cautions, "sources": sources} | metrics | {"baselines": others} | facts,
        records,
    )


def score_model(trips: Sequence[Trip], model: Model) -> Evaluation:
    kinds_of_fatigue = {stretch.level for trip in trips for stretch in trip.stretches} - {0}
    levels = 3 if len(model.levels) == 3 and 2 in kinds_of_fatigue else 2
    with without_repeats():
        records = [
            replay(each, model, levels) for each in progress("monitoring", len(trips), trips)
        ]
    cautions = ["These figures count only if none of these drivers played a part in training."]
    if isinstance(model, ReferenceModel):
        known = set(model.trained.provenance.get("drivers", ())) & {trip.driver for trip in trips}
        if known:
            cautions = [
                f"The model was trained on {', '.join(sorted(known))}: this is not its accuracy."
            ]
    method = f"the model {model.identity}, on {model.runtime}"
    return evaluation_of(trips, records, {}, cautions, method=method, folds=[])
