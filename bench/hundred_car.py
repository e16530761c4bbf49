"""A model's AUC for drowsy against other clips of the 100-Car study.

    python bench/hundred_car.py TIME_SERIES EVENT_TABLE MODEL [--count-only]

TIME_SERIES is the folder 100CarData of github.com/vonclites/forward_collision_warning. EVENT_TABLE
is RawData/100CarEventVideoReducedData_v1_5.txt of github.com/Yiru-Jiao/Reconstruct100CarNDSData,
or a folder that holds it. The data is Custer, "100-Car data", VTTI 2018, doi 10.15787/VTT1/CEU6RB.

The clips are for one look at a finished model. Tuning against them would spoil that look.
"""

import argparse
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from steerwake.core.errors import InputError
from steerwake.core.logs import open_log
from steerwake.core.notices import discard
from steerwake.core.pipeline import Pipeline
from steerwake.core.rows import Floats
from steerwake.edge import Model, load
from steerwake.edge.windows import extract_windows

EVENT_TABLE = "100CarEventVideoReducedData_v1_5.txt"
SYNC_HZ = 10  # the sync counts the samples of a trip
CUT_BEFORE_EVENT_S = 2
SLOWEST_KMH = 50
KMH_PER_MPH = 1.609344
GRAVITY = 9.80665
RESAMPLES = 2000
# Each signal's column, and the factor to our unit.
COLUMNS = {
    "speed": (4, KMH_PER_MPH),
    "yaw_rate": (6, 1.0),
    "accel_lat": (8, GRAVITY),
    "accel_long": (9, GRAVITY),
}
SYNC_COLUMN = 1


class Event(NamedTuple):
    start_sync: int
    driver: str
    drowsy: bool


class Clip(NamedTuple):
    event: Event
    features: Floats | None  # of its window, unless the monitor refused it


def read_events(path: Path) -> dict[int, Event]:
    """The events by their number."""
    if path.is_dir():
        path = next(path.rglob(EVENT_TABLE), path / EVENT_TABLE)
    rows = [line.split("\t") for line in path.read_text("latin-1").splitlines() if line]
    return {int(row[0]): Event(int(row[2]), row[5], row[18] == "Yes") for row in rows}


def read_driving(path: Path, event: Event) -> pl.DataFrame:
    """The signal table of the driving up to shortly before the event."""
    columns = [SYNC_COLUMN, *(column for column, _ in COLUMNS.values())]
    values = np.genfromtxt(path, delimiter=",", usecols=columns, ndmin=2)
    values = values[values[:, 0] < event.start_sync - CUT_BEFORE_EVENT_S * SYNC_HZ]
    table = {"time": values[:, 0] / SYNC_HZ}
    for index, (signal, (_, factor)) in enumerate(COLUMNS.items(), start=1):
        table[signal] = values[:, index] * factor
    known = table["speed"] >= 0  # the files give -1 for a missing speed
    if known.any():
        table["speed"] = np.interp(table["time"], table["time"][known], table["speed"][known])
    return pl.DataFrame(table, nan_to_null=True)


def last_fast_stretch(driving: pl.DataFrame, samples: int) -> pl.DataFrame | None:
    """The last run of that many samples that stays over SLOWEST_KMH."""
    if len(driving) < samples:
        return None
    fast = driving["speed"].to_numpy() > SLOWEST_KMH
    starts = np.flatnonzero(sliding_window_view(fast, samples).all(axis=1))
    return driving.slice(int(starts[-1]), samples) if len(starts) else None


def read_clips(folder: Path, events: dict[int, Event], pipeline: Pipeline) -> list[Clip]:
    """A clip for each event that has a whole window of fast driving before it."""
    if lacking := [signal for signal in pipeline.signals if signal not in COLUMNS]:
        raise InputError(
            f"the model uses {', '.join(lacking)}, and the clips have only {', '.join(COLUMNS)}"
        )
    one_window = replace(pipeline, expectations=(), steps=1)
    paths = {int(p.stem.rpartition("_")[2]): p for p in folder.rglob("HundredCar_Public_*.txt")}
    samples = math.ceil(pipeline.window / pipeline.rate * SYNC_HZ)
    clips = []
    for number in sorted(paths.keys() & events.keys()):
        driving = last_fast_stretch(read_driving(paths[number], events[number]), samples)
        if driving is not None:
            features = extract_windows(one_window, open_log(driving, notify=discard)).features
            clips.append(Clip(events[number], features[-1] if len(features) else None))
    return clips


def fatigue_probabilities(model: Model, clips: Sequence[Clip]) -> Floats:
    """A clip is too short for a sequence, so its window stands for every step."""
    windows = np.stack([clip.features for clip in clips if clip.features is not None])
    sequences = np.repeat(windows[:, None], model.pipeline.steps, axis=1)
    probabilities: Floats = model.predict(sequences)[:, 1:].sum(axis=1)
    return probabilities


def auc(drowsy: NDArray[np.bool_], scores: Floats, weights: NDArray[np.int64]) -> float:
    """The share of pairs in which the drowsy clip scores higher. A clip counts `weights` times."""
    wins = (np.sign(scores[drowsy, None] - scores[~drowsy]) + 1) / 2  # a tie is half a win
    return float(np.average(wins, weights=np.outer(weights[drowsy], weights[~drowsy])))


def auc_interval(
    drowsy: NDArray[np.bool_], scores: Floats, drivers: Sequence[str]
) -> tuple[float, float]:
    """95%, by resampling drivers, as one driver may have many clips."""
    names, driver_of_clip = np.unique(drivers, return_inverse=True)
    equal_chances = np.full(len(names), 1 / len(names))
    aucs = []
    for times_drawn in np.random.default_rng(0).multinomial(len(names), equal_chances, RESAMPLES):
        weights = times_drawn[driver_of_clip]
        if weights[drowsy].any() and weights[~drowsy].any():
            aucs.append(auc(drowsy, scores, weights))
    low, high = np.percentile(aucs, [2.5, 97.5])
    return float(low), float(high)


def counts(clips: Sequence[Clip]) -> str:
    drowsy = sum(clip.event.drowsy for clip in clips)
    drivers = {clip.event.driver for clip in clips}
    other = len(clips) - drowsy
    return f"{len(clips)} clips of {len(drivers)} drivers, {drowsy} drowsy, {other} other"


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("time_series", "event_table", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count-only", action="store_true", help="count the clips, and score none")
    given = parser.parse_args(arguments)

    model = load(given.model)
    clips = read_clips(given.time_series, read_events(given.event_table), model.pipeline)
    print(f"Found: {counts(clips)}")
    clips = [clip for clip in clips if clip.features is not None]
    print(f"With a window that the monitor takes: {counts(clips)}")
    if given.count_only:
        return
    drowsy = np.array([clip.event.drowsy for clip in clips], bool)
    drivers = [clip.event.driver for clip in clips]
    if drowsy.all() or not drowsy.any():
        raise InputError(f"{given.time_series}: an AUC needs both drowsy and other clips")
    scores = fatigue_probabilities(model, clips)
    overall = auc(drowsy, scores, np.ones(len(clips), np.int64))
    low, high = auc_interval(drowsy, scores, drivers)
    print(f"AUC {overall:.3f} (95% over drivers: {low:.3f} to {high:.3f}), model {model.identity}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (InputError, OSError) as error:
        sys.exit(str(error))
