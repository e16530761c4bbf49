"""Finds driving that is listed under two drivers, and so would be on both sides of a split."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from steerwake.core.files import digest_of
from steerwake.core.notices import discard
from steerwake.train.data.loading import open_trip
from steerwake.train.data.trips import Trip


class _Span(NamedTuple):
    start: float  # microseconds from the start of the log
    end: float
    line: int
    trip: Trip


def overlap_in_one_log(trips: Sequence[Trip]) -> str | None:
    """Describes the first such overlap within one file, by whatever path or link it is listed."""
    return _first_overlap(_shared_by_drivers(trips, _file_identity))


def overlap_in_copies(trips: Sequence[Trip]) -> str | None:
    """Describes the first such overlap between logs that hold the same bytes."""
    groups = []
    for same_size in _shared_by_drivers(trips, lambda log: log.stat().st_size):
        if len({_file_identity(trip.log) for trip in same_size}) > 1:
            groups += _shared_by_drivers(same_size, digest_of)
    return _first_overlap(groups)


def _file_identity(log: Path) -> tuple[int, int]:
    status = log.stat()
    return status.st_dev, status.st_ino


def _shared_by_drivers(trips: Sequence[Trip], key: Callable[[Path], Hashable]) -> list[list[Trip]]:
    """Groups the trips by a key of their logs, and keeps the groups with several drivers."""
    groups = defaultdict(list)
    for trip in trips:
        groups[key(trip.log)].append(trip)
    return [group for group in groups.values() if len({trip.driver for trip in group}) > 1]


def _first_overlap(groups: Iterable[list[Trip]]) -> str | None:
    for group in groups:
        spans = sorted(_spans(group), key=lambda span: span.start)
        last_to_end = spans[0]
        for span in spans[1:]:
            overlaps = span.start < min(last_to_end.end, span.end)
            if overlaps and span.trip.driver != last_to_end.trip.driver:
                return _describe(*sorted([last_to_end, span], key=lambda each: each.line))
            if span.end > last_to_end.end:
                last_to_end = span
    return None


def _spans(trips: list[Trip]) -> list[_Span]:
    """The stretches of trips that share a log. It is read only if one has a time on its clock."""
    stretches = [(trip, stretch) for trip in trips for stretch in trip.stretches]
    if not any(stretch.start.on_clock or stretch.end.on_clock for _, stretch in stretches):
        return [
            _Span(stretch.start.time, stretch.end.time, stretch.line, trip)
            for trip, stretch in stretches
        ]
    log = open_trip(trips[0], discard)
    log_end = max((int(rows["time"].max()) for rows in log.rows if len(rows)), default=0)
    log_start = log.summary.start
    return [
        _Span(start, end, stretch.line, trip)
        for trip in trips
        for start, end, stretch in trip.spans(log_start + log.summary.epoch, log_end - log_start)
    ]


def _describe(first: _Span, second: _Span) -> str:
    log = str(first.trip.log)
    if second.trip.log != first.trip.log:
        log += f" (the same as {second.trip.log})"
    return (
        f"{first.trip.listed_in}, lines {first.line} and {second.line}: these stretches of {log} "
        f"overlap, and name two drivers, {first.trip.driver} and {second.trip.driver}"
    )
