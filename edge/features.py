"""The features of a window, and the table of them that a model carries."""

import math
from collections.abc import Sequence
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
_NAMES = (
    *FEATURE_NAMES,
    *(f"rate_{name}" for name in _MOMENTS),
    "presses",
    "excursions",
    "burstiness",
)

_LONGEST_SCALE = 3.2  # seconds
_RUNGS = 7
# About a sensor's resolution, and no multiple of a usual one, so that no size ties with a rung.
_SMALLEST_MOVE = {
    "steering_angle": 0.131,
    "speed": 0.131,
    "throttle": 0.37,
    "accel_long": 0.0263,
    "accel_lat": 0.0263,
    "yaw_rate": 0.0657,
}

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
        name = f"{SIGNALS[self.signal]}.{_NAMES[self.feature]}"
        width = 1 << self.octave
        return f"{name}_{width}_{width << self.variant}_{self.level:g}" if self.level else name


def paper_inputs(signals: Sequence[str]) -> tuple[Input, ...]:
    """The 17 features of each signal, with the steering rate and the braking frequency."""
    inputs = [
        Input(index, feature)
        for index, signal in enumerate(ANALOG)
        if signal in signals
        for feature in range(lib.SW_PRESSES if signal == "steering_angle" else len(FEATURE_NAMES))
    ]
    if "brake" in signals:
        inputs.append(Input(SIGNALS.index("brake"), lib.SW_PRESSES))
    return tuple(inputs)


def motion_inputs(signals: Sequence[str], rate: float, window: int) -> tuple[Input, ...]:
    """Excursions over a ladder of sizes, and burstiness, at time scales up to about 3 s."""
    top = min(round(math.log2(_LONGEST_SCALE * rate)), int(math.log2(window / 6)))
    inputs = []
    for index, signal in enumerate(ANALOG):
        ladder = (_SMALLEST_MOVE[signal] * 2.0 ** np.arange(_RUNGS)).astype(np.float32).tolist()
        for octave in range(max(top - 4, 0), top + 1) if signal in signals else ():
            inputs.append(Input(index, lib.SW_BURSTINESS, octave, 0, ladder[0] / 4))
            if octave > top - 4:
                inputs += [
                    Input(index, lib.SW_EXCURSIONS, octave, variant, level)
                    for variant in (0, 1)
                    for level in ladder
                ]
    return tuple(inputs)
