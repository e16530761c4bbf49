"""Runs the user's command on an alert."""

import os
import shutil
import subprocess

from steerwake.core.errors import InputError, notices
from steerwake.edge.monitor import ALERTS, Assessment

_REMIND_SECONDS = 30
_TIMEOUT_SECONDS = 20


class Buzzer:
    def __init__(self, command: tuple[str, ...]) -> None:
        if not shutil.which(command[0]):
            raise InputError(f"[alert]: {command[0]} is not a program that can be run")
        self._command, self._alert, self._sounded = command, "none", 0.0

    def is_due(self, now: Assessment) -> bool:
        """When an alert begins or worsens, and twice a minute while a warning stands."""
        worse = ALERTS.index(now.alert) > ALERTS.index(self._alert)
        due = worse or (now.alert == "warning" and now.time - self._sounded >= _REMIND_SECONDS)
        self._alert, self._sounded = now.alert, now.time if due else self._sounded
        return due

    def sound(self, assessments: list[Assessment]) -> None:
        """Only the latest matters. Nothing passes through a shell."""
        facts = {
            "STEERWAKE_ALERT": assessments[-1].alert,
            "STEERWAKE_JSON": assessments[-1].to_json(),
        }
        try:
            subprocess.run(
                self._command,
                env=os.environ | facts,
                stdin=subprocess.DEVNULL,
                stdout=2,
                timeout=_TIMEOUT_SECONDS,
                check=True,
            )
        except (subprocess.SubprocessError, OSError) as error:
            notices.warning("the alert command failed: %s", error)
