"""Tells the driver, through the two commands of [alert]."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from steerwake.core.binding.tables import ALERTS
from steerwake.core.errors import notices
from steerwake.edge.fleet.changes import SoundSchedule, alert_change
from steerwake.edge.fleet.outlet import Outlet
from steerwake.edge.fleet.program import Program
from steerwake.edge.fleet.settings import AlertSettings
from steerwake.edge.monitor import Assessment

_ATTEMPTS = 3
_RETRY_SECONDS = 1.0
_CLOSING_SECONDS = 2.0  # for what is running or waiting when the monitor stops

# It takes the name of the setting, what went wrong, and the number of the attempt.
ReportFailure = Callable[[str, str, int], None]


class _Call(NamedTuple):
    assessment: Assessment
    event: str | None = None  # the change, for on_change

    def variables(self) -> dict[str, str]:
        variables = {
            "STEERWAKE_ALERT": self.assessment.alert,
            "STEERWAKE_JSON": self.assessment.to_json(),
        }
        if self.event:
            variables["STEERWAKE_EVENT"] = self.event
        return variables


class _Runner:
    """Makes the calls of one command in order, on a thread of its own, and retries failed ones."""

    def __init__(
        self,
        setting: str,
        command: tuple[str, ...],
        is_wanted: Callable[[_Call, int], bool],
        report_failure: ReportFailure,
    ) -> None:
        """`is_wanted` is asked before each attempt, with the attempt's number."""
        self._setting, self._program = setting, Program(command)
        self._is_wanted, self._report_failure = is_wanted, report_failure
        self._closing = threading.Event()
        self.calls = Outlet(f"[alert] {setting}", self._make_calls)

    def close(self) -> None:
        self._closing.set()
        self.calls.close(_CLOSING_SECONDS)
        self._program.close()

    def _make_calls(self, calls: list[_Call]) -> None:
        for call in calls:
            self._make_call(call)

    def _make_call(self, call: _Call) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            if not self._is_wanted(call, attempt):
                return
            failure = self._program.run(call.variables())
            if failure is None:
                return
            notices.warning("[alert] %s: %s", self._setting, failure)
            self._report_failure(self._setting, failure, attempt)
            if attempt == _ATTEMPTS or self._closing.wait(_RETRY_SECONDS):
                return


class DriverCommands:
    def __init__(self, settings: AlertSettings, report_failure: ReportFailure) -> None:
        self._schedule = SoundSchedule()
        self._alert = "none"
        self._latest_sound: _Call | None = None
        self._sounds: _Runner | None = None
        self._changes: _Runner | None = None
        if settings.command:
            self._sounds = _Runner("command", settings.command, self._wants_sound, report_failure)
        if settings.on_change:
            self._changes = _Runner(
                "on_change", settings.on_change, self._wants_change, report_failure
            )

    def tell(self, now: Assessment, availability_change: str | None) -> None:
        before, self._alert = self._alert, now.alert
        if self._sounds and self._schedule.is_due(now):
            self._latest_sound = _Call(now)
            self._sounds.calls.put(self._latest_sound)
        for change in (availability_change, alert_change(before, now.alert)):
            if self._changes and change:
                self._changes.calls.put(_Call(now, change))

    def close(self) -> None:
        for runner in (self._sounds, self._changes):
            if runner:
                runner.close()

    def _wants_sound(self, call: _Call, _attempt: int) -> bool:
        """Only the latest sound matters, and only while its alert stands."""
        still_stands = ALERTS.index(self._alert) >= ALERTS.index(call.assessment.alert)
        return call is self._latest_sound and still_stands

    def _wants_change(self, call: _Call, attempt: int) -> bool:
        """Every change is told, but an alert that has cleared since is not told again."""
        announces_alert = call.event in ("alert_began", "alert_worsened", "alert_eased")
        is_stale = announces_alert and self._alert == "none"
        return attempt == 1 or not is_stale
