"""A vehicle profile and its DBC files, as the C core's decode table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from cantools.database import Database, Message, Signal

from steerwake.core.binding.decoding import Field, Rule
from steerwake.core.binding.tables import (
    ANY_BUS,
    EXTENDED_ID,
    MAX_BUS_NAME,
    MAX_PAYLOAD,
    MAX_RULES,
    Encoding,
)
from steerwake.core.errors import InputError, suggest
from steerwake.core.files import read_text
from steerwake.core.signals import SIGNALS
from steerwake.core.vehicle.decode_table import DecodeTable
from steerwake.core.vehicle.profile import Source, Vehicle

_LARGEST_DBC = 1 << 26  # characters
_MESSAGE = re.compile(r"^[ \t]*BO_\s+(\d+)", re.MULTILINE)
_ANNOTATION = re.compile(
    r'^[ \t]*(?:BA_\s+"[^"]*"\s+(?:BO_|SG_)|VAL_)\s+(\d+)\s[^;]*;', re.MULTILINE
)


@dataclass(frozen=True)
class DbcSignal:
    """A signal of a DBC, with its message and whether that follows J1939."""

    message: Message
    signal: Signal
    j1939: bool

    @property
    def name(self) -> str:
        return f"{self.message.name}.{self.signal.name}"


@lru_cache(maxsize=8)  # every trip of a fleet names the same few files, and parsing takes seconds
def _parse(path: Path, content: str, j1939: bool) -> list[DbcSignal]:
    content = _without_stray_annotations(content)
    database = Database(strict=False)
    try:
        database.add_dbc_string(content)
    except Exception as error:  # cantools lets its parser's own errors through
        raise InputError(f"{path}: is not a readable DBC: {error}") from error
    if re.search(r'BA_\s+"ProtocolType"\s+"J1939"', content):
        j1939 = True
    entries = []
    for message in database.messages:
        is_j1939 = message.is_extended_frame and (j1939 or message.protocol == "j1939")
        entries += [DbcSignal(message, signal, is_j1939) for signal in message.signals]
    return entries


def _without_stray_annotations(content: str) -> str:
    """Real files annotate messages that they do not define, and cantools refuses those."""
    defined = set(_MESSAGE.findall(content))

    def keep_or_blank(match: re.Match[str]) -> str:
        annotation, message_id = match[0], match[1]
        if message_id in defined:
            return annotation
        return "\n" * annotation.count("\n")  # so that errors still name the right line

    return _ANNOTATION.sub(keep_or_blank, content)


def read_dbc(paths: Iterable[Path], j1939: bool = False) -> list[DbcSignal]:
    """The signals of all the files. Where two have the same name, the later file's is used."""
    by_name = {}
    for path in paths:
        for entry in _parse(path, read_text(path, _LARGEST_DBC), j1939):
            by_name[entry.name] = entry
    return list(by_name.values())


def decode_table(vehicle: Vehicle, catalogue: list[DbcSignal] | None = None) -> DecodeTable:
    """The rules for the profile's signals. `catalogue` saves reading its DBC files again."""
    catalogue = catalogue or read_dbc(vehicle.dbc, vehicle.j1939)
    sources = {signal: source for signal, source in vehicle.sources.items() if signal != "time"}
    buses = tuple(sorted({source.bus for source in sources.values() if source.bus}))
    rules, names = [], []
    for signal, source in sources.items():
        where = f"{vehicle.path}, {signal}"
        if not source.names:
            raise InputError(f'{where}: say which DBC signal it is, as from = "MESSAGE.SIGNAL"')
        parts = [_find(name, catalogue, where) for name in source.names]
        for part in parts:
            unit = part.signal.unit or parts[0].signal.unit or ""
            factor = source.factor(signal, part.name, unit, vehicle.path)
            bus = buses.index(source.bus) if source.bus else ANY_BUS
            rule = _rule(part, source, factor, where)
            rules.append(replace(rule, signal=SIGNALS.index(signal), bus=bus))
            names.append(part.name)
    if not 0 < len(rules) <= MAX_RULES:
        raise InputError(f"{vehicle.path}: [signals] must name 1 to {MAX_RULES} DBC signals")
    if any(len(bus.encode()) > MAX_BUS_NAME for bus in buses):
        raise InputError(f"{vehicle.path}: a bus name has at most {MAX_BUS_NAME} bytes")
    return DecodeTable(tuple(rules), tuple(names), buses)


def _find(name: str, catalogue: list[DbcSignal], where: str) -> DbcSignal:
    wanted = name.strip().lower()
    matches = [entry for entry in catalogue if entry.name == name]
    if not matches:
        matches = [
            entry
            for entry in catalogue
            if wanted in (entry.name.lower(), entry.signal.name.lower())
        ]
    if len(matches) == 1:
        return matches[0]
    fault = "is ambiguous" if matches else "is not in the DBC"
    choices = (entry.name for entry in matches or catalogue)
    raise InputError(f"{where}: {name!r} {fault}; {suggest(name, choices)}")


def _field(signal: Signal, where: str) -> Field:
    if not (0 < signal.length <= 64 and 0 <= signal.start < 8 * MAX_PAYLOAD):
        raise InputError(f"{where}: {signal.name} does not fit a CAN frame; check the DBC")
    return Field(signal.start, signal.length, big_endian=signal.byte_order == "big_endian")


def identifier(entry: DbcSignal, sender: int | None = None) -> tuple[int, int]:
    """The id of the entry's frames, and the mask of the bits that must match."""
    frame_id = entry.message.frame_id
    if entry.message.is_extended_frame:
        frame_id |= EXTENDED_ID
    if not entry.j1939:
        return frame_id, 0xFFFFFFFF
    # Match the parameter group. Below PDU format 240, its low byte is a destination address.
    pdu_format = (frame_id >> 16) & 0xFF
    group_bits = 0x03FFFF00 if pdu_format >= 240 else 0x03FF0000
    mask = EXTENDED_ID | group_bits
    if sender is None:
        return frame_id & mask, mask
    return (frame_id & mask) | sender, mask | 0xFF


def _rule(entry: DbcSignal, source: Source, factor: float, where: str) -> Rule:
    signal, bits = entry.signal, entry.signal.length
    if source.sender is not None and not entry.j1939:
        raise InputError(f"{where}: sender is for J1939; write j1939 = true above [signals]")
    frame_id, mask = identifier(entry, source.sender)
    integer = Encoding.SIGNED if signal.is_signed else Encoding.UNSIGNED
    rule = Rule(
        scale=float(signal.scale * factor),
        offset=float(signal.offset * factor),
        id=frame_id,
        id_mask=mask,
        on_codes=sum(1 << code for code in set(source.on)),
        field=_field(signal, where),
        encoding=Encoding.IEEE_FLOAT if signal.is_float else integer,
    )
    if entry.j1939 and rule.encoding == Encoding.UNSIGNED and 2 <= bits <= 32:
        # The top codes mean "error" and "not available".
        rule = replace(rule, first_invalid=0xFB << (bits - 8) if bits >= 8 else (1 << bits) - 2)
    if signal.multiplexer_signal and signal.multiplexer_ids:
        selector = entry.message.get_signal_by_name(signal.multiplexer_signal)
        first, last = min(signal.multiplexer_ids), max(signal.multiplexer_ids)
        one_range = last - first < len(signal.multiplexer_ids) and last < 1 << 32
        if selector.multiplexer_signal or not one_range:
            raise InputError(f"{where}: {entry.name} has nested or scattered multiplexing")
        rule = replace(rule, selector=_field(selector, where), selected=(first, last))
    return rule
