"""Opens a log of any format as rows of signals. docs/logs.md lists the formats."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from steerwake.core.errors import InputError, extra, notices
from steerwake.core.files import LONGEST_LINE, open_bytes, open_text
from steerwake.core.logs.log import Log
from steerwake.core.vehicle import Vehicle

__all__ = ["Log", "open_log"]

_FRAME_READERS = {"candump": "candump"}
_CANDUMP = re.compile(r"^\s*(\(.+\))?\s*\S+\s+([RT]X . .\s+)?[0-9A-Fa-f]{3,8}(#|\s+\[\d+\])", re.M)


def detect_format(path: Path) -> str:
    """By content, because loggers and people name files as they like."""
    if not path.is_file():
        raise InputError(f"{path}: {'is not a regular file' if path.exists() else 'no such file'}")
    with open_bytes(path) as file:
        magic = file.read(8)
    if not magic:
        raise InputError(f"{path}: is empty")
    if magic.startswith(b"PAR1"):
        return "Parquet"
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or a zip archive; save it as CSV, or unzip it")
    with open_text(path) as file:
        head = file.read(LONGEST_LINE // 8)
    if frame := _CANDUMP.search(head):
        if not frame[1]:
            raise InputError(f"{path}: its frames have no times; record with candump -l or -ta")
        return "candump"
    if "\0" in head.rstrip("\0") or not head.strip("\0"):
        raise InputError(f"{path}: is not a log in a format that steerwake reads; see docs/logs.md")
    return "JSON Lines" if head.lstrip().startswith("{") else "CSV"


def open_log(log: Any, vehicle: Vehicle | None = None) -> Log:
    """`log` is a path, or a signal table in memory. Its rows are read as they are asked for."""
    vehicle = vehicle or Vehicle()
    if not isinstance(log, str | os.PathLike):
        return _open_table(log, "memory", vehicle)
    path = Path(log)
    kind = detect_format(path)
    if kind in _FRAME_READERS:
        return _open_frames(path, kind, vehicle)
    if vehicle.dbc:
        notices.warning("%s: is already decoded, so the vehicle profile is not used", path)
        vehicle = Vehicle()
    return _open_table(path, kind, vehicle)


def _open_table(table: Any, kind: str, vehicle: Vehicle) -> Log:
    with extra("logs"):
        from steerwake.core.logs import containers
        from steerwake.core.logs.table import read_table
    if kind == "memory":
        return read_table(containers.in_memory(table), vehicle)
    opener = {
        "CSV": containers.open_csv,
        "Parquet": containers.open_parquet,
        "JSON Lines": containers.open_json_lines,
    }[kind]
    return read_table(opener(table, vehicle), vehicle)


def _open_frames(path: Path, kind: str, vehicle: Vehicle) -> Log:
    from steerwake.core.dbc import decode_table
    from steerwake.core.logs.frames import FrameSource, decode

    if not vehicle.dbc:
        raise InputError(
            f"{path}: holds CAN frames, which need a vehicle profile that names a dbc; "
            "give one with --vehicle (in trips.csv, the vehicle column)"
        )
    table = decode_table(vehicle)
    source = FrameSource(path, list(table.buses))
    reader = import_module(f"{__name__}.{_FRAME_READERS[kind]}")
    log = Log(path, kind, table.sources)
    log.rows = decode(log, source, reader.read(source), table)
    return log
