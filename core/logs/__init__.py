"""Opens a log of any format as rows of signals. docs/logs.md lists the formats."""

import os
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steerwake.core.errors import InputError, extra
from steerwake.core.logs.formats import FORMATS_READ, detect_format
from steerwake.core.logs.frames import FrameSource, decode
from steerwake.core.logs.log import Log
from steerwake.core.notices import Notice, Notify, once_each, report
from steerwake.core.rows import Frames
from steerwake.core.vehicle.profile import Vehicle

if TYPE_CHECKING:
    from steerwake.core.logs.mf4 import Mf4

__all__ = ["Log", "open_frames", "open_log"]

# The module of this package that has each format's `read` function.
_FRAME_FORMATS = {
    "candump": "candump",
    "ASC": "asc",
    "BLF": "blf",
    "TRC": "trc",
    "CSV of frames": "frame_csv",
}

Reader = Callable[[FrameSource], Iterator[Frames]]


def _open_mf4(path: Path) -> "Mf4":
    with extra("logs"):
        from steerwake.core.logs.mf4 import Mf4
    return Mf4(path)


def _reader(kind: str) -> Reader:
    with extra("logs"):
        read: Reader = import_module(f"{__name__}.{_FRAME_FORMATS[kind]}").read
    return read


def open_frames(path: Path, notify: Notify = report) -> tuple[FrameSource, Iterator[Frames]] | None:
    """A log's frames, undecoded, or None if it holds signals."""
    notify = once_each(notify)
    kind = detect_format(path, notify)
    source = FrameSource(path, notify)
    if kind in _FRAME_FORMATS:
        read = _reader(kind)
        return source, read(source)
    if kind == "MF4":
        mf4 = _open_mf4(path)
        if mf4.frame_groups:
            return source, mf4.read(source)
    return None


def open_log(log: Any, vehicle: Vehicle | None = None, notify: Notify = report) -> Log:
    """`log` is a path, or a signal table in memory. Its rows are read as they are asked for.

    `notify` takes what is worth telling about the log, now and while it is read.
    """
    vehicle = vehicle or Vehicle()
    notify = once_each(notify)
    if not isinstance(log, str | os.PathLike):
        return _open_table(log, "memory", vehicle, notify)
    path = Path(log)
    kind = detect_format(path, notify)
    if kind in _FRAME_FORMATS:
        return _decode(path, kind, _reader(kind), vehicle, notify)
    mf4 = _open_mf4(path) if kind == "MF4" else None
    if mf4 and mf4.frame_groups and (vehicle.dbc or not mf4.channels):
        return _decode(path, kind, mf4.read, vehicle, notify)
    if not vehicle.dbc:
        return mf4.decoded(vehicle, notify) if mf4 else _open_table(path, kind, vehicle, notify)
    try:
        opened = (
            mf4.decoded(Vehicle(), notify) if mf4 else _open_table(path, kind, Vehicle(), notify)
        )
    except InputError as error:
        advice = "No CAN frames were found in it, and a profile for a table must name no dbc"
        if kind == "CSV":
            advice += ". If it does hold frames, name their columns time, id and data"
        formats = "" if FORMATS_READ in str(error) else f". {FORMATS_READ}"
        raise InputError(f"{error}. {advice}{formats}") from error
    notify(Notice(path, "is already decoded, so the vehicle profile is not used"))
    return opened


def _open_table(table: Any, kind: str, vehicle: Vehicle, notify: Notify) -> Log:
    with extra("logs"):
        from steerwake.core.logs import containers
        from steerwake.core.logs.csv_table import open_csv
        from steerwake.core.logs.table import read_table
    if kind == "CSV":
        container = open_csv(table, vehicle, notify)
    elif kind == "Parquet":
        container = containers.open_parquet(table)
    elif kind == "JSON Lines":
        container = containers.open_json_lines(table, notify)
    else:
        container = containers.in_memory(table)
    return read_table(container, vehicle, notify)


def _decode(path: Path, kind: str, read: Reader, vehicle: Vehicle, notify: Notify) -> Log:
    from steerwake.core.vehicle.dbc import decode_table

    if not vehicle.dbc:
        raise InputError(
            f"{path}: holds CAN frames, which need a vehicle profile that names a dbc. Give one "
            "with --vehicle, or in trips.csv's vehicle column; steerwake inspect --dbc drafts one"
        )
    table = decode_table(vehicle)
    source = FrameSource(path, notify, list(table.buses))
    source.wanted_ids = [(rule.id, rule.id_mask) for rule in table.rules]
    return Log(path, kind, table.sources, decode(source, read(source), table), notify)
