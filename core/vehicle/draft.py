"""Drafts a vehicle profile from DBC files and a log: names and units suggest, the data decides."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steerwake.core.binding.decoding import Decoder
from steerwake.core.binding.tables import MAX_PAYLOAD
from steerwake.core.errors import InputError
from steerwake.core.logs import open_frames
from steerwake.core.logs.columns import usual_signal
from steerwake.core.rows import FRAME, Frames
from steerwake.core.signals import (
    ANALOG,
    FACTS,
    LARGEST,
    SIGNALS,
    recognise,
    squash,
    unit_factor,
    units_of,
)
from steerwake.core.vehicle.dbc import DbcSignal, decode_table, identifier, read_dbc
from steerwake.core.vehicle.profile import Source, Vehicle

_MOST_FRAMES = 1_000_000
# What a controller asks for, or a display shows, is not what the vehicle does.
_NOT_MEASURED = (
    "cmd|command|req|target|desired|setspeed|limit|offset|fraction|"
    "lead|ipas|hud|cruise|brake|engine|roadsign"
)
# In our units. Nine samples in ten must be no larger.


class _Merit(NamedTuple):
    """How well a DBC signal suits. Each field counts only where those above it are equal."""

    frames_are_long_enough: bool  # an id can mean something else on another bus
    unit_is_known: bool
    varies: bool
    has_usual_name: bool
    log2_of_samples: int  # rounded, so that a few more samples do not decide
    distinct_values: int


@dataclass(frozen=True)
class _Candidate:
    source: Source
    merit: _Merit


def _sample(log: Path) -> tuple[Frames, list[str]]:
    """The log's first frames, and the names of their buses."""
    opened = open_frames(log)
    if not opened:
        raise InputError(f"{log}: is already decoded, so it needs no DBC; leave out --dbc")
    source, chunks = opened
    kept = [np.empty(0, FRAME)]
    for frames in chunks:
        kept.append(frames)
        if sum(map(len, kept)) > _MOST_FRAMES:
            break
    return np.concatenate(kept, dtype=FRAME), source.buses


def _source_for(signal: str, entry: DbcSignal, catalogue: list[DbcSignal]) -> Source | None:
    """The entry as a source of the signal, if its name and unit allow that."""
    name = f"{squash(entry.message.name)}.{squash(entry.signal.name)}"
    pattern = FACTS[signal].in_a_dbc
    if not (pattern and re.search(pattern, name)):
        return None
    if signal not in ANALOG:
        most_bits = 2 if entry.j1939 else 1  # J1939 adds codes for "error" and "not available"
        return Source((entry.name,)) if entry.signal.length <= most_bits else None
    is_standard_j1939 = entry.j1939 and recognise(entry.signal.name)
    if re.search(_NOT_MEASURED, name) and not is_standard_j1939:
        return None

    names = [entry.name]
    if signal == "steering_angle" and (fraction := _fraction_beside(entry, catalogue)):
        names.append(fraction.name)
    unit = entry.signal.unit or ""
    if unit_factor(signal, unit):
        return Source(tuple(names))
    if any(unit_factor(other, unit) for other in ANALOG):
        return None  # another quantity, such as a steering rate
    return Source(tuple(names), unit=units_of(signal)[0])


def _fraction_beside(entry: DbcSignal, catalogue: list[DbcSignal]) -> DbcSignal | None:
    """Some vehicles send the fine part of an angle as a second signal of its message."""
    for other in catalogue:
        if other.message is entry.message and "fraction" in other.signal.name.lower():
            return other
    return None


def _merit(
    signal: str, source: Source, entry: DbcSignal, frames: Frames, catalogue: list[DbcSignal]
) -> _Merit | None:
    """None if the frames give no plausible values of the signal."""
    try:
        table = decode_table(Vehicle(sources={signal: source}), catalogue)
    except InputError:
        return None
    values = Decoder(table.rules).decode(frames)["values"][:, SIGNALS.index(signal)]
    if not len(values) or np.percentile(np.abs(values), 90) > LARGEST[signal]:
        return None
    full_length = min(entry.message.length, MAX_PAYLOAD)
    return _Merit(
        frames_are_long_enough=bool(np.median(frames["length"]) >= full_length),
        unit_is_known=source.unit is None,
        varies=bool(np.ptp(values) > 0),
        has_usual_name=usual_signal(entry.signal.name) == signal,
        log2_of_samples=round(np.log2(len(values))),
        distinct_values=len(np.unique(values)),
    )


def draft_vehicle(log: Path, dbc: tuple[Path, ...]) -> Vehicle:
    """A profile with the best source of each signal that the log's frames carry."""
    frames, buses = _sample(log)
    # Not every J1939 DBC says that it is one.
    drafts = [
        Vehicle(dbc=dbc, j1939=j1939, sources=_best_sources(read_dbc(dbc, j1939), frames, buses))
        for j1939 in (False, True)
    ]
    best = max(drafts, key=lambda draft: len(draft.sources))
    if not any(signal in ANALOG for signal in best.sources):
        raise InputError(
            f"{log}: no frame matches a driving signal in the DBC; check that it is this vehicle's"
        )
    return best


def _candidates(
    signal: str, catalogue: list[DbcSignal], frames: Frames, buses: list[str]
) -> Iterator[_Candidate]:
    """Each DBC signal that could be this signal, once for each bus that carries it."""
    for entry in catalogue:
        source = _source_for(signal, entry, catalogue)
        if source is None:
            continue
        frame_id, mask = identifier(entry)
        of_message = frames[(frames["id"] & mask) == (frame_id & mask)]
        for bus in np.unique(of_message["bus"]):
            on_bus = of_message[of_message["bus"] == bus]
            merit = _merit(signal, source, entry, on_bus, catalogue)
            if merit is not None:
                yield _Candidate(replace(source, bus=buses[bus]), merit)


def _best_sources(
    catalogue: list[DbcSignal], frames: Frames, buses: list[str]
) -> dict[str, Source]:
    """Prefers the bus that carries the most signals, and then goes by merit."""
    found: dict[str, list[_Candidate]] = {}
    signals_on_bus: Counter[str | None] = Counter()
    for signal in SIGNALS:
        if candidates := list(_candidates(signal, catalogue, frames, buses)):
            found[signal] = candidates
            signals_on_bus.update({candidate.source.bus for candidate in candidates})
    main_bus = max(buses, key=lambda bus: signals_on_bus[bus], default="")

    def rank(candidate: _Candidate) -> tuple[bool, _Merit]:
        return candidate.source.bus == main_bus, candidate.merit

    return {signal: max(candidates, key=rank).source for signal, candidates in found.items()}
