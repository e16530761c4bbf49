"""A data set to a trained model: select, search, fit, and set the limits."""

from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any, cast

import numpy as np

from steerwake.core.errors import notices
from steerwake.core.signals import STEERING_SIDE
from steerwake.edge.trained import Trained
from steerwake.train.data.dataset import Dataset, inputs_of
from steerwake.train.data.splits import folds_of
from steerwake.train.fitting.expectations import expectations_of
from steerwake.train.fitting.fit import Candidate, Examples, Fit
from steerwake.train.fitting.network import AttentionGru
from steerwake.train.fitting.search import Search
from steerwake.train.fitting.selection import select
from steerwake.train.fitting.teacher import with_bearable_shift
from steerwake.train.fitting.thresholds import alert_threshold
from steerwake.train.recipes import Plan
from steerwake.train.workers import Workers

SAMPLE = 20_000  # sequences that selection, search and thresholds see
LONGEST_EPOCH = 8192
# For a network that imitates a teacher, which it cannot overfit.
_FEWEST_UPDATES, _FEWEST_SEQUENCES = 300, 25_000
_CARRIED = 800


def fit_final(dataset: Dataset, candidate: Candidate, plan: Plan) -> Fit:
    examples = Examples.of(dataset, plan.recipe)
    updates = examples.updates(candidate, LONGEST_EPOCH)
    if examples.teacher:
        updates = max(updates, _FEWEST_UPDATES, _FEWEST_SEQUENCES // candidate.batch)
    return Fit(examples, candidate, updates, plan.seed).run()


def train(dataset: Dataset, plan: Plan, workers: Workers) -> Trained:
    """The model of the plan's recipe, with how it was made in its provenance."""
    if not plan.recipe.mixes_labels:
        dataset = dataset[dataset.rows["steady"]]
    sample = dataset.sample(SAMPLE).compact()
    split_by = folds_of(sample, 3, plan.seed).by
    if split_by != "driver":
        notices.warning(
            "too few drivers to split by driver, so splitting by %s. The model may have learned "
            "these drivers and not fatigue",
            "trip" if split_by == "trip" else "time, with too few trips to split by trip",
        )
    steady = sample[sample.rows["steady"]]
    plan = replace(plan, recipe=with_bearable_shift(plan.recipe, steady, plan.seed))
    selection = select(steady, plan, workers)
    kept = np.array(selection.kept)
    dataset, sample, steady = (each.with_columns(kept) for each in (dataset, sample, steady))
    search = Search(sample, plan, workers)
    candidate = search.run()
    fit = fit_final(dataset, candidate, plan)

    threshold = dataset.pipeline.alert_threshold
    if plan.recipe.fits_alert_threshold:
        threshold = alert_threshold(steady, plan.recipe, plan.seed)
    provenance = {
        "drivers": [dataset.drivers[index] for index in np.unique(dataset.rows["driver"])],
        "sequences": np.bincount(dataset.levels).tolist(),
        "split_by": split_by,
        "selection": asdict(selection),
        "search": search.history(),
        "chosen": asdict(candidate),
    }
    return packed(fit, dataset, threshold, provenance, plan)


def packed(
    fit: Fit, dataset: Dataset, threshold: float, provenance: dict[str, Any], plan: Plan
) -> Trained:
    """The fitted network with all that a monitor needs, and sequences to verify an export on."""
    can_mask = bool(dataset.pipeline.neutral and inputs_of(dataset.pipeline, STEERING_SIDE).any())
    sources = {dataset.sources[trip] for trip in np.unique(dataset.rows["trip"])}
    pipeline = replace(
        dataset.pipeline,
        alert_threshold=threshold,
        expectations=expectations_of(dataset.sample(SAMPLE), can_mask),
        neutral=tuple(fit.scaling.center.tolist()) if can_mask else (),
        trained_on="+".join(sorted(sources)),
    )
    provenance = {"steerwake": version("steerwake"), "plan": asdict(plan), **provenance}
    if fit.teacher:
        provenance["weights"] = fit.teacher.towards_fatigue.tolist()
    carried = dataset[np.random.default_rng(plan.seed).permutation(len(dataset))[:_CARRIED]]
    sequences = carried.sequences().swapaxes(0, 1)
    return Trained(
        pipeline,
        cast(AttentionGru, fit.network).weights(fit.scaling.center, fit.scaling.gain),
        np.where(np.isnan(sequences), fit.scaling.center, sequences).copy(),
        fit.predict(carried),
        provenance,
    )
