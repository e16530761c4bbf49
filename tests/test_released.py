"""What users stored with a release opens, whole, and means what it meant."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from steerwake.edge.trained import Trained
from steerwake.export import convert

RELEASED = Path(__file__).parent / "released/0.1.0"
PROBABILITIES = json.loads((RELEASED / "probabilities.json").read_text())


@pytest.mark.parametrize("name", PROBABILITIES)
def test_a_released_model_gives_the_probabilities_that_it_gave(monitor_json, name):
    lines = monitor_json(RELEASED / name, RELEASED / "drive.parquet")
    levels = {str(a["time"]): list(a["probabilities"].values()) for a in lines if a["level"]}
    assert list(levels) == list(PROBABILITIES[name])
    # Vector paths differ by the rounding of an int8 activation.
    np.testing.assert_allclose(list(levels.values()), list(PROBABILITIES[name].values()), atol=5e-3)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_released_model_exports_to_an_image_that_released_firmware_reads(recipe):
    trained = Trained.from_bytes((RELEASED / f"{recipe}.swm").read_bytes(), recipe)
    image, released = convert(trained, Path("m.swb"))[0], (RELEASED / f"{recipe}.swb").read_bytes()
    header_but_crc = [*range(12), *range(16, 96)]
    assert [image[at] for at in header_but_crc] == [released[at] for at in header_but_crc]


def test_a_released_journal_is_read_whole(cli, tmp_path):
    journal = shutil.copy(RELEASED / "journal.db", tmp_path)
    events = [json.loads(line) for line in cli("journal", journal).stdout.splitlines()]
    assert len(events) == 45
    assert (events[0]["kind"], events[-1]["kind"]) == ("started", "stopped")
    assert {event["vehicle"] for event in events} == {"truck-1"}
