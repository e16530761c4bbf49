"""The CSV of SavvyCAN and GVRET."""

from collections.abc import Iterator

import polars as pl

from steerwake.core.errors import InputError
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.sheet import LINE, open_sheet
from steerwake.core.logs.text_frames import integer, number, to_frames
from steerwake.core.native import MICROSECONDS, Frames
from steerwake.core.signals import squash

_NEEDED = ("timestamp", "id", "extended", "bus", "len", "d1")


def read(source: FrameSource) -> Iterator[Frames]:
    sheet = open_sheet(source.path, lambda cells: len(set(map(squash, cells)) & set(_NEEDED)))
    names = [squash(name) for name in sheet.header]
    if missing := [name for name in _NEEDED if name not in names]:
        raise InputError(f"{source.path}: has no {missing[0]} column; save it from SavvyCAN again")
    time, frame_id, extended, bus, length, data = (str(names.index(name)) for name in _NEEDED)
    # A CAN FD frame runs on past the header's eight bytes.
    width = int(data) + 64
    for chunk in sheet.chunks(list(range(width)), width):
        chunk = chunk.filter(pl.col(time).is_not_null() | pl.col(frame_id).is_not_null())
        chunk = chunk.with_columns(pl.col(time, frame_id, extended, bus, length).str.strip_chars())
        used = [
            name
            for name in map(str, range(int(data), width))
            if name == data or chunk[name].count()
        ]
        in_seconds = pl.col(time).str.contains(r"^-?[0-9]+[.,][0-9]+$")
        table = chunk.select(
            LINE,
            time=number(time) * pl.when(in_seconds).then(MICROSECONDS).otherwise(1),
            id=pl.col(frame_id).str.strip_prefix("0x").str.to_integer(base=16, strict=False),
            extended=pl.col(extended).str.to_lowercase().is_in(["true", "1"]),
            bus=integer(bus),
            length=integer(length),
            data=pl.concat_list(pl.col(used).str.strip_chars()).list.drop_nulls(),
        )
        yield to_frames(source, table)
