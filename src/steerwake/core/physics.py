"""Cross-checks between signals, which catch a wrong sign or unit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from steerwake.core.signals import unit_factor, units_of

Series = NDArray[np.float64]
RATE = 10
_SMOOTHING = RATE  # samples
_FEWEST_SAMPLES = 20 * RATE
_MOVING = 2.0  # m/s, and low enough for a speed in the wrong unit
_CLEAR_SIGN, _CLEAR_SIZE = 0.4, 0.7  # correlations
# Steering ratio times wheelbase, with understeer: about 40 m for a small car, 150 m for a truck.
_TURNING_LENGTH = 70.0


@dataclass(frozen=True)
class Check:
    signal: str
    against: str
    correlation: float | None
    ratio: float | None  # of the signal's size to what the others imply
    verdict: str  # ok, inverted, wrong unit, or too little movement to tell
    advice: str = ""


def _smooth(values: Series) -> Series:
    return np.convolve(values, np.ones(_SMOOTHING) / _SMOOTHING)[: len(values)]


def _unit_advice(ratio: float, tolerance: float, powers: Mapping[str, int]) -> str:
    """The units that would explain a ratio, given each signal's power in it."""
    fits = [
        f"{signal} in {unit}"
        for signal, power in powers.items()
        for unit in units_of(signal)[1:]
        if abs(np.log(ratio * (unit_factor(signal, unit) or 1) ** power)) < np.log(tolerance) * 0.7
    ]
    return f"is {' or '.join(fits)}?" if fits else "check the units and the DBC's factors"


def _compare(
    signal: str,
    against: str,
    measured: Series,
    implied: Series,
    least_spread: float,
    tolerance: float,
    others: list[str],
) -> Check:
    measured, implied = _smooth(measured), _smooth(implied)
    both = np.isfinite(measured + implied) & (np.arange(len(measured)) >= _SMOOTHING)
    measured, implied = measured[both], implied[both]
    if (
        len(measured) < _FEWEST_SAMPLES
        or max(measured.std(), implied.std()) < least_spread
        or not (np.ptp(measured) and np.ptp(implied))
    ):
        return Check(signal, against, None, None, "too little movement to tell")
    correlation, ratio = (
        float(np.corrcoef(measured, implied)[0, 1]),
        float(measured.std() / implied.std()),
    )
    verdict, advice = "ok" if correlation > _CLEAR_SIGN else "unclear", ""
    if abs(correlation) > _CLEAR_SIZE and not 1 / tolerance < ratio < tolerance:
        verdict, advice = (
            "wrong unit",
            _unit_advice(ratio, tolerance, {signal: 1} | dict.fromkeys(others, -1)),
        )
    if correlation < -_CLEAR_SIGN:
        verdict = "inverted"
    return Check(signal, against, round(correlation, 2), float(f"{ratio:.3g}"), verdict, advice)


def cross_check(grid: Mapping[str, Series]) -> list[Check]:
    """`grid` has the signals that are present, at RATE."""
    checks = []
    speed = grid["speed"] / 3.6 if "speed" in grid else None
    if speed is not None and "accel_long" in grid:
        slope = np.diff(speed, prepend=np.nan) * RATE
        checks.append(
            _compare(
                "accel_long", "the slope of speed", grid["accel_long"], slope, 0.1, 1.45, ["speed"]
            )
        )
    if speed is not None and "yaw_rate" in grid:
        # Standing, the wheel turns and the vehicle does not.
        speed, yaw = np.where(speed > _MOVING, speed, np.nan), grid["yaw_rate"]
        if "accel_lat" in grid:
            implied = np.radians(yaw) * speed
            checks.append(
                _compare(
                    "accel_lat",
                    "yaw_rate × speed",
                    grid["accel_lat"],
                    implied,
                    0.03,
                    2,
                    ["yaw_rate", "speed"],
                )
            )
        if "steering_angle" in grid:
            implied = yaw / speed * _TURNING_LENGTH
            checks.append(
                _compare(
                    "steering_angle",
                    "yaw_rate / speed",
                    grid["steering_angle"],
                    implied,
                    0.3,
                    6,
                    ["yaw_rate"],
                )
            )
    return checks


def inverted_signals(checks: list[Check]) -> list[str]:
    """If both of its partners contradict the yaw rate, it is the one that is wrong."""
    inverted = [check.signal for check in checks if check.verdict == "inverted"]
    if {"accel_lat", "steering_angle"} <= set(inverted):
        return [signal for signal in inverted if signal == "accel_long"] + ["yaw_rate"]
    return inverted
