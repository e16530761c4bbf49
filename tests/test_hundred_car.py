"""bench/hundred_car.py, on made-up files in the study's layout."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from models import swing_model

from steerwake.core.errors import InputError
from steerwake.core.signals import SIGNALS

SCRIPT = Path(__file__).parents[1] / "bench/hundred_car.py"
SYNC = np.arange(1000, 1400)
EVENT_SYNC = 1300


def write_event(folder, number, swing, drowsy, mph=60.0):
    """The yaw rate swings by `swing` up to 2 s before the event, and then by far more."""
    columns = np.zeros((len(SYNC), 10))
    columns[:, 1], columns[:, 4] = SYNC, mph + np.sin(SYNC / 30)
    columns[100:140, 4] = -1
    columns[:, 6] = np.where(SYNC < EVENT_SYNC - 20, swing, 12) * np.sin(0.13 * SYNC)
    np.savetxt(folder / f"HundredCar_Public_{number}.txt", columns, delimiter=",")
    cells = [number, 0, EVENT_SYNC, 0, "Crash", number % 3, *[""] * 12, drowsy]
    with (folder / "events.txt").open("a") as table:
        print(*cells, sep="\t", file=table)


def test_clips_are_cut_counted_and_scored(tmp_path, capsys, swing_file):
    for number, swing in enumerate([1, 1.5, 3]):
        write_event(tmp_path, number, swing, "No")
    write_event(tmp_path, 3, 2, "Yes")
    write_event(tmp_path, 4, 4, "Yes")
    write_event(tmp_path, 5, 4, "Yes", mph=25)
    model = swing_model()
    on_yaw_rate = model.pipeline.inputs[0]._replace(signal=SIGNALS.index("yaw_rate"))
    model = replace(model, pipeline=replace(model.pipeline, inputs=(on_yaw_rate,)))
    (tmp_path / "model.swm").write_bytes(model.to_bytes())
    main = runpy.run_path(str(SCRIPT))["main"]
    data = [str(tmp_path), str(tmp_path / "events.txt")]

    main([*data, str(tmp_path / "model.swm")])
    said = capsys.readouterr().out
    assert said.count("5 clips of 3 drivers, 2 drowsy, 3 other") == 2
    assert "AUC 0.833 " in said  # five of the six pairs are in order
    with pytest.raises(InputError, match="uses steering_angle"):
        main([*data, str(swing_file)])
