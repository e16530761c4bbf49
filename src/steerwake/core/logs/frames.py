"""Frames of any format through the C decoder, with an account of each one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steerwake.core.decode_table import DecodeTable
from steerwake.core.errors import InputError
from steerwake.core.logs.log import Reading, Summary
from steerwake.core.native import MICROSECONDS, ROW, Frames, Rows, check, empty_rows, ffi, lib, text
from steerwake.core.notices import Notice, Notify
from steerwake.core.signals import SIGNALS

_NO_SENDER = 0xFFFF


@dataclass
class FrameSource:
    """What a reader of frames needs, and what it learns."""

    path: Path
    notify: Notify
    buses: list[str] = field(default_factory=list)  # a frame's bus is an index into these
    counts: Counter[str] = field(default_factory=Counter)
    epoch: int = 0  # as in Summary
    first_unreadable: int = 0  # a line

    def conclude(self) -> None:
        """Refuses a file of mostly unreadable lines or of no frames, and tells of skipped lines."""
        unreadable = self.counts["unreadable"]
        where = f"{self.path}, line {self.first_unreadable}"
        if unreadable > self.counts["frames"] + self.counts["without_data"]:
            raise InputError(f"{where}: most lines are not frames of this format; save it again")
        if unreadable:
            self.notify(Notice(where, f"skipped {unreadable} cut-off or unreadable line(s)"))
        if not self.counts["frames"]:
            raise InputError(
                f"{self.path}: has no CAN data frames, "
                f"and {self.counts['without_data']} error or remote frame(s)"
            )

    def nonzero_counts(self) -> dict[str, int]:
        return {kind: count for kind, count in self.counts.items() if count}

    def numbered_buses(self, numbers: NDArray[Any]) -> NDArray[np.uint8]:
        """The index into `buses` of each bus number, counted from 0."""
        indices = np.zeros(256, np.uint8)
        for number in np.flatnonzero(np.bincount(numbers.astype(np.intp))):
            indices[number] = self.bus_index(_bus_name(int(number)))
        return indices.take(numbers.astype(np.intp))

    def too_many_buses(self) -> InputError:
        return InputError(f"{self.path}: has over {lib.SW_MAX_BUSES} buses; split it")

    def bus_index(self, name: str) -> int:
        """The bus's index into `buses`, to which a new name is added."""
        if name not in self.buses:
            if len(self.buses) == lib.SW_MAX_BUSES:
                raise self.too_many_buses()
            self.buses.append(name)
        return self.buses.index(name)


def _bus_name(number: int) -> str:
    name = ffi.new("char[]", lib.SW_BUS_NAME)
    lib.sw_numbered_bus_name(number, name)
    return text(name)


def new_decoder(table: DecodeTable) -> Any:
    """A C decoder, which points into `table`: keep the table as long as the decoder."""
    decoder = ffi.new("sw_decoder *")
    check(lib.sw_decoder_init(decoder, table.rules, len(table.rules)), "the decode table")
    return decoder


def decode_frames(decoder: Any, frames: Frames) -> Rows:
    """The rows that these frames give. Frames that match no rule give none."""
    rows = np.empty(len(frames), ROW)
    source, target = ffi.from_buffer("sw_frame[]", frames), ffi.from_buffer("sw_row[]", rows)
    count = lib.sw_decode(decoder, source, len(frames), target)
    return rows[:count].copy()


def decode(source: FrameSource, chunks: Iterable[Frames], table: DecodeTable) -> Reading:
    """Yields the rows that the frames decode to. At the end, it accounts for the other frames."""
    decoder = new_decoder(table)
    heard: set[int] = set()
    first_frame, last_frame, last_row = 0, 0, None  # their times
    for frames in chunks:
        if not len(frames):
            continue
        if not source.counts["frames"]:
            first_frame = int(frames["time"][0])
        last_frame = int(frames["time"][-1])
        heard.update(np.flatnonzero(np.bincount(frames["bus"])).tolist())
        rows = decode_frames(decoder, frames)
        source.counts.update(frames=len(frames), decoded=len(rows))
        if len(rows):
            last_row = int(rows["time"][-1])
            yield rows
    # The bus went on after our messages stopped, which the monitor must see.
    if last_row is not None and last_frame - last_row > MICROSECONDS:
        yield empty_rows([last_frame])
    _account(source, decoder, table, [source.buses[index] for index in sorted(heard)])
    return Summary(first_frame, source.epoch, source.nonzero_counts())


def _account(source: FrameSource, decoder: Any, table: DecodeTable, heard: list[str]) -> None:
    """Refuses a log that lacks a bus, and counts and tells of the frames that each rule lost."""
    path = source.path
    source.conclude()
    if absent := [bus for bus in table.buses if bus not in heard]:
        raise InputError(
            f"{path}: has no frames on {absent[0]}, only on {', '.join(heard)}. "
            f'In the vehicle profile, write bus = "{heard[0]}"'
        )
    for name, rule, state in zip(table.names, table.rules, decoder.states, strict=False):
        signal = SIGNALS[rule.signal]
        for count, kind, what in (
            (state.too_short, "too_short", "are too short to hold it"),
            (state.not_data, "not_available", 'say "not available"'),
            (state.from_others, "other_sender", None),
        ):
            if count:
                source.counts[f"{signal}.{kind}"] = count
            if count and what:
                source.notify(Notice(path, f"{signal}: {count} frames of {name} {what}"))
        if state.other_sender != _NO_SENDER:
            source.notify(Notice(path, f"{signal}: {_two_senders(state, source.buses, signal)}"))


def _two_senders(state: Any, buses: list[str], signal: str) -> str:
    bus, address = divmod(state.sender, 256)
    other_bus, other_address = divmod(state.other_sender, 256)
    if bus != other_bus:
        used, other = buses[bus], buses[other_bus]
        line = f'bus = "{other}"'
    else:
        used, other = f"sender 0x{address:02X}", f"sender 0x{other_address:02X}"
        line = f"sender = 0x{other_address:02X}"
    return (
        f"comes from both {used} and {other}. Only {used} is used; to choose, add {line} "
        f"to {signal} in the vehicle profile"
    )
