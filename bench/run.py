"""Prints every ratio against its peer. Name some of PARTS to run only those."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from timing import table_row

PARTS = ("features", "network", "replay", "reading", "training", "recurrence")

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print("| job | steerwake | fastest peer | its time | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or PARTS:
            for result in import_module(part).results(Path(folder)):
                print(table_row(result), flush=True)
