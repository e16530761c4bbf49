"""Cleaning and resampling, as the monitor does it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from steerwake.core.errors import InputError, notices
from steerwake.core.native import END_OF_LOG, MICROSECONDS, ROW, Rows, ffi, lib
from steerwake.core.signals import SIGNALS


def millihertz(rate: float) -> int:
    least, most = lib.SW_MIN_MILLIHERTZ / 1000, lib.SW_MAX_MILLIHERTZ / 1000
    if not least <= rate <= most:
        raise InputError(f"a rate of {rate:g} Hz is out of range; use {least:g} to {most:g}")
    return round(rate * 1000)


class Grid:
    def __init__(self, rate: float) -> None:
        self.state = ffi.new("sw_grid *")
        lib.sw_grid_init(self.state, millihertz(rate))

    def add(self, rows: Rows) -> Iterator[Rows]:
        """The grid rows that these rows complete."""
        source, position = ffi.from_buffer("sw_row[]", rows), ffi.new("size_t *")
        out = np.empty(min(len(rows) + 64, 1 << 16), ROW)
        target = ffi.from_buffer("sw_row[]", out)
        while position[0] < len(rows):
            yield out[
                : lib.sw_resample(self.state, source, len(rows), position, target, len(out))
            ].copy()


def resample(chunks: Iterable[Rows], rate: float, subject: object) -> Iterator[Rows]:
    """At a rate of 0 the rows pass as they are, and only their clock is reported on."""
    grid = Grid(rate or 1)
    for rows in chain(chunks, [END_OF_LOG]):
        yield from (on_grid for on_grid in grid.add(rows) if rate)
        if not rate:
            yield rows
    (report_cleaning if rate else _report_clock)(grid.state, subject)


def _report_clock(grid: Any, subject: object) -> None:
    clock = grid.clock
    if clock.bad_timestamps:
        notices.warning(
            "%s: %d timestamp(s) are far from their neighbours, whose time they take",
            *(subject, clock.bad_timestamps),
        )
    if clock.steps_back:
        notices.warning(
            "%s: the clock steps back %d time(s), by up to %g s; samples keep their order",
            *(subject, clock.steps_back, clock.longest_step_back / MICROSECONDS),
        )
    if clock.gaps:
        notices.warning(
            "%s: the clock jumps forward, or the data pauses, in %d gap(s) of up to %g s; "
            "no window spans one",
            *(subject, clock.gaps, clock.longest_gap / MICROSECONDS),
        )


def report_cleaning(grid: Any, subject: object) -> None:
    _report_clock(grid, subject)
    for signal, channel in zip(SIGNALS, grid.channels, strict=True):
        if channel.impossible or channel.spikes:
            notices.warning(
                "%s: dropped %d impossible value(s) and %d lone spike(s) of %s",
                *(subject, channel.impossible, channel.spikes, signal),
            )
