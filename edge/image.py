"""The flat image that the C core reads in place. docs/swb-format.md is its specification.

A .swb file is one with a network. Other formats carry one without, for the pipeline's settings.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steerwake.core.grid import millihertz
from steerwake.core.native import Floats, check, ffi, lib
from steerwake.edge.features import Input
from steerwake.edge.kernels import DEFAULT, kernels_named
from steerwake.edge.pipeline import Pipeline

_ALIGNMENT = 64
_NO_TESTS = (np.empty(0, np.float32), np.empty(0, np.float32))


def pack_image(
    pipeline: Pipeline,
    tests: tuple[Floats, Floats] = _NO_TESTS,
    units: Sequence[int] = (),
    network: Sequence[NDArray[Any]] = (),
) -> bytes:
    """`tests` are sequences and their probabilities, and `network` is the network's sections."""
    trained_on = pipeline.trained_on.encode()
    table = ffi.new("sw_input[]", list(pipeline.inputs))
    sections = [
        bytes(ffi.buffer(table)),
        *(part.tobytes() for part in (*network, *tests)),
        trained_on,
    ]
    body = bytes(-ffi.sizeof("sw_header") % _ALIGNMENT)
    body += b"".join(section + bytes(-len(section) % _ALIGNMENT) for section in sections)
    least_swing, most_swing = zip(*pipeline.swings, strict=True)
    header = ffi.new(
        "sw_header *",
        {
            "magic": lib.SW_MAGIC,
            "format_version": lib.SW_FORMAT_VERSION,
            "feature_version": lib.SW_FEATURE_VERSION,
            "length": ffi.sizeof("sw_header") + len(body),
            "millihertz": millihertz(pipeline.rate),
            "window": pipeline.window,
            "hop": pipeline.hop,
            "steps": pipeline.steps,
            "inputs": len(pipeline.inputs),
            "units": list(units),
            "layers": len(units),
            "levels": pipeline.levels,
            "tests": len(tests[0]),
            "simulated": pipeline.simulated,
            "alert_threshold": pipeline.alert_threshold,
            "least_swing": least_swing,
            "most_swing": most_swing,
            "trained_on_length": len(trained_on),
        },
    )
    head, crc_at = bytes(ffi.buffer(header)), ffi.offsetof("sw_header", "crc")
    header.crc = zlib.crc32(head[:crc_at] + head[crc_at + 4 :] + body)
    return bytes(ffi.buffer(header)) + body


class Image:
    """An image that the C core has validated."""

    def __init__(self, content: bytes, subject: object, kernels: str = DEFAULT) -> None:
        self.content = content
        # Aligned to a cache line, so that no vector load of weights straddles two.
        self._memory = ffi.new("char[]", len(content) + 64)
        start = self._memory + -int(ffi.cast("uintptr_t", self._memory)) % 64
        ffi.memmove(start, content, len(content))
        self.view = ffi.new("sw_model *")
        check(lib.sw_model_open(self.view, start, len(content)), subject)
        self.view.kernels = kernels_named(kernels)
        header = self.view.header
        trained_on = ffi.unpack(self.view.trained_on, header.trained_on_length)
        self.pipeline = Pipeline(
            rate=header.millihertz / 1000,
            window=header.window,
            hop=header.hop,
            steps=header.steps,
            inputs=tuple(
                Input(entry.signal, entry.feature, entry.octave, entry.variant, entry.level)
                for entry in self.view.inputs[0 : header.inputs]
            ),
            levels=header.levels,
            alert_threshold=header.alert_threshold,
            swings=tuple(zip(header.least_swing, header.most_swing, strict=True)),
            trained_on=trained_on.decode(errors="replace"),
        )

    @property
    def test_sequences(self) -> Floats:
        header = self.view.header
        shape = (header.tests, header.steps, header.inputs)
        values = ffi.buffer(self.view.test_sequences, 4 * int(np.prod(shape)))
        return np.frombuffer(values, np.float32).reshape(shape).copy()
