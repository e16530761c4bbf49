"""The correlation filter, then recursive feature elimination with cross-validation (RFECV)."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from steerwake.core.errors import InputError
from steerwake.core.rows import Floats
from steerwake.train.data.dataset import Dataset, Indices, filled
from steerwake.train.data.splits import Mask, balancing_weights, folds_of
from steerwake.train.recipes import Plan
from steerwake.train.workers import Workers, progress

MOST_CORRELATION = 0.95
MOST_ROWS = 2000
FOLDS = 5
_SHARE_KEPT_EACH_ROUND = 0.85
_FEWEST_FEATURES = 4
_RAREST_CHANGE = 0.02  # the share of windows in which a feature must leave its usual value


@dataclass(frozen=True)
class Selection:
    """The features that were chosen, and the elimination curve that chose them."""

    kept: list[int]  # as indices among the data set's features
    candidates: int  # how many features there were
    sizes: list[int]  # the number of features in each round
    scores: list[float]  # each round's balanced accuracy on held-out groups


def forest(seed: int) -> RandomForestClassifier:
    """The unfitted forest that ranks features."""
    return RandomForestClassifier(
        n_estimators=40, min_samples_leaf=5, class_weight="balanced", random_state=seed
    )


def uncorrelated(features: Floats) -> Indices:
    """The columns to keep: not those that hardly vary, nor the later of a correlated pair."""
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
    """The number of features in each round, from `count` down."""
    share = plan.recipe.least_share_kept
    fewest = int(count * share) if share else _FEWEST_FEATURES
    fewest = min(fewest, count, plan.max_features or count)
    fewest = max(fewest, 1)
    sizes = [count]
    while sizes[-1] > fewest:
        sizes.append(max(int(sizes[-1] * _SHARE_KEPT_EACH_ROUND), fewest))
    return sizes


def eliminate(
    features: Floats, levels: Indices, training: Mask, held_out: Mask, sizes: list[int], seed: int
) -> list[tuple[list[int], list[int]]]:
    """For each size, the features left and their predictions for the held-out rows."""
    best_first = np.arange(features.shape[1])
    rounds = []
    for size in sizes:
        kept = np.sort(best_first[:size])
        fitted = forest(seed).fit(features[training][:, kept], levels[training])
        predicted = fitted.predict(features[held_out][:, kept]).tolist() if held_out.any() else []
        rounds.append((kept.tolist(), predicted))
        best_first = kept[np.argsort(-fitted.feature_importances_, kind="stable")]
    return rounds


def _best_round(sizes: list[int], scores: list[float], max_features: int | None) -> int:
    """The index of the best score within `max_features`. In a tie, the fewest features win."""
    allowed = [
        index for index, size in enumerate(sizes) if not max_features or size <= max_features
    ]
    return max(allowed, key=lambda index: (scores[index], -sizes[index]))


def select(dataset: Dataset, plan: Plan, workers: Workers) -> Selection:
    """Cross-validation chooses how many features to keep, and a run on all rows chooses which."""
    rows = dataset.thinned(MOST_ROWS)
    features = filled(rows.last_windows(rows.alternating_views()))
    levels = rows.levels
    candidates = uncorrelated(features)
    sizes = _sizes(len(candidates), plan)
    folds = folds_of(rows, FOLDS, plan.seed).masks

    all_rows, no_rows = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    key = (dataset.digest(), sizes, plan.seed)
    jobs = []
    for index, (training, held_out) in enumerate([(all_rows, no_rows), *folds]):
        arguments = (features[:, candidates], levels, training, held_out, sizes, plan.seed)
        jobs.append(((key, index), arguments))
    results = workers.remembered(eliminate, jobs)
    rounds_on_all_rows, *rounds_by_fold = progress("selecting", len(jobs), results)

    fold_scores = []
    for (_, held_out), rounds in zip(folds, rounds_by_fold, strict=True):
        truth = levels[held_out]
        weights = balancing_weights(truth)
        fold_scores.append([weights @ (truth == predicted) for _, predicted in rounds])
    scores = np.mean(fold_scores, axis=0).tolist()
    kept, _ = rounds_on_all_rows[_best_round(sizes, scores, plan.max_features)]
    return Selection(candidates[kept].tolist(), features.shape[1], sizes, scores)
