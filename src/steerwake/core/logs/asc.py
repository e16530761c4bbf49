"""Vector's ASC text. python-can's reader drops negative times and misreads relative ones."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC

from dateutil import parser

from steerwake.core.files import head_of
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.text_frames import parse_lines
from steerwake.core.native import MICROSECONDS, Frames, ffi, lib

_GERMAN_MONTHS = {"Mär": "Mar", "Mrz": "Mar", "Mai": "May", "Okt": "Oct", "Dez": "Dec"}


def _epoch(head: str) -> int:
    """When the measurement began, on the logger's own clock."""
    found = re.search(r"^date +\w+ +(\w+)( +\d.*)", head, re.MULTILINE | re.IGNORECASE)
    with suppress(ValueError, ArithmeticError):
        if found:
            began = parser.parse(_GERMAN_MONTHS.get(found[1], found[1]) + found[2], ignoretz=True)
            return round(began.replace(tzinfo=UTC).timestamp() * MICROSECONDS)
    return 0


def read(source: FrameSource) -> Iterator[Frames]:
    head = head_of(source.path, source.notify)
    source.epoch = _epoch(head)
    base = 10 if re.search(r"^base +dec", head, re.MULTILINE | re.IGNORECASE) else 16
    layout = {"base": base, "relative": "timestamps relative" in head.lower()}
    return parse_lines(source, lib.sw_asc_read, ffi.new("sw_asc *", layout))
