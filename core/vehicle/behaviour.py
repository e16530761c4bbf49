"""How a signal moves, and whether two signals move together."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from steerwake.core.vehicle.excerpt import Trace
from steerwake.core.vehicle.physics import RATE, Series

FEWEST_SAMPLES = 30  # to tell anything from the way in which they change
_FEWEST_STEPS = 20 * RATE
_LEAST_MEMORY = 0.4  # the correlation of a measured signal with itself, one sample later
_CHANCE = 3.2  # standard errors of a correlation, with one independent sample a second


class Motion(IntEnum):
    CONSTANT = 0
    NOISE = 1
    COUNTING = 2
    BRIEF = 3  # too few samples to tell
    SMOOTH = 4


def correlation(first: Series, second: Series) -> float:
    """Is 0 if either is constant."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


def motion(trace: Trace, means: Trace) -> Motion:
    """From a signal's samples, and their means over each step of the grid."""
    if len(trace.values) >= 3 and np.ptp(trace.values) == 0:
        return Motion.CONSTANT
    if len(means.values) < FEWEST_SAMPLES:
        return Motion.BRIEF
    changes = np.diff(trace.values)
    usual = np.median(changes)
    if usual != 0 and np.isclose(changes, usual, rtol=0.02).mean() > 0.85:
        return Motion.COUNTING
    memory = correlation(means.values[1:], means.values[:-1])
    return Motion.SMOOTH if memory > _LEAST_MEMORY else Motion.NOISE


def large(values: Series, percentile: float = 98) -> float:
    """The size that few of the values exceed."""
    present = np.abs(values[np.isfinite(values)])
    return float(np.percentile(present, percentile)) if len(present) else 0.0


def spread(values: Series) -> float:
    present = values[np.isfinite(values)]
    return float(present.std()) if len(present) else 0.0


def is_long_enough(values: Series) -> bool:
    """Whether a series on the grid has the 20 s that a comparison needs."""
    return bool(np.isfinite(values).sum() >= _FEWEST_STEPS)


@dataclass(frozen=True)
class Relation:
    """How one series follows another."""

    sign: int = 0  # 0 if they are unrelated, as far as the log can tell
    is_close: bool = False  # so close that neither needs a name
    ratio: float = 1.0  # of the first one's size to the second's

    def has_size_within(self, tolerance: float) -> bool:
        return 1 / tolerance < self.ratio < tolerance


class Course:
    """A series on the grid, smoothed over a second, and its change from a second before."""

    def __init__(self, values: Series) -> None:
        self.level = np.convolve(values, np.ones(RATE) / RATE)[: len(values)]
        self.level[:RATE] = np.nan
        self.change = self.level - np.roll(self.level, RATE)

    def relation(self, other: "Course") -> Relation:
        """Slow signals often correlate by chance, so their changes must correlate too."""
        usable = np.isfinite(self.change + other.change)
        steps = int(usable.sum())
        if steps < _FEWEST_STEPS - 2 * RATE:
            return Relation()
        mine, theirs = self.level[usable], other.level[usable]
        of_levels = correlation(mine, theirs)
        sign = 1 if of_levels > 0 else -1
        of_changes = sign * correlation(self.change[usable], other.change[usable])
        beyond_chance = max(0.3, _CHANCE / np.sqrt(steps / RATE))
        if abs(of_levels) < 0.35 or of_changes < beyond_chance:
            return Relation()
        is_close = abs(of_levels) > 0.8 and of_changes > 0.6
        return Relation(sign, is_close, float(mine.std() / theirs.std()))
