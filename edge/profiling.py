"""How long each stage takes on this machine. The measuring is in csrc/linux/profile.c."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from steerwake.core.native import check, ffi, lib, text
from steerwake.edge.backends import load

_START = (
    "import sys; from steerwake.edge import Monitor, load; "
    "Monitor(load(sys.argv[1], providers=sys.argv[2:]))"
)


def profile(path: Path, providers: Sequence[str] = (), assessments: int = 2000) -> dict[str, Any]:
    model = load(path, providers=providers)
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-P", "-c", _START, path, *providers], check=True, capture_output=True
    )
    startup_ms = 1000 * (time.perf_counter() - began)
    size = 4 * int(np.prod(model.input_shape))

    def predict(sequence: Any, probabilities: Any) -> None:
        features = np.frombuffer(ffi.buffer(sequence, size), np.float32)
        result = model.predict(features.reshape(model.input_shape))
        ffi.memmove(probabilities, result, result.nbytes)

    report, predictor = ffi.new("char[]", 4096), ffi.callback("sw_predictor", predict)
    runtime = model.runtime.encode()
    check(
        lib.sw_profile(
            model.image.view, predictor, assessments, runtime, startup_ms, report, len(report)
        ),
        path,
    )
    return dict(json.loads(text(report)))
