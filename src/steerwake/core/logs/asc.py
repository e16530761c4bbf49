"""Vector's ASC text. python-can's reader drops negative times and misreads relative ones."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC

import polars as pl
from dateutil import parser

from steerwake.core.files import head_of
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.sheet import LINE
from steerwake.core.logs.text_frames import TIME, integer, lines_of, number, to_frames, words
from steerwake.core.native import MICROSECONDS, Frames

_ID, _DATA = "(?P<id>[0-9A-Fa-f]+)(?P<x>[xX])?", "(?P<data>[0-9A-Fa-f ]*)"
_CLASSIC = rf"^ *{TIME} +(?P<bus>[0-9]+) +{_ID} +[RTrt][xX] +[dD] +(?P<size>[0-9A-Fa-f]+){_DATA}"
_FD = (
    rf"^ *{TIME} +CANFD +(?P<bus>[0-9]+) +[RT]x +{_ID} +(?:[A-Za-z_][^ ]* +)?[01] +[01] "
    rf"+[0-9A-Fa-f]+ +(?P<size>[0-9]+){_DATA}"
)
_WITHOUT_DATA = rf"ErrorFrame|^ *{TIME} +[0-9]+ +[^ ]+ +[RT]x +r"
# Anything else is an event: statistics, chip status, a transmit request, another kind of bus.
_MEANT_AS_FRAME = (
    rf"^ *{TIME} *(?:$|CANFD +[0-9]+ +[RT]x |[0-9]+ *(?:[0-9A-Fa-f]*x? *$|[^ ]+ +[RT]x(?: |$)))"
)
_GERMAN_MONTHS = {"Mär": "Mar", "Mrz": "Mar", "Mai": "May", "Okt": "Oct", "Dez": "Dec"}


def _epoch(head: str) -> int:
    """When the measurement began, on the logger's own clock."""
    found = re.search(r"^date +\w+ +(\w+)( +\d.*)", head, re.MULTILINE | re.IGNORECASE)
    with suppress(ValueError, ArithmeticError):
        if found:
            began = parser.parse(_GERMAN_MONTHS.get(found[1], found[1]) + found[2])
            return round(began.replace(tzinfo=UTC).timestamp() * MICROSECONDS)
    return 0


def read(source: FrameSource) -> Iterator[Frames]:
    head, text = head_of(source.path), pl.col("text")
    source.epoch = _epoch(head)
    base = 10 if re.search(r"^base +dec", head, re.MULTILINE | re.IGNORECASE) else 16
    as_steps, elapsed = "timestamps relative" in head.lower(), 0.0
    for lines in lines_of(source):
        lines = lines.with_columns(
            time=text.str.strip_chars_start().str.split_exact(" ", 0).struct[0]
        )
        lines = lines.with_columns(time=number("time") * MICROSECONDS).drop_nulls("time")
        if as_steps and len(lines):
            lines = lines.with_columns(pl.col("time").cum_sum() + elapsed)
            elapsed = lines["time"][-1]
        is_fd = text.str.contains("CANFD", literal=True)
        parts = pl.concat(
            [
                lines.filter(~is_fd)
                .with_columns(part=text.str.extract_groups(_CLASSIC))
                .unnest("part")
                .with_columns(length=integer("size", base).clip(0, 8)),
                lines.filter(is_fd)
                .with_columns(part=text.str.extract_groups(_FD))
                .unnest("part")
                .with_columns(length=integer("size")),
            ]
        ).sort(LINE)
        others = parts.filter(pl.col("id").is_null())
        without_data = others["text"].str.contains(_WITHOUT_DATA)
        broken = others["text"].str.contains(_MEANT_AS_FRAME) & ~without_data
        source.counts.update(
            without_data=int(without_data.sum()), events=int((~without_data & ~broken).sum())
        )
        source.skip(others[LINE].filter(broken).to_list())
        table = parts.drop_nulls("id").with_columns(
            id=integer("id", base),
            extended=pl.col("x").is_not_null(),
            bus=integer("bus") - 1,
            data=words("data"),
        )
        yield to_frames(source, table, base)
