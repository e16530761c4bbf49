"""Cleaning and resampling, as the monitor does it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from steerwake.core.errors import InputError
from steerwake.core.native import END_OF_LOG, MICROSECONDS, ROW, Rows, ffi, lib
from steerwake.core.notices import Notice, Notify, report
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


def resample(
    chunks: Iterable[Rows], rate: float, subject: object, notify: Notify = report
) -> Iterator[Rows]:
    """At a rate of 0 the rows pass as they are, and only their clock is reported on."""
    grid = Grid(rate or 1)
    for rows in chain(chunks, [END_OF_LOG]):
        yield from (on_grid for on_grid in grid.add(rows) if rate)
        if not rate:
            yield rows
    find_notices = cleaning_notices if rate else _clock_notices
    for notice in find_notices(grid.state, subject):
        notify(notice)


def _clock_notices(grid: Any, subject: object) -> Iterator[Notice]:
    clock = grid.clock
    if clock.bad_timestamps:
        yield Notice(
            subject,
            f"{clock.bad_timestamps} timestamp(s) are far from their neighbours, "
            "whose time they take",
        )
    if clock.steps_back:
        yield Notice(
            subject,
            f"the clock steps back {clock.steps_back} time(s), by up to "
            f"{clock.longest_step_back / MICROSECONDS:g} s; samples keep their order",
        )
    if clock.gaps:
        yield Notice(
            subject,
            f"the clock jumps forward, or the data pauses, in {clock.gaps} gap(s) of up to "
            f"{clock.longest_gap / MICROSECONDS:g} s; no window spans one",
        )


def cleaning_notices(grid: Any, subject: object) -> Iterator[Notice]:
    """What the C core's `grid` has mended or dropped so far."""
    yield from _clock_notices(grid, subject)
    for signal, channel in zip(SIGNALS, grid.channels, strict=True):
        if channel.impossible or channel.spikes:
            yield Notice(
                subject,
                f"dropped {channel.impossible} impossible value(s) and {channel.spikes} "
                f"lone spike(s) of {signal}",
            )
