"""Other methods, on the paper's features, to compare with on the same folds."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from steerwake.core.native import Floats
from steerwake.edge.trained import Trained
from steerwake.train.dataset import Dataset
from steerwake.train.fitting import Architecture, Candidate, Fit, Lesson
from steerwake.train.network import AttentionGru, Classifier, Gru
from steerwake.train.recipes import RECIPES
from steerwake.train.selection import forest
from steerwake.train.training import LONGEST_EPOCH, SAMPLE
from steerwake.train.workers import Workers

_UNTUNED = Candidate(epochs=10, batch=64, units=(64, 64), dropout=0.2)


class Transformer(Classifier):
    def __init__(
        self, inputs: int, units: Sequence[int], levels: int, dropout: float, seed: int
    ) -> None:
        super().__init__(dropout, seed)
        width = units[0]
        self.embed, self.head = nn.Linear(inputs, width), nn.Linear(width, levels)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, 4, 2 * width, dropout=0, norm_first=True)
            for _ in units
        )

    def forward(self, values: Tensor) -> Tensor:
        values = self.embed(values)
        steps, _, width = values.shape
        angles = torch.outer(torch.arange(steps), 1e4 ** -torch.linspace(0, 1, width // 2))
        values = values + torch.cat([angles.sin(), angles.cos()], dim=1)[:, None].to(values.device)
        for layer in self.layers:
            values = layer(self.drop(values))
        logits: Tensor = self.head(self.drop(values.mean(dim=0)))
        return logits


_NETWORKS: dict[str, Architecture] = {
    "GRU": Gru,
    "Transformer": Transformer,
    "Attention-GRU": AttentionGru,
}


def _by_network(name: str, training: Dataset, held_out: Dataset, seed: int) -> Floats:
    lesson = Lesson.of(training, RECIPES["paper"])
    updates = lesson.updates(_UNTUNED, LONGEST_EPOCH)
    return Fit(lesson, _UNTUNED, updates, seed, _NETWORKS[name]).run().predict(held_out)


def _means(dataset: Dataset) -> Floats:
    return np.concatenate([batch.sequences().mean(axis=0) for batch in dataset.batches()])


def baseline_probabilities(
    training: Dataset, held_out: Dataset, paper: Trained, seed: int, workers: Workers
) -> dict[str, Floats]:
    """For each held-out sequence. `paper` is the paper's recipe, trained on this fold."""
    training = training[training.rows["steady"]].sample(SAMPLE)
    inputs = training.pipeline.inputs
    selected = np.array([inputs.index(entry) for entry in paper.pipeline.inputs])
    pair = [each.with_columns(selected).compact() for each in (training, held_out)]
    networks = workers.map(_by_network, [(name, *pair, seed) for name in _NETWORKS])
    results = dict(zip(_NETWORKS, networks, strict=True))
    results["WOA-Attention-GRU"] = np.concatenate(
        [paper.network.forward(batch.sequences().swapaxes(0, 1))[0] for batch in pair[1].batches()]
    )
    means = [_means(training), _means(held_out)]
    plain = {"random forest": means}
    if speed := [index for index, entry in enumerate(inputs) if entry.name == "speed.abs_mean"]:
        plain["speed alone"] = [each[:, speed] for each in means]
    plain["time on task alone"] = [each.rows["elapsed"][:, None] for each in (training, held_out)]
    for name, (known, unknown) in plain.items():
        # One feature needs wide leaves, or the forest only learns its noise.
        model = forest(seed).set_params(min_samples_leaf=5 if known.shape[1] > 1 else 0.03)
        results[name] = model.fit(known, training.levels).predict_proba(unknown)
    return results
