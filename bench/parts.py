"""What each part of the default recipe adds, on simulated drivers that training never saw.

    python bench/parts.py [SEED]

It shows that each part does work in the pipeline, not that fatigue is detected.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from steerwake.core.notices import discard
from steerwake.core.pipeline import Pipeline
from steerwake.core.rows import Floats
from steerwake.train.data.dataset import Dataset
from steerwake.train.data.loading import load_dataset
from steerwake.train.data.simulate import simulate
from steerwake.train.data.splits import balancing_weights
from steerwake.train.data.trips import read_trips
from steerwake.train.fitting.fit import Examples
from steerwake.train.fitting.training import train
from steerwake.train.recipes import RECIPES, Plan, Recipe
from steerwake.train.workers import open_workers

TRAINING_DRIVERS, UNSEEN_DRIVERS, MINUTES, RATE = 28, 12, 30, 20
DEFAULT = RECIPES["default"]
# Each row's recipe, and whether the vehicles have a lane offset.
VARIANTS = {
    "the default": (DEFAULT, False),
    "without labels in the targets": (replace(DEFAULT, mixes_labels=False), False),
    "without the wavelet features": (replace(DEFAULT, slow_wavelets=False), False),
    "with a lane offset": (DEFAULT, True),
}


def accuracy(probabilities: Floats, unseen: Dataset) -> str:
    is_right = probabilities.argmax(axis=1) == unseen.levels
    return f"{balancing_weights(unseen.levels) @ is_right:.1%}"


def teachers_accuracy(training: Dataset, unseen: Dataset, recipe: Recipe) -> str:
    examples = Examples.of(training, recipe)
    assert examples.teacher
    return accuracy(examples.teacher(examples.scaling.means(unseen)), unseen)


def measure(trips: Path, plan: Plan) -> list[str]:
    dataset = load_dataset(read_trips(trips), Pipeline(), plan.recipe, discard)
    is_training = dataset.rows["driver"] < TRAINING_DRIVERS
    training, unseen = dataset[is_training], dataset[~is_training]
    with open_workers(1) as workers:
        trained = train(training, plan, workers)
    recipe = Recipe(**trained.provenance["plan"]["recipe"])
    on_all_inputs = teachers_accuracy(training, unseen, recipe)

    inputs = trained.pipeline.inputs
    kept = np.array([dataset.pipeline.inputs.index(entry) for entry in inputs])
    training, unseen = training.with_columns(kept), unseen.with_columns(kept)
    sequences = unseen.sequences().swapaxes(0, 1)
    sequences = np.where(np.isnan(sequences), trained.network.center, sequences)
    wavelets = sum("slow_" in entry.name for entry in inputs)
    return [
        f"{len(inputs)} of {len(dataset.columns)}, {wavelets} of them wavelets",
        on_all_inputs,
        teachers_accuracy(training, unseen, recipe),
        accuracy(trained.network.forward(sequences)[0], unseen),
    ]


def main(seed: int) -> None:
    print("| recipe | inputs | teacher, on all inputs | teacher | Attention-GRU |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        trips = {}
        for has_lane in (False, True):
            path = Path(folder, f"lane_{has_lane}", "trips.csv")
            drivers = range(TRAINING_DRIVERS + UNSEEN_DRIVERS)
            trips[has_lane] = simulate(
                path, drivers, MINUTES, seed, RATE, "parquet", lane_offset=has_lane
            )
        for name, (recipe, has_lane) in VARIANTS.items():
            cells = measure(trips[has_lane], Plan(recipe, seed=seed))
            print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
