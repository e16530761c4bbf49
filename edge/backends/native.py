"""A .swb model, on the C core's own int8 network."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from steerwake.core.native import Floats, check, ffi, lib, text
from steerwake.edge.image import Image
from steerwake.edge.kernels import DEFAULT
from steerwake.edge.model import Model

_FLOATS = ffi.typeof("float[]")
_from_buffer = ffi.from_buffer


class NativeModel(Model):
    def __init__(self, content: bytes, subject: object, kernels: str = DEFAULT) -> None:
        super().__init__(Image(content, subject, kernels), content)
        self._view = self.image.view
        check(lib.SW_OK if self._view.header.layers else lib.SW_NEEDS_NETWORK, subject)
        self.runtime = f"the C core, {text(lib.sw_kernels_name(self._view.kernels))}"
        self._sequence_size = self.input_shape[0] * self.input_shape[1]
        # Scratch that is not in use: C runs without the GIL, so each thread needs its own.
        self._spare: list[Any] = []

    def predict(self, sequence: ArrayLike) -> Floats:
        """Without the checks of the base class, which C makes in less time."""
        return self._run(np.ascontiguousarray(sequence, np.float32))

    def attention(self, sequence: ArrayLike) -> Floats:
        """The weight of each step: [..., steps, n] to [..., steps]."""
        sequences = np.ascontiguousarray(sequence, np.float32)
        weights = np.empty(sequences.shape[:-1], np.float32)
        self._run(sequences, _from_buffer(_FLOATS, weights))
        return weights

    def _run(self, sequences: Floats, attention: Any = ffi.NULL) -> Floats:
        probabilities = np.empty((*self._batch_shape(sequences), len(self.levels)), np.float32)
        try:
            scratch = self._spare.pop()
        except IndexError:
            scratch = ffi.new(_FLOATS, lib.sw_predict_scratch(self._view))
        status = lib.sw_predict(
            self._view,
            _from_buffer(_FLOATS, sequences),
            sequences.size // self._sequence_size,
            _from_buffer(_FLOATS, probabilities),
            attention,
            scratch,
        )
        self._spare.append(scratch)
        if status:
            check(status, "the sequence")
        return probabilities
