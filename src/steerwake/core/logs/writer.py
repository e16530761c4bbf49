"""Writes a signal table."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from steerwake.core.errors import InputError
from steerwake.core.files import replacing
from steerwake.core.native import MICROSECONDS, Rows
from steerwake.core.signals import SIGNALS


def write_table(path: Path, chunks: Iterable[Rows], signals: Iterable[str]) -> int:
    """Streams the rows that have a value into CSV or Parquet, and returns their number."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"{path}: a signal table's name ends in .csv or .parquet")
    columns = {signal: index for index, signal in enumerate(SIGNALS) if signal in set(signals)}
    schema = pl.Schema({"time": pl.Float64} | dict.fromkeys(columns, pl.Float32))
    written = 0
    failure: list[BaseException] = []

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        nonlocal written
        try:
            for rows in chunks:
                rows = rows[~np.isnan(rows["values"]).all(axis=1)]
                written += len(rows)
                values = {signal: rows["values"][:, index] for signal, index in columns.items()}
                yield pl.DataFrame({"time": rows["time"] / MICROSECONDS} | values, nan_to_null=True)
        except BaseException as error:  # Polars would turn it into an error of its own
            failure.append(error)

    with replacing(path) as draft, draft.open("wb") as file:
        table = register_io_source(frames, schema=schema)
        table.sink_csv(file) if suffix == ".csv" else table.sink_parquet(file)
        if failure:
            raise failure[0]
        if not written:
            raise InputError(f"{path}: not written, as the log has no value of any mapped signal")
    return written
