"""Text logs of frames, through their parsers in C."""

from collections.abc import Iterator

from steerwake.core.binding.decoding import AscLayout, ColumnLayout, LineParser
from steerwake.core.files import text_blocks
from steerwake.core.logs.frames import FrameSource
from steerwake.core.rows import Frames

_MOST_UNREADABLE = 100_000  # lines more than frames, before a file is refused without reading on


def parse_lines(source: FrameSource, layout: AscLayout | ColumnLayout | None) -> Iterator[Frames]:
    """The file's frames in chunks. With no layout, it is candump's text."""
    parser = LineParser(layout, source.buses)
    for block in text_blocks(source.path, source.notify):
        whole_lines = block if block.endswith("\n") else block + "\n"
        for frames in parser.frames(whole_lines.encode()):
            if parser.has_too_many_buses:
                raise source.too_many_buses()
            source.buses[:] = parser.buses
            yield frames
        counts = parser.counts
        source.counts["without_data"] = counts.without_data
        source.counts["events"] = counts.events
        source.counts["unreadable"] = counts.unreadable
        source.first_unreadable = counts.first_unreadable
        if counts.unreadable > _MOST_UNREADABLE + source.counts["frames"]:
            source.conclude()
