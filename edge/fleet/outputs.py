"""Where a live monitor's events go."""

import secrets
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import count
from typing import Any, TypeVar

from steerwake.core.errors import extra
from steerwake.core.native import Rows
from steerwake.edge.fleet.buzzer import Buzzer
from steerwake.edge.fleet.journal import Journal
from steerwake.edge.fleet.outlet import Outlet
from steerwake.edge.fleet.recorder import Recorder
from steerwake.edge.fleet.settings import Settings
from steerwake.edge.monitor import Assessment

Item = TypeVar("Item")


class Outputs:
    """Only those that the settings ask for. `stack` closes them."""

    def __init__(
        self,
        settings: Settings,
        signals: Iterable[str],
        show: Callable[[list[Assessment]], None],
        stack: ExitStack,
    ) -> None:
        def outlet(
            name: str, write: Callable[[list[Item]], None], most: int = 20_000
        ) -> Outlet[Item]:
            opened = Outlet(name, write, most)
            stack.callback(opened.close)
            return opened

        self._settings, self._run, self._numbers = settings, secrets.token_hex(6), count(1)
        self._screen = outlet("standard output", show)
        self._buzzer = Buzzer(settings.alert.command) if settings.alert else None
        self._sounds = self._buzzer and outlet("the alert command", self._buzzer.sound)
        self._recording = settings.recording and outlet(
            "recording", Recorder(settings.recording, signals).write, 2000
        )
        self._events = None
        if settings.journal:
            journal = Journal(settings.journal.path, settings.journal.megabytes)
            stack.callback(journal.close)
            self._events = Outlet("the journal", journal.append)
            if settings.mqtt:
                with extra("mqtt"):
                    from steerwake.edge.fleet.uplink import Uplink
                stack.callback(
                    Uplink(settings.mqtt, settings.name, journal, self._events.stranded).close
                )
            stack.callback(self._events.close)

    def event(self, kind: str, model: str, **facts: Any) -> None:
        if self._events:
            utc = datetime.now(UTC).isoformat(timespec="milliseconds")
            head = {"id": f"{self._run}-{next(self._numbers)}", "kind": kind, "utc": utc}
            self._events.put(head | {"vehicle": self._settings.name, "model": model} | facts)

    def assessment(self, assessment: Assessment, model: str) -> None:
        score = assessment.score
        facts: dict[str, Any] = {
            "Vehicle.Driver.FatigueLevel": None if score is None else round(score)
        }
        if self._settings.shadow:
            facts["shadow_alert"], assessment = assessment.alert, assessment._replace(alert="none")
        if self._buzzer and self._sounds and self._buzzer.is_due(assessment):
            self._sounds.put(assessment)
        self._screen.put(assessment)
        self.event("assessment", model, **assessment.to_dict() | facts)

    def record(self, trip: int, rows: Rows) -> None:
        if self._recording:
            self._recording.put((trip, rows))
