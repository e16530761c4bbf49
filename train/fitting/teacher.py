"""What is fitted before a network: the scaling, and a linear model for it to imitate."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from steerwake.core.binding.tables import INPUT_LIMIT
from steerwake.core.rows import Floats
from steerwake.train.data.dataset import Dataset, filled, pedal_inputs
from steerwake.train.data.splits import balancing_weights, folds_of
from steerwake.train.recipes import Recipe

MASKED_SHARE = 0.5  # of the examples, in which the pedal side tells nothing
_MOST_ROWS = 8000
_ROWS_TO_CHOOSE_ON = 1500
_SHIFT_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)
_ERROR_WORTH_PAYING = 0.005  # squared levels
# scikit-learn's C times the rows, so that more rows of the same drivers do not weaken it.
_STRENGTH = 100.0


@dataclass(frozen=True)
class Scaling:
    center: Floats
    gain: Floats

    @classmethod
    def fit(cls, dataset: Dataset) -> "Scaling":
        features = filled(dataset.thinned(_MOST_ROWS).last_windows()).astype(np.float64)
        # A few wild windows must not squeeze all the others together.
        tamed = features.clip(*np.percentile(features, [1, 99], axis=0))
        spread = np.where(tamed.std(axis=0) > 0, tamed.std(axis=0), features.std(axis=0))
        gain = 1 / np.where(spread > 1e-12, spread, np.inf)
        return cls(tamed.mean(axis=0).astype(np.float32), gain.astype(np.float32))

    def __call__(self, features: Floats) -> Floats:
        """In place. A masked input becomes zero."""
        features -= self.center
        features *= self.gain
        np.copyto(features, 0, where=np.isnan(features))
        return features.clip(-INPUT_LIMIT, INPUT_LIMIT, out=features)

    def means(self, dataset: Dataset) -> Floats:
        """Of each scaled sequence, over its steps."""
        return np.concatenate([self(batch.sequences()).mean(axis=0) for batch in dataset.batches()])


@dataclass(frozen=True)
class Teacher:
    """Logistic regression on sequence means. It is too plain to learn who is driving."""

    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, dataset: Dataset, scaling: Scaling, recipe: Recipe) -> "Teacher":
        rows = dataset.thinned(_MOST_ROWS)
        model = LogisticRegression(C=_STRENGTH / len(rows), class_weight="balanced", max_iter=1000)
        rng = np.random.default_rng(0)
        means = scaling.means(rows).astype(np.float64)
        if len(dataset.features) > 1:
            # Either way, so that the weights avoid what other sensors alter.
            shifts = scaling(rows.last_windows(1)) - scaling(rows.last_windows(0))
            means += recipe.sensor_shift * rng.choice([-1, 1], (len(rows), 1)) * shifts
        if recipe.masks_pedals:
            masked = rng.random(len(rows)) < MASKED_SHARE
            means[np.ix_(masked, pedal_inputs(dataset.pipeline))] = 0
        model.fit(means, rows.levels)
        weights, bias = model.coef_.astype(np.float32), model.intercept_.astype(np.float32)
        if len(bias) == 1:
            weights, bias = np.concatenate([0 * weights, weights]), np.concatenate([0 * bias, bias])
        return cls(weights, bias)

    def __call__(self, means: Floats) -> Floats:
        return np.asarray(softmax(means @ self.weights.T + self.bias, axis=-1))


def with_bearable_shift(recipe: Recipe, dataset: Dataset, seed: int) -> Recipe:
    """The recipe with as much of its sensor shift as costs held-out drivers next to nothing.

    Where the sensors are poor already, other ones would drown the signs of fatigue.
    """
    if not recipe.sensor_shift:
        return recipe
    recipes = [replace(recipe, sensor_shift=recipe.sensor_shift * share) for share in _SHIFT_SHARES]
    rows = dataset.thinned(_ROWS_TO_CHOOSE_ON)
    folds, errors = folds_of(rows, 5, seed).masks, np.zeros(len(recipes))
    for training, held_out in folds:
        scaling, levels = Scaling.fit(rows[training]), rows.levels[held_out]
        means = scaling.means(rows[held_out])
        for index, each in enumerate(recipes):
            probabilities = Teacher.fit(rows[training], scaling, each)(means)
            expected_levels = probabilities @ np.arange(rows.pipeline.levels)
            errors[index] += (
                balancing_weights(levels) @ (expected_levels - levels) ** 2 / len(folds)
            )
    return recipes[np.argmax(errors <= errors.min() + _ERROR_WORTH_PAYING)]
