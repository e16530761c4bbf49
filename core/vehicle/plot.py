"""A picture of a log's signals, with a panel for each."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from steerwake.core.errors import InputError, extra
from steerwake.core.outputs import Outputs

with extra("logs"):
    from matplotlib.colors import to_rgb
    from matplotlib.figure import Figure
    from matplotlib.image import imread

_INK = "#1f4e79"
_INCHES_WIDE = 10
_PIXELS_WIDE = 100 * _INCHES_WIDE
_POINTS_WIDE = 72 * _INCHES_WIDE


class Plot:
    """Making one refuses a path that may not be written, so make it before reading the log."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"{path}: a plot's name ends in .png, .svg or .pdf")
        self._path = path
        self._outputs = Outputs(path.parent, "inspect", _looks_like_a_plot)
        self._outputs.claim(path)

    def draw(self, seconds: ArrayLike, values_by_title: Mapping[str, ArrayLike]) -> None:
        """Writes the picture, with a panel for each title."""
        if not values_by_title:
            raise InputError(f"{self._path}: the log has no signal to draw; leave out --plot")
        figure = Figure((_INCHES_WIDE, 0.6 + 1.2 * len(values_by_title)), layout="constrained")
        panels = figure.subplots(len(values_by_title), sharex=True, squeeze=False)[:, 0]
        for axes, (title, values) in zip(panels, values_by_title.items(), strict=True):
            axes.plot(seconds, values, lw=0.8, color=_INK)
            axes.set_title(title, loc="left", size=10)
        panels[-1].set_xlabel("seconds")
        content = io.BytesIO()
        figure.savefig(content, format=self._path.suffix.lower().removeprefix("."))
        self._outputs.write(self._path, content.getvalue())


def _looks_like_a_plot(path: Path) -> bool:
    """Whether Matplotlib made it, in our width and colour. A PDF does not show its colours."""
    content = path.read_bytes()
    if b"Matplotlib" not in content:
        return False
    if content.startswith(b"\x89PNG"):
        try:
            pixels = imread(io.BytesIO(content))[..., :3]
        except (OSError, SyntaxError):  # how Pillow reports a damaged file
            return False
        has_ink = np.isclose(pixels, to_rgb(_INK), atol=0.01).all(axis=-1).any()
        return pixels.shape[1] == _PIXELS_WIDE and bool(has_ink)
    return f'width="{_POINTS_WIDE}pt"'.encode() in content and _INK.encode() in content
