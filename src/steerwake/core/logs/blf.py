"""Vector's BLF: zipped containers of objects, which NumPy takes apart a few megabytes at a time.

python-can reads the file's header. Its frame-by-frame reader is ten times slower, unzips without a
limit, and passes over what it cannot read without a count. The tests compare the two.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import numpy as np
from can.io import blf
from numpy.typing import NDArray

from steerwake.core.errors import InputError
from steerwake.core.files import BLOCK, open_bytes
from steerwake.core.logs.frames import FrameSource
from steerwake.core.native import FRAME, MICROSECONDS, Frames, lib
from steerwake.core.notices import Notice

_LARGEST = 1 << 26  # of a container or an object; Vector's own containers are 128 kB
_HEADER = 32  # the shortest that has a time
_ERRORS = (2, blf.CAN_ERROR_EXT, 104)
# Offsets in an object's body: of the byte with the remote flag, that flag, the length and the data.
_LAYOUTS = {
    blf.CAN_MESSAGE: (2, 0x80, 3, 8),
    blf.CAN_MESSAGE2: (2, 0x80, 3, 8),
    blf.CAN_FD_MESSAGE: (2, 0x80, 14, 20),
    blf.CAN_FD_MESSAGE_64: (12, 0x10, 2, 40),
}


def _contents(file: IO[bytes], source: FrameSource) -> Iterator[bytes]:
    """Of each container. An object may run on from one into the next."""
    base = blf.OBJ_HEADER_BASE_STRUCT
    while len(head := file.read(base.size)) == base.size:
        signature, _, _, size, kind = base.unpack(head)
        if signature != b"LOBJ" or not _HEADER <= size <= _LARGEST:
            raise blf.BLFParseError("a container has no valid header")
        body = file.read(size - base.size)
        file.read(size % 4)
        if len(body) < size - base.size:
            source.notify(Notice(source.path, "is cut off; read as far as it goes"))
        method, content = int.from_bytes(body[:2], "little"), body[blf.LOG_CONTAINER_STRUCT.size :]
        if kind != blf.LOG_CONTAINER:
            yield head + body
        elif method == blf.NO_COMPRESSION:
            yield content
        else:
            stream = zlib.decompressobj()
            yield stream.decompress(content, _LARGEST)
            if stream.unconsumed_tail:
                raise blf.BLFParseError(f"a container is over {_LARGEST >> 20} MB")


def _numbers(data: NDArray[np.uint8], at: NDArray[np.int64], kind: str) -> NDArray[np.int64]:
    at_every_byte = np.ndarray(len(data) - 8, kind, data, strides=1)
    return at_every_byte[at].astype(np.int64)


def _whole_objects(data: NDArray[np.uint8], length: int) -> tuple[NDArray[np.int64], int]:
    """Where each starts, and where the last ends."""
    starts = np.flatnonzero(data[: max(length - 15, 0)] == ord("L"))
    starts = starts[_numbers(data, starts, "<u4") == int.from_bytes(b"LOBJ", "little")]
    ends = starts + np.maximum(_numbers(data, starts + 8, "<u4"), 16)
    if (starts[1:] < ends[:-1]).any():  # a payload holds the signature too
        real, end = np.zeros(len(starts), bool), 0
        for index, (start, own_end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            real[index], end = start >= end, own_end if start >= end else end
        starts, ends = starts[real], ends[real]
    if (np.r_[starts, max(length - 15, 0)] - np.r_[0, ends] >= 8).any() or (
        ends - starts > _LARGEST
    ).any():
        raise blf.BLFParseError("an object does not follow the one before")
    return starts[ends <= length], int(ends[ends <= length].max(initial=0))


def _frames(data: Any, starts: NDArray[np.int64], began: int, source: FrameSource) -> Frames:
    kinds = _numbers(data, starts + 12, "<u4")
    layouts = np.zeros((len(starts), 4), np.int64)
    for kind, layout in _LAYOUTS.items():
        layouts[kinds == kind] = layout
    bodies = starts + np.minimum(_numbers(data, starts + 4, "<u2"), 64)
    is_frame = layouts[:, 1] > 0
    has_data = is_frame & (data[bodies + layouts[:, 0]] & layouts[:, 1] == 0)
    without_data = int((is_frame & ~has_data).sum() + np.isin(kinds, _ERRORS).sum())
    source.counts.update(
        without_data=without_data, events=len(starts) - int(has_data.sum()) - without_data
    )

    starts, bodies, kinds, (*_, length_at, data_at) = (
        starts[has_data],
        bodies[has_data],
        kinds[has_data],
        layouts[has_data].T,
    )
    frames, stamps = np.zeros(len(starts), FRAME), _numbers(data, starts + 24, "<u8")
    in_tens = _numbers(data, starts + 16, "<u4") == 1  # of microseconds; otherwise nanoseconds
    frames["time"] = began + np.where(in_tens, stamps * 10, (stamps + 500) // 1000)
    frames["id"] = _numbers(data, bodies + 4, "<u4") & (lib.SW_EXTENDED_ID | 0x1FFFFFFF)
    frames["bus"] = source.numbered_buses(data[bodies] - 1)
    frames["length"] = np.minimum(data[bodies + length_at], np.where(data_at == 8, 8, 64))
    # An object can hold fewer bytes than it claims; Vector's own tools read zeros there.
    extension = np.where(kinds == blf.CAN_FD_MESSAGE_64, data[bodies + 35], 0)
    held = (
        starts
        + np.where(extension, extension, _numbers(data, starts + 8, "<u4"))
        - bodies
        - data_at
    )
    width = int(frames["length"].max(initial=1))
    payloads = np.lib.stride_tricks.sliding_window_view(data, width)[bodies + data_at]
    frames["data"][:, :width] = payloads * (np.arange(width) < held[:, None])
    return frames


def read(source: FrameSource) -> Iterator[Frames]:
    try:
        with open_bytes(source.path, source.notify) as file:
            began = round(blf.BLFReader(file).start_timestamp * MICROSECONDS)  # type: ignore[arg-type]
            waiting = bytearray()
            for content in chain(_contents(file, source), [None]):
                waiting += content or b""
                if content is None or len(waiting) >= BLOCK:
                    # With room to look past the end of a short object.
                    data = np.frombuffer(waiting + bytes(256), np.uint8)
                    starts, end = _whole_objects(data, len(waiting))
                    yield _frames(data, starts, began, source)
                    del waiting[:end]
    except (blf.BLFParseError, zlib.error, struct.error, ValueError) as error:
        raise InputError(f"{source.path}: is a damaged BLF file: {error}; copy it again") from error
