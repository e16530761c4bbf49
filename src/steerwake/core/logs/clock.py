"""Dates and times of day as microseconds. One without a zone is UTC, wherever it is read."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from steerwake.core.errors import InputError
from steerwake.core.native import MICROSECONDS

DAY = 86400 * MICROSECONDS
_MOMENT = (
    r"(?i)^(?P<date>[^:]*?\d)??[\sT_,]*(?P<first>\d{1,2}):(?P<second>\d\d)(?::(?P<third>\d\d))?"
    r"(?:[.,:](?P<fraction>\d+))?\s*(?P<half>[ap])?(?:\.?m\.?)?\s*(?:z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?$"
)


def looks_like_clock(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(cells.head(1000).str.contains(r"\d:\d\d").any())


def read_clock(
    cells: pl.Series, locate: Callable[[int], str], day_first: bool | None, cure: str
) -> pl.Series:
    """Microseconds since 1970, or since midnight where there is no date."""
    parts = cells.str.extract_groups(_MOMENT).struct.unnest()
    first, second, third, zone_hours, zone_minutes = (
        pl.col(name).cast(pl.Int64, strict=False)
        for name in ("first", "second", "third", "zone_hours", "zone_minutes")
    )
    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = pl.when(afternoon.is_null()).then(first).otherwise(first % 12 + 12 * afternoon)
    seconds = (
        pl.when(third.is_null() & pl.col("fraction").is_not_null())
        .then(first * 60 + second)  # a spreadsheet's mm:ss.0
        .otherwise(hour * 3600 + second * 60 + third.fill_null(0))
    )
    zone = (zone_hours * 60 + zone_minutes.fill_null(0)).fill_null(0) * 60
    zone = pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64, strict=False).fill_null(0)

    dates = parts["date"].drop_nulls().unique(maintain_order=True).to_list()
    midnights = {
        date: _midnight(date, day_first, locate(parts["date"].index_of(date) or 0), cure)
        for date in dates
    }
    midnight = pl.col("date").replace_strict(midnights, default=0, return_dtype=pl.Int64)
    moment = midnight + (seconds - zone) * MICROSECONDS
    moment += (fraction * MICROSECONDS).round().cast(pl.Int64)
    possible = (second < 60) & (third.fill_null(0) <= 60)
    moments = parts.select(pl.when(possible).then(moment)).to_series()
    wrong = (moments.is_null() & cells.is_not_null()).arg_true()
    if len(wrong):
        raise InputError(
            f"{locate(wrong[0])}: {cells[wrong[0]][:40]!r} is not a time; "
            "write it as 2024-03-04 08:00:00.05"
        )
    return moments


def _midnight(date: str, day_first: bool | None, where: str, cure: str) -> int:
    if re.match(r"\d{4}", date):
        orders = [False]
    elif day_first is None and re.fullmatch(r"[\d.]+", date):
        orders = [True]  # nobody writes month.day.year
    else:
        orders = [False, True] if day_first is None else [day_first]
    try:
        days = {
            parser.parse(date, dayfirst=order, default=datetime.min, ignoretz=True).date()
            for order in orders
        }
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{where}: {date[:40]!r} is not a date; write it as 2024-03-04") from error
    if len(days) > 1:
        raise InputError(f"{where}: {date} may have the day or the month first. {cure}")
    day = days.pop()
    if not 1900 < day.year < 2200:
        raise InputError(f"{where}: {date[:40]!r} is not a whole date; write it as 2024-03-04")
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()) * MICROSECONDS
