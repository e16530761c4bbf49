"""The route of a simulated drive: bends, lane changes and spells of cruise control.

It is planned without knowing the driver's fatigue, so none of it can give the label away.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Series = NDArray[np.float64]
Switch = NDArray[np.bool_]
Range = tuple[float, float]

STEP_S = 0.1  # of the closed loop, whatever the logging rate
KMH_PER_MPS = 3.6

# The range of each road's usual speed. Traffic moves the pace by up to 9 km/h either way.
ROAD_KMH = {"motorway": (85.0, 108.0), "hills": (63.0, 72.0)}
MAX_MOTORWAY_ACCEL = 0.8  # m/s² sideways, at the usual speed
HILL_ACCEL = (0.4, 2.4)

SLIP_ROAD_GAP_S = (240.0, 600.0)
SLIP_ROAD_KMH = (58.0, 68.0)
SLIP_ROAD_ACCEL = (2.0, 3.0)
SLIP_ROAD_BEND_S = (8.0, 16.0)
SLIP_ROAD_EASING_S = 4.0  # into the bend, and out of it
SLIP_ROAD_SLOWING_S = 20.0  # before the bend, and as long to regain speed after it

LANE_WIDTH_M = 3.5
LANE_CHANGE_GAP_S = (20.0, 160.0)
LANE_CHANGE_S = (5.0, 8.0)
SIGNAL_LEAD_S = 1.5

CRUISE_ON_S = (180.0, 480.0)
CRUISE_OFF_S = (30.0, 150.0)


@dataclass(frozen=True)
class Conditions:
    """What a drive meets on its way."""

    road: str = "motorway"
    slip_roads: bool = False
    lane_changes: bool = False
    cruise: bool = False


@dataclass(frozen=True)
class Route:
    """The driver's plan, with a value for every step. Left is positive."""

    speed: Series  # m/s, before traffic
    curvature: Series  # of the road, in 1/m
    shift: Series  # of the planned path from the first lane's centre, in m
    shift_accel: Series  # m/s²
    turn_signal: Switch
    cruise: Switch


def plan_route(rng: Generator, count: int, usual_speed: float, conditions: Conditions) -> Route:
    """A route of `count` steps, for a driver whose usual speed is given in m/s."""
    # Each part has its own generator, so that one condition does not alter another's draws.
    slip_rng, lane_rng, cruise_rng = rng.spawn(3)
    time = np.arange(count, dtype=np.float64) * STEP_S
    bends = _hill_bends if conditions.road == "hills" else _motorway_bends
    curvature = np.interp(time, *bends(rng, count * STEP_S)) / usual_speed**2
    speed = np.full(count, usual_speed)
    if conditions.slip_roads:
        speed, curvature = _add_slip_roads(slip_rng, time, speed, curvature)

    shift, shift_accel, turn_signal = np.zeros(count), np.zeros(count), np.zeros(count, bool)
    if conditions.lane_changes:
        shift, shift_accel, turn_signal = _lane_changes(lane_rng, time)

    cruise = np.zeros(count, bool)
    if conditions.cruise:
        slowed = speed < usual_speed
        cruise = _cruise_spells(cruise_rng, time) & ~slowed
    return Route(speed, curvature, shift, shift_accel, turn_signal, cruise)


def _motorway_bends(rng: Generator, seconds: float) -> tuple[list[float], list[float]]:
    """Times and lateral accelerations: straights and arcs of 15-50 s, joined over 6-12 s."""
    times, accels = [0.0], [0.0]
    while times[-1] < seconds:
        accel = rng.triangular(-MAX_MOTORWAY_ACCEL, 0, MAX_MOTORWAY_ACCEL)
        is_straight = rng.integers(2) == 0
        if is_straight:
            accel = 0.0
        entry = times[-1] + rng.uniform(6, 12)
        times += [entry, entry + rng.uniform(15, 50)]
        accels += [accel, accel]
    return times, accels


def _hill_bends(rng: Generator, seconds: float) -> tuple[list[float], list[float]]:
    """Times and lateral accelerations: short bends, mostly to each side in turn, and straights."""
    times, accels = [0.0], [0.0]
    side = 1
    while times[-1] < seconds:
        if rng.random() < 0.75:
            side = -side
        is_straight = rng.random() < 0.35
        accel = 0.0 if is_straight else side * rng.uniform(*HILL_ACCEL)
        length_s = rng.uniform(4, 18) if is_straight else rng.uniform(1, 6)
        entry = times[-1] + rng.uniform(3, 6)
        times += [entry, entry + length_s]
        accels += [accel, accel]
    return times, accels


def _spells(rng: Generator, time: Series, gap_s: Range, length_s: Range) -> list[Range]:
    """The start and end of each of a run of events. The first comes after part of a gap."""
    spells = []
    start = rng.uniform(0.25, 1.0) * rng.uniform(*gap_s)
    while start < time[-1]:
        end = start + rng.uniform(*length_s)
        spells.append((start, end))
        start = end + rng.uniform(*gap_s)
    return spells


def _ramp(time: Series, start: float, end: float, ramp_s: float) -> Series:
    """1 from `start` to `end`, falling to 0 over `ramp_s` on both sides."""
    return np.interp(time, [start - ramp_s, start, end, end + ramp_s], [0.0, 1.0, 1.0, 0.0])


def _add_slip_roads(
    rng: Generator, time: Series, speed: Series, curvature: Series
) -> tuple[Series, Series]:
    """The speed and curvature, with a slow, tight bend every few minutes."""
    for start, end in _spells(rng, time, SLIP_ROAD_GAP_S, SLIP_ROAD_BEND_S):
        bend_speed = rng.uniform(*SLIP_ROAD_KMH) / KMH_PER_MPS
        bend = rng.choice([-1, 1]) * rng.uniform(*SLIP_ROAD_ACCEL) / bend_speed**2
        slowing = _ramp(time, start - 2 * SLIP_ROAD_EASING_S, end, SLIP_ROAD_SLOWING_S)
        speed = speed - slowing * np.maximum(speed - bend_speed, 0.0)
        curvature = curvature + _ramp(time, start, end, SLIP_ROAD_EASING_S) * (bend - curvature)
    return speed, curvature


def _lane_changes(rng: Generator, time: Series) -> tuple[Series, Series, Switch]:
    """The shift, its acceleration and the turn signal, for moves to the left and back in turn."""
    shift, accel = np.zeros(len(time)), np.zeros(len(time))
    turn_signal = np.zeros(len(time), bool)
    distance = LANE_WIDTH_M
    for start, end in _spells(rng, time, LANE_CHANGE_GAP_S, LANE_CHANGE_S):
        # One period of a sine in acceleration starts and ends parallel to the road.
        phase = math.tau * np.clip((time - start) / (end - start), 0.0, 1.0)
        shift += distance * (phase - np.sin(phase)) / math.tau
        accel += distance * math.tau * np.sin(phase) / (end - start) ** 2
        turn_signal |= (time >= start - SIGNAL_LEAD_S) & (time < end)
        distance = -distance
    return shift, accel, turn_signal


def _cruise_spells(rng: Generator, time: Series) -> Switch:
    engaged = np.zeros(len(time), bool)
    for start, end in _spells(rng, time, CRUISE_OFF_S, CRUISE_ON_S):
        engaged |= (time >= start) & (time < end)
    return engaged
