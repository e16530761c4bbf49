"""UAH-DriveSet as signal tables and a trip list. docs/accuracy.md says where to get it."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from steerwake.core.errors import InputError, notices
from steerwake.core.logs.log import merge_by_time, put
from steerwake.core.logs.writer import holds_rows, write_table
from steerwake.core.outputs import Outputs
from steerwake.core.rows import MICROSECONDS, Rows, empty_rows
from steerwake.core.signals import unit_factor
from steerwake.train.data.trips import trip_list_text

SOURCE = "uah-driveset"
_TRIP = re.compile(r"-(D\d+)-(NORMAL|DROWSY|AGGRESSIVE)", re.IGNORECASE)
_SIGNALS = ("speed", "accel_long", "accel_lat", "yaw_rate")
_LABELS = {"NORMAL": "awake", "DROWSY": "fatigued", "AGGRESSIVE": "awake"}
_LANE_IS_DETECTED = 2


def _read(path: Path, columns: tuple[int, ...]) -> NDArray[np.float64]:
    """The columns, after the time, without the rows whose time repeats or runs backwards."""
    try:
        table = np.loadtxt(path, usecols=(0, *columns), ndmin=2)
    except ValueError as error:
        raise InputError(f"{path}: is not as the publisher made it: {error}") from error
    latest_before = np.maximum.accumulate(np.r_[-np.inf, table[:-1, 0]])
    return np.asarray(table[table[:, 0] > latest_before].T)


def _rows(time: NDArray[np.float64], **signals: NDArray[np.float64]) -> Rows:
    rows = empty_rows(np.rint(time * MICROSECONDS).astype(np.int64))
    for signal, values in signals.items():
        put(rows, signal, values)
    return rows


def _lane(folder: Path) -> Rows:
    time, offset, state = _read(folder / "PROC_LANE_DETECTION.txt", (1, 4))
    detected = state == _LANE_IS_DETECTED
    # Its sign is the publisher's. No feature of the default recipe depends on that.
    return _rows(time[detected], lane_offset=offset[detected])


def _trip(folder: Path, with_lane: bool) -> Iterator[Rows]:
    time, lateral, longitudinal, yaw = _read(folder / "RAW_ACCELEROMETERS.txt", (3, 4, 10))
    gps_time, speed = _read(folder / "RAW_GPS.txt", (1,))
    gravity = unit_factor("accel_lat", "g") or 1.0
    # Times are rounded to a tenth of a step, so the usual step is the better measure of one.
    steps = np.diff(time)
    steps = np.where(steps > 0.25, steps, np.median(steps))
    yaw_rate = np.r_[np.nan, np.degrees(np.diff(np.unwrap(yaw))) / steps]
    motion = _rows(
        time, accel_lat=lateral * gravity, accel_long=longitudinal * gravity, yaw_rate=yaw_rate
    )
    parts = [motion, _rows(gps_time, speed=speed)]
    if with_lane:
        parts.append(_lane(folder))
    return merge_by_time(iter([part]) for part in parts)


def import_uah(
    source: Path, folder: Path, with_lane: bool = False, with_aggressive: bool = False
) -> tuple[Path, int]:
    """Returns the trip list, and the number of its trips."""
    signals = (*_SIGNALS, "lane_offset") if with_lane else _SIGNALS
    trips, rows = folder / "trips.csv", []
    origins: dict[Path, Path] = {}  # the folder that each signal table is made from
    for origin in sorted(path.parent for path in source.glob("**/RAW_ACCELEROMETERS.txt")):
        found = _TRIP.search(origin.name)
        if found and (with_aggressive or found[2].upper() != "AGGRESSIVE"):
            log, driver, label = f"{origin.name}.csv", found[1].upper(), _LABELS[found[2].upper()]
            origins[folder / log] = origin
            rows.append({"log": log, "driver": driver, "label": label, "source": SOURCE})
    if not rows:
        raise InputError(f"{source}: has no UAH-DriveSet trips; give the folder with D1 to D6")
    trip_list = trip_list_text(rows).encode()

    def is_this_import(path: Path) -> bool:
        if path == trips:
            return path.read_bytes() == trip_list
        return holds_rows(path, _trip(origins[path], with_lane), signals)

    outputs = Outputs(folder, "import", is_this_import)
    outputs.claim(trips, *origins)
    for table, origin in origins.items():
        write_table(table, _trip(origin, with_lane), signals, outputs)
    outputs.write(trips, trip_list)
    notices.info(
        "UAH-DriveSet is for non-commercial research, and may not be passed on. "
        "Cite Romera, Bergasa and Arroyo, ITSC 2016"
    )
    return trips, len(rows)
