"""The 17 features from their definition, with PyWavelets in float64."""

import numpy as np
import pywt

PATHS = ("aaa", "aad", "add", "ada", "dda", "ddd", "dad", "daa")


def entropy(weights):
    total = weights.sum(axis=-1, keepdims=True)
    p = weights / np.where(total > 0, total, 1)
    return -(p * np.log(np.where(p > 0, p, 1))).sum(axis=-1)


def ratio(above, below):
    return above / np.where(below > 0, below, np.inf)


def bands_of(centered):
    nodes = {"": centered}
    for path in ("", "a", "d", "aa", "ad", "da", "dd"):
        nodes[path + "a"], nodes[path + "d"] = pywt.dwt(nodes[path], "db6", "symmetric")
    bands = []
    for path in PATHS:
        band = nodes[path]
        for depth in (2, 1, 0):
            pair = (band, None) if path[depth] == "a" else (None, band)
            band = pywt.idwt(*pair, "db6", "symmetric")[..., : nodes[path[:depth]].shape[-1]]
        bands.append(band)
    return np.stack(bands, axis=-2)


def reference_features(x, dtype=np.float64):
    """[..., samples] to [..., 17]."""
    x = np.asarray(x, dtype)
    spread = np.ptp(x, axis=-1)
    mean = np.where(spread > 0, x.mean(axis=-1), x[..., 0])[..., None]
    centered = x - mean
    square = centered * centered
    m2, m3, m4 = (power.mean(axis=-1) for power in (square, square * centered, square * square))
    bands = bands_of(centered)
    bands[..., 0, :] += mean
    energy = bands * bands
    abs_mean, rms = np.abs(x).mean(axis=-1), np.sqrt((x * x).mean(axis=-1))
    return np.stack(
        [
            entropy(energy.sum(axis=-1)),
            *np.moveaxis(entropy(np.maximum(energy, 1e-9 * m2[..., None, None])), -1, 0),
            entropy(np.linalg.svd(bands, compute_uv=False)),
            spread,
            abs_mean,
            m2,
            rms,
            ratio(m3, m2**1.5),
            ratio(m4, m2**2),
            ratio(rms, abs_mean),
        ],
        axis=-1,
    )
