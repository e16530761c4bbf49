"""Frames from a live bus, on a clock that never jumps, through any loss of the adapter."""

import struct
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import can
import numpy as np

from steerwake.core.binding.grid import LiveClock
from steerwake.core.binding.tables import EXTENDED_ID
from steerwake.core.errors import InputError, notices
from steerwake.core.rows import FRAME, MICROSECONDS, Frames

_PACKED = struct.Struct("=qIBB64s2x")  # FRAME
_BATCH_SECONDS, _BATCH_FRAMES = 0.05, 1024
_RETRY_SECONDS = 1.0
_MOST_UNREADABLE_IN_A_ROW = 100


def _steady_time() -> int:
    """Microseconds on a clock that never steps and, unlike the monotonic one, counts a suspend."""
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1000


class Listener:
    """Times are microseconds since the start. csrc/clock.c has the rules."""

    def __init__(self, open_bus: Callable[[], can.BusABC]) -> None:
        self._open_bus, self._clock = open_bus, LiveClock(_steady_time())
        self._unreadable_in_a_row = 0
        self._bus: can.BusABC | None = open_bus()
        # Opening can take seconds, and the monitor must keep time meanwhile.
        self._opener = ThreadPoolExecutor(1)
        self._opening: Future[can.BusABC] | None = None
        self._complaint = ""

    def receive(self) -> tuple[Frames, int]:
        """The frames of the next moment, and the time at its end."""
        packed = bytearray()
        deadline = time.monotonic() + _BATCH_SECONDS
        bus = self._bus or self._reconnected()
        try:
            while bus and len(packed) < _BATCH_FRAMES * _PACKED.size:
                seconds_left = deadline - time.monotonic()
                if seconds_left <= 0:
                    break
                packed += self._next_frame(bus, seconds_left)
        except Exception as error:  # drivers raise errors of any kind
            self._complain(f"the bus is lost ({error}); reconnecting")
            self._close_bus()
        if not packed:
            time.sleep(max(deadline - time.monotonic(), 0))
        return np.frombuffer(packed, FRAME), self._clock.tick(_steady_time())

    def _next_frame(self, bus: can.BusABC, seconds: float) -> bytes:
        """Packed as FRAME, or empty if no data frame came."""
        try:
            message = bus.recv(seconds)
        except (IndexError, ValueError) as error:  # python-can's answer to a cut slcan line
            self._unreadable_in_a_row += 1
            if self._unreadable_in_a_row > _MOST_UNREADABLE_IN_A_ROW:
                raise
            self._complain(f"the adapter sends unreadable frames ({type(error).__name__})")
            return b""
        self._unreadable_in_a_row = 0
        if message is None or message.is_error_frame or message.is_remote_frame:
            return b""
        timestamp = round(message.timestamp * MICROSECONDS)
        moment = self._clock.place(timestamp, _steady_time())
        frame_id = message.arbitration_id | (EXTENDED_ID if message.is_extended_id else 0)
        return _PACKED.pack(moment, frame_id, 0, min(len(message.data), 64), message.data)

    def _reopen(self) -> can.BusABC:
        time.sleep(_RETRY_SECONDS)
        return self._open_bus()

    def _reconnected(self) -> can.BusABC | None:
        self._opening = self._opening or self._opener.submit(self._reopen)
        if self._opening.done():
            opening, self._opening = self._opening, None
            try:
                self._bus = opening.result()
            except (InputError, OSError) as error:
                self._complain(str(error))
        return self._bus

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            notices.warning("%s", complaint)
        self._complaint = complaint

    def _close_bus(self) -> None:
        bus, self._bus = self._bus, None
        with suppress(Exception):
            if bus:
                bus.shutdown()

    def close(self) -> None:
        self._opener.shutdown()
        if self._opening:
            self._reconnected()
        self._close_bus()
