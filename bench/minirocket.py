"""MiniRocket (pip install aeon) on evaluate's folds. It is not charged for time without a level.

It sees the same 121 s as a sequence does, as raw samples on the monitor's grid.
"""

import sys
from pathlib import Path

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from steerwake.core.grid import resample
from steerwake.core.notices import discard
from steerwake.core.pipeline import Pipeline
from steerwake.core.signals import SIGNALS
from steerwake.train.data.loading import load_dataset, open_trip
from steerwake.train.data.splits import balancing_weights, folds_of
from steerwake.train.data.trips import read_trips
from steerwake.train.recipes import RECIPES

STRIDE = 4  # of training sequences, which overlap by 96%


def raw_sequences(trips, dataset):
    """The grid's samples behind each sequence, as [sequences, signals, samples]."""
    pipeline = dataset.pipeline
    parts = []
    length = round(pipeline.context_seconds * pipeline.rate)
    for index, trip in enumerate(trips):
        log = open_trip(trip, discard)
        grid = np.concatenate(list(resample(log.rows, pipeline.rate, trip.log, discard)))
        values = grid["values"][:, [SIGNALS.index(signal) for signal in pipeline.signals]]
        whole = ~np.isnan(values).any(axis=1)
        ends = np.searchsorted(
            grid["time"][whole], dataset.rows["time"][dataset.rows["trip"] == index]
        )
        rows_up_to_each_end = np.maximum(ends[:, None] + np.arange(1 - length, 1), 0)
        parts.append(values[whole][rows_up_to_each_end])
    return np.concatenate(parts).swapaxes(1, 2).copy()


if __name__ == "__main__":
    trips = read_trips(Path(sys.argv[1]))
    dataset = load_dataset(trips, Pipeline(), RECIPES["paper"], discard)
    raw = raw_sequences(trips, dataset)
    for name, x in (("raw", raw), ("centred", raw - raw.mean(axis=-1, keepdims=True))):
        predicted = np.empty(len(dataset), int)
        for training, held_out in folds_of(dataset, 10, 0).masks:
            ridge = RidgeClassifierCV(np.logspace(-3, 5, 17), class_weight="balanced")
            model = make_pipeline(
                MiniRocket(random_state=0), StandardScaler(with_mean=False), ridge
            )
            model.fit(x[training][::STRIDE], dataset.levels[training][::STRIDE])
            predicted[held_out] = model.predict(x[held_out])
        print(
            f"{name}: {balancing_weights(dataset.levels) @ (predicted == dataset.levels):.1%}",
            flush=True,
        )
