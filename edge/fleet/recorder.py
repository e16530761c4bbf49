"""Records the vehicle's signals as signal tables, which train reads."""

import secrets
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from steerwake.core.errors import InputError, notices
from steerwake.core.grid import Grid
from steerwake.core.native import MICROSECONDS, Rows, joined
from steerwake.core.signals import SIGNALS
from steerwake.edge.fleet.settings import RecordingSettings


class Recorder:
    """A file a trip, on the wall clock as it was when the trip began."""

    def __init__(self, settings: RecordingSettings, signals: Iterable[str]) -> None:
        self._folder, self._grid = settings.folder, Grid(settings.rate)
        self._signals = [signal for signal in SIGNALS if signal in set(signals)]
        self._room = settings.megabytes * 1e6 - sum(
            path.stat().st_size for path in self._folder.glob("*.csv")
        )
        self._trip, self._path = -1, Path()
        self._offset, self._length, self._failing = 0.0, 0, False

    def write(self, chunks: list[tuple[int, Rows]]) -> None:
        """Each chunk comes with the number of its trip. A failure leaves a gap, never a repeat."""
        for trip in dict.fromkeys(trip for trip, _ in chunks):
            rows = joined(self._grid.add(joined(rows for own, rows in chunks if own == trip)))
            rows = rows[~np.isnan(rows["values"]).all(axis=1)]
            try:
                if len(rows):
                    self._append(trip, rows)
                    self._failing = False
            except (OSError, InputError) as error:
                if not self._failing:
                    notices.warning("recording has stopped: %s", error)
                self._failing = True

    def _append(self, trip: int, rows: Rows) -> None:
        if trip != self._trip:
            self._trip, self._length = trip, 0
            self._offset = round(time.time() - rows["time"][-1] / MICROSECONDS, 3)
            self._path = (
                self._folder
                / f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(3)}.csv"
            )
        values = rows["values"][:, [SIGNALS.index(signal) for signal in self._signals]]
        lines = [] if self._length else [",".join(["time", *self._signals])]
        for moment, row in zip(rows["time"].tolist(), values, strict=True):
            cells = ("" if np.isnan(value) else str(value) for value in row)
            lines.append(f"{self._offset + moment / MICROSECONDS:.6f},{','.join(cells)}")
        content = "\n".join([*lines, ""]).encode()
        if len(content) > self._room:
            raise InputError(f"{self._folder} is at its cap; collect the recordings and restart")
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.truncate(self._length)  # a failed write may have left half a line
            file.write(content)
        self._length, self._room = self._length + len(content), self._room - len(content)
