"""Pictures for the report and the demo. They hold none of the user's text."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from steerwake.train.replay import Record

_INK, _GREY = "#1f4e79", "#8a8f98"
_ALERT_COLOURS = {1: ("advisory", "#f2b134"), 2: ("warning", "#d1495b")}


def as_png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=120, metadata={"Software": None})
    return content.getvalue()


def _axes(width: float, height: float, x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def timeline(record: Record, title: str = "") -> Figure:
    figure, axes = _axes(9, 2.9 if title else 2.3, "minutes", "fatigue score")
    minutes, top = record.seconds / 60, record.probabilities.shape[1] - 1

    def band(where: Any, low: float, high: float, colour: str, label: str) -> None:
        if where.any():
            reach = where | np.r_[False, where[:-1]]  # to the next assessment
            axes.fill_between(minutes, low, high, where=reach, color=colour, lw=0, label=label)

    truth = np.where(record.truth < 0, np.nan, 100 * record.truth / top)
    axes.plot(minutes, truth, color=_GREY, ls="--", drawstyle="steps-post", label="label")
    axes.plot(
        minutes, 100 * record.probabilities @ np.arange(top + 1) / top, color=_INK, label="score"
    )
    band(record.predicted < 0, 0, 100, "#e9ebee", "no level")
    for alert, (name, colour) in _ALERT_COLOURS.items():
        band(record.alerts == alert, 105, 113, colour, name)
    if np.isfinite(record.attention).any():
        height = 7 * np.clip(record.attention, 0, 3)
        axes.fill_between(minutes, -26, height - 26, color="#7fb3a5", lw=0, label="attention")
    axes.set(ylim=(-26, 115), yticks=[0, 50, 100], xlim=(0, max(minutes[-1], 0.1)))
    axes.set_title(title, loc="left")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def elimination(folds: Sequence[dict[str, Any]]) -> Figure:
    figure, axes = _axes(4.5, 2.9, "features", "balanced accuracy")
    for selection in (fold["selection"] for fold in folds):
        sizes, scores, kept = selection["sizes"], selection["scores"], len(selection["kept"])
        axes.plot(sizes, scores, color=_GREY, lw=1, marker=".")
        axes.plot(kept, scores[sizes.index(kept)], "o", color=_INK, zorder=3)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
    return figure


def convergence(folds: Sequence[dict[str, Any]]) -> Figure:
    figure, axes = _axes(4.5, 2.9, "generation", "mean squared error")
    for whales in (fold["search"] for fold in folds):
        generations = range(1, whales[-1]["generation"] + 1)
        best = [
            min(w["error"] for w in whales if w["generation"] <= g and not w["pruned"])
            for g in generations
        ]
        axes.plot(generations, best, color=_INK, marker=".")
        if len(folds) == 1:
            axes.plot(
                [w["generation"] for w in whales], [w["error"] for w in whales], "x", color=_GREY
            )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
