"""The .swm file: a trained float model, as an envelope and then a NumPy archive with no pickle."""

import io
import json
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from steerwake.core.binding.image import Image, pack_image
from steerwake.core.errors import InputError
from steerwake.core.pipeline import Pipeline
from steerwake.core.rows import Floats
from steerwake.edge import envelope
from steerwake.edge.network import Dense, Network

VERSION = 1


@dataclass(frozen=True)
class Trained:
    pipeline: Pipeline
    network: Network
    sequences: Floats  # real ones, to calibrate and verify exports on
    probabilities: Floats  # what the trainer's own network gave for them
    provenance: dict[str, Any]

    @property
    def tests(self) -> tuple[Floats, Floats]:
        """The self-test: the least awake sequence, and the least certain, which shows any error."""
        chosen = [self.probabilities[:, 0].argmin(), self.probabilities.max(axis=1).argmin()]
        return self.sequences[chosen], self.probabilities[chosen]

    def to_bytes(self) -> bytes:
        network = self.network
        manifest = {"version": VERSION, "dense": list(network.dense), "provenance": self.provenance}
        arrays: dict[str, Any] = {
            "manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8),
            "center": network.center,
            "gain": network.gain,
            "query": network.query,
            "sequences": self.sequences,
            "probabilities": self.probabilities,
        }
        for name, dense in network.dense.items():
            arrays |= {f"{name}.weights": dense.weights, f"{name}.bias": dense.bias}
        content = io.BytesIO()
        np.savez_compressed(content, **arrays)
        return envelope.seal(
            envelope.envelope(pack_image(self.pipeline, self.tests)) + content.getvalue()
        )

    @classmethod
    def from_bytes(cls, content: bytes, subject: object) -> "Trained":
        pipeline = Image(envelope.unseal(content, subject), subject).pipeline
        try:
            arrays = np.load(io.BytesIO(content[content.index(b";") + 1 :]), allow_pickle=False)
            manifest = json.loads(arrays["manifest"].tobytes())
        except (ValueError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{subject}: is not a .swm model from steerwake train") from error
        if manifest["version"] > VERSION:
            raise InputError(f"{subject}: the model has a newer version; upgrade steerwake")
        dense = {
            name: Dense(arrays[f"{name}.weights"], arrays[f"{name}.bias"])
            for name in manifest["dense"]
        }
        network = Network(arrays["center"], arrays["gain"], dense, arrays["query"])
        return cls(
            pipeline, network, arrays["sequences"], arrays["probabilities"], manifest["provenance"]
        )
