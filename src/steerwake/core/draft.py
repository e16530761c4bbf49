"""Drafts a vehicle profile from DBC files and a log: names and units suggest, the data decides."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steerwake.core.dbc import DbcSignal, decode_table, identifier, read_dbc
from steerwake.core.errors import InputError
from steerwake.core.logs import open_frames
from steerwake.core.logs.frames import decode_frames, new_decoder
from steerwake.core.native import FRAME, Frames, lib
from steerwake.core.signals import ANALOG, SIGNALS, recognise, squash, unit_factor, units_of
from steerwake.core.vehicle import Source, Vehicle

_MOST_FRAMES = 1_000_000
# Searched for in "message.signal", squashed.
_NAMES = {
    "steering_angle": r"(steer|lenk|sas|swa).*(ang|winkel)[^.]*$|\.swa",
    "speed": r"\..*(speed|spd|veloc|geschw)",
    "throttle": r"\..*(gas|throttle|acc.*ped|pedal)",
    "accel_long": r"\..*(acc.*(x$|lon)|lon.*acc)|\.ax$",
    "accel_lat": r"\..*(acc.*(y$|lat)|lat.*acc)|\.ay$",
    "yaw_rate": r"\..*(yaw|gier)",
    "brake": r"\.(.*brake(pedal)?(pressed|switch|on|applied)|driverbraking)$",
    "lane_assist": r"\.(steerrequest|lkas?(active|request)|lanekeep.*active)$",
    "cruise": r"\.cruise(control)?active$",
}
# What a controller asks for, or a display shows, is not what the vehicle does.
_NOT_MEASURED = (
    "cmd|command|req|target|desired|setspeed|limit|offset|fraction|"
    "lead|ipas|hud|cruise|brake|engine|roadsign"
)
_PLAUSIBLE = {
    "steering_angle": 1500,
    "speed": 350,
    "throttle": 105,
    "accel_long": 15,
    "accel_lat": 15,
    "yaw_rate": 100,
}


@dataclass(frozen=True)
class _Candidate:
    source: Source
    merit: tuple[float, ...]


def _sample(log: Path) -> tuple[Frames, list[str]]:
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
    name, unit = (
        f"{squash(entry.message.name)}.{squash(entry.signal.name)}",
        entry.signal.unit or "",
    )
    if not re.search(_NAMES[signal], name):
        return None
    if signal not in ANALOG:
        return Source((entry.name,)) if entry.signal.length <= 1 + entry.j1939 else None
    if re.search(_NOT_MEASURED, name) and not (entry.j1939 and recognise(entry.signal.name)):
        return None
    known = unit_factor(signal, unit)
    if not known and any(unit_factor(other, unit) for other in ANALOG):
        return None  # another quantity, such as a steering rate
    fine = [
        other.name
        for other in catalogue
        if signal == "steering_angle"
        and other.message is entry.message
        and "fraction" in other.signal.name.lower()
    ]
    return Source((entry.name, *fine[:1]), None if known else units_of(signal)[0])


def _judge(
    signal: str, source: Source, entry: DbcSignal, frames: Frames, catalogue: list[DbcSignal]
) -> tuple[float, ...] | None:
    try:
        table = decode_table(Vehicle(sources={signal: source}), catalogue)
    except InputError:
        return None
    values = decode_frames(new_decoder(table), frames)["values"][:, SIGNALS.index(signal)]
    if not len(values) or np.percentile(np.abs(values), 90) > _PLAUSIBLE.get(signal, 1):
        return None
    usual_name = (recognise(entry.signal.name) or ("",))[0] == signal
    return (
        source.unit is None,
        np.ptp(values) > 0,
        usual_name,
        round(np.log2(len(values))),
        len(np.unique(values)),
    )


def draft_vehicle(log: Path, dbc: tuple[Path, ...]) -> Vehicle:
    frames, buses = _sample(log)
    # Not every J1939 DBC says that it is one.
    drafts = [
        Vehicle(None, dbc, j1939, _sources(read_dbc(dbc, j1939), frames, buses))
        for j1939 in (False, True)
    ]
    best = max(drafts, key=lambda draft: len(draft.sources))
    if not best.sources.keys() & set(ANALOG):
        raise InputError(
            f"{log}: no frame matches a driving signal in the DBC; check that it is this vehicle's"
        )
    return best


def _sources(catalogue: list[DbcSignal], frames: Frames, buses: list[str]) -> dict[str, Source]:
    found: dict[str, list[_Candidate]] = {}
    for signal in _NAMES:
        for entry in catalogue:
            if not (source := _source_for(signal, entry, catalogue)):
                continue
            frame_id, mask = identifier(entry)
            own = frames[frames["id"] & mask == frame_id & mask]
            for bus in np.unique(own["bus"]):
                on_bus = own[own["bus"] == bus]
                # The same id can mean something else on another bus, often at another length.
                fits = float(
                    np.median(on_bus["length"]) >= min(entry.message.length, lib.SW_MAX_PAYLOAD)
                )
                if merit := _judge(signal, source, entry, on_bus, catalogue):
                    placed = Source(source.names, source.unit, bus=buses[bus])
                    found.setdefault(signal, []).append(_Candidate(placed, (fits, *merit)))
    main_bus = max(
        buses,
        default="",
        key=lambda bus: sum(any(c.source.bus == bus for c in own) for own in found.values()),
    )
    return {
        signal: max(own, key=lambda c: (c.source.bus == main_bus, c.merit)).source
        for signal, own in found.items()
    }
