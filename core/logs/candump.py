"""candump's text, in log or screen form."""

from collections.abc import Iterator

from steerwake.core.logs.frames import FrameSource
from steerwake.core.logs.text_frames import parse_lines
from steerwake.core.rows import Frames


def read(source: FrameSource) -> Iterator[Frames]:
    """The file's frames in chunks. `source` gets the names of the buses, and the counts."""
    return parse_lines(source, None)
