"""Chooses a source for each signal from its candidates, or says why it cannot."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from steerwake.core.signals import ANALOG, SIGNALS, USUAL_ANALOG, unit_factor
from steerwake.core.vehicle import evidence, names
from steerwake.core.vehicle.behaviour import Motion, large, spread
from steerwake.core.vehicle.candidates import UNITS_TO_TRY, Candidate
from steerwake.core.vehicle.names import Hint
from steerwake.core.vehicle.physics import TWO_SIDED
from steerwake.core.vehicle.profile import Source

_LARGEST_POOL = 60  # the candidates of one signal are compared in pairs
_MOST_LISTED = 5
_BY_MOTION = {
    Motion.CONSTANT: "never moves",
    Motion.NOISE: "jumps about",
    Motion.COUNTING: "counts",
}


@dataclass(frozen=True)
class Option:
    """A source that the user may choose, with what is known against it."""

    source: Source
    doubt: str


@dataclass
class Choices:
    sources: dict[str, Source] = field(default_factory=dict)
    confirmed: set[str] = field(default_factory=set)  # by another kind of signal
    open: dict[str, list[Option]] = field(default_factory=dict)  # the best first
    notes: list[str] = field(default_factory=list)
    # Sources whose unit is open, but which were 0 throughout, as they would be in any unit.
    at_zero: dict[str, Source] = field(default_factory=dict)
    is_driving: bool = False


def choose(candidates: dict[str, list[Candidate]]) -> Choices:
    """The speed comes first, as everything else is judged by it."""
    return _Chooser(candidates).choices()


class _Chooser:
    def __init__(self, candidates: dict[str, list[Candidate]]) -> None:
        self._all = candidates
        self._pools = {}
        self._signals_on_bus: Counter[str | None] = Counter()
        for signal, of_signal in candidates.items():
            sound = [each for each in of_signal if not each.fault]
            sound.sort(key=lambda each: (each.motion, each.unit_is_stated, each.hint), reverse=True)
            self._pools[signal] = sound[:_LARGEST_POOL]
            self._signals_on_bus.update({each.source.bus for each in sound if each.hint > 0})
        self._turning: evidence.Turning | None = None
        self._chosen: dict[str, Candidate] = {}
        self._signs: dict[Candidate, int] = {}

    def choices(self) -> Choices:
        evidence.support_twins(self._pools["speed"], tolerance=1.0)
        evidence.support_speeds(self._pools)
        self._choose("speed")
        if speed := self._chosen.get("speed"):
            self._signs |= evidence.support_along(self._pools, speed)
            self._turning = evidence.Turning(self._pools, speed)
        for signal in SIGNALS:
            if signal != "speed":
                self._choose(signal)
        if self._turning:
            self._signs |= self._turning.relative_signs(list(self._chosen.values()))
            self._drop_what_steering_contradicts()

        result = Choices(is_driving=bool(self._turning and self._turning.is_driving))
        for signal in SIGNALS:
            if chosen := self._chosen.get(signal):
                self._record(chosen, result)
            elif signal in USUAL_ANALOG and (options := self._options(signal, result)):
                result.open[signal] = options
        return result

    def _is_usual_steering(self, candidate: Candidate) -> bool:
        is_steering = candidate.signal == "steering_angle"
        return is_steering and bool(self._turning and self._turning.is_usual_steering(candidate))

    def _doubt(self, candidate: Candidate) -> str:
        """Why it cannot be drafted, even with no rival."""
        signal, motion = candidate.signal, candidate.motion
        if signal in TWO_SIDED and _is_raw(candidate) and not candidate.fault:
            return "is in raw counts, so it may need a scale"  # which physics gives only roughly
        if candidate.fault or candidate.support or signal not in ANALOG:
            return candidate.fault
        # A vehicle that stands, or holds its speed, still has a speed and a steering angle.
        may_be_still = signal == "speed" or (signal == "steering_angle" and motion != Motion.NOISE)
        if motion in _BY_MOTION and not may_be_still:
            return _BY_MOTION[motion]
        if candidate.hint < (Hint.WEAK if signal in ("speed", "throttle") else Hint.CLEAR):
            return "has no telling name, and nothing in the log bears it out"
        if signal == "steering_angle" and self._turning and self._turning.is_off_centre(candidate):
            return "is far from zero on the road"
        size_settles_unit = self._is_usual_steering(candidate) and not _overrules_the_dbc(candidate)
        if not (candidate.unit_is_stated or size_settles_unit):
            return "has no known unit, and the log does not settle it"
        return ""

    def _weight(self, candidate: Candidate) -> tuple[int, ...]:
        """How much speaks for it. Names decide only where the log cannot."""
        is_telling = candidate.motion == Motion.SMOOTH and candidate.signal != "throttle"
        return (
            candidate.fills_its_frames,
            candidate.motion,
            len(candidate.support),
            self._is_usual_steering(candidate),
            not _overrules_the_dbc(candidate),
            candidate.hint > 0 if is_telling else candidate.hint,
        )

    def _quality(self, candidate: Candidate) -> tuple[float, ...]:
        """Which to prefer, of those that carry the same."""
        is_valve = "throttle" in names.words(candidate.entry.signal.name)
        return (
            candidate.fills_its_frames,
            self._signals_on_bus[candidate.source.bus],
            candidate.unit_is_stated,
            not names.is_displayed(candidate.entry),
            not is_valve,
            candidate.is_named,
            round(np.log2(candidate.samples)),  # so that a few more samples do not decide
            candidate.hint,
            -_step(candidate),
        )

    def _choose(self, signal: str) -> None:
        eligible = [each for each in self._pools[signal] if not self._doubt(each)]
        if not eligible:
            return
        if signal not in ANALOG:
            self._choose_switch(signal, eligible)
            return
        leader = max(eligible, key=lambda each: (self._weight(each), self._quality(each)))
        if leader.motion < Motion.BRIEF and not leader.support and self._is_moving(signal):
            leader.fault = f"{_BY_MOTION[leader.motion]}, while another candidate moves smoothly"
            return
        alike = [each for each in eligible if each is leader or _are_alike(each, leader)]
        rivals = [each for each in eligible if each not in alike]
        if any(self._weight(rival) == self._weight(leader) for rival in rivals):
            return
        is_sign_open = signal != "speed" and not leader.support
        if is_sign_open and any(each.course.relation(leader.course).sign < 0 for each in alike):
            return
        proven = [each for each in alike if each.support or not leader.support]
        self._chosen[signal] = max(proven, key=self._quality)

    def _is_moving(self, signal: str) -> bool:
        named = (each for each in self._pools[signal] if each.hint > 0 or signal == "speed")
        return any(each.motion == Motion.SMOOTH for each in named)

    def _choose_switch(self, signal: str, eligible: list[Candidate]) -> None:
        """Physics cannot check a switch, and on another bus its id may mean something else."""
        buses = {each.source.bus for each in self._chosen.values()}
        if near := [each for each in eligible if each.source.bus in buses]:
            self._chosen[signal] = max(
                near, key=lambda each: (each.motion != Motion.CONSTANT, self._quality(each))
            )

    def _drop_what_steering_contradicts(self) -> None:
        steering = self._chosen.get("steering_angle")
        if not (steering and self._is_usual_steering(steering)):
            return
        for signal in ("yaw_rate", "accel_lat"):
            if signal in self._chosen and self._chosen[signal] not in self._signs:
                self._chosen.pop(signal).fault = "does not agree with steering_angle"

    def _record(self, chosen: Candidate, result: Choices) -> None:
        signal, source = chosen.signal, chosen.source
        subject = f"{signal} ({' + '.join(source.names)})"
        if self._signs.get(chosen, 1) < 0:
            source = replace(source, scale=-source.scale)
        if source.scale < 0:
            result.notes.append(f"{subject} is inverted: the draft has invert = true.")
        if source.unit:
            unit = chosen.entry.signal.unit
            stated = f"the unit {unit!r}" if unit else "no unit"
            basis = "Its name or range" if chosen.unit_is_stated else "The log"
            result.notes.append(f"{subject} has {stated} in the DBC. {basis} says {source.unit}.")
        if chosen.support - {evidence.TWIN}:
            result.confirmed.add(signal)
        elif signal in (*evidence.TURNING, "accel_long"):
            result.notes.append(f"{subject} has the DBC's sign, which the log cannot check.")
        result.sources[signal] = source

    def _options(self, signal: str, result: Choices) -> list[Option]:
        def promise(candidate: Candidate) -> tuple[object, ...]:
            is_sound = not self._doubt(candidate)
            return is_sound, candidate.unit_is_stated, not candidate.fault

        best: dict[str, Candidate] = {}  # for each DBC signal
        for candidate in sorted(self._all[signal], key=promise, reverse=True):
            if candidate.hint > 0 or not (candidate.fault or candidate.motion < Motion.BRIEF):
                best.setdefault(candidate.entry.name, candidate)
        ranked = sorted(
            best.values(),
            key=lambda each: (not each.fault, each.motion, len(each.support), each.hint),
            reverse=True,
        )
        options = []
        for candidate in ranked[:_MOST_LISTED]:
            doubt = self._doubt(candidate) or "fits, but another that differs fits as well"
            source = candidate.source
            if not candidate.unit_is_stated:
                if signal == "speed" and candidate.hint > 0 and large(candidate.values, 100) == 0:
                    result.at_zero.setdefault(signal, source)
                source = replace(source, unit=" or ".join(UNITS_TO_TRY[signal]))
            options.append(Option(source, doubt))
        return options


def _is_raw(candidate: Candidate) -> bool:
    signal = candidate.entry.signal
    is_unscaled = abs(signal.scale) == 1 and not signal.is_float
    return is_unscaled and not (signal.unit or candidate.unit_is_stated)


def _overrules_the_dbc(candidate: Candidate) -> bool:
    has_known_unit = unit_factor(candidate.signal, candidate.entry.signal.unit or "")
    return bool(has_known_unit) and not candidate.unit_is_stated


def _step(candidate: Candidate) -> float:
    """The resolution, as far as it can be compared between signals of one unit."""
    step = float(abs(candidate.entry.signal.scale))
    has_fine_part = len(candidate.source.names) > 1
    return step / 10 if has_fine_part else step


def _are_alike(first: Candidate, second: Candidate) -> bool:
    """Whether they carry the same quantity in the same unit, whatever their signs."""
    relation = first.course.relation(second.course)
    if first.signal == "throttle" and relation.sign > 0:
        return first.entry.name != second.entry.name or relation.has_size_within(1.5)
    if first.signal != "speed" and relation.is_close:
        return relation.has_size_within(1.5)
    difference = large(first.values - second.values, 90)
    if first.signal == "speed" and relation.is_close:
        return difference <= 2 + 0.12 * large(second.values, 90)  # as a speedometer reads high
    return difference <= 1 + min(0.02 * large(second.values, 90), spread(second.values))
