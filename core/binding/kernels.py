"""The vector paths that this CPU can run, and the paper's features on them."""

import os
from itertools import count, takewhile

import numpy as np
from numpy.typing import ArrayLike

from steerwake.core.binding.native import check, ffi, lib, text
from steerwake.core.binding.tables import MAX_WINDOW, MIN_WINDOW, PAPER_FEATURES
from steerwake.core.errors import InputError, suggest
from steerwake.core.rows import Floats

_BY_NAME = {
    text(lib.sw_kernels_name(kernels)): kernels
    for kernels in takewhile(bool, map(lib.sw_kernels_at, count()))
}
KERNELS = tuple(_BY_NAME)  # the fastest first
DEFAULT_KERNELS = os.environ.get("STEERWAKE_KERNELS") or KERNELS[0]

# Looked up once, as a small window takes less time than these lookups.
_FLOATS = ffi.typeof("float[]")
_from_buffer = ffi.from_buffer


def kernels_named(name: str) -> object:
    """A pointer to their sw_kernels."""
    if name not in _BY_NAME:
        raise InputError(f"this CPU has no {name!r} kernels; {suggest(name, KERNELS)}")
    return _BY_NAME[name]


def window_features(x: ArrayLike, kernels: str = DEFAULT_KERNELS) -> Floats:
    """[..., samples] to [..., 17], in the order of FEATURE_NAMES."""
    windows = np.ascontiguousarray(x, np.float32)
    samples = windows.shape[-1]
    if not MIN_WINDOW <= samples <= MAX_WINDOW:
        raise InputError(f"a window has {MIN_WINDOW} to {MAX_WINDOW} samples, not {samples}")
    features = np.empty((*windows.shape[:-1], len(PAPER_FEATURES)), np.float32)
    scratch = np.empty(lib.sw_features_scratch(samples), np.float32)
    status = lib.sw_window_features(
        kernels_named(kernels),
        _from_buffer(_FLOATS, windows),
        windows.size // samples,
        samples,
        _from_buffer(_FLOATS, features),
        _from_buffer(_FLOATS, scratch),
    )
    if status:
        check(status, "the window")
    return features
