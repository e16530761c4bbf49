"""A .swm model in float, on NumPy."""

import numpy as np

from steerwake.core.binding.image import Image
from steerwake.core.rows import Floats
from steerwake.edge.envelope import unseal
from steerwake.edge.model import Model
from steerwake.edge.trained import Trained

_BATCH = 1024


class ReferenceModel(Model):
    runtime = "NumPy, float"

    def __init__(self, content: bytes, subject: object) -> None:
        super().__init__(Image(unseal(content, subject), subject), content)
        self.trained = Trained.from_bytes(content, subject)

    def _run(self, sequences: Floats) -> Floats:
        batches = (sequences[at : at + _BATCH] for at in range(0, len(sequences), _BATCH))
        return np.concatenate([self.trained.network.forward(batch)[0] for batch in batches])
