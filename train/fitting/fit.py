"""Trains one network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from steerwake.core.binding.tables import INPUT_LIMIT
from steerwake.core.rows import Floats
from steerwake.train.data.dataset import Dataset, pedal_inputs
from steerwake.train.data.splits import balancing_weights
from steerwake.train.fitting.network import AttentionGru, Classifier
from steerwake.train.fitting.teacher import MASKED_SHARE, Scaling, Teacher
from steerwake.train.fitting.torch_settings import repeatable
from steerwake.train.recipes import Recipe

_LEARNING_RATE = 5e-3
_WEIGHT_DECAY = 0.01
_DRIVER_OFFSET = 0.5  # in scaled units
_SHORTEST_EPOCH = 256

_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

Architecture = Callable[[int, tuple[int, ...], int, float, int], Classifier]


@dataclass(frozen=True)
class Candidate:
    epochs: int
    batch: int
    units: tuple[int, ...]
    dropout: float


@dataclass(frozen=True)
class Examples:
    """Training data, with all that is fitted on it before a network is."""

    dataset: Dataset
    scaling: Scaling
    teacher: Teacher | None
    masks_pedals: bool

    @classmethod
    def of(cls, dataset: Dataset, recipe: Recipe) -> "Examples":
        scaling = Scaling.fit(dataset)
        teacher = None
        if recipe.imitates_teacher:
            teacher = Teacher.fit(dataset, scaling, recipe)
        return cls(dataset, scaling, teacher, recipe.masks_pedals)

    def updates(self, candidate: Candidate, longest_epoch: int) -> int:
        """Neighbours share nearly all their windows, so an epoch draws only some sequences."""
        drawn = len(self.dataset) // (10 if self.teacher else 3)
        epoch = min(max(drawn, _SHORTEST_EPOCH), longest_epoch)
        return -(-candidate.epochs * epoch // candidate.batch)

    def batches(self, count: int, size: int, seed: int) -> Iterator[tuple[Floats, Floats]]:
        """Scaled sequences with the levels in balance, and the probabilities to learn."""
        rng, data = np.random.default_rng(seed), self.dataset
        pedals = pedal_inputs(data.pipeline)
        for chosen in rng.choice(len(data), (count, size), p=balancing_weights(data.levels)):
            batch = data[chosen]
            sequences = self.scaling(batch.sequences(batch.alternating_views()))
            if self.teacher:
                # As if another driver, with other habits, had driven it.
                sequences += _DRIVER_OFFSET * rng.standard_normal(sequences.shape[1:], np.float32)
                sequences.clip(-INPUT_LIMIT, INPUT_LIMIT, out=sequences)
            if self.masks_pedals:
                masked = rng.random(size) < MASKED_SHARE
                sequences *= ~(masked[:, None] & pedals)
            if self.teacher:
                yield sequences, self.teacher(sequences.mean(axis=0))
            else:
                yield sequences, np.eye(data.pipeline.levels, dtype=np.float32)[batch.levels]


class Fit:
    """A network in training. `run` can stop part of the way, and go on later."""

    @repeatable()
    def __init__(
        self,
        examples: Examples,
        candidate: Candidate,
        updates: int,
        seed: int,
        architecture: Architecture = AttentionGru,
    ) -> None:
        pipeline = examples.dataset.pipeline
        self.network = architecture(
            len(pipeline.inputs), candidate.units, pipeline.levels, candidate.dropout, seed
        )
        self.network.initialise()
        self.network.to(_DEVICE)
        self.scaling, self.updates, self._done = examples.scaling, updates, 0
        self._batches = examples.batches(updates, candidate.batch, seed)
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
        )

    @repeatable()
    def run(self, until: float = 1.0) -> "Fit":
        self.network.train()
        while self._done < until * self.updates:
            sequences, targets = (torch.from_numpy(x).to(_DEVICE) for x in next(self._batches))
            cosine = (1 + np.cos(np.pi * self._done / self.updates)) / 2
            self._optimiser.param_groups[0]["lr"] = float(_LEARNING_RATE * cosine)
            self._optimiser.zero_grad()
            torch.nn.functional.cross_entropy(self.network(sequences), targets).backward()  # type: ignore[no-untyped-call]
            self._optimiser.step()
            self._done += 1
        return self

    @repeatable()
    def predict(self, dataset: Dataset) -> Floats:
        self.network.eval()
        with torch.inference_mode():
            logits = [
                self.network(torch.from_numpy(self.scaling(batch.sequences())).to(_DEVICE))
                for batch in dataset.batches()
            ]
            return np.asarray(torch.cat(logits).softmax(dim=1).cpu().numpy())
