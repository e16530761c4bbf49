"""The search over epochs, batch size, units and dropout."""

from dataclasses import asdict
from typing import Any

import numpy as np

from steerwake.core.errors import InputError
from steerwake.train.dataset import Dataset
from steerwake.train.fitting import Candidate, Fit, Lesson
from steerwake.train.network import weight_count
from steerwake.train.recipes import Plan
from steerwake.train.splits import balancing_weights, folds_of
from steerwake.train.whales import Positions, minimise
from steerwake.train.workers import Workers, progress

DIMENSIONS = 5
CHECKPOINTS = (0.25, 0.5, 1.0)  # shares of a candidate's training
_LONGEST_EPOCH = 1024
_MOST_VALIDATED = 400
_UNIT_STEP = 8  # a vector's worth: the C core pads a layer to this anyway

Split = tuple[Lesson, Dataset]


def candidate_at(position: Positions, inputs: int, max_weights: int | None) -> Candidate:
    def between(share: float, least: int, most: int, step: int = 1) -> int:
        return int(step * round(least * (most / least) ** share / step))

    epochs, batch, first, second, dropout = position.tolist()
    units = [between(share, 8, 128, _UNIT_STEP) for share in (first, second)]
    while max_weights and weight_count(inputs, units) > max_weights:
        if max(units) == _UNIT_STEP:
            raise InputError(
                f"the smallest network for {inputs} features has {weight_count(inputs, units)} "
                "weights; raise --max-weights, or lower --max-features"
            )
        units[units.index(max(units))] -= _UNIT_STEP
    return Candidate(
        between(epochs, 3, 60),
        between(batch, 16, 256, 8),
        tuple(units),
        round(0.6 * dropout / 0.05) / 20,
    )


def trial(splits: list[Split], candidate: Candidate, limits: list[float], seed: int) -> list[float]:
    """The validation error at each checkpoint, up to the first that is over its limit."""
    fits = [
        Fit(lesson, candidate, lesson.updates(candidate, _LONGEST_EPOCH), seed)
        for lesson, _ in splits
    ]
    errors: list[float] = []
    for checkpoint, limit in zip(CHECKPOINTS, limits, strict=True):
        squared = []
        for fit, (_, held_out) in zip(fits, splits, strict=True):
            expected_level = fit.run(checkpoint).predict(held_out) @ np.arange(
                held_out.pipeline.levels
            )
            squared.append(
                balancing_weights(held_out.levels) @ (expected_level - held_out.levels) ** 2
            )
        errors.append(float(np.mean(squared)))
        if errors[-1] > limit:
            break
    return errors


class Search:
    """The fitness of generations of whales, and their history."""

    def __init__(self, dataset: Dataset, plan: Plan, workers: Workers) -> None:
        self.plan, self.workers, self.inputs = plan, workers, len(dataset.columns)
        self.key = (dataset.digest(), plan.recipe, plan.budget.splits, plan.seed)
        self.splits = [
            (
                Lesson.of(dataset[training].compact(), plan.recipe),
                dataset[held_out].thinned(_MOST_VALIDATED).compact(),
            )
            for training, held_out in folds_of(dataset, 3, plan.seed).masks[: plan.budget.splits]
        ]
        self.errors: dict[Candidate, list[float]] = {}
        self.generations: list[list[Candidate]] = []

    def candidate(self, position: Positions) -> Candidate:
        return candidate_at(position, self.inputs, self.plan.max_weights)

    def _handicap(self, candidate: Candidate) -> float:
        doublings = np.log2(weight_count(self.inputs, candidate.units) / 1000)
        return float((1 + self.plan.recipe.cost_of_doubling) ** doublings)

    def _limits(self, candidate: Candidate) -> list[float]:
        """A whale must be in the best quarter so far. Only finished generations count, so that
        the result does not depend on timing."""
        so_far = [
            [e[index] * self._handicap(c) for c, e in self.errors.items() if len(e) > index]
            for index in range(len(CHECKPOINTS) - 1)
        ]
        limits = [np.percentile(errors, 25) if errors else np.inf for errors in so_far]
        return [float(limit / self._handicap(candidate)) for limit in (*limits, np.inf)]

    def fitness(self, pod: Positions) -> list[float]:
        self.generations.append([self.candidate(position) for position in pod])
        new = [c for c in dict.fromkeys(self.generations[-1]) if c not in self.errors]
        # The longest go first, so that no worker is left with one at the end.
        new.sort(key=lambda c: -c.epochs * (400 / c.batch + sum(c.units) / 16))
        limits = {c: self._limits(c) for c in new}
        jobs = [
            ((self.key, c, limits[c]), (self.splits, c, limits[c], self.plan.seed)) for c in new
        ]
        self.errors |= dict(zip(new, self.workers.remembered(trial, jobs), strict=True))
        finished = {c: e[-1] for c, e in self.errors.items() if len(e) == len(CHECKPOINTS)}
        return [finished.get(c, np.inf) * self._handicap(c) for c in self.generations[-1]]

    def history(self) -> list[dict[str, Any]]:
        return [
            asdict(c)
            | {
                "generation": number,
                "error": self.errors[c][-1],
                "pruned": len(self.errors[c]) < len(CHECKPOINTS),
            }
            for number, generation in enumerate(self.generations, 1)
            for c in generation
        ]

    def run(self) -> Candidate:
        budget = self.plan.budget
        with progress("searching", budget.generations) as bar:

            def fitness(pod: Positions) -> list[float]:
                scores = self.fitness(pod)
                bar.update()
                return scores

            rng = np.random.default_rng(self.plan.seed)
            return self.candidate(
                minimise(fitness, DIMENSIONS, budget.whales, budget.generations, rng)
            )
