"""A driver who sways the wheel, pushed through a monitor one sample at a time."""

from itertools import groupby
from pathlib import Path

import numpy as np

from steerwake.core.logs.log import put
from steerwake.core.rows import empty_rows
from steerwake.edge import Monitor
from steerwake.edge.backends import load_bytes
from steerwake.export import convert

AWAKE, SLEEPY = 1.0, 6.0  # degrees either way


def loaded(trained, suffix="swb"):
    path = Path(f"model.{suffix}")
    return load_bytes(convert(trained, path)[0], path)


def monitored(model, drive):
    rows = empty_rows(np.rint(drive.time * 1e6).astype(np.int64))
    for signal, values in drive.signals.items():
        put(rows, signal, values)
    return Monitor(model, signals=drive.signals, allow_simulated=True).push_rows(rows)


class Driver:
    def __init__(self, model, **options):
        self.monitor, self.tick, self.seen = Monitor(model, **options), 0, []

    def drive(self, seconds, swing=AWAKE, **overrides):
        """Returns its assessments. An override is a value, or a function of time."""
        first = len(self.seen)
        for self.tick in range(self.tick + 1, self.tick + 1 + round(seconds * 10)):  # noqa: B020
            time = (self.tick - 1) / 10
            angle = swing * np.sin(time * 1.3)
            values = {"steering_angle": angle, "yaw_rate": 0.4 * angle, "speed": 95.0}
            values |= {name: v(time) if callable(v) else v for name, v in overrides.items()}
            self.seen += self.monitor.push(time, values)
        return self.seen[first:]

    def wait(self, seconds):
        """Time passes on a silent bus."""
        first, began = len(self.seen), self.tick
        for self.tick in range(began + 10, began + 1 + 10 * seconds, 10):
            self.seen += self.monitor.push((self.tick - 1) / 10, {})
        return self.seen[first:]


def runs(assessments, field):
    return [value for value, _ in groupby(getattr(a, field) for a in assessments)]
