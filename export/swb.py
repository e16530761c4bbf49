"""The network's sections of a .swb image. docs/swb-format.md is the specification."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from steerwake.edge.image import pack_image
from steerwake.edge.network import INPUT_LIMIT
from steerwake.edge.trained import Trained
from steerwake.export.quantize import Quantized

_PAD = 8


def _padded(values: NDArray[Any], *axes: int) -> NDArray[Any]:
    """A unit whose weights are all zero stays at zero, so padding changes no result."""
    widths = [(0, -size % _PAD if axis in axes else 0) for axis, size in enumerate(values.shape)]
    return np.pad(values, widths)


def _matrix(matrix: Quantized, gates: int, input_limit: float) -> list[NDArray[Any]]:
    def by_gate(rows: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([_padded(gate, 0, 1) for gate in np.split(rows, gates)])

    codes = by_gate(matrix.codes)
    # Four columns of a row lie together, as the dot-product instructions take them.
    quads = codes.reshape(len(codes), -1, 4).transpose(1, 0, 2)
    return [by_gate(matrix.scale * np.float32(input_limit / 127)), by_gate(matrix.bias), quads]


def build(trained: Trained, quantized: dict[str, Quantized]) -> bytes:
    network = trained.network
    sections = [_padded(network.center, 0), _padded(network.gain, 0)]
    for layer, (input_name, recurrent_name, _) in enumerate(network.layers()):
        sections += _matrix(quantized[input_name], 3, INPUT_LIMIT if layer == 0 else 1)
        sections += _matrix(quantized[recurrent_name], 3, 1)
    head = network.dense["head"]
    sections += _matrix(quantized["attention"], 1, 1)
    sections += [_padded(network.query, 0), _padded(head.weights, 1), head.bias]
    units = [count + -count % _PAD for count in network.units]
    return pack_image(trained.pipeline, trained.tests, units, sections)
