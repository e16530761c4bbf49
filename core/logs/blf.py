"""Vector's BLF: zipped containers of objects, which NumPy takes apart a few megabytes at a time.

python-can reads the file's header. Its frame-by-frame reader is ten times slower, unzips without a
limit, and passes over what it cannot read without a count. The tests compare the two.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np
from can.io import blf
from numpy.typing import NDArray

from steerwake.core.binding.tables import EXTENDED_ID
from steerwake.core.errors import InputError
from steerwake.core.files import BLOCK, open_bytes
from steerwake.core.logs.frames import FrameSource
from steerwake.core.notices import Notice
from steerwake.core.rows import FRAME, MICROSECONDS, Frames

_LARGEST = 1 << 26  # of a container or an object; Vector's own containers are 128 kB
_HEADER = 32  # the shortest that has a time
_ERRORS = (2, blf.CAN_ERROR_EXT, 104)
# Offsets in an object's header.
_HEADER_SIZE_AT, _SIZE_AT, _KIND_AT, _FLAGS_AT, _TIME_AT = 4, 8, 12, 16, 24
_BASE_HEADER = 16  # the part that every object has
# Offsets in a frame's body.
_ID_AT, _EXTENSION_AT = 4, 35
_PADDING = 256  # room to look past the end of a short object


class _Layout(NamedTuple):
    """The offsets in a frame's body that depend on its kind."""

    flags_at: int
    remote_flag: int
    length_at: int
    data_at: int
    most_bytes: int


_LAYOUTS = {
    blf.CAN_MESSAGE: _Layout(2, 0x80, 3, 8, 8),
    blf.CAN_MESSAGE2: _Layout(2, 0x80, 3, 8, 8),
    blf.CAN_FD_MESSAGE: _Layout(2, 0x80, 14, 20, 64),
    blf.CAN_FD_MESSAGE_64: _Layout(12, 0x10, 2, 40, 64),
}


def _contents(file: IO[bytes], source: FrameSource) -> Iterator[bytes]:
    """The unzipped content of each container. An object may run on from one into the next."""
    base = blf.OBJ_HEADER_BASE_STRUCT
    while len(head := file.read(base.size)) == base.size:
        signature, _, _, size, kind = base.unpack(head)
        if signature != b"LOBJ" or not _HEADER <= size <= _LARGEST:
            raise blf.BLFParseError("a container has no valid header")
        body = file.read(size - base.size)
        file.read(size % 4)
        if len(body) < size - base.size:
            source.notify(Notice(source.path, "is cut off; read as far as it goes"))
        method = int.from_bytes(body[:2], "little")
        content = body[blf.LOG_CONTAINER_STRUCT.size :]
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
    """The number of NumPy type `kind` that begins at each of these bytes."""
    at_every_byte = np.ndarray(len(data) - 8, kind, data, strides=1)
    return at_every_byte[at].astype(np.int64)


def _whole_objects(data: NDArray[np.uint8], length: int) -> tuple[NDArray[np.int64], int]:
    """Where each object that ends within `length` starts, and where the last of them ends."""
    searched = max(length - _BASE_HEADER + 1, 0)
    starts = np.flatnonzero(data[:searched] == ord("L"))
    starts = starts[_numbers(data, starts, "<u4") == int.from_bytes(b"LOBJ", "little")]
    ends = starts + np.maximum(_numbers(data, starts + _SIZE_AT, "<u4"), _BASE_HEADER)
    if (starts[1:] < ends[:-1]).any():  # a payload holds the signature too
        is_object = _outside_earlier_objects(starts, ends)
        starts, ends = starts[is_object], ends[is_object]
    gaps = np.r_[starts, searched] - np.r_[0, ends]  # before each object, and after the last
    if (gaps >= 8).any() or (ends - starts > _LARGEST).any():
        raise blf.BLFParseError("an object does not follow the one before")
    is_whole = ends <= length
    return starts[is_whole], int(ends[is_whole].max(initial=0))


def _outside_earlier_objects(
    starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> NDArray[np.bool_]:
    is_outside = np.zeros(len(starts), bool)
    previous_end = 0
    for index, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        if start >= previous_end:
            is_outside[index] = True
            previous_end = end
    return is_outside


def _frames(data: Any, starts: NDArray[np.int64], began: int, source: FrameSource) -> Frames:
    """The data frames among the objects at `starts`. The other objects are counted."""
    kinds = _numbers(data, starts + _KIND_AT, "<u4")
    bodies = starts + np.minimum(_numbers(data, starts + _HEADER_SIZE_AT, "<u2"), 64)
    layouts = np.zeros((len(starts), len(_Layout._fields)), np.int64)
    for kind, layout in _LAYOUTS.items():
        layouts[kinds == kind] = layout

    flags_at, remote_flag, _, _, _ = layouts.T
    is_frame = remote_flag > 0
    is_remote = (data[bodies + flags_at] & remote_flag) != 0
    has_data = is_frame & ~is_remote
    without_data = int(is_remote.sum() + np.isin(kinds, _ERRORS).sum())
    events = len(starts) - int(has_data.sum()) - without_data
    source.counts.update(without_data=without_data, events=events)

    starts, bodies, kinds = starts[has_data], bodies[has_data], kinds[has_data]
    _, _, length_at, data_at, most_bytes = layouts[has_data].T
    frames = np.zeros(len(starts), FRAME)
    frames["time"] = began + _microseconds(data, starts)
    frames["id"] = _numbers(data, bodies + _ID_AT, "<u4") & (EXTENDED_ID | 0x1FFFFFFF)
    frames["bus"] = source.numbered_buses(data[bodies] - 1)
    frames["length"] = np.minimum(data[bodies + length_at], most_bytes)

    # An object can hold fewer bytes than it claims; Vector's own tools read zeros there.
    extension_at = np.where(kinds == blf.CAN_FD_MESSAGE_64, data[bodies + _EXTENSION_AT], 0)
    sizes = _numbers(data, starts + _SIZE_AT, "<u4")
    payload_starts = bodies + data_at
    payload_ends = starts + np.where(extension_at, extension_at, sizes)
    width = int(frames["length"].max(initial=1))
    payloads = np.lib.stride_tricks.sliding_window_view(data, width)[payload_starts]
    is_held = np.arange(width) < (payload_ends - payload_starts)[:, None]
    frames["data"][:, :width] = payloads * is_held
    return frames


def _microseconds(data: NDArray[np.uint8], starts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The time of each object, since the log began."""
    stamps = _numbers(data, starts + _TIME_AT, "<u8")
    in_tens = _numbers(data, starts + _FLAGS_AT, "<u4") == 1  # of microseconds; else nanoseconds
    return np.where(in_tens, stamps * 10, (stamps + 500) // 1000)


def read(source: FrameSource) -> Iterator[Frames]:
    """The file's frames in chunks. `source` gets the names of the buses, and the counts."""
    try:
        with open_bytes(source.path, source.notify) as file:
            began = round(blf.BLFReader(file).start_timestamp * MICROSECONDS)  # type: ignore[arg-type]
            waiting = bytearray()
            for content in chain(_contents(file, source), [None]):  # None marks the end
                waiting += content or b""
                if content is None or len(waiting) >= BLOCK:
                    data = np.frombuffer(waiting + bytes(_PADDING), np.uint8)
                    starts, end = _whole_objects(data, len(waiting))
                    yield _frames(data, starts, began, source)
                    del waiting[:end]
    except (blf.BLFParseError, zlib.error, struct.error, ValueError) as error:
        raise InputError(f"{source.path}: is a damaged BLF file: {error}; copy it again") from error
