"""The clocks, and cleaning and resampling onto the grid."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from steerwake.core.binding.native import ffi, lib
from steerwake.core.pipeline import millihertz
from steerwake.core.rows import ROW, Rows

_MOST_ROWS_A_CHUNK = 1 << 16


class ClockState(Protocol):
    """What sw_clock has seen. Times are in microseconds."""

    now: int
    bad_timestamps: int
    steps_back: int
    longest_step_back: int
    gaps: int
    longest_gap: int


class ChannelState(Protocol):
    """How many samples of a signal were dropped."""

    impossible: int
    spikes: int


class GridState(Protocol):
    """A live view of an sw_grid."""

    clock: ClockState
    channels: Sequence[ChannelState]  # by signal
    seen: int  # a bit for each signal that has had a sample


class Grid:
    def __init__(self, rate: float) -> None:
        self.state: GridState = ffi.new("sw_grid *")
        lib.sw_grid_init(self.state, millihertz(rate))

    def add(self, rows: Rows) -> Iterator[Rows]:
        """The grid rows that these rows complete."""
        source, position = ffi.from_buffer("sw_row[]", rows), ffi.new("size_t *")
        out = np.empty(min(len(rows) + 64, _MOST_ROWS_A_CHUNK), ROW)
        target = ffi.from_buffer("sw_row[]", out)
        while position[0] < len(rows):
            count = lib.sw_resample(self.state, source, len(rows), position, target, len(out))
            yield out[:count].copy()


class LiveClock:
    """Microseconds since its start. `steady` is a reading of a clock that never steps."""

    def __init__(self, steady: int) -> None:
        self._clock = ffi.new("sw_live_clock *")
        lib.sw_live_clock_init(self._clock, 0, steady)

    def place(self, timestamp: int, steady: int) -> int:
        """The time of a frame that has just arrived."""
        time: int = lib.sw_live_clock_place(self._clock, timestamp, steady)
        return time

    def tick(self, steady: int) -> int:
        """The time up to which no more frames are to be expected."""
        time: int = lib.sw_live_clock_tick(self._clock, steady)
        return time
