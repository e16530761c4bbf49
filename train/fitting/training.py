"""A data set to a trained model: select, search, fit, and set the limits."""

from dataclasses import asdict, replace
from importlib.metadata import version
from typing import cast

import numpy as np

from steerwake.core.errors import notices
from steerwake.edge.trained import Trained
from steerwake.train.data.dataset import Dataset, pedal_inputs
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
    dataset = dataset[dataset.rows["steady"]]
    sample = dataset.sample(SAMPLE).compact()
    split_by = folds_of(sample, 3, plan.seed).by
    if split_by != "driver":
        notices.warning(
            "too few drivers to split by driver, so splitting by %s. The model may have learned "
            "these drivers and not fatigue",
            "trip" if split_by == "trip" else "time, with too few trips to split by trip",
        )
    selection = select(sample, plan, workers)
    dataset, sample = (each.with_columns(np.array(selection.kept)) for each in (dataset, sample))
    plan = replace(plan, recipe=with_bearable_shift(plan.recipe, sample, plan.seed))
    search = Search(sample, plan, workers)
    candidate = search.run()
    fit = fit_final(dataset, candidate, plan)

    masks_pedals = bool(plan.recipe.masks_pedals and pedal_inputs(dataset.pipeline).any())
    pipeline = replace(
        dataset.pipeline,
        expectations=expectations_of(sample, masks_pedals),
        neutral=tuple(fit.scaling.center.tolist()) if masks_pedals else (),
        trained_on="+".join(
            sorted({dataset.sources[trip] for trip in np.unique(dataset.rows["trip"])})
        ),
    )
    if plan.recipe.fits_alert_threshold:
        pipeline = replace(
            pipeline, alert_threshold=alert_threshold(sample, plan.recipe, plan.seed)
        )
    carried = dataset[np.random.default_rng(plan.seed).permutation(len(dataset))[:_CARRIED]]
    provenance = {
        "steerwake": version("steerwake"),
        "plan": asdict(plan),
        "drivers": [dataset.drivers[index] for index in np.unique(dataset.rows["driver"])],
        "sequences": np.bincount(dataset.levels).tolist(),
        "split_by": split_by,
        "selection": asdict(selection),
        "search": search.history(),
        "chosen": asdict(candidate),
    }
    network = cast(AttentionGru, fit.network).weights(fit.scaling.center, fit.scaling.gain)
    sequences = carried.sequences().swapaxes(0, 1)
    return Trained(
        pipeline,
        network,
        np.where(np.isnan(sequences), fit.scaling.center, sequences).copy(),
        fit.predict(carried),
        provenance,
    )
