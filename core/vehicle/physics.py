"""Cross-checks between signals, which catch a wrong sign or unit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from steerwake.core.signals import unit_factor, units_of

Series = NDArray[np.float64]
RATE = 10
TWO_SIDED = ("steering_angle", "yaw_rate")  # on any road, each is negative at times
_SMOOTHING = RATE  # samples
_FEWEST_SAMPLES = 20 * RATE
_MOVING = 2.0  # m/s, and low enough for a speed in the wrong unit
_CLEAR_SIGN, _CLEAR_SIZE = 0.4, 0.7  # correlations
_LEAST_SWING = {"steering_angle": 2.5, "yaw_rate": 1.2}  # for one side alone to be telling
_FEWEST_RETURNS = 3
_LONGEST_BEND = 300 * RATE
_WELL_WITHIN = 0.7  # of the tolerance, for a unit to be suggested
# Steering ratio times wheelbase, with understeer: about 40 m for a small car, 150 m for a truck.
TURNING_LENGTH = 70.0


@dataclass(frozen=True)
class Check:
    """How one signal compares with what other signals imply."""

    signal: str
    against: str
    correlation: float | None
    ratio: float | None  # of the signal's size to what the others imply
    verdict: (
        str  # ok, unclear, inverted, wrong unit, never negative, or too little movement to tell
    )
    advice: str = ""


@dataclass(frozen=True)
class _Rule:
    signal: str
    against: str
    least_spread: float  # a standard deviation in the signal's unit, below which nothing is told
    tolerance: float  # the factor by which the sizes may differ
    other_suspects: tuple[str, ...]  # signals whose wrong unit would change the ratio too


_ACCEL_LONG = _Rule("accel_long", "the slope of speed", 0.1, 1.45, ("speed",))
_ACCEL_LAT = _Rule("accel_lat", "yaw_rate × speed", 0.03, 2, ("yaw_rate", "speed"))
_STEERING = _Rule("steering_angle", "yaw_rate / speed", 0.3, 6, ("yaw_rate",))


def _smooth(values: Series) -> Series:
    return np.convolve(values, np.ones(_SMOOTHING) / _SMOOTHING)[: len(values)]


def _unit_advice(ratio: float, tolerance: float, powers: Mapping[str, int]) -> str:
    """The units that would explain a ratio, given each signal's power in it."""
    fits = []
    for signal, power in powers.items():
        for unit in units_of(signal)[1:]:
            corrected_ratio = ratio * (unit_factor(signal, unit) or 1) ** power
            if abs(np.log(corrected_ratio)) < np.log(tolerance) * _WELL_WITHIN:
                fits.append(f"{signal} in {unit}")
    return f"is {' or '.join(fits)}?" if fits else "check the units and the DBC's factors"


def _compare(rule: _Rule, measured: Series, implied: Series) -> Check:
    measured, implied = _smooth(measured), _smooth(implied)
    usable = np.isfinite(measured + implied) & (np.arange(len(measured)) >= _SMOOTHING)
    measured, implied = measured[usable], implied[usable]
    if (
        len(measured) < _FEWEST_SAMPLES
        or max(measured.std(), implied.std()) < rule.least_spread
        or np.ptp(measured) == 0
        or np.ptp(implied) == 0
    ):
        return Check(rule.signal, rule.against, None, None, "too little movement to tell")

    correlation = float(np.corrcoef(measured, implied)[0, 1])
    ratio = float(measured.std() / implied.std())
    size_fits = 1 / rule.tolerance < ratio < rule.tolerance
    has_wrong_unit = abs(correlation) > _CLEAR_SIZE and not size_fits
    if correlation < -_CLEAR_SIGN:
        verdict = "inverted"
    elif has_wrong_unit:
        verdict = "wrong unit"
    elif correlation > _CLEAR_SIGN:
        verdict = "ok"
    else:
        verdict = "unclear"
    advice = ""
    if has_wrong_unit:
        powers = {rule.signal: 1} | dict.fromkeys(rule.other_suspects, -1)
        advice = _unit_advice(ratio, rule.tolerance, powers)
    return Check(
        rule.signal, rule.against, round(correlation, 2), float(f"{ratio:.3g}"), verdict, advice
    )


def cross_check(grid: Mapping[str, Series]) -> list[Check]:
    """Each check that the signals allow. `grid` has those that are present, at RATE."""
    if "speed" not in grid:
        return []
    checks = []
    speed = grid["speed"] / 3.6  # m/s
    if "accel_long" in grid:
        slope = np.diff(speed, prepend=np.nan) * RATE
        checks.append(_compare(_ACCEL_LONG, grid["accel_long"], slope))
    if "yaw_rate" in grid:
        # Standing, the wheel turns and the vehicle does not.
        moving_speed = np.where(speed > _MOVING, speed, np.nan)
        if "accel_lat" in grid:
            implied = np.radians(grid["yaw_rate"]) * moving_speed
            checks.append(_compare(_ACCEL_LAT, grid["accel_lat"], implied))
        if "steering_angle" in grid:
            implied = grid["yaw_rate"] / moving_speed * TURNING_LENGTH
            checks.append(_compare(_STEERING, grid["steering_angle"], implied))
    one_sided = one_sided_signals(grid)
    return [
        replace(check, verdict="never negative", advice="") if check.signal in one_sided else check
        for check in checks
    ]


def is_folded(moving: Series, signal: str) -> bool:
    """Whether a signal's values, while the vehicle moves, lack the sign that they should have.

    A biased sensor may keep to one side for a while too, but does not keep turning back at zero.
    """
    if signal not in TWO_SIDED or len(moving) < _FEWEST_SAMPLES:
        return False
    sizes = np.abs(moving)
    if moving.min() < 0 < moving.max() or np.ptp(sizes) < _LEAST_SWING[signal]:
        return False
    is_near_zero = sizes < 0.05 * sizes.max()
    returns = np.count_nonzero(is_near_zero[1:] & ~is_near_zero[:-1])
    return bool(returns >= _FEWEST_RETURNS or len(moving) >= _LONGEST_BEND)


def one_sided_signals(grid: Mapping[str, Series]) -> list[str]:
    """Those of TWO_SIDED that are never negative, or never positive, on a drive."""
    found = []
    for signal in TWO_SIDED:
        if signal in grid:
            usable = np.isfinite(grid[signal])
            if "speed" in grid:
                usable &= grid["speed"] / 3.6 > _MOVING
            if is_folded(grid[signal][usable], signal):
                found.append(signal)
    return found


def inverted_signals(checks: list[Check]) -> list[str]:
    """If both of its partners contradict the yaw rate, it is the one that is wrong."""
    inverted = [check.signal for check in checks if check.verdict == "inverted"]
    if {"accel_lat", "steering_angle"} <= set(inverted):
        return [signal for signal in inverted if signal == "accel_long"] + ["yaw_rate"]
    return inverted
