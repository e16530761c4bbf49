"""Which level a trip list gives to each moment of a log."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from steerwake.core.errors import InputError
from steerwake.core.notices import Notice, Notify, report
from steerwake.train.data.dataset import Indices
from steerwake.train.data.trips import Trip

UNLABELLED = -1


def level_count(trips: Sequence[Trip], notify: Notify = report) -> int:
    """Data with one kind of fatigue has two levels, and calls that kind "fatigued"."""
    present = {stretch.level for trip in trips for stretch in trip.stretches}
    if 0 not in present or len(present) < 2:
        raise InputError(f"{trips[0].listed_in}: needs both awake and fatigued stretches")
    if present == {0, 2}:
        notify(
            Notice(None, 'no stretch is labelled fatigued, so very_fatigued is called "fatigued"')
        )
    return len(present)


class Labels:
    """A trip's stretches, with neighbours of one level joined. Times are on the log's clock."""

    def __init__(self, trip: Trip, log_start: int, log_end: int, epoch: int, levels: int) -> None:
        self.spans: list[tuple[float, float, int]] = []
        for start, end, stretch in trip.spans(log_start + epoch, log_end - log_start):
            start, level = log_start + start, min(stretch.level, levels - 1)
            if self.spans and self.spans[-1][1:] == (start, level):
                start = self.spans.pop()[0]
            self.spans.append((start, log_start + end, level))

    def at(self, times: Indices) -> tuple[Indices, NDArray[np.float64]]:
        """The level at each time, and when its span began."""
        starts, ends, levels = np.array(self.spans).T
        index = np.searchsorted(starts, times, side="right") - 1
        inside = (index >= 0) & (times < ends[index])
        return np.where(inside, levels[index], UNLABELLED).astype(np.int64), starts[index]
