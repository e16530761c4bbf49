"""What a monitor really emits on a trip, beside the trip's labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from steerwake.core.native import MICROSECONDS, Floats
from steerwake.core.trips import Trip
from steerwake.edge import Assessment, Model, Monitor
from steerwake.edge.monitor import ALERTS, STATES
from steerwake.train.dataset import Indices
from steerwake.train.labels import UNLABELLED, Labels
from steerwake.train.loading import open_trip


@dataclass(frozen=True)
class Record:
    """An array has an item for each assessment."""

    trip: Trip
    times: Indices
    seconds: NDArray[np.float64]  # since the log began
    truth: Indices  # or UNLABELLED
    states: Indices
    alerts: Indices
    probabilities: Floats  # NaN without a level
    predicted: Indices  # -1 without a level
    attention: NDArray[
        np.float64
    ]  # that later sequences gave to the window which ended here; 1 is average
    warmed_up: NDArray[np.bool_]

    @property
    def scored(self) -> NDArray[np.bool_]:
        """After the first warm-up, an assessment without a level counts too: as wrong."""
        return np.asarray(self.warmed_up & (self.truth != UNLABELLED))

    @property
    def durations(self) -> NDArray[np.float64]:
        """How long each assessment stood. A gap in the log is not driving."""
        steps = np.diff(self.seconds, append=self.seconds[-1:])
        return np.asarray(np.minimum(steps, 2 * np.median(steps)))


def replay(
    trip: Trip, model: Model, levels: int, watch: Callable[[list[Assessment]], None] | None = None
) -> Record:
    """`levels` may be fewer than the model's, and then its two kinds of fatigue are one."""
    log = open_trip(trip)
    monitor = Monitor(model, signals=log.sources, allow_simulated=True)
    assessments, weights = [], []
    for assessment in monitor.replay(log):
        assessments.append(assessment)
        weights.append(monitor.attention if assessment.level else None)
    if watch:
        watch(assessments)
    times = np.array([round(a.time * MICROSECONDS) for a in assessments], np.int64)
    start, hop = log.start or 0, round(model.pipeline.hop / model.pipeline.rate * MICROSECONDS)
    probabilities = np.full((len(times), levels), np.nan, np.float32)
    predicted = np.full(len(times), -1)
    received, chances = np.zeros((2, len(times)))
    for index, (assessment, attention) in enumerate(zip(assessments, weights, strict=True)):
        if assessment.level and assessment.probabilities:
            own = list(assessment.probabilities.values())
            probabilities[index] = [*own[: levels - 1], sum(own[levels - 1 :])]
            predicted[index] = min(model.levels.index(assessment.level), levels - 1)
        if attention and index >= len(attention) - 1:
            received[index + 1 - len(attention) : index + 1] += np.multiply(
                attention, len(attention)
            )
            chances[index + 1 - len(attention) : index + 1] += 1
    seconds = (times - start) / MICROSECONDS
    monitoring = np.flatnonzero(predicted >= 0)
    return Record(
        trip=trip,
        times=times,
        seconds=seconds,
        truth=Labels(trip, start, int(times.max(initial=start)) + hop, log.epoch, levels).at(times)[
            0
        ],
        states=np.array([STATES.index(a.state) for a in assessments]),
        alerts=np.array([ALERTS.index(a.alert) for a in assessments]),
        probabilities=probabilities,
        predicted=predicted,
        attention=received / np.where(chances > 0, chances, np.nan),
        warmed_up=seconds
        >= (seconds[monitoring[0]] if len(monitoring) else model.pipeline.context_seconds),
    )
