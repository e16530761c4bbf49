"""The whale optimisation algorithm (Mirjalili and Lewis, 2016), on the unit cube.

A whale is one position in the cube. Each generation moves every whale, mostly towards the best yet.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.float64]  # [whales, dimensions], or [dimensions] for one


def minimise(
    fitness: Callable[[Positions], Sequence[float]],
    dimensions: int,
    whales: int,
    generations: int,
    rng: np.random.Generator,
) -> Positions:
    """`fitness` gets a whole generation, so that it can run in parallel. Returns the best whale."""
    positions = rng.random((whales, dimensions))
    best, best_fitness = positions[0], np.inf
    for generation in range(generations):
        scores = np.asarray(fitness(positions))
        if scores.min() < best_fitness:
            best, best_fitness = positions[scores.argmin()], scores.min()
        progress = generation / max(generations - 1, 1)
        positions = _moved(positions, best, 2 * (1 - progress), rng)
    return np.asarray(best)


def _moved(
    positions: Positions, best: Positions, largest_step: float, rng: np.random.Generator
) -> Positions:
    """The next generation. The letters are the paper's, in which `largest_step` is a."""
    whales = len(positions)
    step_draw, weight_draw, choice_draw, turn_draw = rng.random((4, whales, 1))
    step = 2 * largest_step * step_draw - largest_step  # A
    target_weight = 2 * weight_draw  # C
    turn = 2 * turn_draw - 1  # l

    along_spiral = np.abs(best - positions) * np.exp(turn) * np.cos(2 * np.pi * turn) + best
    # A short step closes in on the best whale, and a long one explores around a random whale.
    random_whales = positions[rng.integers(whales, size=whales)]
    target = np.where(np.abs(step) <= 1, best, random_whales)
    around_target = target - step * np.abs(target_weight * target - positions)
    moved = np.where(choice_draw <= 0.5, along_spiral, around_target)
    return np.asarray(moved.clip(0, 1))
