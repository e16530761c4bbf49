"""An .onnx model, on ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from steerwake.core.binding.image import Image
from steerwake.core.errors import InputError, suggest
from steerwake.core.rows import Floats
from steerwake.edge.envelope import unseal
from steerwake.edge.model import Model

_SUFFIX = "ExecutionProvider"


class OnnxModel(Model):
    def __init__(self, content: bytes, subject: object, providers: Sequence[str]) -> None:
        super().__init__(Image(unseal(content, subject), subject), content)
        wanted = [_provider(name) for name in providers or ["CPU"]]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a pool only spins at this size
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, providers=wanted, enable_fallback=False
            )
        except Exception as error:  # the runtime's errors share no base class
            raise InputError(f"{subject}: ONNX Runtime cannot load it: {error}") from error
        # It falls back by itself when a provider's libraries are missing.
        in_use = self._session.get_providers()[0]
        if in_use not in wanted:
            raise InputError(
                f"{subject}: {wanted[0]} did not start; check its libraries, or use cpu"
            )
        self.runtime = f"ONNX Runtime {onnxruntime.__version__}, {in_use}"

    def _run(self, sequences: Floats) -> Floats:
        return np.asarray(self._session.run(None, {"features": sequences})[0])


def _provider(name: str) -> str:
    available = {
        provider.removesuffix(_SUFFIX).lower(): provider
        for provider in onnxruntime.get_available_providers()
    }
    short = name.lower().removesuffix(_SUFFIX.lower())
    if short not in available:
        raise InputError(f"this ONNX Runtime has no {name} provider; {suggest(short, available)}")
    return str(available[short])
