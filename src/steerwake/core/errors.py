"""What users are told: errors that stop a job, and notices that do not."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from threading import get_ident

notices = logging.getLogger("steerwake")


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cure."""


class MissingExtraError(ImportError):
    """An optional part of steerwake is not installed."""


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Wraps the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}: install steerwake with its '{name}' extra, steerwake[{name}]"
        ) from error


def allow_import(module: str) -> None:
    """Undoes a None in sys.modules."""
    if sys.modules.get(module, True) is None:
        del sys.modules[module]


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    known = {choice.lower(): choice for choice in choices}
    if len(known) <= 12:
        return f"use one of: {', '.join(known.values())}"
    close = get_close_matches(wrong.lower(), known, cutoff=0.5)
    return f"did you mean {' or '.join(known[name] for name in close)}?" if close else "check it"


@contextmanager
def _holding_back(holds: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    """Of this thread's notices, only those that it does not hold are given."""
    thread = get_ident()

    def passes(record: logging.LogRecord) -> bool:
        return record.thread != thread or not holds(record)

    notices.filters.insert(0, passes)  # the innermost decides first
    try:
        yield
    finally:
        notices.removeFilter(passes)


@contextmanager
def quietly() -> Iterator[list[str]]:
    """Collects notices instead of giving them, as when a log is read again."""
    collected = []

    def collect(record: logging.LogRecord) -> bool:
        collected.append(record.getMessage())
        return True

    with _holding_back(collect):
        yield collected


@contextmanager
def without_repeats() -> Iterator[None]:
    """A notice that holds for many files is given for the first, and counted for the rest."""
    counts: Counter[str] = Counter()

    def is_repeat(record: logging.LogRecord) -> bool:
        fact = record.getMessage().split(": ", 1)[-1]
        counts[fact] += 1
        return counts[fact] > 1

    with _holding_back(is_repeat):
        yield
    for fact, count in counts.items():
        if count > 1:
            notices.warning("%d more log(s): %s", count - 1, fact)
