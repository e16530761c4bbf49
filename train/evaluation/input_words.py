"""A model's inputs in plain words, ranked by how much they count."""

from collections.abc import Sequence
from typing import NamedTuple

from steerwake.core.binding.tables import FEATURES
from steerwake.core.pipeline import Input, Pipeline
from steerwake.core.signals import FACTS, SIGNALS

_SIGNAL_WORDS = {
    "accel_long": "Longitudinal acceleration",
    "accel_lat": "Lateral acceleration",
}
_FEATURE_WORDS = {
    "energy_entropy": "how evenly its energy is spread over the frequency bands",
    "singular_entropy": "how many independent patterns its frequency bands hold",
    "peak_to_peak": "the range from its lowest to its highest value",
    "abs_mean": "its mean size",
    "variance": "how much it varies",
    "rms": "its root mean square",
    "skewness": "how far its extremes lean to the positive side",
    "kurtosis": "how much of its movement comes in rare, large peaks",
    "waveform_factor": "how far its peaks stand out from its mean size",
    "presses": "presses a minute",
    "slow_energy_entropy": "how evenly its slow movement is spread over the frequency bands",
    "slow_singular_entropy": "how many independent patterns its slow movement holds",
}
_BANDS = 8  # of a wavelet packet tree, which share the frequencies up to half the rate
# What to call a high value, where "a higher value" would say less.
_HIGH_WORDS = {
    "excursions": "more of them",
    "burstiness": "more of it",
    "presses": "more of them",
}


class DescribedInput(NamedTuple):
    name: str
    words: str
    weight: float | None  # towards fatigue


def described_inputs(pipeline: Pipeline, weights: Sequence[float] | None) -> list[DescribedInput]:
    """The largest weight of either sign comes first. Without weights, the model's order is kept."""
    if weights is None:
        return [
            DescribedInput(entry.name, describe(entry, pipeline.rate), None)
            for entry in pipeline.inputs
        ]
    ranked = sorted(zip(pipeline.inputs, weights, strict=True), key=lambda pair: -abs(pair[1]))
    return [
        DescribedInput(entry.name, describe(entry, pipeline.rate, weight), weight)
        for entry, weight in ranked
    ]


def describe(entry: Input, rate: float, weight: float = 0.0) -> str:
    """What the input measures on a grid of `rate` Hz, and which way its weight points."""
    signal, feature = SIGNALS[entry.signal], FEATURES[entry.feature]
    subject = _SIGNAL_WORDS.get(signal, signal.replace("_", " ").capitalize())
    words = f"{subject}: {_measure(feature, entry, rate)}"
    if weight == 0:
        return words
    high = _HIGH_WORDS.get(feature, "a higher value")
    return f"{words}; {high} means {'more' if weight > 0 else 'less'} tired"


def _measure(feature: str, entry: Input, rate: float) -> str:
    slow_rate = rate / 2**entry.octave
    if feature == "excursions":
        out_and_back_s = 2 * 2**entry.variant / slow_rate
        seconds = round(out_and_back_s) if out_and_back_s >= 3 else _rounded(out_and_back_s)
        size = f"{_rounded(entry.level)} {_unit(SIGNALS[entry.signal])}"
        return f"swings out and back of over {size} that last about {seconds} s"
    if feature == "burstiness":
        return f"holding still and then moving suddenly, over steps of {_rounded(1 / slow_rate)} s"
    if feature in _FEATURE_WORDS:
        words = _FEATURE_WORDS[feature]
        if feature.startswith("slow_"):
            return f"{words}, for waves of over {_rounded(2 / slow_rate)} s"
        return words
    if (of_rate := feature.removeprefix("rate_")) in _FEATURE_WORDS:
        return f"for its rate of change, {_FEATURE_WORDS[of_rate]}"

    family, _, band = feature.rpartition("_")
    if family == "slow_band":
        return f"the usual size of {_waves(int(band), slow_rate)}"
    if family == "slow_scale_entropy":
        return f"how evenly {_waves(int(band), slow_rate)} are spread over time"
    if family == "scale_entropy":
        return f"how evenly {_waves(int(band), rate)} are spread over time"
    return feature


def _waves(band: int, rate: float) -> str:
    """A frequency band by its periods, which are easier to picture."""
    shortest = _rounded(2 * _BANDS / rate / (band + 1))
    if band == 0:
        return f"waves of over {shortest} s"
    return f"waves of {shortest} to {_rounded(2 * _BANDS / rate / band)} s"


def _unit(signal: str) -> str:
    """The first spelling of the first unit is the one that steerwake works in."""
    spellings = next(iter(FACTS[signal].units), "")
    return spellings.partition(" ")[0].replace("^2", "²")


def _rounded(value: float) -> str:
    """Two significant digits, without an exponent for large values."""
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"
