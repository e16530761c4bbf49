"""Opens a log of any format as rows of signals. docs/logs.md lists the formats."""

import os
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steerwake.core.errors import InputError, extra
from steerwake.core.files import head_of, open_bytes
from steerwake.core.logs.frames import FrameSource, decode
from steerwake.core.logs.log import Log
from steerwake.core.notices import Notice, Notify, once_each, report
from steerwake.core.rows import Frames
from steerwake.core.vehicle.profile import Vehicle

if TYPE_CHECKING:
    from steerwake.core.logs.mf4 import Mf4

__all__ = ["Log", "open_frames", "open_log"]

_BY_MAGIC = {b"PAR1": "Parquet", b"LOGG": "BLF", b"MDF     ": "MF4", b"UnFinMF ": "MF4"}
_BY_PATTERN = {
    "candump": r"^[ \t]*\([-\d:., ]+\)[ \t]+\S+[ \t]+([RT]X . .\s+)?[0-9A-F]{3,8}(#|\s+\[\d+\])",
    "ASC": r"^base +(hex|dec)\b|^ *-?\d+[.,]\d+ +(CANFD|\d+ +\w+ +[RT]x +d) ",
    "TRC": r"^;\$FILEVERSION=|^ *\d+\) +\d+ +[0-9A-F]{4,8} +\d ",
    "SavvyCAN": r"^\W*time ?stamp\W+id\W+extended",
    "JSON Lines": r"^\s*\[?\s*\{\s*\"",
}
_UNTIMED_CANDUMP = r"^[ \t]*\S+[ \t]+[0-9A-F]{3,8}(#[0-9A-F#]*$| +\[\d+\] )"
# Each is a module of this package, with a `read` function.
_FRAME_FORMATS = ("candump", "ASC", "BLF", "TRC", "SavvyCAN")

Reader = Callable[[FrameSource], Iterator[Frames]]


def detect_format(path: Path, notify: Notify) -> str:
    """By content, because loggers and people name files as they like."""
    if not path.is_file():
        raise InputError(f"{path}: {'is not a regular file' if path.exists() else 'no such file'}")
    with open_bytes(path, notify) as file:
        magic = file.read(8)
    if not magic:
        raise InputError(f"{path}: is empty")
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or a zip archive; save it as CSV, or unzip it")
    if magic.startswith(b"LOGG") and magic.isascii() and b"\0" not in magic:
        return "CSV"  # not BLF, but text under a title such as LOGGER
    for start, kind in _BY_MAGIC.items():
        if magic.startswith(start):
            return kind
    head = head_of(path, notify)
    for kind, pattern in _BY_PATTERN.items():
        if re.search(pattern, head, re.MULTILINE | re.IGNORECASE):
            return kind
    if re.search(_UNTIMED_CANDUMP, head, re.MULTILINE):
        raise InputError(f"{path}: its frames have no times; record with candump -l or -ta")
    if "\0" in head.rstrip("\0") or not head.strip("\0"):
        raise InputError(f"{path}: is not a log in a format that steerwake reads; see docs/logs.md")
    return "CSV"


def _open_mf4(path: Path) -> "Mf4":
    with extra("logs"):
        from steerwake.core.logs.mf4 import Mf4
    return Mf4(path)


def _reader(kind: str) -> Reader:
    with extra("logs"):
        read: Reader = import_module(f"{__name__}.{kind.lower()}").read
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
    if vehicle.dbc:
        notify(Notice(path, "is already decoded, so the vehicle profile is not used"))
        vehicle = Vehicle()
    if mf4:
        return mf4.decoded(vehicle, notify)
    return _open_table(path, kind, vehicle, notify)


def _open_table(table: Any, kind: str, vehicle: Vehicle, notify: Notify) -> Log:
    with extra("logs"):
        from steerwake.core.logs import containers
        from steerwake.core.logs.table import read_table
    if kind == "CSV":
        container = containers.open_csv(table, vehicle, notify)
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
    return Log(path, kind, table.sources, decode(source, read(source), table), notify)
