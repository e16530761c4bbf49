"""A vehicle profile and its DBC files, as the C core's decode table."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from steerwake.core.binding.decoding import Rule
from steerwake.core.binding.tables import ANY_BUS, EXTENDED_ID, MAX_BUS_NAME, MAX_RULES
from steerwake.core.errors import InputError
from steerwake.core.signals import ANALOG, SIGNALS
from steerwake.core.vehicle.catalogue import Catalogue, DbcSignal
from steerwake.core.vehicle.decode_table import DecodeTable
from steerwake.core.vehicle.names import named_sign
from steerwake.core.vehicle.physics import TWO_SIDED
from steerwake.core.vehicle.profile import Source, Vehicle
from steerwake.core.vehicle.rules import identifier, rules_for


def read_dbc(paths: Iterable[Path], j1939: bool = False) -> list[DbcSignal]:
    """The signals of all the files. Where two have the same name, the later file's is used."""
    return Catalogue(paths, j1939).signals()


def decode_table(vehicle: Vehicle) -> DecodeTable:
    """The rules for the profile's signals."""
    catalogue = Catalogue(vehicle.dbc, vehicle.j1939)
    sources = {signal: source for signal, source in vehicle.sources.items() if signal != "time"}
    buses = tuple(sorted({source.bus for source in sources.values() if source.bus}))
    rules, names = [], []
    for signal, source in sources.items():
        where = f"{vehicle.path}, {signal}"
        if not source.names:
            raise InputError(f'{where}: say which DBC signal it is, as from = "MESSAGE.SIGNAL"')
        parts = [_of_sender(catalogue.find(name, where), source, where) for name in source.names]
        bus = buses.index(source.bus) if source.bus else ANY_BUS
        for entries in parts:
            for rule in _part_rules(signal, source, entries, parts[0][0], vehicle.path):
                rules.append(replace(rule, signal=SIGNALS.index(signal), bus=bus))
                names.append(entries[0].name)
        if signal in TWO_SIDED and not source.sign:
            _refuse_a_magnitude([entries[0] for entries in parts], where)
    if not 0 < len(rules) <= MAX_RULES:
        raise InputError(
            f"{vehicle.path}: [signals] must name 1 to {MAX_RULES} DBC signals, "
            "where each range of a multiplexer's values counts as one"
        )
    if any(len(bus.encode()) > MAX_BUS_NAME for bus in buses):
        raise InputError(f"{vehicle.path}: a bus name has at most {MAX_BUS_NAME} bytes")
    return DecodeTable(tuple(rules), tuple(names), buses)


def _of_sender(entries: list[DbcSignal], source: Source, where: str) -> list[DbcSignal]:
    """Of the messages that share a name, those that the profile allows."""
    if entries[0].j1939:
        if source.sender is not None and source.sender > 0xFF:
            raise InputError(f"{where}: sender is a source address, from 0x00 to 0xFF")
        by_group = {identifier(each.message.frame_id, each.j1939): each for each in entries}
        return list(by_group.values())
    if source.sender is None:
        return entries
    by_id = {entry.message.frame_id & ~EXTENDED_ID: entry for entry in entries}
    if source.sender in by_id:
        return [by_id[source.sender]]
    if len(entries) == 1:
        raise InputError(f"{where}: sender is for J1939; write j1939 = true above [signals]")
    ids = " or ".join(f"0x{frame_id:X}" for frame_id in by_id)
    raise InputError(f"{where}: sender must be an id of {entries[0].message.name}: {ids}")


def _part_rules(
    signal: str, source: Source, entries: list[DbcSignal], first: DbcSignal, profile: Path | None
) -> list[Rule]:
    """For one of a signal's summed parts. Messages that share its name count as its senders."""
    if first.message.name != entries[0].message.name:
        source = replace(source, valid=None)  # the flag is in the first part's message
    if entries[0].name != first.name:
        source = replace(source, no_value=None)
    rules: list[Rule] = []
    for number, entry in enumerate(entries, 1):
        unit = entry.signal.unit or first.signal.unit or ""
        factor = source.factor(signal, entry.name, unit, profile)
        sender = number if len(entries) > 1 and not entry.j1939 else 0
        for rule in rules_for(entry, source, factor, f"{profile}, {signal}", signal not in ANALOG):
            rules.append(replace(rule, sender=sender, is_alternative=bool(rules)))
    return rules


def is_magnitude(entry: DbcSignal) -> bool:
    """Whether all of its codes have values on one side of zero."""
    signal = entry.signal
    return not (signal.is_signed or signal.is_float) and signal.scale * signal.offset >= 0


def _refuse_a_magnitude(parts: list[DbcSignal], where: str) -> None:
    is_one_sided = len({part.signal.scale > 0 for part in parts}) == 1
    if not (is_one_sided and all(map(is_magnitude, parts))):
        return
    if flag := named_sign(parts[0]):
        cure = f'add sign = "{flag.name}"'
    else:
        cure = 'name its sign bit, as sign = "MESSAGE.SIGNAL", or mend its offset in the DBC'
    raise InputError(
        f"{where}: {parts[0].name} is never negative, so left and right would be the same; {cure}"
    )
