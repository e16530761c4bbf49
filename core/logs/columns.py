"""Which column or channel holds each signal, and in what unit."""

from collections.abc import Mapping
from dataclasses import dataclass

from steerwake.core.errors import InputError, suggest
from steerwake.core.notices import Notice, Notify
from steerwake.core.signals import ANALOG, SIGNALS, recognise, squash, units_of
from steerwake.core.vehicle.profile import Source, Vehicle


@dataclass(frozen=True)
class Part:
    """One column of a signal. A signal is the sum of its parts."""

    name: str
    unit: str  # as the file gives it
    factor: float


def unit_in(name: str) -> str:
    """The unit that a name carries, even a name that means nothing to us."""
    if known := recognise(name):
        return known[1]
    opening = max(name.rfind("("), name.rfind("["))
    return name[opening + 1 : -1].strip() if opening > 0 and name[-1] in ")]" else ""


def usual_signal(name: str) -> str | None:
    """The signal that a column of this name usually holds."""
    recognised = recognise(name)
    return recognised[0] if recognised else None


def _named(wanted: str, names: list[str], where: object) -> str:
    """The one name that is `wanted`: exactly, or else in any spelling, or else with a unit."""
    matches = [name for name in names if name == wanted]
    if not matches:
        matches = [name for name in names if squash(name) == squash(wanted)]
    if not matches:
        matches = [name for name in names if squash(name) == squash(wanted + unit_in(name))]
    if len(matches) != 1:
        fault = "more than one" if matches else "no"
        raise InputError(f"{where}: has {fault} {wanted!r}; {suggest(wanted, matches or names)}")
    return matches[0]


def _usual(signal: str, names: list[str], where: object) -> list[str]:
    matches = [name for name in names if usual_signal(name) == signal]
    if len(matches) > 1:  # our own name wins over an alias
        own = [name for name in matches if squash(name).startswith(squash(signal))]
        plain = [name for name in own if squash(name) == squash(signal + unit_in(name))]
        matches = plain or matches
    if len(matches) > 1:
        raise InputError(
            f"{where}: {signal} could be {' or '.join(map(repr, matches))}. Keep one, or in a "
            f'vehicle profile write {signal} = {{ from = "{matches[0]}" }} under [signals]'
        )
    return matches


def find_parts(
    signal: str,
    names: list[str],
    units: Mapping[str, str],
    vehicle: Vehicle,
    where: object,
    notify: Notify,
) -> list[Part]:
    """The columns among `names` that hold the signal. `units` has those given apart from names."""
    if signal in vehicle.left_out:
        return []
    source = vehicle.sources.get(signal, Source())
    if source.names:
        chosen = [_named(name, names, where) for name in source.names]
    else:
        taken = {squash(name) for other in vehicle.sources.values() for name in other.names}
        chosen = _usual(signal, [name for name in names if squash(name) not in taken], where)
    known_units = units_of(signal)
    ours = known_units[0] if known_units else ""
    parts = []
    for name in chosen:
        unit = units.get(name) or unit_in(name)
        has_our_name = squash(name) == squash(signal)
        if signal in ANALOG and not (unit or source.unit or has_our_name):
            notify(Notice(where, f"{name!r} has no unit, and is read as {signal} in {ours}"))
        parts.append(Part(name, unit, source.factor(signal, name, unit or ours, where)))
    return parts


def map_signals(
    names: list[str], units: Mapping[str, str], vehicle: Vehicle, where: object, notify: Notify
) -> dict[str, list[Part]]:
    """The columns of each signal that the file has. Raises InputError if it has none."""
    found = {signal: find_parts(signal, names, units, vehicle, where, notify) for signal in SIGNALS}
    mapped = {signal: parts for signal, parts in found.items() if parts}
    used = {part.name for parts in mapped.values() for part in parts}
    unused = [name for name in names if name and name not in used]
    listing = ", ".join(repr(name[:40]) for name in unused[:8])
    if len(unused) > 8:
        listing += " and more"
    if not mapped:
        raise InputError(
            f"{where}: has no signal that steerwake knows{' among ' + listing if unused else ''}. "
            f"Use the names {', '.join(ANALOG)}, or map yours in a vehicle profile, as "
            'speed = { from = "NAME", unit = "km/h" } under [signals]'
        )
    if unused and not vehicle.sources:
        notify(Notice(where, f"not used: {listing}. A vehicle profile can map them"))
    return mapped


def describe(mapped: Mapping[str, list[Part]]) -> dict[str, str]:
    """Where each signal comes from, in words."""
    return {signal: " + ".join(part.name for part in parts) for signal, parts in mapped.items()}
