"""The vector paths of the C core that this CPU can run."""

import os
from itertools import count, takewhile
from typing import Any

from steerwake.core.errors import InputError, suggest
from steerwake.core.native import lib, text

KERNELS: dict[str, Any] = {
    text(lib.sw_kernels_name(kernels)): kernels
    for kernels in takewhile(bool, map(lib.sw_kernels_at, count()))
}
DEFAULT = os.environ.get("STEERWAKE_KERNELS") or next(iter(KERNELS))


def kernels_named(name: str) -> Any:
    if name not in KERNELS:
        raise InputError(f"this CPU has no {name!r} kernels; {suggest(name, KERNELS)}")
    return KERNELS[name]
