"""What to train on and how hard to search. docs/training.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from steerwake.core.pipeline import Pipeline
from steerwake.train.data.inputs import motion_inputs, paper_inputs


@dataclass(frozen=True)
class Recipe:
    """Each field is one decision, so that each can be tried alone. The defaults are the paper's."""

    name: str
    motion_features: bool = False  # in place of the paper's
    varies_sensors: bool = False  # half of the examples are as other sensors would give them
    sensor_shift: float = 0.0  # how many times over the teacher is shown that difference, at most
    least_share_kept: float = 0.0  # of the features, by selection
    imitates_teacher: bool = False  # and not the labels
    cost_of_doubling: float = 0.0  # the share of its error that the search adds to a larger network
    fits_alert_threshold: bool = False
    masks_pedals: bool = False  # learns to do without the pedal side

    def pipeline_for(self, pipeline: Pipeline, signals: Sequence[str]) -> Pipeline:
        """The pipeline with every feature that selection may choose from."""
        if self.motion_features:
            return replace(pipeline, inputs=motion_inputs(signals, pipeline.rate, pipeline.window))
        return replace(pipeline, inputs=paper_inputs(signals))


@dataclass(frozen=True)
class Budget:
    whales: int
    generations: int
    splits: int


RECIPES = {
    "default": Recipe(
        "default",
        motion_features=True,
        varies_sensors=True,
        # Over 1, to reach the sensors at the edge of what the monitor accepts.
        sensor_shift=4,
        # Few drivers make a small subset look better than it is on the next one.
        least_share_kept=2 / 3,
        imitates_teacher=True,
        # Any size of network can imitate a teacher, so a larger one must earn its cost.
        cost_of_doubling=0.05,
        fits_alert_threshold=True,
        masks_pedals=True,
    ),
    "paper": Recipe("paper"),
}
BUDGETS = {"quick": Budget(8, 5, 1), "full": Budget(20, 20, 3)}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe = RECIPES["default"]
    budget: Budget = BUDGETS["quick"]
    seed: int = 0
    max_features: int | None = None
    max_weights: int | None = None
