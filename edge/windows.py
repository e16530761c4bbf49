"""A log's window features, taken from the running monitor, so that what is trained is what runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from steerwake.core.binding.image import Image, pack_image
from steerwake.core.binding.kernels import DEFAULT_KERNELS
from steerwake.core.binding.monitor import CoreMonitor
from steerwake.core.binding.tables import Measure
from steerwake.core.logs import Log
from steerwake.core.pipeline import Pipeline
from steerwake.core.rows import Floats
from steerwake.core.signals import SIGNALS, signals_in
from steerwake.edge.replaying import replay_log


@dataclass(frozen=True)
class Windows:
    features: Floats  # [windows, n]
    measures: Floats  # [windows, signals, measures]
    idle: NDArray[np.int64]  # a bit for each signal that told nothing of the driver
    times: NDArray[np.int64]  # at which each window ends
    ends: NDArray[np.int64]  # the windows that end a sequence which the monitor assesses
    seen: tuple[str, ...]  # the signals that had a value
    winding_hops: int  # at which the monitor was inactive for the road
    start: int
    end: int
    epoch: int


def extract_windows(pipeline: Pipeline, log: Log, kernels: str = DEFAULT_KERNELS) -> Windows:
    monitor = CoreMonitor(Image(pack_image(pipeline), "the pipeline", kernels), log.sources)
    features, measures, idle, ends = [], [], [], []
    times: list[int] = []
    winding_hops = 0
    for sequence_is_complete in replay_log(monitor, log):
        if monitor.reports_winding:
            winding_hops += 1
        if not monitor.report.new_window:
            continue
        if sequence_is_complete:
            ends.append(len(times))
        times.append(monitor.report.time)
        features.append(monitor.latest_windows(1))
        measures.append(monitor.measures())
        idle.append(monitor.idle_signals())
    return Windows(
        features=np.array(features, np.float32).reshape(-1, len(pipeline.inputs)),
        measures=np.array(measures, np.float32).reshape(-1, len(SIGNALS), len(Measure)),
        idle=np.array(idle, np.int64),
        times=np.array(times, np.int64),
        ends=np.array(ends, np.int64),
        seen=signals_in(monitor.grid.seen),
        winding_hops=winding_hops,
        start=log.summary.start,
        end=monitor.grid.clock.now,
        epoch=log.summary.epoch,
    )
