"""The features from their definitions, with PyWavelets and NumPy."""

import numpy as np
import pywt

from steerwake.edge import FEATURE_NAMES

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
            entropy(np.sqrt(np.linalg.eigvalsh(bands @ bands.swapaxes(-1, -2)).clip(0))),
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


def reference_motion(x, entry):
    """One excursion or burstiness feature of [..., samples]."""
    width, lag = 1 << entry.octave, 1 << (entry.octave + entry.variant)
    means = np.lib.stride_tricks.sliding_window_view(np.asarray(x, "f8"), width, -1).mean(axis=-1)
    steps = means[..., lag:] - means[..., :-lag]
    if "burstiness" in entry.name:
        return np.log(np.abs(steps) + entry.level).std(axis=-1)
    out, back = steps[..., :-lag], steps[..., lag:]
    returned = (out * back < 0) & (np.minimum(np.abs(out), np.abs(back)) > entry.level)
    return np.sqrt(returned.mean(axis=-1))


def reference_slow(x, entry):
    """One feature of the packet tree of a window that is averaged down."""
    width = 1 << entry.octave
    slow = np.asarray(x[len(x) % width :], "f8").reshape(-1, width).mean(axis=1)
    slow -= slow.mean()
    name = entry.name.split(".slow_")[1].split("_by_")[0]
    if name.startswith("band"):
        sizes = np.sort(np.abs(bands_of(slow)[int(name[-1])]))
        return np.log(sizes[len(sizes) // 2] + entry.level)
    return reference_features(slow)[FEATURE_NAMES.index(name)]
