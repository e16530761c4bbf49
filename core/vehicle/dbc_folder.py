"""Ranks the DBC files of a folder by how well their ids and lengths fit a log."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from steerwake.core.errors import InputError
from steerwake.core.vehicle.dbc_text import read_dbc_text
from steerwake.core.vehicle.excerpt import Excerpt

_MOST_FILES = 2000
_PADDED_LENGTH = 8  # some loggers fill every frame up to this


@dataclass(frozen=True)
class Fit:
    """Of one file, on the bus that it fits best."""

    path: Path
    ids: frozenset[int]  # those of the log that the file defines, with the right length
    score: float  # those ids, less the ones with a wrong length
    share: float  # the score over the bus's ids or the file's messages, whichever are fewer
    messages: int


def dbc_files(folder: Path) -> list[Path]:
    """In its subfolders too."""
    files = (path for path in folder.rglob("*.[dD][bB][cC]") if path.is_file())
    found = sorted(islice(files, _MOST_FILES + 1))
    if not found:
        raise InputError(f"{folder}: holds no .dbc file; give a DBC, or a folder that has some")
    if len(found) > _MOST_FILES:
        raise InputError(f"{folder}: holds over {_MOST_FILES} DBC files; give a subfolder")
    return found


def rank(files: Iterable[Path], excerpt: Excerpt) -> list[Fit]:
    """The files that fit at all, the best first. Of two that fit alike, the smaller is better."""
    fits = []
    for path in files:
        try:
            fit = max((_fit(path, excerpt, bus) for bus in excerpt.lengths), key=_merit)
        except (InputError, OSError):
            continue  # another vehicle's file must not stand in the way
        if fit.score > 0:
            fits.append(fit)
    return sorted(fits, key=_merit, reverse=True)


def _merit(fit: Fit) -> tuple[float, int]:
    return fit.score * fit.share, -fit.messages


def _fit(path: Path, excerpt: Excerpt, bus: str) -> Fit:
    messages = read_dbc_text(path).messages
    lengths = excerpt.lengths[bus]
    is_padded = min(lengths.values()) >= _PADDED_LENGTH
    right, wrong = set(), set()
    for message in messages:
        # Not every J1939 DBC says that it is one, and a truck's senders have other addresses.
        ids = excerpt.ids_of(message.frame_id, False, bus)
        for frame_id in ids or excerpt.ids_of(message.frame_id, True, bus):
            length = lengths[frame_id]
            if length == message.length or (is_padded and length > message.length):
                right.add(frame_id)
            else:
                wrong.add(frame_id)
    score = len(right) - len(wrong - right) / 2
    share = min(score / max(min(len(lengths), len(messages)), 1), 1.0)
    return Fit(path, frozenset(right), score, max(share, 0.0), len(messages))
