"""What a model expects of its signals: the range in which training saw each measure of each."""

from enum import IntEnum
from typing import NamedTuple

from steerwake.core.native import lib


class Measure(IntEnum):
    """docs/monitor.md defines each."""

    SWING = lib.SW_SWING
    RATE = lib.SW_RATE
    LONGEST_HOLD = lib.SW_LONGEST_HOLD
    CONTINUITY = lib.SW_CONTINUITY
    ROUGHNESS = lib.SW_ROUGHNESS
    AGREEMENT = lib.SW_AGREEMENT
    GAIN = lib.SW_GAIN
    UPDATE_RATE = lib.SW_UPDATE_RATE


class Expectation(NamedTuple):
    signal: int
    measure: Measure
    least: float
    most: float
