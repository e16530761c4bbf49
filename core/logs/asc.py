"""Vector's ASC text. python-can's reader drops negative times and misreads relative ones."""

import re
from collections.abc import Iterator
from datetime import UTC

from dateutil import parser

from steerwake.core.binding.decoding import AscLayout
from steerwake.core.files import head_of
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.text_frames import parse_lines
from steerwake.core.rows import MICROSECONDS, Frames

_GERMAN_MONTHS = {"Mär": "Mar", "Mrz": "Mar", "Mai": "May", "Okt": "Oct", "Dez": "Dec"}


def _epoch(head: str) -> int:
    """When the measurement began, on the logger's own clock, or 0 if the header does not say."""
    found = re.search(r"^date +\w+ +(\w+)( +\d.*)", head, re.MULTILINE | re.IGNORECASE)
    if not found:
        return 0
    month, rest = found.groups()
    try:
        began = parser.parse(_GERMAN_MONTHS.get(month, month) + rest, ignoretz=True)
        return round(began.replace(tzinfo=UTC).timestamp() * MICROSECONDS)
    except (ValueError, ArithmeticError):
        return 0


def read(source: FrameSource) -> Iterator[Frames]:
    """The file's frames in chunks. `source` gets the names of the buses, and the counts."""
    head = head_of(source.path, source.notify)
    source.epoch = _epoch(head)
    base = 10 if re.search(r"^base +dec", head, re.MULTILINE | re.IGNORECASE) else 16
    return parse_lines(source, AscLayout(base, relative="timestamps relative" in head.lower()))
