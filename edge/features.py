"""The features of a window, and the table of them that a model carries."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from steerwake.core.errors import InputError
from steerwake.core.native import Floats, check, ffi, lib, text
from steerwake.core.signals import ANALOG, FACTS, SIGNALS
from steerwake.edge.kernels import DEFAULT, kernels_named

# Every feature that the core has, by its ID.
_NAMES = {id_: text(name) for id_ in range(256) if (name := lib.sw_feature_name(id_))}
FEATURE_IDS = {name: id_ for id_, name in _NAMES.items()}
FEATURE_NAMES = tuple(_NAMES[id_] for id_ in range(lib.SW_WINDOW_FEATURES))

_LONGEST_SCALE = 3.2  # seconds
_SIZES = 7
_OCTAVES = 4  # of the excursions. Burstiness has one more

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
    names = {signal: list(FEATURE_NAMES) for signal in ANALOG}
    names["steering_angle"] += [name for name in FEATURE_IDS if name.startswith("rate_")]
    names["brake"] = ["presses"]
    return tuple(
        Input(SIGNALS.index(signal), FEATURE_IDS[name])
        for signal in names
        if signal in signals
        for name in names[signal]
    )


def _motion_inputs_of(signal: str, top_octave: int) -> Iterator[Input]:
    index, excursions = SIGNALS.index(signal), FEATURE_IDS["excursions"]
    sizes = FACTS[signal].smallest_move * 2.0 ** np.arange(_SIZES)
    levels = sizes.astype(np.float32).tolist()
    for octave in range(max(top_octave - _OCTAVES, 0), top_octave + 1):
        yield Input(index, FEATURE_IDS["burstiness"], octave, 0, levels[0] / 4)
        if octave > top_octave - _OCTAVES:
            for variant, level in product((0, 1), levels):
                yield Input(index, excursions, octave, variant, level)


def motion_inputs(signals: Sequence[str], rate: float, window: int) -> tuple[Input, ...]:
    """Excursions of doubling sizes, and burstiness, at time scales up to about 3 s."""
    top_octave = min(round(math.log2(_LONGEST_SCALE * rate)), int(math.log2(window / 6)))
    return tuple(
        entry
        for signal in ANALOG
        if signal in signals
        for entry in _motion_inputs_of(signal, top_octave)
    )
