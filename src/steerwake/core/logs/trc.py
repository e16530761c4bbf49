"""PEAK's TRC text, versions 1.0 to 2.1."""

import re
from collections.abc import Iterator

import polars as pl

from steerwake.core.errors import InputError
from steerwake.core.files import head_of
from steerwake.core.logs.clock import DAY
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.text_frames import integer, length_of, lines_of, number, to_frames, words
from steerwake.core.native import Frames

# In the letters of version 2's $COLUMNS: number, offset, type, bus, id, reserved, length, data.
_OLD_COLUMNS = {"1.0": "NOILD", "1.1": "NOTILD", "1.2": "NOBTILD", "1.3": "NOBTIRLD"}
_WITH_DATA = ["Rx", "Tx", "DT", "FD", "FB", "FE", "BI"]
_DAYS_TO_1970 = 25569  # from 30 December 1899


def read(source: FrameSource) -> Iterator[Frames]:
    header = dict(re.findall(r"^;\$(\w+)=(\S+)", head_of(source.path), re.MULTILINE))
    version = header.get("FILEVERSION", "1.0")
    letters = header.get("COLUMNS", _OLD_COLUMNS.get(version, "")).replace(",", "")
    began = header.get("STARTTIME", str(_DAYS_TO_1970)).replace(",", ".")
    known = re.fullmatch(r"[A-Za-z]*O[A-Za-z]*I[A-Za-z]*[lL][A-Za-z]*D", letters)
    if not known or len(set(letters)) < len(letters) or not re.fullmatch(r"\d{1,6}(\.\d*)?", began):
        raise InputError(
            f"{source.path}: its TRC header (version {version}) is damaged or unknown; "
            "save it as 2.1"
        )
    start = round((float(began) - _DAYS_TO_1970) * DAY)
    columns = {
        letter: pl.col("words").list.get(at, null_on_oob=True) for at, letter in enumerate(letters)
    }
    kind = pl.col("T") if "T" in letters else pl.lit("DT")
    for lines in lines_of(source):
        lines = lines.filter(pl.col("text").str.contains("^ *[^ ;]"))
        parts = lines.with_columns(words=words("text")).with_columns(
            **columns, data=pl.col("words").list.slice(len(letters) - 1)
        )
        is_event = ~kind.is_in(_WITH_DATA) & pl.col("I").is_not_null()
        no_data = is_event | (pl.col("I") == "FFFFFFFF") | (pl.col("D") == "RTR").fill_null(False)
        table = parts.filter(~no_data.fill_null(False)).with_columns(
            time=(number("O") * 1000).round().cast(pl.Int64, strict=False) + start,
            id=integer("I", 16),
            extended=pl.col("I").str.len_bytes() > 4,
            bus=integer("B") - 1 if "B" in letters else pl.lit(0),
            length=integer("l") if "l" in letters else length_of(integer("L")),
        )
        source.counts["without_data"] += len(parts) - len(table)
        yield to_frames(source, table)
