"""The signals of DBC files, read by cantools one message at a time and only when asked for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cantools.database import Database, Message, Signal

from steerwake.core.binding.tables import EXTENDED_ID
from steerwake.core.errors import InputError, suggest
from steerwake.core.vehicle.dbc_text import (
    DbcText,
    Mended,
    MessageText,
    mended_annotation,
    mended_signal,
    read_dbc_text,
    real_name,
)

_MOST_MULTIPLEXER_VALUES = 20_000  # in one statement, as cantools lists each one
_MOST_STATEMENTS_TO_RETRY = 1000


@dataclass(frozen=True, eq=False)
class DbcMessage:
    name: str
    frame_id: int  # with EXTENDED_ID, as in a frame
    length: int
    signals: dict[str, Signal]
    defects: dict[str, str]  # of the signals that cannot be read: the place and the cure
    says_j1939: bool


@dataclass(frozen=True, eq=False)
class DbcSignal:
    """A signal of a DBC, with its message and whether that follows J1939."""

    message: DbcMessage
    signal: Signal
    j1939: bool

    @property
    def name(self) -> str:
        return f"{self.message.name}.{self.signal.name}"

    @property
    def neighbours(self) -> list["DbcSignal"]:
        """The other signals of its message."""
        others = (each for each in self.message.signals.values() if each is not self.signal)
        return [DbcSignal(self.message, other, self.j1939) for other in others]


def _load(header: str, statements: Iterable[str]) -> Message | None:
    database = Database(strict=False)
    try:
        database.add_dbc_string("\n".join(['VERSION ""', header, *statements, ""]))
    except Exception:  # cantools lets its parser's own errors through
        return None
    return database.messages[0]


def _has_too_many_values(statement: Mended) -> bool:
    if statement.original.keyword != "SG_MUL_VAL_":
        return False
    ranges = re.findall(r"(?<!\d)(\d{1,30})-(\d{1,30})", statement.text)
    return sum(abs(int(last) - int(first)) for first, last in ranges) > _MOST_MULTIPLEXER_VALUES


def _load_what_is_readable(
    text: MessageText, statements: list[Mended]
) -> tuple[Message, list[Mended]]:
    """The message, and the statements that had to be left out."""
    # The true id and length are kept beside it, so that cantools cannot object to them.
    header = "BO_ 1 M: 64 X"
    refused = [each for each in statements if _has_too_many_values(each)]
    rest = [each for each in statements if each not in refused]
    if message := _load(header, [each.text for each in rest]):
        return message, refused
    kept: list[str] = []
    refused += rest[_MOST_STATEMENTS_TO_RETRY:]
    for statement in rest[:_MOST_STATEMENTS_TO_RETRY]:
        context = [] if statement.original.keyword == "SG_" else kept
        if _load(header, [*context, statement.text]):
            kept.append(statement.text)
        else:
            refused.append(statement)
    if message := _load(header, kept):
        return message, refused
    return Message(1, text.name, 0, []), statements


@lru_cache(maxsize=4096)
def _read_message(text: MessageText) -> DbcMessage:
    signals = [mended_signal(statement) for statement in text.signals]
    names = {"", *(each.signal for each in signals)}
    annotations = [
        each for each in map(mended_annotation, text.annotations) if each.signal in names
    ]
    definitions = [Mended(each.text, "", each) for each in text.definitions]
    message, refused = _load_what_is_readable(text, [*signals, *definitions, *annotations])

    by_name: dict[str, Signal] = {}
    for signal in message.signals:
        signal.name = real_name(signal.name)
        if signal.multiplexer_signal:
            signal.multiplexer_signal = real_name(signal.multiplexer_signal)
        by_name[signal.name] = signal
    defects = {
        each.signal: f"{each.original.place}: {each.signal} cannot be read; mend this line"
        for each in refused
        if each.original.keyword in ("SG_", "SG_MUL_VAL_", "SIG_VALTYPE_")
    }
    for each in signals:
        loaded = by_name.get(each.signal)
        if each.is_multiplexed and loaded and not loaded.multiplexer_ids:
            cure = "mark one signal with M, or add an SG_MUL_VAL_ line"
            fault = f"{each.original.place}: {each.signal} has no multiplexer; {cure}"
            defects.setdefault(each.signal, fault)
    readable = {name: signal for name, signal in by_name.items() if name not in defects}
    name = text.name if message.name == "M" else message.name
    return DbcMessage(
        name, text.frame_id, text.length, readable, defects, message.protocol == "j1939"
    )


class Catalogue:
    """The messages of some DBC files. Where two files define a signal, the later one's is used."""

    def __init__(self, paths: Iterable[Path], j1939: bool = False) -> None:
        self.files: list[DbcText] = []
        self._j1939 = j1939
        for path in paths:
            if path.is_dir():
                raise InputError(f"{path}: is a folder; name a DBC file, which inspect --dbc finds")
            self.files.append(read_dbc_text(path))
        self.defects = [defect for file in self.files for defect in file.defects]

    def signals(self, wanted: Iterable[MessageText] | None = None) -> list[DbcSignal]:
        """Those of the wanted messages, or of all. One name may come with several ids."""
        chosen = None if wanted is None else set(wanted)
        by_name: dict[str, dict[int, DbcSignal]] = {}
        for file in self.files:
            in_file: dict[str, dict[int, DbcSignal]] = {}
            for text in file.messages:
                if chosen is None or text in chosen:
                    for entry in self._entries(file, text):
                        in_file.setdefault(entry.name, {})[text.frame_id] = entry
            by_name |= in_file
        return [entry for by_id in by_name.values() for entry in by_id.values()]

    def _entries(self, file: DbcText, text: MessageText) -> Iterator[DbcSignal]:
        message = _read_message(text)
        is_extended = bool(message.frame_id & EXTENDED_ID)
        j1939 = is_extended and (self._j1939 or file.says_j1939 or message.says_j1939)
        return (DbcSignal(message, signal, j1939) for signal in message.signals.values())

    @property
    def messages(self) -> list[MessageText]:
        return [text for file in self.files for text in file.messages]

    def find(self, name: str, where: str) -> list[DbcSignal]:
        """The signal of that name, once for each id that its message has."""
        wanted = name.strip().lower()
        likely = [text for text in self.messages if wanted.startswith(f"{text.name.lower()}.")]
        if exact := [entry for entry in self.signals(likely) if entry.name == name]:
            return exact
        everything = self.signals()
        matches = [entry for entry in everything if entry.name == name] or [
            entry
            for entry in everything
            if wanted in (entry.name.lower(), entry.signal.name.lower())
        ]
        if len({entry.name for entry in matches}) == 1:
            return matches
        if matches:
            choices = (entry.name for entry in matches)
            raise InputError(f"{where}: {name!r} is ambiguous; {suggest(name, choices)}")
        for message in map(_read_message, self.messages):
            for signal, defect in message.defects.items():
                if wanted in (signal.lower(), f"{message.name}.{signal}".lower()):
                    raise InputError(f"{where}: {defect}")
        cures = [suggest(name, (entry.name for entry in everything)), *self.defects[:1]]
        if not everything:
            cures[0] = "it defines no signal, so check that dbc names a DBC file"
        raise InputError(f"{where}: {name!r} is not in the DBC; {'. '.join(cures)}")

    def defects_in(self, wanted: Iterable[MessageText]) -> list[str]:
        """What cannot be read of the files as a whole, and of these messages."""
        lost = (defect for text in wanted for defect in _read_message(text).defects.values())
        return [*self.defects, *lost]
