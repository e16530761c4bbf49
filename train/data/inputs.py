"""The inputs that a recipe may choose from."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from steerwake.core.binding.tables import FEATURES, MIN_WINDOW, PAPER_FEATURES
from steerwake.core.pipeline import Input
from steerwake.core.signals import ANALOG, FACTS, SIGNALS, STEERING_SIDE

FEATURE_IDS = {name: id_ for id_, name in FEATURES.items()}

_LONGEST_SCALE = 3.2  # seconds
_SIZES = 7
_OCTAVES = 4  # of the excursions. Burstiness has one more
_SLOW_RATE = 1.25  # Hz, at which weaving falls in the second and third bands

MEAN_SPEED = Input(SIGNALS.index("speed"), FEATURE_IDS["abs_mean"])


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


def slow_inputs(signals: Sequence[str], rate: float, window: int) -> tuple[Input, ...]:
    """The db6 bands and their entropies, of each steering-side signal averaged down."""
    octave = min(round(math.log2(rate / _SLOW_RATE)), int(math.log2(window / MIN_WINDOW)))
    inputs = []
    for signal in STEERING_SIDE:
        floor = float(np.float32(FACTS[signal].smallest_move / 16))
        for name, feature in FEATURE_IDS.items():
            if signal in signals and name.startswith("slow_"):
                level = floor if name.startswith("slow_band") else 0.0
                inputs.append(Input(SIGNALS.index(signal), feature, max(octave, 0), 0, level))
    return tuple(inputs)


def about_weaving(inputs: Sequence[Input]) -> tuple[Input, ...]:
    """Of these, the steering side's slowest excursions and its bands of weaving."""
    excursions = FEATURE_IDS["excursions"]
    slowest = max((entry.octave for entry in inputs if entry.feature == excursions), default=0)

    def shows_weaving(entry: Input) -> bool:
        if entry.feature == excursions:
            return entry.octave >= slowest - 1
        return FEATURES[entry.feature] in ("slow_band_1", "slow_band_2")

    steering = (entry for entry in inputs if SIGNALS[entry.signal] in STEERING_SIDE)
    return tuple(filter(shows_weaving, steering))
