"""int8 weights with one scale for each row, the same for every format."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from steerwake.core.rows import Floats
from steerwake.edge.network import Dense, Network

# More would waste the calibration. Less would trade accuracy on unusual inputs for it.
_DAMPING = 0.05


@dataclass(frozen=True)
class Quantized:
    """A dense layer whose weights are about `codes * scale[:, None]`."""

    codes: NDArray[np.int8]  # [outputs, inputs], within ±127
    scale: Floats  # [outputs]
    bias: Floats


def quantize(network: Network, sequences: Floats) -> dict[str, Quantized]:
    """Every matrix by name, but the head, which is tiny and decides the level.

    The rounding is fitted to what each matrix is given when the network runs on `sequences`.
    """
    seen: dict[str, list[Floats]] = {name: [] for name in network.dense}

    def record_inputs(name: str, inputs: Floats) -> None:
        seen[name].append(inputs.reshape(-1, inputs.shape[-1]))

    network.forward(sequences, record_inputs)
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
    # Row i says how an error in column i is best shared among the columns after it.
    spread = np.linalg.cholesky(np.linalg.inv(covariance)).T

    wanted = dense.weights.astype(np.float64) / scale[:, None]
    codes = np.empty(wanted.shape, np.int8)
    for column, row in enumerate(spread):
        codes[:, column] = np.clip(np.rint(wanted[:, column]), -127, 127)
        error = wanted[:, column] - codes[:, column]
        wanted -= np.outer(error, row / row[column])
    mean_error = (dense.weights - codes * scale[:, None]) @ inputs.mean(axis=0)
    return Quantized(codes, scale, dense.bias + mean_error)
