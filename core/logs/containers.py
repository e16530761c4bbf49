"""The containers of a table (CSV, Parquet, JSON Lines, memory), each as named columns in chunks."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from steerwake.core.errors import InputError
from steerwake.core.files import text_blocks
from steerwake.core.logs.sheet import LINE, open_sheet
from steerwake.core.notices import Notify
from steerwake.core.signals import ANALOG, recognise, squash, unit_factor
from steerwake.core.vehicle.profile import Vehicle

_ROWS_A_CHUNK = 1 << 19
# Python writes a missing value so.
_NOT_JSON = re.compile(r": ?(?:NaN|-?Infinity)(?= *[,}])")


@dataclass(frozen=True)
class Container:
    """A table's column names, and a way to read its columns, whatever its format."""

    path: Path | str
    format: str
    names: list[str]
    chunks: Callable[[list[str]], Iterator[pl.DataFrame]]  # these columns, and LINE
    units: dict[str, str] = field(default_factory=dict)
    place: str = "line"  # what messages call a row
    comma_is_likely: bool = False  # as the decimal mark


def _is_unit(cell: str) -> bool:
    return any(unit_factor(signal, cell) for signal in ("time", *ANALOG))


def _starts_as_number(cell: str) -> bool:
    return cell.lstrip("-")[:1].isdigit()


def _is_row_of_units(cells: list[str]) -> bool:
    has_a_number = any(_starts_as_number(cell) and not _is_unit(cell) for cell in cells)
    return any(map(_is_unit, cells)) and not has_a_number


def open_csv(path: Path, vehicle: Vehicle, notify: Notify) -> Container:
    """Finds the header by the usual names of signals, and by those that `vehicle` gives."""
    asked = {squash(name) for source in vehicle.sources.values() for name in source.names}

    def score(cells: list[str]) -> float:
        """A title may name a signal too, but hardly two, and a data row has numbers."""
        known: float = sum(bool(recognise(cell)) or squash(cell) in asked for cell in cells)
        words = [cell for cell in cells if cell[:1].isalpha()]
        if any(map(_starts_as_number, cells)):
            known /= 4
        return known + len(words) / 1000

    sheet = open_sheet(path, score, notify)
    units = {}
    if _is_row_of_units(sheet.next_row):
        for name, cell in zip(sheet.header, sheet.next_row, strict=False):
            units[name] = cell.strip("[]()-")

    def chunks(wanted: list[str]) -> Iterator[pl.DataFrame]:
        positions = {str(sheet.header.index(name)): name for name in wanted}
        return (chunk.rename(positions) for chunk in sheet.chunks(list(map(int, positions))))

    return Container(
        path, "CSV", sheet.header, chunks, units, comma_is_likely=sheet.separator == ";"
    )


def open_parquet(path: Path) -> Container:
    """Reads the schema now, and later only the columns that are asked for."""

    def guarded(read: Callable[[], Any]) -> Any:
        try:
            return read()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{path}: is not a whole Parquet file; copy it again") from error

    table = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)

    def chunks(wanted: list[str]) -> Iterator[pl.DataFrame]:
        row_count = guarded(table.select(pl.len()).collect).item()
        for start in range(0, row_count, _ROWS_A_CHUNK):
            chunk = guarded(table.select(wanted).slice(start, _ROWS_A_CHUNK).collect)
            yield chunk.with_row_index(LINE, start + 1)

    return Container(path, "Parquet", guarded(table.collect_schema).names(), chunks, place="row")


def open_json_lines(path: Path, notify: Notify) -> Container:
    """Reads the whole file once, for its keys."""

    def blocks() -> Iterator[pl.DataFrame]:
        line = 1
        for block in filter(str.strip, text_blocks(path, notify)):
            try:
                chunk = pl.read_ndjson(
                    _NOT_JSON.sub(": null", block).encode(), infer_schema_length=None
                )
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
                raise InputError(
                    f"{path}, line {line + _first_fault(block)}: is not one flat JSON object"
                ) from error
            yield chunk.with_row_index(LINE, line)
            line += block.count("\n")

    def chunks(wanted: list[str]) -> Iterator[pl.DataFrame]:
        for chunk in blocks():
            yield chunk.select(
                LINE, *(chunk.get_column(name, default=pl.lit(None).alias(name)) for name in wanted)
            )

    # A key may first appear anywhere.
    names = {name: None for chunk in blocks() for name in chunk.columns if name != LINE}
    return Container(path, "JSON Lines", list(names), chunks)


def _first_fault(block: str) -> int:
    """The index of the first line that is not a JSON object."""
    for index, line in enumerate(block.split("\n")):
        try:
            if not isinstance(json.loads(line.strip() or "{}"), dict):
                return index
        except (ValueError, RecursionError):
            return index
    return 0


def in_memory(table: Any) -> Container:
    """A Polars or pandas data frame, or a mapping from names to arrays."""
    frame = pl.DataFrame(table, strict=False).with_row_index(LINE)

    def chunks(wanted: list[str]) -> Iterator[pl.DataFrame]:
        return frame.select(LINE, *(frame[name] for name in wanted)).iter_slices(_ROWS_A_CHUNK)

    return Container("the table", "table", frame.columns[1:], chunks, place="row")
