"""The correlation filter, then recursive feature elimination with cross-validation (RFECV)."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from steerwake.core.errors import InputError
from steerwake.core.native import Floats
from steerwake.train.dataset import Dataset, Indices, filled
from steerwake.train.recipes import Plan
from steerwake.train.splits import Mask, balancing_weights, folds_of
from steerwake.train.workers import Workers, progress

MOST_CORRELATION = 0.95
MOST_ROWS = 2000
FOLDS = 5
_KEPT_A_ROUND = 0.85
_FEWEST_FEATURES = 4
_RAREST_CHANGE = 0.02  # the share of windows in which a feature must leave its usual value


@dataclass(frozen=True)
class Selection:
    kept: list[int]
    candidates: int
    sizes: list[int]  # the elimination curve
    scores: list[float]  # balanced accuracy on held-out groups


def forest(seed: int) -> RandomForestClassifier:
    return RandomForestClassifier(
        40, min_samples_leaf=5, class_weight="balanced", random_state=seed
    )


def uncorrelated(features: Floats) -> Indices:
    """Drops what hardly varies, and the later of each highly correlated pair."""
    changes = (features != np.median(features, axis=0)).mean(axis=0)
    varied = np.flatnonzero(changes >= _RAREST_CHANGE)
    if not len(varied):
        raise InputError("no feature varies over these trips; check their signals with inspect")
    correlation = np.abs(np.atleast_2d(np.corrcoef(features[:, varied], rowvar=False)))
    kept: list[int] = []
    for index, row in enumerate(correlation):
        if not (row[kept] > MOST_CORRELATION).any():
            kept.append(index)
    return varied[kept]


def _sizes(count: int, plan: Plan) -> list[int]:
    share = plan.recipe.least_share_kept
    fewest = int(count * share) if share else _FEWEST_FEATURES
    fewest = min(fewest, count, plan.max_features or count)
    sizes = [count]
    while sizes[-1] > max(fewest, 1):
        sizes.append(max(int(sizes[-1] * _KEPT_A_ROUND), fewest, 1))
    return sizes


def eliminate(
    features: Floats, levels: Indices, training: Mask, held_out: Mask, sizes: list[int], seed: int
) -> list[tuple[list[int], list[int]]]:
    """For each size, the features left and their predictions for the held-out rows."""
    left, path = np.arange(features.shape[1]), []
    for size in sizes:
        left = np.sort(left[:size])
        fitted = forest(seed).fit(features[training][:, left], levels[training])
        predicted = fitted.predict(features[held_out][:, left]).tolist() if held_out.any() else []
        path.append((left.tolist(), predicted))
        left = left[np.argsort(-fitted.feature_importances_, kind="stable")]
    return path


def select(dataset: Dataset, plan: Plan, workers: Workers) -> Selection:
    rows = dataset.thinned(MOST_ROWS)
    features, levels = filled(rows.last_windows(rows.alternating_views())), rows.levels
    candidates = uncorrelated(features)
    sizes, folds = _sizes(len(candidates), plan), folds_of(rows, FOLDS, plan.seed).masks
    everything = np.ones(len(rows), bool)
    key = (dataset.digest(), sizes, plan.seed)
    jobs = [
        ((key, index), (features[:, candidates], levels, *masks, sizes, plan.seed))
        for index, masks in enumerate([(everything, ~everything), *folds])
    ]
    whole, *paths = progress("selecting", len(jobs), workers.remembered(eliminate, jobs))
    fold_scores = np.array(
        [
            [
                balancing_weights(levels[held_out]) @ (levels[held_out] == predicted)
                for _, predicted in path
            ]
            for (_, held_out), path in zip(folds, paths, strict=True)
        ]
    )
    scores = fold_scores.mean(axis=0).tolist()
    allowed = [index for index, size in enumerate(sizes) if size <= (plan.max_features or size)]
    kept, _ = whole[max(reversed(allowed), key=scores.__getitem__)]
    return Selection(candidates[kept].tolist(), features.shape[1], sizes, scores)
