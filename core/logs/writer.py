"""Writes a signal table."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from steerwake.core.errors import InputError
from steerwake.core.files import NO_ROOM_CURE, replacing
from steerwake.core.outputs import Outputs
from steerwake.core.rows import MICROSECONDS, Rows
from steerwake.core.signals import SIGNALS

_FIRST_ROWS = 1000


def require_table_name(path: Path) -> None:
    """Raises InputError unless the name says which kind of table to write."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: a signal table's name ends in .csv or .parquet")


def write_table(
    path: Path, chunks: Iterable[Rows], signals: Iterable[str], outputs: Outputs | None = None
) -> int:
    """Streams the rows that have a value into CSV or Parquet, and returns their number."""
    require_table_name(path)
    schema = _schema(signals)
    written = 0
    reading_error: BaseException | None = None

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        nonlocal written, reading_error
        try:
            for frame in _frames(chunks, schema):
                written += len(frame)
                yield frame
        except BaseException as error:  # Polars would turn it into an error of its own
            reading_error = error

    replace = outputs.replacing if outputs else replacing
    with replace(path) as draft, draft.open("wb") as file:
        table = register_io_source(frames, schema=schema)
        try:
            if _is_csv(path):
                table.sink_csv(file)
            else:
                table.sink_parquet(file)
        except (OSError, pl.exceptions.PolarsError) as error:  # neither carries an errno
            cause = str(error).partition("\n")[0]
            raise InputError(f"{path}: not written ({cause}); {NO_ROOM_CURE}") from error
        if reading_error:
            raise reading_error
        if not written:
            raise InputError(f"{path}: not written, as the log has no value of any mapped signal")
    return written


def has_columns(path: Path, signals: Iterable[str]) -> bool:
    """Whether the table has exactly the columns that write_table gives these signals."""
    schema = _schema(signals)
    if _is_csv(path):
        header = ",".join(schema).encode() + b"\n"
        with path.open("rb") as file:
            return file.read(len(header)) == header
    try:
        return _scan(path, schema).collect_schema() == schema
    except pl.exceptions.PolarsError:
        return False


def holds_rows(path: Path, chunks: Iterable[Rows], signals: Iterable[str]) -> bool:
    """Whether the table holds exactly what write_table would put there."""
    schema = _schema(signals)
    table = _scan(path, schema)
    expected, found = hashlib.sha256(), hashlib.sha256()
    try:
        for index, frame in enumerate(_frames(chunks, schema)):
            if index == 0 and not _begins_with(path, frame.head(_FIRST_ROWS)):
                return False  # as for any other log, which spares reading the rest
            expected.update(_row_bytes(frame))
        for frame in table.collect_batches():
            found.update(_row_bytes(frame))
    except pl.exceptions.PolarsError:
        return False
    return found.digest() == expected.digest()


def _begins_with(path: Path, first_rows: pl.DataFrame) -> bool:
    if not has_columns(path, first_rows.columns):
        return False
    return _scan(path, first_rows.schema).head(len(first_rows)).collect().equals(first_rows)


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _schema(signals: Iterable[str]) -> pl.Schema:
    wanted = set(signals)
    columns = {signal: pl.Float32 for signal in SIGNALS if signal in wanted}
    return pl.Schema({"time": pl.Float64, **columns})


def _frames(chunks: Iterable[Rows], schema: pl.Schema) -> Iterator[pl.DataFrame]:
    for chunk in chunks:
        rows = chunk[~np.isnan(chunk["values"]).all(axis=1)]
        columns = {"time": rows["time"] / MICROSECONDS}
        for index, signal in enumerate(SIGNALS):
            if signal in schema:
                columns[signal] = rows["values"][:, index]
        if len(rows):
            yield pl.DataFrame(columns, nan_to_null=True)


def _scan(path: Path, schema: pl.Schema) -> pl.LazyFrame:
    if _is_csv(path):
        return pl.scan_csv(path, schema=schema, glob=False)
    return pl.scan_parquet(path, glob=False)


def _row_bytes(frame: pl.DataFrame) -> bytes:
    """Row after row, so that a digest does not depend on where the chunks end."""
    return frame.fill_null(np.nan).to_numpy().tobytes(order="C")
