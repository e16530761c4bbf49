"""A part of a CAN log that fits in memory, from which any DBC signal can be decoded."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steerwake.core.binding.decoding import Decoder
from steerwake.core.errors import InputError
from steerwake.core.logs import open_frames
from steerwake.core.notices import discard
from steerwake.core.rows import FRAME, MICROSECONDS, Frames
from steerwake.core.vehicle.catalogue import DbcSignal
from steerwake.core.vehicle.physics import RATE, Series
from steerwake.core.vehicle.profile import Source
from steerwake.core.vehicle.rules import identifier, rules_for

_MOST_FRAMES = 1_000_000
_LONGEST = 1200 * MICROSECONDS
_LONGEST_HOLD = 2.5  # seconds


@dataclass(frozen=True)
class Trace:
    """A signal's samples, in the DBC's unit."""

    seconds: Series
    values: Series


class Excerpt:
    def __init__(self, frames: Frames, buses: list[str]) -> None:
        """The frames' times count from zero, with no long gap."""
        self.steps = int(frames["time"].max()) * RATE // MICROSECONDS + 1
        self._by_key: dict[tuple[str, int], Frames] = {}
        keys = frames["bus"].astype(np.int64) << 32 | frames["id"]
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        for key, indices in zip(distinct.tolist(), np.split(order, starts[1:]), strict=True):
            self._by_key[buses[key >> 32], key & 0xFFFFFFFF] = frames[indices]
        # The usual length of each id's frames, for each bus.
        self.lengths: dict[str, dict[int, int]] = {}
        for (bus, frame_id), of_id in self._by_key.items():
            self.lengths.setdefault(bus, {})[frame_id] = int(np.bincount(of_id["length"]).argmax())

    def ids_of(self, frame_id: int, j1939: bool, bus: str) -> list[int]:
        """The ids on the bus that are those of a DBC's message."""
        wanted, mask = identifier(frame_id, j1939)
        if mask == 0xFFFFFFFF:
            return [frame_id] if frame_id in self.lengths[bus] else []
        return [each for each in self.lengths[bus] if each & mask == wanted]

    def trace(self, entry: DbcSignal, bus: str, sign: str | None = None) -> Trace | None:
        """From the sender that gives the most values. None if there are none."""
        try:
            rules = rules_for(entry, Source(sign=sign), 1.0, "")
            decoded = [
                Decoder(rules).decode(self._by_key[bus, frame_id])
                for frame_id in self.ids_of(entry.message.frame_id, entry.j1939, bus)
            ]
        except InputError:
            return None
        rows = max(decoded, key=len, default=None)
        if rows is None or not len(rows):
            return None
        return Trace(rows["time"] / MICROSECONDS, rows["values"][:, 0].astype(np.float64))

    def means(self, trace: Trace) -> Trace:
        """The mean of each step of the grid that has samples, at their mean time."""
        steps = (trace.seconds * RATE + 1e-6).astype(np.intp)
        counts = np.bincount(steps)
        filled = counts > 0
        seconds, values = (
            np.bincount(steps, each)[filled] / counts[filled]
            for each in (trace.seconds, trace.values)
        )
        return Trace(seconds, values)

    def on_grid(self, trace: Trace) -> Series:
        """At RATE, with NaN where no sample is near."""
        means = self.means(trace)
        grid = np.arange(self.steps) / RATE
        before = np.maximum(np.searchsorted(means.seconds, grid) - 1, 0)
        is_near = np.abs(grid - means.seconds[before]) <= _LONGEST_HOLD
        return np.where(is_near, np.interp(grid, means.seconds, means.values), np.nan)


def excerpts(log: Path) -> Iterator[Excerpt]:
    """The log from its start, in parts of at most a million frames or 20 minutes."""
    opened = open_frames(log, discard)
    if not opened:
        raise InputError(f"{log}: is already decoded, so it needs no DBC; leave out --dbc")
    source, chunks = opened
    kept = [np.empty(0, FRAME)]
    for frames in chunks:
        source.counts["frames"] += len(frames)
        kept.append(frames)
        if sum(map(len, kept)) >= _MOST_FRAMES:
            yield from _cut(np.concatenate(kept, dtype=FRAME), source.buses)
            kept = kept[:1]
    source.conclude()
    yield from _cut(np.concatenate(kept, dtype=FRAME), source.buses)


def _cut(frames: Frames, buses: list[str]) -> Iterator[Excerpt]:
    if not len(frames):
        return
    # A step of the clock becomes a short gap. Frames a little out of order stay so.
    steps = np.diff(frames["time"], prepend=frames["time"][0])
    gap = int(2 * _LONGEST_HOLD * MICROSECONDS)
    frames["time"] = np.cumsum(np.where(np.abs(steps) > gap, gap, steps))
    frames["time"] -= frames["time"].min()
    parts = frames["time"] // _LONGEST
    frames["time"] %= _LONGEST
    for part in np.unique(parts):
        yield Excerpt(frames[parts == part], buses)
