"""The 17 features, against PyWavelets with NumPy."""

import numpy as np
from reference import reference_features
from timing import against_best

from steerwake.edge import window_features


def peers(x):
    return {
        f"PyWavelets, {t}": lambda t=t: reference_features(x, t) for t in ("float32", "float64")
    }


def results(folder):
    rng = np.random.default_rng(0)
    for job, calls, shape in (
        ("6 × 256, one window a call", 1, (6, 256)),
        ("6 × 256, a window of 200 a call", 200, (200, 6, 256)),
        ("1 × 33", 1, (1, 33)),
        ("3 × 1,000", 1, (3, 1000)),
    ):
        x = rng.normal(size=shape).cumsum(axis=-1).astype(np.float32)
        yield against_best(f"features, {job}", lambda x=x: window_features(x), peers(x), calls)
