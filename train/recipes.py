"""What to train on and how hard to search. docs/training.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from steerwake.edge.features import motion_inputs, paper_inputs
from steerwake.edge.pipeline import Pipeline


@dataclass(frozen=True)
class Recipe:
    name: str
    # Motion features, a cautious selection, augmentation, a teacher and a fitted alert threshold.
    robust: bool

    def pipeline_for(self, pipeline: Pipeline, signals: Sequence[str]) -> Pipeline:
        """The pipeline with every feature that selection may choose from."""
        if self.robust:
            return replace(pipeline, inputs=motion_inputs(signals, pipeline.rate, pipeline.window))
        return replace(pipeline, inputs=paper_inputs(signals))


@dataclass(frozen=True)
class Budget:
    whales: int
    generations: int
    splits: int


RECIPES = {"default": Recipe("default", robust=True), "paper": Recipe("paper", robust=False)}
BUDGETS = {"quick": Budget(8, 5, 1), "full": Budget(20, 20, 3)}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe = RECIPES["default"]
    budget: Budget = BUDGETS["quick"]
    seed: int = 0
    max_features: int | None = None
    max_weights: int | None = None
