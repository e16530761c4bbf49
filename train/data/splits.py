"""Folds that keep whole drivers apart, or failing that whole trips."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from steerwake.train.data.dataset import Dataset, Indices

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Folds:
    """For each fold, the sequences to train on and those to hold out."""

    by: str  # "driver", "trip" or "time"
    masks: list[tuple[Mask, Mask]]  # training and validation


def folds_of(dataset: Dataset, most: int, seed: int) -> Folds:
    """Up to `most` folds by driver, or else by trip, or else two by time.

    Every fold trains on every level.
    """
    for by in ("driver", "trip"):
        masks = _folds_by_group(dataset.rows[by], dataset.levels, most, seed)
        if masks:
            return Folds(by, masks)
    late = _later_half_of_each_level(dataset.levels)
    return Folds("time", [(~late, late), (late, ~late)])


def _folds_by_group(
    groups: Indices, levels: Indices, most: int, seed: int
) -> list[tuple[Mask, Mask]]:
    """Empty if some level is in only one group."""
    for level in np.unique(levels):
        if len(np.unique(groups[levels == level])) < 2:
            return []

    names = np.unique(groups)
    if len(names) <= most:
        held_out = [groups == name for name in names]
    else:
        splitter = StratifiedGroupKFold(most, shuffle=True, random_state=seed)
        indices = np.arange(len(levels))
        held_out = [np.isin(indices, part) for _, part in splitter.split(levels, levels, groups)]

    usable = [mask for mask in held_out if mask.any() and set(levels[~mask]) == set(levels)]
    # One that validates on every level comes first, as a quick search uses no other.
    usable.sort(key=lambda mask: len(set(levels[mask])), reverse=True)
    return [(~mask, mask) for mask in usable]


def _later_half_of_each_level(levels: Indices) -> Mask:
    late = np.zeros(len(levels), bool)
    for level in np.unique(levels):
        _, later_half = np.array_split(np.flatnonzero(levels == level), 2)
        late[later_half] = True
    return late


def balancing_weights(levels: Indices) -> NDArray[np.float64]:
    """A weight for each sequence. They sum to one, and to the same for each level."""
    weights = 1 / np.bincount(levels)[levels]
    return np.asarray(weights / weights.sum())
