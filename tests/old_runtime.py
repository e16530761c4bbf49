"""Checks the edge package where only tflite-runtime 2.14 and NumPy 1 are installed.

`write FOLDER MODEL.swm` runs in the full environment, and `check FOLDER` in that one.
"""

import sys
from pathlib import Path

import numpy as np

from steerwake.edge import load


def write(folder, *given):
    from models import random_sequences, random_trained
    from vehicles import j1939_frames, save

    from steerwake.export import convert
    from steerwake.train.data.simulator import simulate_drive

    save(j1939_frames(simulate_drive(0, 0, 3, rate=10)), folder, "log")
    shapes = [(24, (64, 64), 16), (1, (8,), 1), (57, (13, 128, 9), 5)]
    models = [random_trained(0, *shape, count=4000) for shape in shapes]
    for index, trained in enumerate(models + [load(path).trained for path in given]):
        unseen = trained.sequences[len(trained.sequences) // 2 :]
        extreme = (
            random_sequences(np.random.default_rng(0), trained.network, 20, len(unseen[0])) * 1e6
        )
        sequences = np.concatenate([unseen, extreme])
        for name in (f"{index}.tflite", f"{index}.float.tflite", f"{index}.swb"):
            (folder / name).write_bytes(convert(trained, Path(name), "float" in name)[0])
        np.savez(folder / f"{index}.npz", sequences, trained.network.forward(sequences)[0])


def check(folder):
    assert np.__version__.startswith("1.")
    paths = sorted([*folder.glob("*.tflite"), *folder.glob("*.swb")])
    assert paths
    for path in paths:
        sequences, expected = np.load(folder / f"{path.name.split('.')[0]}.npz").values()
        model = load(path)
        actual = model.predict(sequences)
        agreement = (actual.argmax(axis=1) == expected.argmax(axis=1)).mean()
        error = np.abs(actual - expected).max()
        print(f"{path.name} on {model.runtime}: {agreement:.2%} agree, largest error {error:.4f}")
        assert path.suffix == ".swb" or model.runtime.startswith("tflite-runtime 2.14")
        assert agreement >= 0.995
        assert error <= 0.03


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](*map(Path, sys.argv[2:]))
