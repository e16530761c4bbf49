"""A log's window features, taken from the running monitor, so that what is trained is what runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from steerwake.core.logs import Log
from steerwake.core.native import Floats, ffi, lib
from steerwake.core.signals import SIGNALS, signals_in
from steerwake.edge.core_monitor import CoreMonitor
from steerwake.edge.expectations import Measure
from steerwake.edge.image import Image, pack_image
from steerwake.edge.kernels import DEFAULT
from steerwake.edge.pipeline import Pipeline


@dataclass(frozen=True)
class Windows:
    features: Floats  # [windows, n]
    measures: Floats  # [windows, signals, measures]
    pedals_idle: NDArray[np.bool_]  # whether the pedal side told nothing in the window
    times: NDArray[np.int64]  # at which each window ends
    ends: NDArray[np.int64]  # the windows that end a sequence which the monitor assesses
    seen: tuple[str, ...]  # the signals that had a value
    start: int
    end: int
    epoch: int


def extract_windows(pipeline: Pipeline, log: Log, kernels: str = DEFAULT) -> Windows:
    monitor = CoreMonitor(Image(pack_image(pipeline), "the pipeline", kernels), log.sources)
    handle, report = monitor.handle, monitor.report
    latest = ffi.new("float[]", len(pipeline.inputs))
    latest_measures = ffi.new("float[]", len(SIGNALS) * len(Measure))
    features, measures, pedals_idle = bytearray(), bytearray(), []
    times: list[int] = []
    ends = []
    for status in monitor.replay_log(log):
        if report.new_window:
            if status == lib.SW_NEEDS_NETWORK:
                ends.append(len(times))
            times.append(report.time)
            lib.sw_monitor_sequence(handle, 1, latest)
            features += ffi.buffer(latest)
            lib.sw_monitor_measures(handle, latest_measures)
            measures += ffi.buffer(latest_measures)
            pedals_idle.append(lib.sw_monitor_pedals_idle(handle))
    return Windows(
        features=np.frombuffer(features, np.float32).reshape(-1, len(pipeline.inputs)),
        measures=np.frombuffer(measures, np.float32).reshape(-1, len(SIGNALS), len(Measure)),
        pedals_idle=np.array(pedals_idle, bool),
        times=np.array(times, np.int64),
        ends=np.array(ends, np.int64),
        seen=signals_in(monitor.grid.seen),
        start=log.summary.start,
        end=monitor.grid.clock.now,
        epoch=log.summary.epoch,
    )
