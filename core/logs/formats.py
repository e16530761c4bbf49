"""Tells a file's format by its content, because loggers and people name files as they like."""

import re
from pathlib import Path

from steerwake.core.errors import InputError, extra
from steerwake.core.files import head_of, open_bytes
from steerwake.core.notices import Notify

FORMATS_READ = (
    "steerwake reads CAN frames as candump, ASC, BLF, TRC, MF4 or CSV, and tables of signals as "
    "CSV, Parquet, JSON Lines or MF4"
)

_BY_MAGIC = {b"PAR1": "Parquet", b"LOGG": "BLF", b"MDF     ": "MF4", b"UnFinMF ": "MF4"}
_BY_PATTERN = {
    "candump": (
        r"^[ \t]*\([-\d:., ]+\)[ \t]+\S+[ \t]+([RT]X . .\s+)?[0-9A-F]{3,8}(#|\s+[\[{]\w+[]}])"
    ),
    "ASC": r"^base +(hex|dec)\b|^ *-?\d+[.,]\d+ +(CANFD|\d+ +\w+ +[RT]x +d) ",
    "TRC": r"^;\$FILEVERSION=|^ *\d+\) +\d+ +[0-9A-F]{4,8} +\d ",
    "JSON Lines": r"^\s*\[?\s*\{\s*\"",
}
_UNTIMED_CANDUMP = r"^[ \t]*\S+[ \t]+[0-9A-F]{3,8}(#[0-9A-F#]*$| +[\[{]\w+[]}] )"

# The formats that we know and do not read. Each is said with its cure.
_UNREAD_BY_MAGIC = {
    (
        b"PK\x03\x04",
        b"\xd0\xcf\x11\xe0",
    ): "a workbook or a zip archive; save it as CSV, or unzip it",
    (b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd", b"Rar!\x1a"): (
        "compressed in another way than with gzip; unpack it"
    ),
    (b"\xd4\xc3\xb2\xa1", b"\x4d\x3c\xb2\xa1", b"\n\r\r\n\x1c"): (
        "a packet capture; export its frames as CSV"
    ),
    (b"#ROSBAG", b"\x89MCAP"): "a ROS recording; export its signals as CSV",
    (b"MATLAB 5", b"MATLAB 7"): "a MATLAB file; export it as CSV",
    (b"SQLite f",): "a database; export its table as CSV",
}
_UNREAD_BY_PATTERN = {
    r"^\*\*\*(BUSMASTER|<Time><Tx/Rx>)": "a BusMaster log, which is not read; export it as ASC",
    r"^\[column names\]\s*$|^\[header\]\s*\n(satellites|time)\s*$": (
        "a VBOX file, which is not read; export it as CSV"
    ),
    r"^\d+\.\d+ \d?[RT](11|29) [0-9A-F]+\b": "a CRTD log, which is not read; save it as candump",
    r"^ *Chn +Identifier +Flg": "a Kvaser text log, which is not read; export it as ASC",
    r"\A\s*<(\?xml|!doctype|html|gpx)": "XML or HTML, which is not read; export it as CSV",
    r"^BO_ \d+ \w+ *:|^NS_ *:": "a DBC, which describes frames and holds none; give a log",
}


def _magic_of(path: Path, notify: Notify) -> bytes:
    with open_bytes(path, notify) as file:
        return file.read(8)


def _unread_binary(magic: bytes) -> str | None:
    return next(
        (what for starts, what in _UNREAD_BY_MAGIC.items() if magic.startswith(starts)), None
    )


def _has(pattern: str, head: str) -> bool:
    return bool(re.search(pattern, head, re.MULTILINE | re.IGNORECASE))


def _is_binary(head: str) -> bool:
    return "\0" in head.rstrip("\0") or not head.strip("\0")


def require_text(path: Path, what: str, notify: Notify) -> None:
    """Refuses a workbook or another binary file where only CSV is read. `what` is "a trip list"."""
    magic = _magic_of(path, notify)
    found = _unread_binary(magic)
    if not found and magic and _is_binary(head_of(path, notify)):
        found = "not text; save it as CSV"
    if found:
        raise InputError(f"{path}: is {found}. steerwake reads {what} only as CSV")


def detect_format(path: Path, notify: Notify) -> str:
    """The name of the log's format. Refuses one that we do not read."""
    if not path.is_file():
        raise InputError(f"{path}: {'is not a regular file' if path.exists() else 'no such file'}")
    magic = _magic_of(path, notify)
    if not magic:
        raise InputError(f"{path}: is empty")
    if found := _unread_binary(magic):
        raise InputError(f"{path}: is {found}. {FORMATS_READ}")
    is_title = magic.startswith(b"LOGG") and magic.isascii() and b"\0" not in magic  # as LOGGER
    for start, kind in _BY_MAGIC.items():
        if magic.startswith(start) and not is_title:
            return kind
    return _text_format(path, head_of(path, notify))


def _text_format(path: Path, head: str) -> str:
    for kind, pattern in _BY_PATTERN.items():
        if _has(pattern, head):
            return kind
    if re.search(_UNTIMED_CANDUMP, head, re.MULTILINE):
        raise InputError(f"{path}: its frames have no times; record with candump -l or -ta")
    if _is_binary(head):
        raise InputError(f"{path}: is not a log in a format that is read. {FORMATS_READ}")
    for pattern, found in _UNREAD_BY_PATTERN.items():
        if _has(pattern, head):
            raise InputError(f"{path}: is {found}. {FORMATS_READ}")
    with extra("logs"):
        from steerwake.core.logs.frame_columns import holds_frames
    return "CSV of frames" if holds_frames(head) else "CSV"
