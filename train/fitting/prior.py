"""What is known of drowsy driving before any label: the vehicle weaves more, at 0.1 to 0.2 Hz."""

import numpy as np

from steerwake.core.pipeline import Input
from steerwake.core.rows import Floats
from steerwake.core.signals import SIGNALS
from steerwake.train.data.dataset import Dataset, filled
from steerwake.train.data.inputs import about_weaving

# Of an excursion feature, the root of a share of time. Between these, its size is one that the
# vehicles usually reach now and then, whatever their steering ratio.
_TELLING_VALUES = (0.2, 0.45)
_MOST_ROWS = 8000


def weaving_inputs(dataset: Dataset) -> list[Input]:
    """The inputs that rise with weaving, in sizes that suit the data set's vehicles."""
    inputs = dataset.pipeline.inputs
    usual = dict(
        zip(inputs, filled(dataset.thinned(_MOST_ROWS).last_windows()).mean(axis=0), strict=True)
    )
    candidates = about_weaving(inputs)
    # An accelerometer shows the same as these, with the road's camber and bumps on top.
    direct = [entry for entry in candidates if SIGNALS[entry.signal] != "accel_lat"]
    by_time_scale: dict[Input, list[Input]] = {}
    for entry in direct or candidates:
        by_time_scale.setdefault(entry._replace(level=0.0), []).append(entry)
    chosen = set()
    for sizes in by_time_scale.values():
        for target in _TELLING_VALUES:
            distances = [abs(usual[entry] - target) for entry in sizes]
            chosen.add(sizes[np.argmin(distances)])
    return [entry for entry in inputs if entry in chosen]


def weaving_weights(dataset: Dataset) -> Floats:
    """For each scaled input, its weight in an index of weaving. They sum to one, if any."""
    chosen = set(weaving_inputs(dataset))
    weights = np.array([entry in chosen for entry in dataset.pipeline.inputs], np.float32)
    return np.asarray(weights / max(len(chosen), 1))
