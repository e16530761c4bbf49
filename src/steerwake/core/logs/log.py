"""What every reader gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from steerwake.core.native import Rows
from steerwake.core.signals import SIGNALS


@dataclass
class Log:
    path: Path | str
    format: str
    sources: dict[str, str]  # where each mapped signal comes from
    rows: Iterator[Rows] = field(default_factory=lambda: iter(()))  # in our units, uncleaned
    # Known once the rows have been read:
    start: int | None = None
    epoch: int = 0  # what to add to its times to get the wall clock, if they count from zero
    counts: dict[str, int] = field(default_factory=dict)

    def counted(self, chunks: Iterable[Rows]) -> Iterator[Rows]:
        for rows in filter(len, chunks):
            if self.start is None:
                self.start = int(rows["time"][0])
            self.counts["rows"] = self.counts.get("rows", 0) + len(rows)
            yield rows


def put(rows: Rows, signal: str, values: NDArray[np.float64]) -> None:
    with np.errstate(over="ignore"):  # cleaning drops and counts an infinite value
        rows["values"][:, SIGNALS.index(signal)] = values


def merge_by_time(streams: Iterable[Iterator[Rows]]) -> Iterator[Rows]:
    """Interleaves streams that are each in order, holding one chunk of each."""
    filled = [(rows for rows in stream if len(rows)) for stream in streams]
    waiting = {stream: rows for stream in filled if (rows := next(stream, None)) is not None}
    while waiting:
        safe = min(rows["time"].max() for rows in waiting.values())
        due = []
        for stream, rows in list(waiting.items()):
            early = rows["time"] <= safe
            due.append(rows[early])
            if not early.all():
                waiting[stream] = rows[~early]
            elif (following := next(stream, None)) is not None:
                waiting[stream] = following
            else:
                del waiting[stream]
        merged = np.concatenate(due, dtype=due[0].dtype)
        yield merged[np.argsort(merged["time"], kind="stable")]
