"""The whale optimisation algorithm (Mirjalili and Lewis, 2016), on the unit cube."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.float64]


def minimise(
    fitness: Callable[[Positions], Sequence[float]],
    dimensions: int,
    whales: int,
    generations: int,
    rng: np.random.Generator,
) -> Positions:
    """`fitness` gets a whole generation, so that it can run in parallel. Returns the best whale."""
    pod = rng.random((whales, dimensions))
    best, best_fitness = pod[0], np.inf
    for generation in range(generations):
        scores = np.asarray(fitness(pod))
        if scores.min() < best_fitness:
            best, best_fitness = pod[scores.argmin()], scores.min()
        pod = _moved(pod, best, 2 * (1 - generation / max(generations - 1, 1)), rng)
    return np.asarray(best)


def _moved(pod: Positions, best: Positions, a: float, rng: np.random.Generator) -> Positions:
    r1, r2, p, turn = rng.random((4, len(pod), 1))
    reach, pull, turn = 2 * a * r1 - a, 2 * r2, 2 * turn - 1
    spiral = np.abs(best - pod) * np.exp(turn) * np.cos(2 * np.pi * turn) + best
    prey = np.where(np.abs(reach) <= 1, best, pod[rng.integers(len(pod), size=len(pod))])
    encircle = prey - reach * np.abs(pull * prey - pod)
    return np.asarray(np.where(p <= 0.5, spiral, encircle).clip(0, 1))
