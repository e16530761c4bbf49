"""Frames from a live bus, on a clock that never jumps, through any loss of the adapter."""

import struct
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import can
import numpy as np

from steerwake.core.errors import InputError, notices
from steerwake.core.native import FRAME, MICROSECONDS, Frames, lib

_PACKED = struct.Struct("=qIBB64s2x")  # FRAME
_BATCH_SECONDS, _BATCH_FRAMES = 0.05, 1024
_RETRY_SECONDS = 1.0
_BUS_ERRORS = (can.CanError, OSError, ValueError)


class SteadyClock:
    """Seconds since the start. An adapter's timestamps give the spacing of frames, which arrival
    times blur. The monotonic clock overrules them when they jump, as the wall clock does."""

    def __init__(self, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._latest, self._latest_at, self._offset = 0.0, monotonic(), float("inf")

    def now(self) -> float:
        return self._latest + self._monotonic() - self._latest_at

    def of_frame(self, timestamp: float) -> float:
        expected, stamped = self.now(), timestamp + self._offset
        if not (timestamp and max(self._latest - 0.1, expected - 2) <= stamped <= expected + 1):
            self._offset, stamped = expected - timestamp, expected
        if stamped > self._latest:
            self._latest, self._latest_at = stamped, self._monotonic()
        return self._latest


class Listener:
    def __init__(self, open_bus: Callable[[], can.BusABC]) -> None:
        self._open_bus, self._clock = open_bus, SteadyClock()
        self._bus: can.BusABC | None = open_bus()
        # Opening can take seconds, and the monitor must keep time meanwhile.
        self._opener = ThreadPoolExecutor(1)
        self._opening: Future[can.BusABC] | None = None
        self._complaint = ""

    def receive(self) -> tuple[Frames, int]:
        """The frames of the next moment, and the time at its end."""
        packed, latest = bytearray(), None
        deadline = time.monotonic() + _BATCH_SECONDS
        bus = self._bus or self._reconnected()
        try:
            while (
                bus
                and len(packed) < _BATCH_FRAMES * _PACKED.size
                and (left := deadline - time.monotonic()) > 0
            ):
                m = bus.recv(left)
                if m and not (m.is_error_frame or m.is_remote_frame):
                    latest = round(self._clock.of_frame(m.timestamp) * MICROSECONDS)
                    frame_id = m.arbitration_id | lib.SW_EXTENDED_ID * m.is_extended_id
                    packed += _PACKED.pack(latest, frame_id, 0, min(len(m.data), 64), m.data)
        except _BUS_ERRORS as error:
            self._complain(f"the bus is lost ({error}); reconnecting")
            self._close_bus()
        if latest is None:
            time.sleep(max(deadline - time.monotonic(), 0))
            # A little behind, so that a frame which is on its way is not in the past.
            latest = round((self._clock.now() - 2 * _BATCH_SECONDS) * MICROSECONDS)
        return np.frombuffer(packed, FRAME), latest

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
        with suppress(*_BUS_ERRORS):
            if bus:
                bus.shutdown()

    def close(self) -> None:
        self._opener.shutdown()
        if self._opening:
            self._reconnected()
        self._close_bus()
