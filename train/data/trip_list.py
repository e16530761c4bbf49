"""Reads a trip list for train or evaluate, with the checks that span its rows."""

from collections.abc import Sequence
from pathlib import Path

from steerwake.core.errors import InputError, notices
from steerwake.core.pipeline import SIMULATED, is_simulated
from steerwake.train.data.leaks import overlap_in_copies, overlap_in_one_log
from steerwake.train.data.trips import Trip, read_trips


def trips_to_score(path: Path, default_vehicle: str | None) -> list[Trip]:
    """The trips of the list. Refuses a stretch of a log that is listed under two drivers."""
    trips = read_trips(path, default_vehicle)
    if overlap := overlap_in_one_log(trips):
        raise InputError(f"{overlap}; correct the driver, or give each its own start and end")
    _notice_doubtful_sources(trips)
    return trips


def trips_to_train_on(path: Path, default_vehicle: str | None) -> list[Trip]:
    """Refuses copies of a log as well, as training would see the driver that it holds out."""
    trips = trips_to_score(path, default_vehicle)
    if overlap := overlap_in_copies(trips):
        raise InputError(f"{overlap}; list only one of the copies")
    return trips


def _notice_doubtful_sources(trips: Sequence[Trip]) -> None:
    sources = sorted({trip.source for trip in trips})
    doubtful = [source for source in sources if SIMULATED in source and not is_simulated(source)]
    if doubtful:
        notices.warning(
            '%s: the source %s counts as real driving. For simulated data, write exactly "%s"',
            trips[0].listed_in,
            ", ".join(f'"{source}"' for source in doubtful[:8]),
            SIMULATED,
        )
