"""What the text formats of frames share: lines to columns, and columns to frames."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from steerwake.core.files import text_blocks
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.sheet import LINE
from steerwake.core.native import FRAME, Frames, lib

TIME = r"-?[0-9]+(?:[.,][0-9]+)?"
_FD_LENGTHS = dict(enumerate([*range(9), 12, 16, 20, 24, 32, 48, 64]))


def lines_of(source: FrameSource) -> Iterator[pl.DataFrame]:
    """Chunks of "text" and LINE."""
    first = 1
    for block in text_blocks(source.path):
        lines = pl.Series("text", [block.replace("\t", " ")]).str.split("\n").explode()
        yield lines.to_frame().with_row_index(LINE, first)
        first += len(lines) - 1


def words(column: str) -> pl.Expr:
    return pl.col(column).str.split(" ").list.filter(pl.element() != "")


def number(column: str) -> pl.Expr:
    return pl.col(column).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def integer(column: str, base: int = 10) -> pl.Expr:
    return pl.col(column).str.to_integer(base=base, strict=False)


def length_of(code: pl.Expr) -> pl.Expr:
    """The bytes that a data length code stands for."""
    return code.replace_strict(_FD_LENGTHS, default=None, return_dtype=pl.Int64)


def to_frames(source: FrameSource, table: pl.DataFrame, base: int = 16) -> Frames:
    """`table` has LINE, time (µs), id, extended, bus (from 0), length, and data as words.

    A row with any of them missing or wrong is counted as unreadable.
    """
    table = table.with_columns(
        pl.col("time").round().cast(pl.Int64, strict=False),
        pl.col("data").list.head(pl.col("length").fill_null(0)),
    )
    whole = (
        table.select(
            pl.col("time").is_between(-lib.SW_MAX_TIME, lib.SW_MAX_TIME)
            & pl.col("id").is_between(0, 0x1FFFFFFF)
            & pl.col("bus").is_between(0, 255)
            & pl.col("length").is_between(0, lib.SW_MAX_PAYLOAD)
            & (pl.col("data").list.len() == pl.col("length"))
        )
        .to_series()
        .fill_null(False)
    )
    source.skip(table[LINE].filter(~whole).to_list())
    table = table.filter(whole)

    frames = np.zeros(len(table), FRAME)
    frames["time"], frames["length"] = table["time"], table["length"]
    extended = (table["extended"].fill_null(False) | (table["id"] > 0x7FF)).to_numpy()
    frames["id"] = table["id"].to_numpy() | extended * lib.SW_EXTENDED_ID
    frames["bus"] = source.numbered_buses(table["bus"].to_numpy())
    tokens = table["data"].filter(table["length"] > 0).explode()
    values = tokens.cast(pl.String).str.to_integer(base=base, strict=False).fill_null(-1).to_numpy()
    width = int(frames["length"].max(initial=0))
    payloads = np.zeros((len(frames), width), np.int64)
    payloads[np.arange(width) < frames["length"][:, None]] = values
    frames["data"][:, :width] = payloads
    readable = (payloads >> 8 == 0).all(axis=1)
    source.skip(table[LINE].filter(~readable).to_list())
    return frames if readable.all() else frames.compress(readable)
