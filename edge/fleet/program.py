"""Runs a command of the user's, without a shell, and lets none of its processes stay behind."""

import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress

from steerwake.core.errors import InputError

TIMEOUT_SECONDS = 20
_STANDARD_ERROR = 2  # standard output is for assessments


class Program:
    def __init__(self, command: tuple[str, ...]) -> None:
        if not shutil.which(command[0]):
            raise InputError(f"[alert]: {command[0]} is not a program that can be run")
        self._command = command
        self._lock = threading.Lock()
        self._groups: set[int] = set()  # each run is a process group
        self._closed = False

    def run(self, variables: dict[str, str]) -> str | None:
        """Says what went wrong, if anything. A run that `close` ends or prevents is no failure."""
        with self._lock:
            if self._closed:
                return None
            try:
                process = subprocess.Popen(
                    self._command,
                    env=os.environ | variables,
                    stdin=subprocess.DEVNULL,
                    stdout=_STANDARD_ERROR,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                return f"could not be started: {error}"
            self._groups.add(process.pid)
        failure = self._wait_for(process)
        return None if self._closed else failure

    def close(self) -> None:
        with self._lock:
            self._closed = True
            groups = list(self._groups)
        for group in groups:
            self._end(group)

    def _wait_for(self, process: "subprocess.Popen[bytes]") -> str | None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        try:
            status = process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self._end(process.pid)
            with suppress(subprocess.TimeoutExpired):  # one that is stuck in a driver may not die
                process.wait(1)
            return f"did not finish in {TIMEOUT_SECONDS} s"
        if status == 0 and _has_processes(process.pid):
            # It may have left a sound playing in the background, which has the rest of the time.
            timer = threading.Timer(deadline - time.monotonic(), self._end, [process.pid])
            timer.daemon = True
            timer.start()
        else:
            self._end(process.pid)
        if status < 0:
            return f"was ended by signal {-status}"
        return f"exited with status {status}" if status else None

    def _end(self, group: int) -> None:
        with self._lock:
            if group in self._groups:
                self._groups.remove(group)
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, signal.SIGKILL)


def _has_processes(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True
