"""A thread for each output, so that a slow or failing one never delays an assessment."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from steerwake.core.errors import notices

Item = TypeVar("Item")
_RETRY_SECONDS = 1.0


class Outlet(Generic[Item]):
    """`write` gets all that is waiting. If it raises, it gets those items again later."""

    def __init__(self, name: str, write: Callable[[list[Item]], None], most: int = 20_000) -> None:
        self._name, self._write = name, write
        self._waiting: deque[Item] = deque(maxlen=most)
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._overflowed, self._complaint = False, ""
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def put(self, item: Item) -> None:
        with self._changed:
            self._overflowed |= len(self._waiting) == self._waiting.maxlen
            self._waiting.append(item)
            self._changed.notify()

    def stranded(self) -> list[Item]:
        """What waits because writing fails."""
        with self._changed:
            return list(self._waiting) if self._complaint else []

    def _run(self) -> None:
        while items := self._wait_for_items():
            is_last_try = self._closing.is_set()
            try:
                self._write(items)
            except Exception as error:  # no output may take the monitor down
                if str(error) != self._complaint:
                    notices.warning("%s: %s; monitoring goes on", self._name, error)
                self._complaint = str(error)
                if is_last_try:
                    return
                self._closing.wait(_RETRY_SECONDS)
            else:
                self._complaint = ""
                self._forget(items)

    def _wait_for_items(self) -> list[Item]:
        """Empty once the outlet is closed and all is written."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing.is_set())
            return list(self._waiting)

    def _forget(self, written: list[Item]) -> None:
        # By identity, because an overflow may have pushed some of them out already.
        identities = {id(item) for item in written}
        with self._changed:
            while self._waiting and id(self._waiting[0]) in identities:
                self._waiting.popleft()
            overflowed, self._overflowed = self._overflowed, False
        if overflowed:
            notices.warning("%s: fell too far behind, and its oldest items were lost", self._name)

    def close(self, patience: float = 5.0) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._thread.join(patience)
