"""Delimited text as people save it: any usual separator, and title rows above the header."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from steerwake.core.errors import InputError
from steerwake.core.files import LONGEST_LINE, text_blocks
from steerwake.core.notices import Notify, report

LINE = "\x1fline"  # the column that says where each row is in its file; no user names one so
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 200


@dataclass(frozen=True)
class Sheet:
    """A file of delimited text whose header has been found."""

    path: Path
    separator: str
    header: list[str]
    header_line: int
    next_row: list[str]  # the first below the header that is not empty, which may hold units
    notify: Notify

    def chunks(self, wanted: list[int]) -> Iterator[pl.DataFrame]:
        """The columns at these positions, as text, named by position."""
        # One column more than the header has, to notice a row that has spilled over.
        width = len(self.header)
        names = [str(position) for position in range(width + 1)]
        blocks = text_blocks(self.path, self.notify)
        below_header = "".join(next(blocks).split("\n", self.header_line)[self.header_line :])
        line = self.header_line + 1
        for block in chain([below_header], blocks):
            try:
                chunk = pl.read_csv(
                    f"{self.separator.join(names)}\n{block}".encode(),
                    columns=sorted({*wanted, width}),
                    separator=self.separator,
                    infer_schema=False,
                    truncate_ragged_lines=True,
                ).with_row_index(LINE, line)
            except pl.exceptions.ComputeError as error:
                raise InputError(f"{self.path}, from line {line}: a quote is not closed") from error
            spilled = chunk.filter(pl.col(names[-1]).str.strip_chars() != "")
            if len(spilled):
                raise InputError(
                    f"{self.path}, line {spilled[LINE][0]}: has more cells than the header. "
                    "With decimal commas, separate cells with semicolons"
                )
            line += block.count("\n")
            yield chunk.drop(names[-1])


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:LONGEST_LINE]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def open_sheet(path: Path, score: Callable[[list[str]], float], notify: Notify = report) -> Sheet:
    """The header is the first of the lines whose cells score highest."""
    lines = next(text_blocks(path, notify), "").split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    candidates = [
        (index, separator)
        for index, line in enumerate(lines)
        for separator in _SEPARATORS
        if separator in line and any(map(str.isalpha, line))
    ]
    if not candidates:
        raise InputError(f"{path}: has no header row of names between commas, semicolons or tabs")

    def score_of(candidate: tuple[int, str]) -> float:
        index, separator = candidate
        return score(_cells(lines[index], separator))

    index, separator = max(candidates, key=score_of)
    header = _cells(lines[index].lstrip("#% "), separator)
    rows_below = (_cells(line, separator) for line in lines[index + 1 :])
    next_row = next((row for row in rows_below if any(row)), [])
    return Sheet(path, separator, header, index + 1, next_row, notify)
