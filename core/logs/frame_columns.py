"""Which column of a CSV holds each part of a CAN frame, by the names that loggers give them."""

import re
from dataclasses import dataclass

from steerwake.core.logs.sheet import best_header, cells_of, first_lines, names_in
from steerwake.core.signals import ANALOG, brackets_of, recognise, squash

# Where a file has several names of one part, the earlier one here is used.
_NAMES = {
    "time": "timestampepoch timestamp timestamps time timeoffset abstime absolutetime systemtime",
    "id": "arbitrationid canid messageid msgid frameid identifier arbid addr address id",
    "data": "databytes data payload candata framedata messagedata rawdata datahex hexdata bytes "
    "message msg",
    "length": "datalength messagelength payloadlength length len dl",
    "dlc": "dlc datalengthcode",
    "bus": "bus buschannel canbus busid channel canchannel chn ch interface src",
    "extended": "extended ide isextended isextendedid ext idtype frametype format",
    "remote": "remote rtr isremote isremoteframe",
    "error": "error iserror iserrorframe errorframe",
}
_BYTE = re.compile(r"(?:d|b|db|data|byte|databyte)(\d\d?)")
_LIKE_BYTES = re.compile(r"[][\da-fx ,:-]*\d[][\da-fx ,:-]*|(ff ?)+|[\w+/]+=+", re.IGNORECASE)
_BASE = re.compile(r"(?:^|[\W_])(hex|dec)(?:adecimal|imal)?(?:$|[\W_])", re.IGNORECASE)


@dataclass(frozen=True)
class FrameColumns:
    """What a header says."""

    positions: dict[str, int]  # by the keys of _NAMES
    byte_cells: int  # how many columns have a byte each, from the position of "data" on


def stated_base(name: str) -> int | None:
    """16 or 10, for a name such as "ID (hex)"."""
    found = _BASE.search(name)
    return {"hex": 16, "dec": 10}[found[1].lower()] if found else None


def _key(name: str) -> str:
    name = name.removeprefix("CAN_DataFrame.").removeprefix("CAN_DataFrame.")  # from an MF4
    stem, brackets = brackets_of(name)
    index = "".join(filter(str.isdigit, brackets))  # as in Data[0]
    return squash(_BASE.sub("", stem) + index)


def _byte_columns(keys: list[str]) -> tuple[int, int]:
    """The position of D0 or D1, and how many columns count on from there."""
    numbers = [int(found[1]) if (found := _BYTE.fullmatch(key)) else -1 for key in keys]
    first = next((at for at, number in enumerate(numbers) if number in (0, 1)), len(keys))
    count = 0
    while first + count < len(keys) and numbers[first + count] == numbers[first] + count:
        count += 1
    return first, count


def find_columns(header: list[str]) -> FrameColumns:
    keys = list(map(_key, header))
    positions = {}
    for part, names in _NAMES.items():
        if found := [keys.index(name) for name in names.split() if name in keys]:
            positions[part] = found[0]
    times = [at for at, name in enumerate(header) if (recognise(name) or [""])[0] == "time"]
    if times and "time" not in positions:
        positions["time"] = times[0]
    first_byte, byte_cells = _byte_columns(keys)
    if byte_cells:
        positions["data"] = first_byte
    return FrameColumns(positions, byte_cells)


def is_savvycan(header: list[str]) -> bool:
    return bool(re.match(r"\W*time ?stamp\W+id\W+extended", ",".join(header), re.IGNORECASE))


def score(cells: list[str]) -> float:
    """How much the cells look like the header of frames."""
    if not any("d" in cell.lower() for cell in cells):
        return 0  # every name of an ID has a d, and this spares most rows the work below
    parts = find_columns(cells).positions.keys()
    has_data = bool(parts & {"data", "dlc"}) or is_savvycan(cells)
    return len(parts) if "id" in parts and has_data else 0


def holds_frames(head: str) -> bool:
    """Whether the text is a CSV with IDs and bytes, and no column for a decoded signal."""
    lines = first_lines(head)
    found = best_header(lines, score)
    if not found:
        return False
    index, separator = found
    header = names_in(lines[index], separator)
    has_signals = any((recognise(name) or [""])[0] in ANALOG for name in header)
    has_values = any(squash(name).endswith("value") for name in header)
    if not score(header) or has_signals or has_values:
        return False
    positions = find_columns(header).positions
    if len(positions) > 3 or "data" not in positions:
        return True
    # A table of signals may have columns named "id" and "message" too.
    at = positions["data"]
    rows = (cells_of(line, separator) for line in lines[index + 1 :])
    return any(_LIKE_BYTES.fullmatch(row[at]) for row in rows if len(row) > at)
