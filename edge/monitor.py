"""Samples in, assessments out. The rules are in the C core, and in docs/monitor.md."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from steerwake.core.errors import InputError, suggest
from steerwake.core.logs import Log
from steerwake.core.native import MICROSECONDS, Rows, ffi, lib, text
from steerwake.core.notices import Notice, Notify, report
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
        """The fields as `to_json` writes them, with the score and probabilities rounded."""
        return dict(json.loads(self.to_json()))

    def to_json(self) -> str:
        fields = ffi.new("sw_json_fields *")
        texts = {
            name: ffi.new("char[]", value.encode())
            for name in ("state", "reason", "level", "alert", "trained_on")
            if (value := getattr(self, name)) is not None
        }
        for name, value in texts.items():
            setattr(fields, name, value)
        fields.time = round(self.time * MICROSECONDS)
        fields.trained_on_length = len(texts["trained_on"]) - 1
        if self.probabilities:
            fields.score, fields.levels = self.score, len(self.probabilities)
            fields.probabilities = list(self.probabilities.values())
        return _written(lib.sw_assessment_json, fields)


class Monitor:
    """One driver's trip. Use it from one thread at a time.

    `signals` are those that the vehicle has; speed and lane assist also gate the monitor from their
    first value on. A model trained on simulated data raises no alert unless `allow_simulated`.
    `notify` takes the monitor's notices, which by default go to the "steerwake" logger.
    """

    def __init__(
        self,
        model: Model,
        *,
        signals: Iterable[str] = (),
        allow_simulated: bool = False,
        notify: Notify = report,
    ) -> None:
        self._notify = notify
        self.model = model
        self._mapped = tuple(signals)
        self._core = CoreMonitor(model.image, self._mapped, allow_simulated)
        self._row, self._position = ffi.new("sw_row *"), ffi.new("size_t *")
        self._sequence = np.empty(model.input_shape, np.float32)
        self._alerts_withheld = bool(model.image.view.header.simulated) and not allow_simulated
        self._has_monitored = False
        self._runtime_complaint = ""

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

    def save(self) -> bytes:
        """The alert and its evidence, for `restore`. With no evidence, the bytes stay the same."""
        saved = ffi.new("sw_saved_alert *")
        lib.sw_monitor_save(self._core.handle, saved)
        return bytes(ffi.buffer(saved))

    def restore(self, saved: bytes, seconds_since: float = 0.0) -> None:
        """Goes on from `save`, unless a real break has passed. Give 0 for an unknown time."""
        if not 0 <= seconds_since < _LATEST:
            raise InputError(f"{seconds_since} is not a possible time in seconds")
        elapsed = round(seconds_since * MICROSECONDS)
        if len(saved) != ffi.sizeof("sw_saved_alert") or lib.sw_monitor_restore(
            self._core.handle, ffi.new("sw_saved_alert *", [list(saved)]), elapsed
        ):
            raise InputError("the saved alert is damaged, or from a newer steerwake")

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
            lib.sw_monitor_conclude(handle, self._predict(), report)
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

    def _predict(self) -> list[float]:
        """NaN if the runtime fails, which the core reports as degraded."""
        try:
            return list(self.model.predict(self._sequence).tolist())
        except Exception as error:  # the runtimes' errors share no base class
            if str(error) != self._runtime_complaint:
                self._notify(Notice(f"{self.model.runtime} failed", str(error)))
            self._runtime_complaint = str(error)
            return [math.nan] * len(self.model.levels)

    def _give_notices(self) -> None:
        self._has_monitored = True
        if not (signal_bits(self._mapped) | self._core.grid.seen) & signal_bits(["speed"]):
            self._notify(Notice(None, "speed is not mapped, so there is no speed gate"))
        if self._alerts_withheld:
            self._notify(
                Notice(None, "the model was trained on simulated data, so it raises no alerts")
            )


def _written(write: Any, subject: Any) -> str:
    """The text of a C function that works as snprintf does."""
    buffer = ffi.new("char[]", 512)
    if (length := write(subject, buffer, len(buffer))) >= len(buffer):
        buffer = ffi.new("char[]", length + 1)
        write(subject, buffer, len(buffer))
    return text(buffer)


def _reason(report: Any) -> str | None:
    return _written(lib.sw_reason_text, report) if report.reason else None
