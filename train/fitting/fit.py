"""Trains one network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from steerwake.core.binding.tables import INPUT_LIMIT
from steerwake.core.rows import Floats
from steerwake.train.data.dataset import Dataset
from steerwake.train.data.splits import balancing_weights
from steerwake.train.fitting.network import AttentionGru, Classifier
from steerwake.train.fitting.teacher import Scaling, Teacher, random_masks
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
    label_share: float = 0.0  # of the targets, where a teacher gives the rest


@dataclass(frozen=True)
class Examples:
    """Training data, with all that is fitted on it before a network is."""

    dataset: Dataset
    scaling: Scaling
    teacher: Teacher | None
    recipe: Recipe

    @classmethod
    def of(cls, dataset: Dataset, recipe: Recipe) -> "Examples":
        steady = dataset[dataset.rows["steady"]]
        scaling = Scaling.fit(steady)
        teacher = Teacher.fit(steady, scaling, recipe) if recipe.imitates_teacher else None
        return cls(dataset, scaling, teacher, recipe)

    def updates(self, candidate: Candidate, longest_epoch: int) -> int:
        """Neighbours share nearly all their windows, so an epoch draws only some sequences."""
        drawn = len(self.dataset) // (10 if self.teacher else 3)
        epoch = min(max(drawn, _SHORTEST_EPOCH), longest_epoch)
        return -(-candidate.epochs * epoch // candidate.batch)

    def batches(
        self, count: int, candidate: Candidate, seed: int
    ) -> Iterator[tuple[Floats, Floats]]:
        """Scaled sequences with the levels in balance, and the probabilities to learn."""
        rng, data = np.random.default_rng(seed), self.dataset
        draws = rng.choice(len(data), (count, candidate.batch), p=balancing_weights(data.levels))
        for chosen in draws:
            batch = data[chosen]
            sequences = self._varied(batch, rng)
            targets = np.eye(data.pipeline.levels, dtype=np.float32)[batch.levels]
            if self.teacher:
                taught = self.teacher(sequences.mean(axis=0))
                targets = taught + np.float32(candidate.label_share) * (targets - taught)
            yield sequences, targets

    def _varied(self, batch: Dataset, rng: np.random.Generator) -> Floats:
        """The batch's scaled sequences, as other sensors, drivers and masks might give them."""
        if self.recipe.sensor_shift:
            sequences = self.scaling(batch.sequences(0))
            factors = self.recipe.sensor_shift * rng.uniform(-1, 1, (len(batch), 1))
            sequences += factors.astype(np.float32) * (self.scaling(batch.sequences(1)) - sequences)
        else:
            sequences = self.scaling(batch.sequences(batch.alternating_views()))
        if self.teacher:
            sequences += _DRIVER_OFFSET * rng.standard_normal(sequences.shape[1:], np.float32)
        sequences *= ~random_masks(batch.pipeline, len(batch), rng)
        return sequences.clip(-INPUT_LIMIT, INPUT_LIMIT, out=sequences)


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
        self.scaling, self.teacher = examples.scaling, examples.teacher
        self.updates, self._done = updates, 0
        self._batches = examples.batches(updates, candidate, seed)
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
