"""The 17 features, against PyWavelets with NumPy."""

from functools import partial

import numpy as np
from reference import reference_features
from timing import against_best

from steerwake.edge import window_features


def peers(windows):
    return {
        f"PyWavelets, {dtype}": partial(reference_features, windows, dtype)
        for dtype in ("float32", "float64")
    }


def results(folder):
    rng = np.random.default_rng(0)
    for job, calls, shape in (
        ("6 × 256, one window a call", 1, (6, 256)),
        ("6 × 256, a window of 200 a call", 200, (200, 6, 256)),
        ("1 × 33", 1, (1, 33)),
        ("3 × 1,000", 1, (3, 1000)),
    ):
        windows = rng.normal(size=shape).cumsum(axis=-1).astype(np.float32)
        ours = partial(window_features, windows)
        yield against_best(f"features, {job}", ours, peers(windows), per=calls)
