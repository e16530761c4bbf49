"""Errors that stop a job, and the logger for notices that do not."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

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


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    known = {choice.lower(): choice for choice in choices}
    if len(known) <= 12:
        return f"use one of: {', '.join(known.values())}"
    close = get_close_matches(wrong.lower(), known, cutoff=0.5)
    if not close:
        return "check it"
    return f"did you mean {' or '.join(known[name] for name in close)}?"
