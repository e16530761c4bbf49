"""Samples in, assessments out. The rules are in the C core, and in docs/monitor.md."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from steerwake.core.errors import InputError, notices, suggest
from steerwake.core.logs import Log
from steerwake.core.native import MICROSECONDS, Rows, ffi, lib, text
from steerwake.core.signals import SIGNALS, signal_bits
from steerwake.edge.core_monitor import CoreMonitor
from steerwake.edge.model import Model

STATES = tuple(text(lib.sw_state_name(state)) for state in range(lib.SW_DEGRADED + 1))
ALERTS = tuple(text(lib.sw_alert_name(alert)) for alert in range(lib.SW_WARNING + 1))
_INDEX = {signal: index for index, signal in enumerate(SIGNALS)}
_NO_VALUES = [math.nan] * len(SIGNALS)
_LATEST = lib.SW_MAX_TIME / MICROSECONDS


class Assessment(NamedTuple):
    """Level, score and probabilities are None unless the state is "monitoring"."""

    time: float
    state: str
    reason: str | None
    level: str | None
    score: float | None
    probabilities: dict[str, float] | None
    alert: str
    trained_on: str

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        if self.score is not None and self.probabilities:
            fields["score"] = round(self.score, 1)
            fields["probabilities"] = {
                level: round(p, 5) for level, p in self.probabilities.items()
            }
        return fields

    def to_json(self) -> str:
        return json.dumps(self.to_dict())


class Monitor:
    """One driver's trip. Use it from one thread at a time.

    `signals` are those that the vehicle has; speed and lane assist also gate the monitor from their
    first value on. A model trained on simulated data raises no alert unless `allow_simulated`.
    """

    def __init__(
        self, model: Model, *, signals: Iterable[str] = (), allow_simulated: bool = False
    ) -> None:
        self.model = model
        self._mapped = tuple(signals)
        self._core = CoreMonitor(model.image, self._mapped, allow_simulated)
        self._row, self._position = ffi.new("sw_row *"), ffi.new("size_t *")
        self._sequence = np.empty(model.input_shape, np.float32)
        self._alerts_withheld = model.pipeline.simulated and not allow_simulated
        self._has_monitored = False

    def push(self, time: float, values: Mapping[str, float | None]) -> list[Assessment]:
        """`time` is in seconds. With no values, it only says that time has passed."""
        if not -_LATEST < time < _LATEST:
            raise InputError(f"{time} is not a possible time in seconds")
        row = self._row
        row.time = round(float(time) * MICROSECONDS)
        row.values = _NO_VALUES
        cells = row.values
        try:
            for signal, value in values.items():
                index = _INDEX[signal]
                if value is not None:
                    cells[index] = value
        except KeyError:
            raise InputError(f"unknown signal {signal!r}; {suggest(signal, SIGNALS)}") from None
        except TypeError:
            raise InputError(f"{signal} is {value!r}; give a number, or None") from None
        return self._take_row()

    def finish(self) -> list[Assessment]:
        """Says that no more samples come, which completes the last step of the grid."""
        self._row.time = lib.SW_END_OF_LOG
        return self._take_row()

    def push_rows(self, rows: Rows) -> list[Assessment]:
        return list(map(self._assessment, self._core.replay(rows)))

    def take_over_from(self, other: "Monitor") -> None:
        """Keeps the other's alert and its evidence, as when a model is replaced during a trip."""
        lib.sw_monitor_take_over(self._core.handle, other._core.handle)

    def replay(self, log: Log) -> Iterator[Assessment]:
        yield from map(self._assessment, self._core.replay_log(log))
        if not self._core.grid.seen:
            raise InputError(f"{log.path}: has no value of any signal; check it with inspect")

    @property
    def attention(self) -> list[float] | None:
        """The weight of each window, oldest first, in the latest level. Only a .swb gives it."""
        header = self.model.image.view.header
        weights = lib.sw_monitor_attention(self._core.handle)
        return list(ffi.unpack(weights, header.steps)) if header.layers else None

    def acknowledge(self) -> None:
        lib.sw_monitor_acknowledge(self._core.handle)

    def reset(self) -> None:
        """For a new trip or driver."""
        lib.sw_monitor_reset(self._core.handle)

    def _take_row(self) -> list[Assessment]:
        core, position, results = self._core, self._position, []
        position[0] = 0
        while (
            status := lib.sw_monitor_replay(core.handle, self._row, 1, position, core.report)
        ) != lib.SW_IDLE:
            results.append(self._assessment(status))
        return results

    def _assessment(self, status: int) -> Assessment:
        report, model, handle = self._core.report, self.model, self._core.handle
        if status == lib.SW_NEEDS_NETWORK:
            steps = len(self._sequence)
            lib.sw_monitor_sequence(handle, steps, ffi.from_buffer("float[]", self._sequence))
            lib.sw_monitor_conclude(handle, model.predict(self._sequence).tolist(), report)
        time, state, alert = report.time / MICROSECONDS, STATES[report.state], ALERTS[report.alert]
        if report.level < 0:
            return Assessment(
                time, state, _reason(report), None, None, None, alert, model.trained_on
            )
        if not self._has_monitored:
            self._give_notices()
        probabilities = dict(zip(model.levels, report.probabilities, strict=False))
        level = model.levels[report.level]
        return Assessment(
            time, state, None, level, report.score, probabilities, alert, model.trained_on
        )

    def _give_notices(self) -> None:
        self._has_monitored = True
        if not (signal_bits(self._mapped) | self._core.grid.seen) & signal_bits(["speed"]):
            notices.warning("speed is not mapped, so there is no speed gate")
        if self._alerts_withheld:
            notices.warning("the model was trained on simulated data, so it raises no alerts")


def _reason(report: Any) -> str | None:
    words = text(lib.sw_reason_name(report.reason))
    about_signal = report.reason in (lib.SW_MISSING, lib.SW_STUCK, lib.SW_OUT_OF_SCALE)
    return f"{SIGNALS[report.signal]} {words}" if about_signal else words or None
