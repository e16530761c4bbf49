"""Finds the signals that complete another of their message: a sign bit, or a fine part."""

import numpy as np

from steerwake.core.vehicle.behaviour import FEWEST_SAMPLES
from steerwake.core.vehicle.catalogue import DbcSignal
from steerwake.core.vehicle.excerpt import Excerpt, Trace
from steerwake.core.vehicle.names import is_fraction, named_sign
from steerwake.core.vehicle.rules import comes_with

_FEWEST_CHANGES = 3
_NEAR_ZERO = 0.35  # of the mean magnitude
_WIDEST_FINE_PART = 4  # steps of the coarse part


def sign_bit(entry: DbcSignal, magnitude: Trace, excerpt: Excerpt, bus: str) -> DbcSignal | None:
    """A sign changes only where the magnitude is near zero. Without changes, its name decides."""
    named = named_sign(entry)
    sizes = np.abs(magnitude.values)
    best, least_size = None, _NEAR_ZERO * sizes.mean()
    for flag in entry.neighbours:
        if flag.signal.length != 1 or not comes_with(flag, entry):
            continue
        signed = excerpt.trace(entry, bus, flag.name)
        if signed is None or len(signed.values) != len(sizes):
            continue
        is_set = np.signbit(signed.values)
        changes = np.flatnonzero(is_set[1:] != is_set[:-1])
        is_named = named is not None and flag.signal is named.signal
        if len(changes) < _FEWEST_CHANGES or len(sizes) < FEWEST_SAMPLES:
            if is_named:
                return flag
            continue
        size_at_changes = np.minimum(sizes[changes], sizes[changes + 1]).mean()
        if is_named and size_at_changes < 2 * _NEAR_ZERO * sizes.mean():
            return flag
        # A flag that says "is zero" also changes there, but is never set on a large value.
        has_both_sides = min(sizes[is_set].mean(), sizes[~is_set].mean()) > 2 * size_at_changes
        if size_at_changes < least_size and has_both_sides:
            best, least_size = flag, size_at_changes
    return best


def fine_part(entry: DbcSignal, coarse: Trace, excerpt: Excerpt, bus: str) -> DbcSignal | None:
    """It fills the steps of the coarse part, so their sum is smoother."""
    step = abs(entry.signal.scale)
    for other in entry.neighbours:
        fine_step = abs(other.signal.scale)
        span = fine_step * 2.0 ** min(other.signal.length, 64)
        has_same_unit = other.signal.unit in (None, entry.signal.unit)
        if not (has_same_unit and fine_step < step and span <= _WIDEST_FINE_PART * step):
            continue
        fine = excerpt.trace(other, bus)
        if fine is None or len(fine.values) != len(coarse.values):
            continue
        if len(coarse.values) < FEWEST_SAMPLES or np.ptp(coarse.values) == 0:
            if is_fraction(other):
                return other
        elif np.diff(coarse.values + fine.values).std() < np.diff(coarse.values).std():
            return other
    return None
