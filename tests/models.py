"""Untrained models of any shape, for tests and benchmarks that need no training."""

from dataclasses import replace

import numpy as np

from steerwake.core.pipeline import Pipeline
from steerwake.core.signals import USUAL_ANALOG
from steerwake.edge.network import Dense, Network
from steerwake.edge.trained import Trained
from steerwake.train.data.inputs import paper_inputs


def random_network(rng, inputs, units, levels, strength=1.0):
    def dense(rows, columns, gain=strength):
        bound = gain * np.sqrt(3 / columns)
        weights = rng.uniform(-bound, bound, (rows, columns))
        return Dense(weights.astype("f4"), rng.uniform(-0.2, 0.2, rows).astype("f4"))

    matrices, width = {}, inputs
    for layer, count in enumerate(units):
        matrices[f"input{layer}"] = dense(3 * count, width)
        matrices[f"recurrent{layer}"] = dense(3 * count, count)
        width = count
    matrices |= {"attention": dense(width, width), "head": dense(levels, width, 3 * strength)}
    center, gain = rng.normal(0, 3, inputs), rng.uniform(0.2, 5, inputs)
    return Network(center.astype("f4"), gain.astype("f4"), matrices, dense(1, width).weights[0])


def random_sequences(rng, network, count, steps):
    """Like real ones, they drift slowly around a level of their own."""
    shape = (count, steps, len(network.center))
    scaled = rng.normal(0, 0.8, (count, 1, shape[2])) + rng.normal(0, 0.6, shape)
    return (scaled / network.gain + network.center).astype("f4")


def random_trained(seed=0, inputs=24, units=(64, 64), steps=16, levels=3, count=256, **settings):
    rng = np.random.default_rng(seed)
    everything = paper_inputs(USUAL_ANALOG)
    table = tuple(everything[i] for i in np.resize(rng.permutation(len(everything)), inputs))
    pipeline = Pipeline(steps=steps, inputs=table, levels=levels, **settings)
    network = random_network(rng, inputs, units, levels)
    sequences = random_sequences(rng, network, count, steps)
    return Trained(pipeline, network, sequences, network.forward(sequences)[0], {})


def swing_model(**settings):
    """Calls a driver fatigued when the wheel's peak-to-peak swing is over 6°."""
    peak_to_peak = paper_inputs(["steering_angle"])[10]
    pipeline = Pipeline(inputs=(peak_to_peak,), levels=2, trained_on="road")
    pipeline = replace(pipeline, **settings)

    def dense(weights, bias):
        return Dense(np.array(weights, "f4").reshape(-1, 1), np.array(bias, "f4"))

    matrices = {
        "input0": dense([0, 0, 1], [0, -9, 0]),
        "recurrent0": dense([0, 0, 0], [0, 0, 0]),
        "attention": dense([0], [0]),
        "head": dense([-3, 3], [0, 0]),
    }
    network = Network(np.array([6], "f4"), np.array([0.5], "f4"), matrices, np.zeros(1, "f4"))
    sequences = random_sequences(np.random.default_rng(0), network, 64, pipeline.steps)
    return Trained(pipeline, network, sequences, network.forward(sequences)[0], {})
