"""candump's text, in log or screen form. The parser is csrc/candump.c."""

from collections.abc import Iterator

import numpy as np

from steerwake.core.files import text_blocks
from steerwake.core.logs.frames import FrameSource
from steerwake.core.native import FRAME, Frames, ffi, lib, text


def read(source: FrameSource) -> Iterator[Frames]:
    reader = ffi.new("sw_candump *")
    for index, name in enumerate(source.buses):
        reader.buses[index] = name.encode()
    for block in text_blocks(source.path):
        content = (block if block.endswith("\n") else block + "\n").encode()
        position = ffi.new("size_t *")
        while position[0] < len(content):
            frames = np.empty(1 << 15, FRAME)
            count = lib.sw_candump_read(
                reader,
                content,
                len(content),
                position,
                ffi.from_buffer("sw_frame[]", frames),
                len(frames),
            )
            source.buses[:] = filter(None, map(text, reader.buses))
            yield frames[:count]
        if unreadable := reader.unreadable - source.counts["unreadable"]:
            source.skip([reader.first_unreadable_line], unreadable)
    source.counts["without_data"] = reader.without_data
