"""monitor on a long table, against the same work with Polars, PyWavelets and ONNX Runtime."""

from dataclasses import replace

import numpy as np
import polars as pl
from models import random_trained
from reference import reference_features
from timing import against_best, command

from steerwake.core.logs import open_log
from steerwake.core.signals import USUAL_ANALOG
from steerwake.edge import Monitor, load
from steerwake.export import export
from steerwake.train.data.inputs import paper_inputs
from steerwake.train.data.simulate import write_drive
from steerwake.train.data.simulator import simulate_drive


def peer(table, model):
    """It neither cleans nor gates, and keeps no states."""
    samples = pl.read_parquet(table, columns=list(USUAL_ANALOG)).to_numpy()
    grid = samples[: len(samples) // 10 * 10].reshape(-1, 10, len(USUAL_ANALOG)).mean(axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(grid, 256, axis=0)[::50]
    features = np.concatenate(
        [reference_features(part, "f4") for part in np.array_split(windows, 36)]
    )
    sequences = np.lib.stride_tricks.sliding_window_view(features.reshape(len(features), -1), 20, 0)
    for part in np.array_split(sequences.swapaxes(1, 2), 36):
        model.predict(part)


def results(folder):
    table = folder / "long.parquet"
    write_drive(table, simulate_drive(0, 0, 600, rate=100))
    inputs = tuple(entry for entry in paper_inputs(USUAL_ANALOG) if entry.feature < 17)
    trained = random_trained(inputs=len(inputs), steps=20, count=4000)
    trained = replace(trained, pipeline=replace(trained.pipeline, inputs=inputs))
    for suffix in ("swb", "onnx"):
        export(trained, folder / f"long.{suffix}")
    model, theirs = load(folder / "long.swb"), load(folder / "long.onnx")
    peers = {"Polars, PyWavelets, ONNX Runtime": lambda: peer(table, theirs)}
    for job, ours in {
        "Monitor.replay": lambda: list(Monitor(model).replay(open_log(table))),
        "monitor": lambda: command("monitor", folder / "long.swb", table, "--json"),
    }.items():
        yield against_best(f"{job}, 10 hours of 100 Hz Parquet", ours, peers, rounds=3)
