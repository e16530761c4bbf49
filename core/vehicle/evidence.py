"""Physics as evidence: which candidates agree with each other in course, size and sign."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from steerwake.core.vehicle.behaviour import (
    Course,
    Motion,
    Relation,
    is_long_enough,
    large,
    spread,
)
from steerwake.core.vehicle.candidates import Candidate
from steerwake.core.vehicle.names import wheel_side
from steerwake.core.vehicle.physics import RATE, TURNING_LENGTH, Series, is_folded

WHEELS = "the wheel speeds"
TWIN = "a second signal of its kind"
TURNING = ("yaw_rate", "steering_angle", "accel_lat")  # by how far a DBC's sign is trusted
_MOVING = 3.0  # m/s
_TRACK = 1.6  # metres between the left and right wheels
_LONGEST_TURNING_LENGTH = 150.0
_USUAL_CORNERING, _HARDEST_CORNERING = 4.0, 12.0  # m/s^2
_LARGEST_BIAS = 10.0  # degrees, of a steering angle on a straight road
_LEAST_STEERING = 0.3  # degrees, as a standard deviation
# The factors by which sizes may differ. Under 1.27 tells km/h from mph.
_SPEED_TOLERANCE, _ACCEL_TOLERANCE, _TURNING_TOLERANCE, _STEERING_TOLERANCE = 1.25, 1.6, 2.0, 4.0


def slope(speed: Candidate) -> Series:
    """In m/s^2."""
    return np.diff(speed.values / 3.6, prepend=np.nan) * RATE


def _bears_out(relation: Relation, tolerance: float, *candidates: Candidate) -> bool:
    """Noise inflates the size of a loose relation, so it may be further off, in a stated unit."""
    if not relation.sign or not (relation.is_close or all(each.hint > 0 for each in candidates)):
        return False
    has_leeway = not relation.is_close and all(each.unit_is_stated for each in candidates)
    return relation.has_size_within(2 * tolerance if has_leeway else tolerance)


def support_twins(candidates: list[Candidate], tolerance: float) -> None:
    """Two signals that carry the same moving values are seldom something else."""
    moving = [each for each in candidates if each.motion == Motion.SMOOTH]
    for first, second in combinations(moving, 2):
        if first.entry.name == second.entry.name:
            continue
        if large(first.values - second.values, 90) > tolerance + 0.03 * large(first.values, 90):
            continue
        if first.course.relation(second.course).is_close:
            for one, other in ((first, second), (second, first)):
                if other.unit_is_stated and other.hint > 0:
                    one.support.add(TWIN)


def support_speeds(pools: dict[str, list[Candidate]]) -> None:
    """A speed is borne out by an acceleration, by the pedal, or by a turn's yaw rate and force."""
    turns = [
        (yaw, lateral)
        for yaw, lateral in product(pools["yaw_rate"], pools["accel_lat"])
        if yaw.unit_is_stated and lateral.unit_is_stated
        if yaw.course.relation(lateral.course).sign
    ]
    for speed in pools["speed"]:
        course = Course(slope(speed))
        for accel in pools["accel_long"]:
            tolerance = _ACCEL_TOLERANCE if speed.unit_is_stated else _SPEED_TOLERANCE
            has_a_unit = speed.unit_is_stated or accel.unit_is_stated
            if has_a_unit and _bears_out(accel.course.relation(course), tolerance, speed, accel):
                speed.support.add("accel_long")
        follows_pedal = any(pedal.course.relation(course).sign > 0 for pedal in pools["throttle"])
        if follows_pedal and speed.unit_is_stated and speed.hint > 0:
            speed.support.add("throttle")
        for yaw, lateral in turns[:3]:
            relation = lateral.course.relation(Course(np.radians(yaw.values) * speed.values / 3.6))
            # This says little of a speed's course, so it only settles a named one's unit.
            if speed.hint > 0 and relation.is_close and relation.has_size_within(_SPEED_TOLERANCE):
                speed.support.add("accel_lat")


def support_along(pools: dict[str, list[Candidate]], speed: Candidate) -> dict[Candidate, int]:
    """Judges accelerations and pedals by the speed. Returns the accelerations' signs."""
    course = Course(slope(speed))
    signs = {}
    for accel in pools["accel_long"]:
        relation = accel.course.relation(course)
        if _bears_out(relation, _ACCEL_TOLERANCE, accel):
            accel.support.add("speed")
            signs[accel] = relation.sign
        elif is_long_enough(course.level) and spread(course.level) > 0.1:
            accel.fault = "does not agree with the slope of speed"
    for pedal in pools["throttle"]:
        sign = pedal.course.relation(course).sign
        if sign < 0:
            pedal.fault = "falls as the vehicle speeds up"
        elif sign > 0 and pedal.unit_is_stated:
            pedal.support.add("speed")
    return signs


@dataclass(frozen=True)
class _Witness:
    """The yaw rate that something implies."""

    kind: str
    course: Course
    candidate: Candidate | None = None


class Turning:
    """Steering, yaw rate, lateral acceleration and the wheels all tell how the vehicle turns."""

    def __init__(self, pools: dict[str, list[Candidate]], speed: Candidate) -> None:
        # Standing, the wheel turns and the vehicle does not.
        self._speed = np.where(speed.values / 3.6 > _MOVING, speed.values / 3.6, np.nan)
        self.is_driving = is_long_enough(self._speed) and speed.motion == Motion.SMOOTH
        self._witnesses: list[_Witness] = []
        self._signs: dict[tuple[_Witness, _Witness], int] = {}
        if not is_long_enough(self._speed):
            return
        for candidate in (each for signal in TURNING for each in pools[signal]):
            candidate.fault = self._fault(candidate) if self.is_driving else ""
            if not candidate.fault:
                course = Course(self._implied_yaw_rate(candidate))
                self._witnesses.append(_Witness(candidate.signal, course, candidate))
        if (by_wheels := _wheel_yaw_rate(pools["speed"], speed)) is not None:
            self._witnesses.append(_Witness(WHEELS, Course(by_wheels + 0 * self._speed)))
        self._compare_all()

    def _implied_yaw_rate(self, candidate: Candidate) -> Series:
        if candidate.signal == "steering_angle":
            return candidate.values * self._speed / TURNING_LENGTH
        if candidate.signal == "accel_lat":
            return np.degrees(candidate.values / self._speed)
        return np.where(np.isnan(self._speed), np.nan, candidate.values)

    def _cornering(self, candidate: Candidate) -> float:
        """The least lateral acceleration that its larger values imply."""
        implied = large(np.radians(self._implied_yaw_rate(candidate)) * self._speed)
        is_steering = candidate.signal == "steering_angle"
        return implied * TURNING_LENGTH / _LONGEST_TURNING_LENGTH if is_steering else implied

    def _fault(self, candidate: Candidate) -> str:
        if candidate.motion in (Motion.CONSTANT, Motion.COUNTING):
            return "does not move as a measurement does"
        if self._cornering(candidate) > _HARDEST_CORNERING:
            return "is too large for the speed"
        if is_folded(self._while_moving(candidate), candidate.signal):
            return "is never negative, and no sign bit was found"
        return ""

    def _while_moving(self, candidate: Candidate) -> Series:
        return candidate.values[np.isfinite(candidate.values + self._speed)]

    def is_off_centre(self, steering: Candidate) -> bool:
        moving = self._while_moving(steering)
        if not (self.is_driving and len(moving)):
            return False
        return bool(abs(np.median(moving)) > _LARGEST_BIAS + moving.std())

    def is_usual_steering(self, steering: Candidate) -> bool:
        """Whether it is centred, and of the size that steering has at these speeds."""
        if not self.is_driving or self.is_off_centre(steering):
            return False
        is_large_enough = spread(self._while_moving(steering)) > _LEAST_STEERING
        return is_large_enough and self._cornering(steering) < _USUAL_CORNERING

    def _compare_all(self) -> None:
        wrong_size: dict[Candidate, str] = {}
        for first, second in combinations(self._witnesses, 2):
            if first.kind == second.kind:
                continue
            relation = first.course.relation(second.course)
            pair = [each.candidate for each in (first, second) if each.candidate]
            has_steering = "steering_angle" in (first.kind, second.kind)
            tolerance = _STEERING_TOLERANCE if has_steering else _TURNING_TOLERANCE
            agree = _bears_out(relation, tolerance, *pair)
            for one, other in ((first, second), (second, first)):
                if agree:
                    self._signs[one, other] = relation.sign
                if one.candidate and agree:
                    one.candidate.support.add(other.kind)
                elif one.candidate and relation.is_close and _is_trusted(other.candidate):
                    wrong_size[one.candidate] = other.kind
        confirmed = {first.kind for first, _ in self._signs}
        for witness in self._witnesses:
            candidate = witness.candidate
            if not candidate or candidate.support - {TWIN}:
                continue
            if candidate in wrong_size:
                candidate.fault = f"has the wrong size for {wrong_size[candidate]}"
            elif others := sorted(confirmed - {witness.kind}):
                candidate.fault = f"does not agree with {others[0]}"

    def relative_signs(self, chosen: list[Candidate]) -> dict[Candidate, int]:
        """The sign that each needs, of those that agree with another.

        The wheels know left from right. Without them the majority decides, and then TURNING.
        """
        kinds = (WHEELS, *TURNING)
        present = [each for each in self._witnesses if each.candidate in (None, *chosen)]
        present.sort(key=lambda witness: kinds.index(witness.kind))
        pairs = [pair for pair in product(present, present) if pair in self._signs]
        if not pairs:
            return {}
        anchor = pairs[0][0]
        signs = {anchor: 1}
        for known, other in pairs * len(present):
            if known in signs:
                signs.setdefault(other, signs[known] * self._signs[known, other])
        majority = -1 if anchor.kind != WHEELS and sum(signs.values()) < 0 else 1
        return {each.candidate: sign * majority for each, sign in signs.items() if each.candidate}


def _is_trusted(candidate: Candidate | None) -> bool:
    return candidate is not None and candidate.is_named and candidate.unit_is_stated


def _wheel_yaw_rate(speeds: list[Candidate], speed: Candidate) -> Series | None:
    """In a left turn, the right wheels run faster."""
    messages: defaultdict[object, dict[str, list[Candidate]]] = defaultdict(dict)
    for wheel in speeds:
        side = wheel_side(wheel.entry)
        if side and large(wheel.values - speed.values, 90) < 1 + 0.05 * large(speed.values):
            messages[wheel.source.bus, wheel.entry.message].setdefault(side, []).append(wheel)
    with_both_sides = [sides for sides in messages.values() if len(sides) == 2]
    if not with_both_sides:
        return None
    finest = min(with_both_sides, key=lambda sides: abs(sides["left"][0].entry.signal.scale))
    left, right = (
        np.mean([wheel.values for wheel in finest[side]], axis=0) for side in ("left", "right")
    )
    return np.asarray(np.degrees((right - left) / 3.6 / _TRACK))
