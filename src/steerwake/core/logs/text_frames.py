"""Text logs of frames, through their parsers in C."""

from collections.abc import Callable, Iterator

import numpy as np

from steerwake.core.files import text_blocks
from steerwake.core.logs.frames import FrameSource
from steerwake.core.native import FRAME, Frames, ffi, text

_MOST_UNREADABLE = 100_000  # lines more than frames, before a file is refused without reading on
_FRAMES_A_CHUNK = 1 << 15


def parse_lines(
    source: FrameSource, parser: Callable[..., int], *layout: object
) -> Iterator[Frames]:
    """The frames that the C function `parser` finds. `layout` is its first argument, if any."""
    lines = ffi.new("sw_lines *")
    for index, name in enumerate(source.buses):
        lines.buses[index] = name.encode()
    for block in text_blocks(source.path, source.notify):
        content = (block if block.endswith("\n") else block + "\n").encode()
        position = ffi.new("size_t *")
        while position[0] < len(content):
            frames = np.empty(_FRAMES_A_CHUNK, FRAME)
            target = ffi.from_buffer("sw_frame[]", frames)
            count = parser(*layout, lines, content, len(content), position, target, len(frames))
            if lines.too_many_buses:
                raise source.too_many_buses()
            source.buses[:] = [name for name in map(text, lines.buses) if name]
            yield frames[:count]
        source.counts["without_data"] = lines.without_data
        source.counts["events"] = lines.events
        source.counts["unreadable"] = lines.unreadable
        source.first_unreadable = lines.first_unreadable
        if lines.unreadable > _MOST_UNREADABLE + source.counts["frames"]:
            source.conclude()
