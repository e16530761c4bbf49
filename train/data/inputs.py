"""The inputs that a recipe may choose from."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from steerwake.core.binding.tables import FEATURES, PAPER_FEATURES
from steerwake.core.pipeline import Input
from steerwake.core.signals import ANALOG, FACTS, SIGNALS

FEATURE_IDS = {name: id_ for id_, name in FEATURES.items()}

_LONGEST_SCALE = 3.2  # seconds
_SIZES = 7
_OCTAVES = 4  # of the excursions. Burstiness has one more


def paper_inputs(signals: Sequence[str]) -> tuple[Input, ...]:
    """The 17 features of each signal, with the steering rate and the braking frequency."""
    names = {signal: list(PAPER_FEATURES) for signal in ANALOG}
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
