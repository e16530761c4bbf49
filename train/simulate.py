"""Simulated drives, written as signal tables and a trip list."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from steerwake.core.logs.log import put
from steerwake.core.logs.writer import write_table
from steerwake.core.native import MICROSECONDS, empty_rows
from steerwake.core.trips import refuse_foreign_trips, write_trips
from steerwake.train.simulator import Drive, simulate_drive
from steerwake.train.workers import progress


def write_drive(path: Path, drive: Drive) -> None:
    rows = empty_rows(np.rint(drive.time * MICROSECONDS).astype(np.int64))
    for signal, values in drive.signals.items():
        put(rows, signal, values.astype(np.float64))
    write_table(path, [rows], drive.signals)


def simulate(
    trips: Path, drivers: Sequence[int], minutes: float, seed: int, rate: float, suffix: str = "csv"
) -> Path:
    """Writes the trip list `trips`, and a log beside it for each numbered driver."""
    folder, rows = trips.parent, []
    refuse_foreign_trips(trips, "simulated")
    for driver in progress("simulating", len(drivers), drivers):
        name, drive = f"d{driver + 1:02}", simulate_drive(seed, driver, minutes, rate)
        log = f"simulated_{name}.{suffix}"
        write_drive(folder / log, drive)
        rows += [
            {"log": log, "driver": name, "label": stretch.label, "source": "simulated"}
            | {"start": round(stretch.start, 1), "end": round(stretch.end, 1)}
            for stretch in drive.stretches
        ]
    write_trips(trips, rows)
    return trips
