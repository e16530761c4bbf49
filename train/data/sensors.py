"""A log as other sensors and gateways would have given it, or on a road with more bends.

Training on these beside the log itself teaches the network to ignore the differences between
vehicles that are too small for the monitor to refuse.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from steerwake.core.rows import MICROSECONDS, Floats, Rows
from steerwake.core.signals import ANALOG, SIGNALS

Seconds = NDArray[np.float64]
# Takes one signal's samples, and gives them altered. NaN is a sample that is lost.
Alteration = Callable[[Seconds, Floats], Floats]

_STRETCH_SECONDS = 90  # that share an alteration
_FEWEST_SAMPLES = 10
_SHARE_OF_SIGNALS = 0.7

_SHARE_WITH_BENDS = 0.2
_SECONDS_BETWEEN_BENDS = (5, 15)
_LARGEST_BEND = 0.5  # m/s²
# What a car shows for 1 m/s² of lateral acceleration at 90 km/h.
_FOR_LATERAL_ACCELERATION = {"accel_lat": 1.0, "yaw_rate": 2.3, "steering_angle": 5.8}


def _first_in_each_period(times: Seconds, rate: float) -> NDArray[np.bool_]:
    periods = np.floor((times - times[0]) * rate + 1e-3)
    return np.asarray(np.diff(periods, prepend=-1) != 0)


def _white_noise(values: Floats) -> float:
    """Its standard deviation, from the median second difference, which movement hardly alters."""
    return float(np.median(np.abs(np.diff(values, 2))) / (0.6745 * np.sqrt(6)))


def _noisier(rng: Generator, _: float) -> Alteration:
    factor = rng.uniform(1, 2.2)

    def alter(_: Seconds, values: Floats) -> Floats:
        noise = rng.standard_normal(len(values), np.float32)
        return values + np.float32(factor * _white_noise(values)) * noise

    return alter


def _sampled_at_the_grid_rate(rng: Generator, grid_rate: float) -> Alteration:
    rate = grid_rate * rng.choice([1, 1, 1.2, 2])
    return lambda times, values: np.where(_first_in_each_period(times, rate), values, np.nan)


def _updated_slowly(rng: Generator, grid_rate: float) -> Alteration:
    rate = grid_rate * rng.uniform(0.45, 1)

    def alter(times: Seconds, values: Floats) -> Floats:
        updates = np.flatnonzero(_first_in_each_period(times, rate))
        return np.repeat(values[updates], np.diff(updates, append=len(values)))

    return alter


def _with_lost_frames(rng: Generator, _: float) -> Alteration:
    period = rng.uniform(2, 15)
    lost = period * rng.uniform(0.05, 0.15)
    return lambda times, values: np.where(times % period < lost, np.nan, values)


def _filtered(rng: Generator, grid_rate: float) -> Alteration:
    from scipy.signal import lfilter  # slow to import, and scoring a model does not need it

    cutoff = grid_rate * np.exp(rng.uniform(np.log(0.07), np.log(0.3)))

    def alter(times: Seconds, values: Floats) -> Floats:
        step = max(float(np.median(np.diff(times))), 1e-4)
        memory = np.exp(-2 * np.pi * cutoff * step)
        smooth = values[0] + lfilter([1 - memory], [1, -memory], values - values[0])
        return np.asarray(smooth, np.float32)

    return alter


def _coarser(rng: Generator, _: float) -> Alteration:
    factor = rng.uniform(1.5, 3.5)

    def alter(_: Seconds, values: Floats) -> Floats:
        changes = np.abs(np.diff(values))
        if not changes.any():
            return values
        resolution = np.float32(factor * changes[changes > 0].min())
        return np.asarray(np.rint(values / resolution) * resolution)

    return alter


_ALTERATIONS = (
    _noisier,
    _sampled_at_the_grid_rate,
    _updated_slowly,
    _with_lost_frames,
    _filtered,
    _coarser,
)


def _alter_signals(stretch: Rows, alter: Alteration, rng: Generator) -> None:
    for signal in ANALOG:
        column = stretch["values"][:, SIGNALS.index(signal)]
        present = np.flatnonzero(np.isfinite(column))
        if len(present) >= _FEWEST_SAMPLES and rng.random() < _SHARE_OF_SIGNALS:
            column[present] = alter(stretch["time"][present] / MICROSECONDS, column[present])


def _add_bends(stretch: Rows, rng: Generator) -> None:
    """Gentle ones, as the monitor leaves out the windows that hold sharp ones."""
    seconds = (stretch["time"] - stretch["time"][0]) / MICROSECONDS
    knots = np.cumsum(rng.uniform(*_SECONDS_BETWEEN_BENDS, _STRETCH_SECONDS))
    knots = np.r_[0, knots[knots < seconds[-1] - _SECONDS_BETWEEN_BENDS[0]], seconds[-1]]
    sizes = np.r_[0, rng.uniform(-_LARGEST_BEND, _LARGEST_BEND, len(knots) - 2), 0]
    lateral = np.interp(seconds, knots, sizes)
    for signal, factor in _FOR_LATERAL_ACCELERATION.items():
        stretch["values"][:, SIGNALS.index(signal)] += factor * lateral


def with_other_sensors(rows: Rows, grid_rate: float) -> Rows:
    """Each stretch has another alteration, in some of the signals, or else more bends."""
    rng, altered = np.random.default_rng(len(rows)), rows.copy()
    numbers = rows["time"] // (_STRETCH_SECONDS * MICROSECONDS)
    for stretch in np.split(altered, np.flatnonzero(np.diff(numbers)) + 1):
        if len(stretch) < _FEWEST_SAMPLES:
            continue
        if rng.random() < _SHARE_WITH_BENDS:
            _add_bends(stretch, rng)
        else:
            _alter_signals(
                stretch, _ALTERATIONS[rng.integers(len(_ALTERATIONS))](rng, grid_rate), rng
            )
    return altered
