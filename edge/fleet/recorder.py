"""Records the vehicle's signals as signal tables, which train reads."""

import os
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from steerwake.core.binding.grid import Grid
from steerwake.core.errors import InputError, notices
from steerwake.core.rows import MICROSECONDS, Rows, joined
from steerwake.core.signals import SIGNALS
from steerwake.edge.fleet.private import create_private_file
from steerwake.edge.fleet.settings import RecordingSettings


class Recorder:
    """Each trip has its own file, on the wall clock as it was when the trip began."""

    def __init__(self, settings: RecordingSettings, signals: Iterable[str]) -> None:
        self._settings = settings
        self._grid = Grid(settings.rate)
        self._signals = sorted(set(signals), key=SIGNALS.index)
        self._trip: int | None = None
        self._wall_clock_offset = 0.0
        self._path: Path | None = None  # None until the file has its header
        self._length = 0
        self._room = 0.0  # bytes left under the cap
        self._failing = False

    def write(self, chunks: list[tuple[int, Rows]]) -> None:
        """Each chunk comes with the number of its trip. A failure leaves a gap, never a repeat."""
        for trip in sorted({trip for trip, _ in chunks}):
            samples = joined(rows for its_trip, rows in chunks if its_trip == trip)
            rows = joined(self._grid.add(samples))
            rows = rows[~np.isnan(rows["values"]).all(axis=1)]
            if not len(rows):
                continue
            try:
                self._record(trip, rows)
            except (OSError, InputError) as error:
                if not self._failing:
                    notices.warning("recording has stopped: %s", error)
                self._failing = True
            else:
                self._failing = False

    def _record(self, trip: int, rows: Rows) -> None:
        if trip != self._trip:
            self._leave_file()
            self._trip = trip
            self._wall_clock_offset = round(time.time() - rows["time"][-1] / MICROSECONDS, 3)
        lines = self._lines(rows)
        if self._path and not self._append(self._path, lines):
            notices.warning("%s: was moved, deleted or changed; a new file begins", self._path)
            self._leave_file()
        if not self._path:
            self._begin_file(lines)

    def _leave_file(self) -> None:
        self._path = None
        used = sum(path.stat().st_size for path in self._settings.folder.glob("*.csv"))
        self._room = self._settings.megabytes * 1e6 - used

    def _lines(self, rows: Rows) -> bytes:
        values = rows["values"][:, [SIGNALS.index(signal) for signal in self._signals]]
        lines = []
        for moment, row in zip(rows["time"].tolist(), values, strict=True):
            cells = ",".join("" if np.isnan(value) else str(value) for value in row)
            lines.append(f"{self._wall_clock_offset + moment / MICROSECONDS:.6f},{cells}\n")
        return "".join(lines).encode()

    def _require_room(self, content: bytes) -> None:
        if len(content) > self._room:
            folder = self._settings.folder
            raise InputError(f"{folder} is at its cap; collect the recordings and restart")

    def _begin_file(self, lines: bytes) -> None:
        header = ",".join(["time", *self._signals]) + "\n"
        content = header.encode() + lines
        self._require_room(content)
        began = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        path = self._settings.folder / f"{began}-{secrets.token_hex(3)}.csv"
        create_private_file(path)
        try:
            with path.open("r+b") as file:  # this mode never creates a file
                file.write(content)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        self._path, self._length = path, len(content)
        self._room -= len(content)

    def _append(self, path: Path, lines: bytes) -> bool:
        """False, and nothing is written, if the file is no longer as the last write left it."""
        try:
            with path.open("r+b") as file:
                if file.seek(0, os.SEEK_END) != self._length:
                    return False
                self._require_room(lines)
                file.write(lines)
        except FileNotFoundError:
            return False
        except OSError:
            os.truncate(path, self._length)  # a failed write may have left half a line
            raise
        self._length += len(lines)
        self._room -= len(lines)
        return True
