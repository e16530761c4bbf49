"""Folds that keep whole drivers apart, or failing that whole trips."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from steerwake.train.dataset import Dataset, Indices

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Folds:
    by: str  # "driver", "trip" or "time"
    masks: list[tuple[Mask, Mask]]  # training and validation


def _can_split(groups: Indices, levels: Indices) -> bool:
    return all(len(np.unique(groups[levels == level])) > 1 for level in np.unique(levels))


def folds_of(dataset: Dataset, most: int, seed: int) -> Folds:
    """Every fold trains on every level."""
    levels, everything = dataset.levels, np.arange(len(dataset))
    for by in ("driver", "trip"):
        groups = dataset.rows[by]
        if not _can_split(groups, levels):
            continue
        names = np.unique(groups)
        if len(names) <= most:
            held_out = [groups == name for name in names]
        else:
            splitter = StratifiedGroupKFold(most, shuffle=True, random_state=seed)
            held_out = [
                np.isin(everything, part) for _, part in splitter.split(levels, levels, groups)
            ]
        masks = [
            (~mask, mask) for mask in held_out if mask.any() and set(levels[~mask]) == set(levels)
        ]
        # One that validates on every level comes first, as a quick search uses no other.
        masks.sort(key=lambda pair: -len(set(levels[pair[1]])))
        if masks:
            return Folds(by, masks)
    late = np.zeros(len(dataset), bool)
    for level in np.unique(levels):
        late[np.array_split(everything[levels == level], 2)[1]] = True
    return Folds("time", [(~late, late), (late, ~late)])


def balancing_weights(levels: Indices) -> NDArray[np.float64]:
    """They sum to one, and to the same for each level."""
    weights = 1 / np.bincount(levels)[levels]
    return np.asarray(weights / weights.sum())
