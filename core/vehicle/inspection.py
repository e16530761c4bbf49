"""What a log holds, and whether it can be believed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from steerwake.core.binding.image import Image, pack_image
from steerwake.core.binding.monitor import CoreMonitor
from steerwake.core.binding.tables import EXTENDED_ID, PAPER_FEATURES
from steerwake.core.errors import InputError
from steerwake.core.grid import resample
from steerwake.core.logs import open_frames, open_log
from steerwake.core.notices import Notice
from steerwake.core.pipeline import Input, Pipeline
from steerwake.core.rows import END_OF_LOG, MICROSECONDS, Rows, joined
from steerwake.core.signals import ANALOG, SIGNALS, USUAL_ANALOG, units_of
from steerwake.core.vehicle import physics
from steerwake.core.vehicle.profile import Vehicle

_GAP = 2.5 * MICROSECONDS


@dataclass
class _Tally:
    """Of one signal's raw samples, a chunk at a time."""

    samples: int = 0
    least: float = np.inf
    most: float = -np.inf
    resolution: float = np.inf
    gaps: list[float] = field(default_factory=list)  # their lengths in seconds
    steps: int = 0  # from one sample to the next, without gaps
    active: float = 0.0  # the seconds in those steps
    last: int | None = None  # the latest sample's time

    def add(self, times: Any, values: Any) -> None:
        if not len(values):
            return
        self.samples += len(values)
        self.least = min(self.least, values.min())
        self.most = max(self.most, values.max())
        self.resolution = np.diff(np.unique(values)).min(initial=self.resolution)
        steps = np.diff(times if self.last is None else np.r_[self.last, times])
        usual = steps[(steps >= 0) & (steps <= _GAP)]
        self.gaps += (steps[steps > _GAP] / MICROSECONDS).tolist()
        self.steps += len(usual)
        self.active += usual.sum() / MICROSECONDS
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
    pipeline = Pipeline(
        physics.RATE, inputs=(Input(SIGNALS.index(signal), PAPER_FEATURES.index("variance")),)
    )
    monitor = CoreMonitor(Image(pack_image(pipeline), "the pipeline"), ())
    stretches: list[list[float]] = []
    was_stuck = False
    for _ in chain(monitor.replay(grid), monitor.replay(END_OF_LOG)):
        time = float((monitor.report.time - grid["time"][0]) / MICROSECONDS)
        is_stuck = monitor.reports_stuck
        if was_stuck:
            stretches[-1][1] = time
        elif is_stuck:
            stretches.append([time, time])
        was_stuck = is_stuck
    return stretches


def _longest_constant(values: Any) -> float:
    changes = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
    return float((np.diff(changes).max() - 1) / physics.RATE)


def _signal_facts(signal: str, source: str, tally: _Tally, grid: Rows) -> dict[str, Any]:
    values = grid["values"][:, SIGNALS.index(signal)].astype(np.float64)
    units = units_of(signal)
    facts = {
        "source": source,
        "unit": units[0] if units else "",
        **tally.facts(),
        "longest_constant": _longest_constant(values),
        "stuck": _stuck_stretches(grid, signal) if signal in ANALOG else [],
    }
    if signal not in ANALOG:
        facts["share_on"] = round(float(np.nanmean(values)), 3)
    return facts


@dataclass(frozen=True)
class Inspection:
    report: dict[str, Any]  # as inspect --json prints it
    seconds: physics.Series  # of each step of the grid, from the first
    grid: dict[str, physics.Series]  # the cleaned values of each signal that is present


def inspect(path: Path, vehicle: Vehicle) -> Inspection:
    """Reads the whole log. Its notices go into the report, and not to the logger."""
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
    signals = {
        signal: _signal_facts(signal, log.sources[signal], tallies[signal], rows)
        for signal in present
    }
    expected = {*USUAL_ANALOG, *log.sources}
    missing = [signal for signal in SIGNALS if signal in expected and signal not in present]
    report = {
        "log": str(path),
        "format": log.format,
        "seconds": float(seconds[-1]) if len(seconds) else 0.0,
        "counts": log.summary.counts,
        "signals": signals,
        "missing": missing,
        "checks": [asdict(check) for check in checks],
        "inverted": physics.inverted_signals(checks),
        "never_negative": physics.one_sided_signals(grid),
        "notices": [str(notice) for notice in notices],
    }
    return Inspection(report, seconds, grid)


def refuse_one_sided(report: dict[str, Any]) -> None:
    """Raises InputError if a signal has lost its sign, as the monitor would misjudge all of it."""
    for signal in report["never_negative"]:
        raise InputError(
            f"{report['log']}: {signal} ({report['signals'][signal]['source']}) is never negative, "
            "or never positive, so left and right are the same. For CAN frames, name its sign bit "
            'in the vehicle profile, as sign = "MESSAGE.SIGNAL"; for a table, export its sign too'
        )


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
        bus, frame_id = source.buses[key >> 32], key & 0x1FFFFFFF
        name = f"{frame_id:08X}" if key & EXTENDED_ID else f"{frame_id:03X}"
        buses.setdefault(bus, {})[name] = count
    return {
        "log": str(source.path),
        "counts": source.nonzero_counts(),
        "buses": buses,
        "notices": [str(notice) for notice in notices],
    }
