"""Vector's BLF, through python-can."""

import struct
import zlib
from collections.abc import Iterator
from itertools import islice

import numpy as np
from can.io import blf

from steerwake.core.errors import InputError, notices
from steerwake.core.files import open_bytes
from steerwake.core.logs.frames import FrameSource
from steerwake.core.native import FRAME, MICROSECONDS, Frames, lib

_LARGEST_CONTAINER = 1 << 26  # Vector's own are 128 kB
_PACKED = struct.Struct("=dIBB64s2x")  # FRAME, with the time still in seconds


def _check_containers(source: FrameSource) -> None:
    """python-can unzips without a limit, and skips a container that it cannot read."""
    with open_bytes(source.path) as file:
        file.read(struct.unpack("<4xL", file.read(8))[0] - 8)
        while head := file.read(blf.OBJ_HEADER_BASE_STRUCT.size):
            signature, _, _, size, kind = blf.OBJ_HEADER_BASE_STRUCT.unpack(head)
            if signature != b"LOBJ" or not len(head) <= size <= _LARGEST_CONTAINER:
                raise blf.BLFParseError("an object has no valid header")
            body = file.read(size - len(head))
            if len(body) < size - len(head):
                raise struct.error("the file ends inside an object")
            file.read(size % 4)
            if kind != blf.LOG_CONTAINER:
                source.counts["events"] += 1
            elif (method := blf.LOG_CONTAINER_STRUCT.unpack_from(body)[0]) == blf.ZLIB_DEFLATE:
                stream = zlib.decompressobj()
                stream.decompress(body[blf.LOG_CONTAINER_STRUCT.size :], _LARGEST_CONTAINER)
                if stream.unconsumed_tail:
                    raise blf.BLFParseError(f"a container is over {_LARGEST_CONTAINER >> 20} MB")
            elif method != blf.NO_COMPRESSION:
                raise blf.BLFParseError(f"compression method {method} is unknown")


def _packed_frames(source: FrameSource) -> Iterator[bytes]:
    try:
        _check_containers(source)
    except struct.error:
        notices.warning("%s: is cut off; read as far as it goes", source.path)
    pack, extended = _PACKED.pack, lib.SW_EXTENDED_ID
    try:
        for m in blf.BLFReader(open_bytes(source.path)):  # type: ignore[arg-type]
            if m.is_error_frame or m.is_remote_frame:
                source.counts["without_data"] += 1
            else:
                frame_id = m.arbitration_id | extended * m.is_extended_id
                yield pack(m.timestamp, frame_id, m.channel & 0xFF, min(len(m.data), 64), m.data)  # type: ignore[operator]
    except struct.error:
        return  # the cut-off end


def read(source: FrameSource) -> Iterator[Frames]:
    packed = _packed_frames(source)
    try:
        while content := bytearray().join(islice(packed, 1 << 15)):
            frames = np.frombuffer(content, FRAME)
            frames["time"] = np.rint(frames["time"].view(np.float64) * MICROSECONDS)
            frames["bus"] = source.numbered_buses(frames["bus"])
            yield frames
    except (blf.BLFParseError, zlib.error) as error:
        raise InputError(f"{source.path}: is a damaged BLF file: {error}; copy it again") from error
