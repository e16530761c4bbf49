"""Everything about a model but its weights."""

from dataclasses import dataclass

from steerwake.core.errors import InputError
from steerwake.core.grid import millihertz
from steerwake.core.native import lib
from steerwake.core.signals import SIGNALS
from steerwake.edge.expectations import Expectation
from steerwake.edge.features import Input

SIMULATED = "simulated"


def is_simulated(trained_on: str) -> bool:
    """Whether one of these sources, which are joined by +, is exactly "simulated"."""
    return SIMULATED in (source.strip() for source in trained_on.split("+"))


@dataclass(frozen=True)
class Pipeline:
    rate: float = 10.0
    window: int = 256
    hop: int = 50
    steps: int = 20
    inputs: tuple[Input, ...] = ()
    levels: int = 3
    alert_threshold: float = 0.5
    expectations: tuple[Expectation, ...] = ()
    # For each input, the value that says nothing. With them, the model can do without its pedals.
    neutral: tuple[float, ...] = ()
    trained_on: str = "unknown"  # the sources of the training data, joined by +

    def __post_init__(self) -> None:
        millihertz(self.rate)
        for name, value, least, most in (
            ("window", self.window, lib.SW_MIN_WINDOW, lib.SW_MAX_WINDOW),
            ("hop", self.hop, 1, lib.SW_MAX_HOP),
            ("steps", self.steps, 1, lib.SW_MAX_STEPS),
        ):
            if not least <= value <= most:
                raise InputError(f"{name} is {value}; use {least} to {most}")

    @property
    def signals(self) -> tuple[str, ...]:
        return tuple(SIGNALS[index] for index in sorted({entry.signal for entry in self.inputs}))

    @property
    def context_seconds(self) -> float:
        return (self.window + (self.steps - 1) * self.hop) / self.rate

    @property
    def simulated(self) -> bool:
        return is_simulated(self.trained_on)
