"""A table's time column as microseconds, and the checks that it means what it seems to."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from steerwake.core.binding.tables import MAX_TIME
from steerwake.core.errors import InputError
from steerwake.core.logs.clock import DAY, looks_like_clock, read_clock
from steerwake.core.logs.columns import Part
from steerwake.core.logs.numbers import Numbers, tidy
from steerwake.core.notices import Notice, Notify
from steerwake.core.rows import MICROSECONDS, Rows
from steerwake.core.signals import unit_factor
from steerwake.core.vehicle.profile import Source, Vehicle, unit_cure

_RECENT_YEARS = (946_684_800, 4_102_444_800)  # 2000 to 2100, in seconds since 1970
_PLAUSIBLE_STEP = (50, 2_500_000)  # microseconds: 20 kHz, and the longest that a value is held


class Timeline:
    """Reads one table's time column, a chunk at a time."""

    def __init__(
        self, part: Part, vehicle: Vehicle, numbers: Numbers, where: object, notify: Notify
    ) -> None:
        self._notify = notify
        self.name = part.name
        self.numbers = numbers
        self.where = where
        self.source = vehicle.sources.get("time", Source())
        self.unit_is_stated = bool(part.unit or self.source.unit or self.source.scale != 1)
        self.factor = part.factor if self.unit_is_stated else None
        self._first_of_day: int | None = None

    def read(self, cells: pl.Series, locate: Callable[[int], str]) -> NDArray[np.int64]:
        """The cells as microseconds. `locate` gives a row's place, for a message."""
        if isinstance(cells.dtype, pl.Datetime):
            times = cells.dt.epoch("us")
        elif isinstance(cells.dtype, pl.Duration):
            times = cells.dt.total_microseconds()
        elif cells.dtype == pl.Time:
            times = cells.to_physical() // 1000
        elif looks_like_clock(cells):
            cure = "In a vehicle profile, write time = { day_first = true } (or false)"
            times = read_clock(tidy(cells), locate, self.source.day_first, cure)
            self.unit_is_stated = True
        else:
            numbers = self.numbers.read(cells, locate).cast(pl.Float64)
            self.factor = self.factor or self._factor_from_size(numbers[0] or 0)
            times = (numbers * (self.factor * MICROSECONDS)).round().cast(pl.Int64, strict=False)
        is_in_range = times.is_between(-MAX_TIME, MAX_TIME).fill_null(False)
        wrong = (~is_in_range).arg_true()
        if len(wrong):
            cell, place = cells[wrong[0]], locate(wrong[0])
            if cell is None:
                raise InputError(f"{place}: is empty; fill it in")
            cure = unit_cure("time", self.name)
            raise InputError(f"{place}: {cell} is no time, or out of range. {cure}")
        if cells.dtype == pl.Time or looks_like_clock(cells):
            return self._past_midnight(times.to_numpy())
        return times.to_numpy()

    def _past_midnight(self, times: NDArray[np.int64]) -> NDArray[np.int64]:
        """A time of day without a date goes on past 24:00, up to half a day from the first."""
        if times.max() >= DAY:
            return times
        if self._first_of_day is None:
            self._first_of_day = int(times[0])
        return np.where(times < self._first_of_day - DAY // 2, times + DAY, times)

    def _factor_from_size(self, first: float) -> float:
        """Seconds, unless the numbers only make sense as a finer count since 1970."""
        for unit in ("ms", "us", "ns"):
            factor = unit_factor("time", unit) or 1.0
            if _RECENT_YEARS[0] < first * factor < _RECENT_YEARS[1]:
                self._notify(Notice(self.where, f"{self.name!r} is read as {unit} since 1970"))
                return factor
        return 1.0

    def check_pace(self, rows: Rows) -> None:
        """Refuses a clock by which even the busiest signal is implausibly slow or fast."""
        present = ~np.isnan(rows["values"])
        busiest = present.sum(axis=0).argmax()
        steps = np.diff(rows["time"][present[:, busiest]])
        if len(steps) < 3:
            return
        subject = f"{self.where}: {self.name!r}"
        long_steps_back = (steps < -MICROSECONDS // 2).sum()
        if np.median(steps) < 0 or long_steps_back > 2 + 0.1 * len(steps):
            raise InputError(f"{subject} runs backwards; sort the rows by time, oldest first")
        share_repeated = (steps == 0).mean()
        if share_repeated > 0.6 and steps.max() > MICROSECONDS // 10:
            raise InputError(f"{subject} repeats on most rows; save it with fractions of a second")
        forward = steps[steps > 0]
        usual_step = float(np.median(forward)) if len(forward) else 0.0
        shortest, longest = _PLAUSIBLE_STEP
        if not self.unit_is_stated and not shortest <= usual_step <= longest:
            raise InputError(
                f"{subject}, read as seconds, moves {usual_step / MICROSECONDS:g} s a sample. "
                + unit_cure("time", self.name)
            )
