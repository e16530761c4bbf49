"""The compiled C core, and its structs as NumPy types."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steerwake.core import _native  # type: ignore[attr-defined]
from steerwake.core.errors import InputError

ffi: Any = _native.ffi
lib: Any = _native.lib

Floats = NDArray[np.float32]
Rows = NDArray[np.void]
Frames = NDArray[np.void]

MICROSECONDS = 1_000_000
ROW = np.dtype([("time", "i8"), ("values", "f4", lib.SW_SIGNALS)], align=True)
FRAME = np.dtype(
    [("time", "i8"), ("id", "u4"), ("bus", "u1"), ("length", "u1"), ("data", "u1", 64)], align=True
)


def text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def check(status: int, subject: object) -> None:
    if status != lib.SW_OK:
        raise InputError(f"{subject}: {text(lib.sw_status_text(status))}")


def empty_rows(times: NDArray[np.int64] | list[int]) -> Rows:
    rows = np.empty(len(times), ROW)
    rows["time"] = times
    rows["values"] = np.nan
    return rows


END_OF_LOG = empty_rows([lib.SW_END_OF_LOG])


def joined(chunks: Iterable[Rows]) -> Rows:
    return np.concatenate([np.empty(0, ROW), *chunks])
