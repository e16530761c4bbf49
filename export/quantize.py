"""int8 weights with a scale a row, the same for every format."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from steerwake.core.native import Floats
from steerwake.edge.network import Dense, Network

# More would waste the calibration. Less would trade accuracy on unusual inputs for it.
_DAMPING = 0.05


@dataclass(frozen=True)
class Quantized:
    codes: NDArray[np.int8]  # [outputs, inputs], within ±127
    scale: Floats  # [outputs]
    bias: Floats


def quantize(network: Network, sequences: Floats) -> dict[str, Quantized]:
    """Every matrix but the head, which is tiny and decides the level."""
    seen: dict[str, list[Floats]] = {name: [] for name in network.dense}
    network.forward(sequences, lambda name, x: seen[name].append(x.reshape(-1, x.shape[-1])))
    return {
        name: _round_with_feedback(dense, np.concatenate(seen[name]))
        for name, dense in network.dense.items()
        if name != "head"
    }


def _round_with_feedback(dense: Dense, inputs: Floats) -> Quantized:
    """Rounds a column at a time, and lets the columns still to come make up for the error.

    Real inputs are strongly correlated, so most of the error cancels. The method is GPTQ's.
    """
    largest = np.abs(dense.weights).max(axis=1)
    scale = np.where(largest > 1e-12, largest / 127, 1).astype(np.float32)
    covariance = np.atleast_2d(np.cov(inputs, rowvar=False, bias=True))
    covariance += np.eye(len(covariance)) * (_DAMPING * covariance.diagonal().mean() + 1e-9)
    spread = np.linalg.cholesky(np.linalg.inv(covariance)).T

    wanted = dense.weights.astype(np.float64) / scale[:, None]
    codes = np.empty(wanted.shape, np.int8)
    for column, row in enumerate(spread):
        codes[:, column] = np.clip(np.rint(wanted[:, column]), -127, 127)
        wanted -= np.outer(wanted[:, column] - codes[:, column], row / row[column])
    mean_error = (dense.weights - codes * scale[:, None]) @ inputs.mean(axis=0)
    return Quantized(codes, scale, dense.bias + mean_error)
