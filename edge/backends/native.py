"""A .swb model, on the C core's own int8 network."""

import numpy as np
from numpy.typing import ArrayLike

from steerwake.core.binding.image import Image
from steerwake.core.binding.kernels import DEFAULT_KERNELS
from steerwake.core.errors import InputError
from steerwake.core.rows import Floats
from steerwake.edge.model import Model


class NativeModel(Model):
    def __init__(self, content: bytes, subject: object, kernels: str = DEFAULT_KERNELS) -> None:
        super().__init__(Image(content, subject, kernels), content)
        if not self.image.has_network:
            raise InputError(f"{subject}: the model's network runs elsewhere")
        self.runtime = f"the C core, {kernels}"
        self._sequence_size = self.input_shape[0] * self.input_shape[1]

    def predict(self, sequence: ArrayLike) -> Floats:
        """Without the checks of the base class, which C makes in less time."""
        return self._run(np.ascontiguousarray(sequence, np.float32))

    def attention(self, sequence: ArrayLike) -> Floats:
        """The weight of each step: [..., steps, n] to [..., steps]."""
        sequences = np.ascontiguousarray(sequence, np.float32)
        weights = np.empty(sequences.shape[:-1], np.float32)
        self._run(sequences, weights)
        return weights

    def _run(self, sequences: Floats, attention: Floats | None = None) -> Floats:
        probabilities = np.empty((*self._batch_shape(sequences), len(self.levels)), np.float32)
        count = sequences.size // self._sequence_size
        self.image.predict(sequences, count, probabilities, attention)
        return probabilities
