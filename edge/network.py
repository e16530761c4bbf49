"""The Attention-GRU's float weights, and the forward pass that every export must match."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from steerwake.core.binding.tables import INPUT_LIMIT
from steerwake.core.rows import Floats


@dataclass(frozen=True)
class Dense:
    weights: Floats  # [outputs, inputs]
    bias: Floats


@dataclass(frozen=True)
class Network:
    """A GRU's rows are in torch's order of gates: reset, update, candidate."""

    center: Floats
    gain: Floats
    dense: dict[str, Dense]  # input0, recurrent0, input1, ..., attention, head
    query: Floats

    @property
    def units(self) -> list[int]:
        recurrent = (dense for name, dense in self.dense.items() if name.startswith("recurrent"))
        return [dense.weights.shape[1] for dense in recurrent]

    def layers(self) -> Iterator[tuple[str, str, int]]:
        """The names of each GRU layer's two matrices, and its units."""
        for index, units in enumerate(self.units):
            yield f"input{index}", f"recurrent{index}", units

    def forward(
        self, sequences: Floats, watch: Callable[[str, Floats], None] | None = None
    ) -> tuple[Floats, Floats]:
        """Probabilities and attention, for [batch, steps, n]. `watch` sees each matrix's inputs."""

        def apply(name: str, values: Floats) -> Floats:
            if watch:
                watch(name, values)
            return values @ self.dense[name].weights.T + self.dense[name].bias

        with np.errstate(over="ignore"):
            values = np.clip((sequences - self.center) * self.gain, -INPUT_LIMIT, INPUT_LIMIT)
        for input_name, recurrent_name, units in self.layers():
            from_input = apply(input_name, values)
            state: Any = np.zeros((len(values), units), np.float32)
            values = np.empty((*values.shape[:2], units), np.float32)
            for step in range(values.shape[1]):
                x, h = from_input[:, step], apply(recurrent_name, state)
                gates = 0.5 + 0.5 * np.tanh(0.5 * (x[:, : 2 * units] + h[:, : 2 * units]))
                candidate = np.tanh(x[:, 2 * units :] + gates[:, :units] * h[:, 2 * units :])
                values[:, step] = state = candidate + gates[:, units:] * (state - candidate)
        attention = _softmax(np.tanh(apply("attention", values)) @ self.query)
        return _softmax(apply("head", (attention[..., None] * values).sum(axis=1))), attention


def _softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
