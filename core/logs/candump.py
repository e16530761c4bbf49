"""candump's text, in log or screen form."""

from collections.abc import Iterator

from steerwake.core.binding.decoding import CandumpLayout, LineParser, times_are_deltas
from steerwake.core.files import head_of
from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.text_frames import parse_lines
from steerwake.core.notices import Notice
from steerwake.core.rows import Frames


def read(source: FrameSource) -> Iterator[Frames]:
    """The file's frames in chunks. `source` gets the names of the buses, and the counts."""
    head = head_of(source.path, source.notify) + "\n"
    deltas = times_are_deltas(next(LineParser(CandumpLayout(), []).frames(head.encode())))
    if deltas:
        source.notify(
            Notice(source.path, "its times are the deltas of candump -td, and are summed")
        )
    return parse_lines(source, CandumpLayout(deltas))
