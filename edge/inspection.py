"""What a log holds, and whether it can be believed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from steerwake.core import physics
from steerwake.core.grid import resample
from steerwake.core.logs import open_frames, open_log
from steerwake.core.native import END_OF_LOG, MICROSECONDS, Rows, joined, lib
from steerwake.core.notices import Notice
from steerwake.core.signals import ANALOG, SIGNALS, units_of
from steerwake.core.vehicle import Vehicle
from steerwake.edge.core_monitor import CoreMonitor
from steerwake.edge.features import Input
from steerwake.edge.image import Image, pack_image
from steerwake.edge.pipeline import Pipeline

_GAP = 2.5 * MICROSECONDS


@dataclass
class _Tally:
    """Of one signal's raw samples, a chunk at a time."""

    samples: int = 0
    least: float = np.inf
    most: float = -np.inf
    resolution: float = np.inf
    gaps: list[float] = field(default_factory=list)
    active: float = 0.0  # seconds between samples, without gaps
    steps: int = 0
    last: int | None = None

    def add(self, times: Any, values: Any) -> None:
        if not len(values):
            return
        self.samples += len(values)
        self.least, self.most = min(self.least, values.min()), max(self.most, values.max())
        self.resolution = np.diff(np.unique(values)).min(initial=self.resolution)
        steps = np.diff(times if self.last is None else np.r_[self.last, times])
        usual = steps[(steps >= 0) & (steps <= _GAP)]
        self.gaps += (steps[steps > _GAP] / MICROSECONDS).tolist()
        self.active, self.steps = self.active + usual.sum() / MICROSECONDS, self.steps + len(usual)
        self.last = times[-1]

    def facts(self) -> dict[str, Any]:
        def rounded(value: float, digits: int) -> float | None:
            return float(f"{value:.{digits}g}") if np.isfinite(value) else None

        return {
            "samples": self.samples,
            "rate": rounded(self.steps / self.active if self.active else np.nan, 3),
            "resolution": rounded(self.resolution, 3),
            "min": rounded(self.least, 6),
            "max": rounded(self.most, 6),
            "gaps": len(self.gaps),
            "longest_gap": max(self.gaps, default=0.0),
        }


def _stuck_stretches(grid: Rows, signal: str) -> list[list[float]]:
    """By the monitor's own rule: constant while other signals say that it must have moved."""
    pipeline = Pipeline(physics.RATE, inputs=(Input(SIGNALS.index(signal), lib.SW_MOMENTS),))
    monitor = CoreMonitor(Image(pack_image(pipeline), "the pipeline"), ())
    stretches: list[list[float]] = []
    was_stuck = False
    for _ in chain(monitor.replay(grid), monitor.replay(END_OF_LOG)):
        time = float((monitor.report.time - grid["time"][0]) / MICROSECONDS)
        is_stuck = monitor.report.reason == lib.SW_STUCK
        if was_stuck:
            stretches[-1][1] = time
        elif is_stuck:
            stretches.append([time, time])
        was_stuck = is_stuck
    return stretches


def _longest_constant(values: Any) -> float:
    changes = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
    return float((np.diff(changes).max() - 1) / physics.RATE)


@dataclass(frozen=True)
class Inspection:
    report: dict[str, Any]
    seconds: physics.Series
    grid: dict[str, physics.Series]


def inspect(path: Path, vehicle: Vehicle) -> Inspection:
    tallies = {signal: _Tally() for signal in SIGNALS}

    def tallied(chunks: Iterable[Rows]) -> Iterator[Rows]:
        for rows in chunks:
            for signal, values in zip(SIGNALS, rows["values"].T, strict=True):
                present = np.isfinite(values)
                tallies[signal].add(rows["time"][present], values[present])
            yield rows

    notices: list[Notice] = []
    log = open_log(path, vehicle, notices.append)
    rows = joined(resample(tallied(log.rows), physics.RATE, path, notices.append))
    present = [signal for signal in SIGNALS if tallies[signal].samples]
    grid = {
        signal: rows["values"][:, SIGNALS.index(signal)].astype(np.float64) for signal in present
    }
    seconds = (rows["time"] - rows["time"][:1]) / MICROSECONDS
    checks = physics.cross_check(grid)
    signals = {}
    for signal, values in grid.items():
        facts = {"source": log.sources[signal], "unit": "".join(units_of(signal)[:1])}
        signals[signal] = (
            facts
            | tallies[signal].facts()
            | {
                "longest_constant": _longest_constant(values),
                "stuck": _stuck_stretches(rows, signal) if signal in ANALOG else [],
            }
        )
        if signal not in ANALOG:
            signals[signal]["share_on"] = round(float(np.nanmean(values)), 3)
    report = {
        "log": str(path),
        "format": log.format,
        "seconds": float(seconds[-1]) if len(seconds) else 0.0,
        "counts": log.summary.counts,
        "signals": signals,
        "missing": [
            signal
            for signal in SIGNALS
            if signal not in present and signal in (*ANALOG, *log.sources)
        ],
        "checks": [asdict(check) for check in checks],
        "inverted": physics.inverted_signals(checks),
        "notices": [str(notice) for notice in notices],
    }
    return Inspection(report, seconds, grid)


def with_signs_mended(vehicle: Vehicle, inspection: Inspection) -> Vehicle:
    sources = {
        signal: replace(source, scale=-source.scale)
        if signal in inspection.report["inverted"]
        else source
        for signal, source in vehicle.sources.items()
    }
    return replace(vehicle, sources=sources)


def survey_frames(path: Path) -> dict[str, Any] | None:
    """All that can be said of a CAN log without a profile, or None if the log holds signals."""
    notices: list[Notice] = []
    opened = open_frames(path, notices.append)
    if not opened:
        return None
    source, chunks = opened
    frames_by_key: Counter[int] = Counter()  # a key is the bus, above the 32 bits of the id
    for frames in chunks:
        keys, counts = np.unique(
            frames["bus"].astype(np.int64) << 32 | frames["id"], return_counts=True
        )
        frames_by_key.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
        source.counts["frames"] += len(frames)
    source.conclude()
    buses: dict[str, dict[str, int]] = {}
    for key, count in sorted(frames_by_key.items()):
        name = f"{key & 0x1FFFFFFF:0{8 if key & lib.SW_EXTENDED_ID else 3}X}"
        buses.setdefault(source.buses[key >> 32], {})[name] = count
    return {
        "log": str(source.path),
        "counts": dict(+source.counts),
        "buses": buses,
        "notices": [str(notice) for notice in notices],
    }
