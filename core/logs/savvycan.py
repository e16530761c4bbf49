"""The CSV of SavvyCAN and GVRET."""

from collections.abc import Iterator

from steerwake.core.binding.decoding import ColumnLayout
from steerwake.core.errors import InputError
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.sheet import open_sheet
from steerwake.core.logs.text_frames import parse_lines
from steerwake.core.rows import MICROSECONDS, Frames
from steerwake.core.signals import squash

# The letters of sw_columns, in csrc/logs/logs.h.
_LETTERS = {"timestamp": "O", "id": "I", "extended": "E", "bus": "B", "len": "l", "d1": "D"}
_DATA_WITHIN = 32  # columns


def _count_known_names(cells: list[str]) -> int:
    return len({squash(cell) for cell in cells} & _LETTERS.keys())


def read(source: FrameSource) -> Iterator[Frames]:
    """The file's frames in chunks. `source` gets the names of the buses, and the counts."""
    sheet = open_sheet(source.path, _count_known_names, source.notify)
    letters = "".join(_LETTERS.get(squash(name), "-") for name in sheet.header[:_DATA_WITHIN])
    if "D" in letters:  # the other data bytes follow the first
        letters = letters[: letters.index("D") + 1]
    if missing := [name for name, letter in _LETTERS.items() if letter not in letters]:
        raise InputError(f"{source.path}: has no {missing[0]} column; save it from SavvyCAN again")
    layout = ColumnLayout(
        letters=letters.encode(),
        separator=sheet.separator.encode(),
        header_lines=sheet.header_line,
        whole_unit=1,
        decimal_unit=MICROSECONDS,
    )
    return parse_lines(source, layout)
