"""One DBC signal as rules of the C core's decode table."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from cantools.database import Signal

from steerwake.core.binding.decoding import (
    NO_VALUE_RANGES,
    OUTER_SELECTIONS,
    Codes,
    Field,
    Rule,
    Selection,
)
from steerwake.core.binding.tables import EXTENDED_ID, MAX_PAYLOAD, MAX_RULES, Encoding
from steerwake.core.errors import InputError, suggest
from steerwake.core.vehicle.catalogue import DbcSignal
from steerwake.core.vehicle.names import means_no_value
from steerwake.core.vehicle.profile import Source

_ANY_BUT_ZERO = 0xFFFFFFFE
_NARROW_GAP = 4  # codes; what lies between two special codes this close is no measurement either


def identifier(frame_id: int, j1939: bool, sender: int | None = None) -> tuple[int, int]:
    """The id of a message's frames, and the mask of the bits that must match."""
    if not (j1939 and frame_id & EXTENDED_ID):
        return frame_id, 0xFFFFFFFF
    # Match the parameter group. Below PDU format 240, its low byte is a destination address.
    pdu_format = (frame_id >> 16) & 0xFF
    group_bits = 0x03FFFF00 if pdu_format >= 240 else 0x03FF0000
    mask = EXTENDED_ID | group_bits
    if sender is None:
        return frame_id & mask, mask
    return (frame_id & mask) | sender, mask | 0xFF


def rules_for(
    entry: DbcSignal, source: Source, factor: float, where: str, is_switch: bool = False
) -> list[Rule]:
    """One rule, and an alternative for each further range of its multiplexers' values."""
    signal, bits = entry.signal, entry.signal.length
    frame_id, mask = identifier(entry.message.frame_id, entry.j1939, source.sender)
    integer = Encoding.SIGNED if signal.is_signed else Encoding.UNSIGNED
    if signal.is_float and bits not in (32, 64):
        raise InputError(f"{where}: {entry.name} is a float of {bits} bits; check the DBC")
    rule = Rule(
        scale=float(signal.scale * factor),
        offset=float(signal.offset * factor),
        id=frame_id,
        id_mask=mask,
        on_codes=_bit_set(source.on),
        field=_field(signal, where),
        encoding=Encoding.IEEE_FLOAT if signal.is_float else integer,
        no_value=_no_value(entry, source, is_switch, where) or (Codes(),),
    )
    if entry.j1939 and rule.encoding == Encoding.UNSIGNED and 2 <= bits <= 32:
        # The top codes mean "error" and "not available".
        rule = replace(rule, first_invalid=0xFB << (bits - 8) if bits >= 8 else (1 << bits) - 2)
    if source.sign:
        rule = replace(rule, sign=_flag(entry, source.sign, f"{where}, sign"))
    if source.valid:
        validity = _flag(entry, source.valid, f"{where}, valid")
        codes = _bit_set(source.valid_on) or _ANY_BUT_ZERO
        rule = replace(rule, validity=validity, valid_codes=codes)
    levels = _multiplexers(entry, where)
    if not levels:
        return [rule]
    return [
        replace(
            rule,
            selector=inner.field,
            selected=(inner.first, inner.last),
            outer=tuple(outer) or (Selection(),),
            is_alternative=index > 0,
        )
        for index, (inner, *outer) in enumerate(product(*levels))
    ]


def _bit_set(codes: Iterable[int]) -> int:
    return sum(1 << code for code in set(codes))


def _field(signal: Signal, where: str) -> Field:
    if not (0 < signal.length <= 64 and 0 <= signal.start < 8 * MAX_PAYLOAD):
        raise InputError(f"{where}: {signal.name} does not fit a CAN frame; check the DBC")
    return Field(signal.start, signal.length, big_endian=signal.byte_order == "big_endian")


def _flag(entry: DbcSignal, name: str, where: str) -> Field:
    """A flag must come in the same frame as the value that it describes."""
    flags = [each for each in entry.neighbours if comes_with(each, entry)]
    for flag in flags:
        if name.strip().lower() in (flag.name.lower(), flag.signal.name.lower()):
            return _field(flag.signal, where)
    cure = suggest(name, (flag.name for flag in flags)) if flags else "leave it out"
    raise InputError(f"{where}: {name!r} is not in the frames that carry {entry.name}; {cure}")


def comes_with(other: DbcSignal, entry: DbcSignal) -> bool:
    """Whether every frame that carries `entry` carries that other signal of its message."""
    if not other.signal.multiplexer_ids:
        return True
    same_multiplexer = other.signal.multiplexer_signal == entry.signal.multiplexer_signal
    pages = set(entry.signal.multiplexer_ids or ())
    return same_multiplexer and pages <= set(other.signal.multiplexer_ids)


def _ranges(codes: Iterable[int], widest_step: int = 1) -> list[tuple[int, int]]:
    """The first and last code of each run."""
    ranges: list[tuple[int, int]] = []
    for code in sorted(set(codes)):
        if ranges and code - ranges[-1][1] <= widest_step:
            ranges[-1] = (ranges[-1][0], code)
        else:
            ranges.append((code, code))
    return ranges


def _labelled_no_value(signal: Signal, on: tuple[int, ...], is_switch: bool) -> list[int]:
    codes = []
    for code, label in (signal.choices or {}).items():
        if is_switch and (code == 0 or code in on):
            continue  # an assistant that is "not available" is off
        is_zero = abs(code * signal.scale + signal.offset) < abs(signal.scale) / 2
        if means_no_value(str(label), is_zero):
            codes.append(code)
    return codes


def _no_value(entry: DbcSignal, source: Source, is_switch: bool, where: str) -> tuple[Codes, ...]:
    signal = entry.signal
    size = 1 << min(signal.length, 64)
    if source.no_value is None:
        codes = [] if signal.is_float else _labelled_no_value(signal, source.on, is_switch)
    else:
        codes = list(source.no_value)
    # A signed signal's code may be written as negative or as unsigned.
    unsigned = [code % size for code in codes if -size // 2 <= code < size]
    unsigned = [code for code in unsigned if code < 1 << 32]
    if source.no_value and len(unsigned) < len(codes):
        raise InputError(f"{where}: no_value takes raw codes, from 0 to {min(size, 1 << 32) - 1}")
    ranges = _ranges(unsigned)
    if len(ranges) > NO_VALUE_RANGES and not is_switch:
        ranges = _ranges(unsigned, _NARROW_GAP)
    if len(ranges) > NO_VALUE_RANGES:
        raise InputError(
            f"{where}: the codes of {entry.name} that mean no value are in over {NO_VALUE_RANGES} "
            f"runs; list those that are sent, as no_value = [{max(unsigned)}]"
        )
    return tuple(Codes(first, last - first + 1) for first, last in ranges)


def _multiplexers(entry: DbcSignal, where: str) -> list[list[Selection]]:
    """The ranges of each multiplexer above the signal, from the innermost."""
    levels: list[list[Selection]] = []
    signal, combinations = entry.signal, 1
    while signal.multiplexer_signal and signal.multiplexer_ids:
        selector = entry.message.signals.get(signal.multiplexer_signal)
        if selector is None or max(signal.multiplexer_ids) >= 1 << 32:
            raise InputError(f"{where}: the multiplexer of {entry.name} cannot be read; mend it")
        field = _field(selector, where)
        levels.append([Selection(field, *run) for run in _ranges(signal.multiplexer_ids)])
        combinations *= len(levels[-1])
        if len(levels) > 1 + OUTER_SELECTIONS or combinations > MAX_RULES:
            raise InputError(
                f"{where}: {entry.name} is under more than {1 + OUTER_SELECTIONS} multiplexers or "
                f"{MAX_RULES} ranges of their values; keep those that are sent in the DBC"
            )
        signal = selector
    return levels
