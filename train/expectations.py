"""From the measures of the training windows to what the model expects in a vehicle.

Each range is that of training with a margin: wide enough for another driver and another road, and
narrower than a fault that would change the level. tests/test_faults.py holds both ends.
"""

import math

import numpy as np

from steerwake.core.native import Floats
from steerwake.core.signals import ANALOG, PEDAL_SIDE, SIGNALS
from steerwake.edge.expectations import Expectation, Measure
from steerwake.train.dataset import Dataset

_USUAL = (0.5, 99.5)  # percentiles
_FEWEST_WINDOWS = 20
_RATE_SHARE = 0.85
_CONTINUITY_SHARE = 0.7
_SMOOTHER, _ROUGHER = 1.6, 2.5
_AGREEMENT_SHARE = 0.55
_GAIN_MARGIN = 1.35
# Under these, training saw too little of the property for its absence to mean anything.
_CLEAR_CONTINUITY, _CLEAR_AGREEMENT = 0.3, 0.3

Range = tuple[float, float]


def _swing(signal: str, swings: Floats) -> Range | None:
    """Narrower than the tenfold error of a wrong unit."""
    swings = swings[swings > 0]
    if not len(swings):
        return None
    usual_least, usual_most = np.percentile(swings, [5, 99])
    if signal == "speed":  # the gate takes care of too slow
        return 0, max(usual_most * 1.5, 250)
    if signal == "throttle":  # a light foot is normal, but not a fraction for a percentage
        return min(usual_least / 3, 1.01), usual_most * 4
    return usual_least / 3, usual_most * 4


def _ranges(measures: Floats) -> dict[Measure, Range]:
    """Of one signal, from its [windows, measures]."""
    least, most = {}, {}
    for measure in Measure:
        known = measures[np.isfinite(measures[:, measure]), measure]
        if len(known) >= _FEWEST_WINDOWS:
            least[measure], most[measure] = np.percentile(known, _USUAL)

    ranges: dict[Measure, Range] = {}
    if Measure.RATE in least:
        ranges[Measure.RATE] = _RATE_SHARE * least[Measure.RATE], math.inf
    if Measure.LONGEST_HOLD in most:
        ranges[Measure.LONGEST_HOLD] = 0, 2 * most[Measure.LONGEST_HOLD] + 1
    if least.get(Measure.CONTINUITY, 0) > _CLEAR_CONTINUITY:
        ranges[Measure.CONTINUITY] = _CONTINUITY_SHARE * least[Measure.CONTINUITY], math.inf
    if Measure.ROUGHNESS in least:
        smoothest, roughest = least[Measure.ROUGHNESS], most[Measure.ROUGHNESS]
        ranges[Measure.ROUGHNESS] = smoothest / _SMOOTHER, roughest * _ROUGHER
    if least.get(Measure.AGREEMENT, 0) > _CLEAR_AGREEMENT:
        ranges[Measure.AGREEMENT] = _AGREEMENT_SHARE * least[Measure.AGREEMENT], math.inf
        if Measure.GAIN in least:
            lowest, highest = least[Measure.GAIN], most[Measure.GAIN]
            ranges[Measure.GAIN] = lowest / _GAIN_MARGIN, highest * _GAIN_MARGIN
    return ranges


def expectations_of(dataset: Dataset, masks_pedals: bool) -> tuple[Expectation, ...]:
    """`masks_pedals` says that the model does without its pedal side when that is unexpected."""
    measures = dataset.measures[dataset.rows["end"]]
    expectations = []
    for signal in dataset.pipeline.signals:
        if signal not in ANALOG:
            continue
        own = measures[:, SIGNALS.index(signal)]
        ranges = _ranges(own)
        if signal in PEDAL_SIDE and not masks_pedals:
            # Cruise control changes all else, and is no fault.
            ranges = {key: value for key, value in ranges.items() if key == Measure.RATE}
        if swing := _swing(signal, own[:, Measure.SWING]):
            ranges[Measure.SWING] = swing
        for measure, (least, most) in sorted(ranges.items()):
            expectations.append(
                Expectation(SIGNALS.index(signal), measure, float(least), float(most))
            )
    return tuple(expectations)
