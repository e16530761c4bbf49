"""The features of a window, and the table of them that a model carries."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from steerwake.core.errors import InputError
from steerwake.core.native import Floats, check, ffi, lib
from steerwake.core.signals import ANALOG, SIGNALS
from steerwake.edge.kernels import DEFAULT, kernels_named

_MOMENTS = (
    "peak_to_peak",
    "abs_mean",
    "variance",
    "rms",
    "skewness",
    "kurtosis",
    "waveform_factor",
)
FEATURE_NAMES = (
    "energy_entropy",
    *(f"scale_entropy_{band}" for band in range(8)),
    "singular_entropy",
    *_MOMENTS,
)
# By sw_feature.
_NAMES = (*FEATURE_NAMES, *(f"rate_{name}" for name in _MOMENTS), "presses")

_FLOATS = ffi.typeof("float[]")
_from_buffer = ffi.from_buffer


def window_features(x: ArrayLike, kernels: str = DEFAULT) -> Floats:
    """[..., samples] to [..., 17], in the order of FEATURE_NAMES."""
    windows = np.ascontiguousarray(x, np.float32)
    samples = windows.shape[-1]
    if not lib.SW_MIN_WINDOW <= samples <= lib.SW_MAX_WINDOW:
        raise InputError(
            f"a window has {lib.SW_MIN_WINDOW} to {lib.SW_MAX_WINDOW} samples, not {samples}"
        )
    features = np.empty((*windows.shape[:-1], len(FEATURE_NAMES)), np.float32)
    scratch = np.empty(lib.sw_features_scratch(samples), np.float32)
    if status := lib.sw_window_features(
        kernels_named(kernels),
        _from_buffer(_FLOATS, windows),
        windows.size // samples,
        samples,
        _from_buffer(_FLOATS, features),
        _from_buffer(_FLOATS, scratch),
    ):
        check(status, "the window")
    return features


class Input(NamedTuple):
    """One input of a network, as in sw_input."""

    signal: int
    feature: int
    octave: int = 0
    variant: int = 0
    level: float = 0.0

    @property
    def name(self) -> str:
        return f"{SIGNALS[self.signal]}.{_NAMES[self.feature]}"


def paper_inputs(signals: Iterable[str]) -> tuple[Input, ...]:
    """The 17 features of each signal, with the steering rate and the braking frequency."""
    counts = dict.fromkeys(ANALOG, range(lib.SW_WINDOW_FEATURES))
    counts |= {
        "steering_angle": range(lib.SW_PRESSES),
        "brake": range(lib.SW_PRESSES, lib.SW_PRESSES + 1),
    }
    return tuple(
        Input(SIGNALS.index(signal), feature)
        for signal in signals
        for feature in counts.get(signal, ())
    )
