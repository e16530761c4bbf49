"""Compares an export, in its own runtime, with the float model."""

from dataclasses import dataclass

import numpy as np

from steerwake.core.rows import Floats

LEAST_AGREEMENT = 0.995
LARGEST_ERROR = 0.03
# Where the float model's two best levels are this close, either of them is right.
TIE = 0.005


@dataclass(frozen=True)
class Verdict:
    """How close an export comes to the float model."""

    size: int  # of the file, in bytes
    sequences: int  # that were compared
    agreement: float  # the share of them on which both give the same level
    agreement_but_ties: float  # the same, where a level within TIE of the best also counts
    largest_error: float  # of any probability

    @property
    def passed(self) -> bool:
        return self.agreement_but_ties >= LEAST_AGREEMENT and self.largest_error <= LARGEST_ERROR

    def __str__(self) -> str:
        return (
            f"{self.size / 1000:.1f} kB; the float model's level on {self.agreement:.2%} of "
            f"{self.sequences} sequences; largest probability error {self.largest_error:.4f}"
        )


def compare(expected: Floats, actual: Floats, size: int) -> Verdict:
    """Both arrays are probabilities, [sequences, levels]. `size` is the export's, in bytes."""
    exported_levels = actual.argmax(axis=1)
    expected_of_those = expected[np.arange(len(expected)), exported_levels]
    shortfall = expected.max(axis=1) - expected_of_those
    return Verdict(
        size=size,
        sequences=len(expected),
        agreement=float((shortfall == 0).mean()),
        agreement_but_ties=float((shortfall <= TIE).mean()),
        largest_error=float(np.abs(expected - actual).max()),
    )
