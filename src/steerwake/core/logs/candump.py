"""candump's text, in log or screen form. The parser is csrc/candump.c."""

from collections.abc import Iterator

import numpy as np

from steerwake.core.errors import InputError, notices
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
            frames = np.empty(1 << 13, FRAME)
            count = lib.sw_candump_read(
                reader,
                content,
                len(content),
                position,
                ffi.from_buffer("sw_frame[]", frames),
                len(frames),
            )
            yield frames[:count]
        if reader.unreadable > max(1000, reader.lines // 2):
            break
    source.buses[:] = filter(None, map(text, reader.buses))
    source.counts.update(without_data=reader.without_data, unreadable=reader.unreadable)
    if not reader.unreadable:
        return
    where = f"{source.path}, line {reader.first_unreadable_line}"
    if reader.unreadable > max(10, reader.lines // 2):
        raise InputError(f"{where}: most lines are not candump frames; record with candump -l")
    if reader.first_unreadable_line == reader.lines:
        notices.warning("%s: the last line is cut off, and is skipped", where)
    else:
        notices.warning("%s: skipped %d unreadable line(s), from here on", where, reader.unreadable)
