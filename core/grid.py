"""Cleaning and resampling, as the monitor does it."""

from collections.abc import Iterable, Iterator
from itertools import chain

from steerwake.core.binding.grid import Grid, GridState
from steerwake.core.notices import Notice, Notify, report
from steerwake.core.rows import END_OF_LOG, MICROSECONDS, Rows
from steerwake.core.signals import SIGNALS


def resample(
    chunks: Iterable[Rows], rate: float, subject: object, notify: Notify = report
) -> Iterator[Rows]:
    """At a rate of 0 the rows pass as they are, and only their clock is reported on."""
    grid = Grid(rate or 1)
    for rows in chain(chunks, [END_OF_LOG]):
        for on_grid in grid.add(rows):
            if rate:
                yield on_grid
        if not rate:
            yield rows
    find_notices = cleaning_notices if rate else _clock_notices
    for notice in find_notices(grid.state, subject):
        notify(notice)


def _clock_notices(grid: GridState, subject: object) -> Iterator[Notice]:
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


def cleaning_notices(grid: GridState, subject: object) -> Iterator[Notice]:
    """What the C core's `grid` has mended or dropped so far."""
    yield from _clock_notices(grid, subject)
    for signal, channel in zip(SIGNALS, grid.channels, strict=True):
        if channel.impossible or channel.spikes:
            yield Notice(
                subject,
                f"dropped {channel.impossible} impossible value(s) and {channel.spikes} "
                f"lone spike(s) of {signal}",
            )
