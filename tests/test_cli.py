import json

import numpy as np
import polars as pl
import pytest
from models import swing_model

from steerwake.cli import COMMANDS
from steerwake.export import FORMATS

RUN_WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv.pop(1).split(",")))
from steerwake.cli import main
main()
"""


@pytest.fixture
def drive(tmp_path):
    time = np.arange(5000) / 10
    table = pl.DataFrame({"time": time, "steering_angle": 6 * np.sin(1.3 * time), "speed": 90.0})
    table.write_csv(tmp_path / "drive.csv")
    return tmp_path / "drive.csv"


@pytest.fixture(params=FORMATS)
def model(request, cli, tmp_path):
    (tmp_path / "model.swm").write_bytes(swing_model().to_bytes())
    path = tmp_path / f"model.{request.param}"
    assert "largest probability error" in cli("export", tmp_path / "model.swm", "-o", path).stdout
    return path


def test_help_imports_nothing_heavy(python):
    for command in ["", *COMMANDS]:
        result = python(RUN_WITHOUT, "numpy,cffi", *filter(None, [command]), "--help")
        assert result.stdout.startswith("Usage:"), result.stderr


def test_monitor_needs_no_training_library(python, model, drive):
    result = python(
        RUN_WITHOUT, "torch,sklearn,scipy,matplotlib", "monitor", model, drive, "--json"
    )
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert lines[0] == {
        "time": 0.0,
        "state": "warming_up",
        "reason": None,
        "level": None,
        "score": None,
        "probabilities": None,
        "alert": "none",
        "evidence": 0.0,
        "trained_on": "road",
    }
    assert (lines[-1]["level"], lines[-1]["alert"]) == ("fatigued", "warning")
    assert lines[-1]["score"] == pytest.approx(
        100 * lines[-1]["probabilities"]["fatigued"], abs=0.06
    )
    assert "runs on" in result.stderr


def test_a_missing_extra_gives_one_line_that_names_it(python, swing_file, drive):
    for missing, arguments, extra in (
        ("polars", ("monitor", swing_file, drive), "logs"),
        ("torch,tqdm", ("demo", drive.parent / "demo"), "train"),
    ):
        result = python(RUN_WITHOUT, missing, *arguments)
        assert result.returncode == 2
        assert result.stderr.count("\n") == 1
        assert f"steerwake[{extra}]" in result.stderr


def test_the_readable_view(cli, swing_file, drive):
    view = cli("monitor", swing_file, drive).stdout
    assert "0:02:00  monitoring  fatigued" in view
    assert "Alerts: 1 advisory, 1 warning." in view


def test_profile_times_every_stage(cli, model):
    report = json.loads(cli("profile", model, "--json", "--assessments", 50).stdout)
    assert list(report["stages"]) == [
        "decode",
        "resample",
        "features",
        "network",
        "policy",
        "whole",
    ]
    assert all(
        0 <= s["p50_us"] <= s["p99_us"] <= s["max_us"] > 0 for s in report["stages"].values()
    )
    assert min(report["core_share"], report["startup_ms"], report["peak_memory_mb"]) > 0
    assert report["vector_path"] in cli("profile", model, "--assessments", 5).stdout


def test_no_command_overwrites_what_a_user_made(cli, drive):
    before, folder = drive.read_bytes(), drive.parent
    assert "also an input" in cli("convert", drive, "-o", drive, status=2).stderr
    (folder / "trips.csv").write_text("log,driver,label\ndrive.csv,me,awake\n")
    for command in ("simulate", "demo"):
        assert "would be lost" in cli(command, folder, status=2).stderr
    (folder / "bad.csv").write_text("time,speed\n0,1\n0.1,fast\n")
    assert "line 3, speed" in cli("convert", folder / "bad.csv", "-o", drive, status=2).stderr
    assert drive.read_bytes() == before
    assert sorted(path.name for path in folder.iterdir()) == ["bad.csv", "drive.csv", "trips.csv"]


def test_import_uah(cli, tmp_path):
    time = np.arange(100) / 10
    sensors = np.zeros((100, 11))
    sensors[:, 0], sensors[:, 3], sensors[:, 10] = (
        time,
        0.1,
        (3 + 0.1 * time + np.pi) % (2 * np.pi) - np.pi,
    )

    for name in (
        "2015-1km-D1-DROWSY-MOTORWAY",
        "2015-1km-D2-NORMAL1-SECONDARY",
        "2015-1km-D2-AGGRESSIVE-X",
    ):
        (tmp_path / "D" / name).mkdir(parents=True)
        np.savetxt(tmp_path / "D" / name / "RAW_ACCELEROMETERS.txt", sensors)
        np.savetxt(tmp_path / "D" / name / "RAW_GPS.txt", [[0.5, 88], [1.5, 89], [1.5, 0]])
    cli("import", "uah", tmp_path, "-o", tmp_path / "out")
    trips = pl.read_csv(tmp_path / "out/trips.csv")
    assert trips.select("driver", "label").rows() == [("D1", "fatigued"), ("D2", "awake")]
    table = pl.read_csv(tmp_path / "out" / trips["log"][0])
    assert table["speed"].drop_nulls().to_list() == [88, 89]
    np.testing.assert_allclose(table["yaw_rate"].drop_nulls(), np.degrees(0.1), rtol=1e-5)
    np.testing.assert_allclose(table["accel_lat"].drop_nulls(), 0.980665, rtol=1e-5)

    for trip in (tmp_path / "D").iterdir():
        detected, lost = [1.0, 0.25, 0, 3.5, 2], [2.0, -9.0, 0, 3.5, 1]
        np.savetxt(trip / "PROC_LANE_DETECTION.txt", [detected, lost])
    cli("import", "uah", tmp_path, "-o", tmp_path / "all", "--lane", "--aggressive")
    trips = pl.read_csv(tmp_path / "all/trips.csv")
    assert trips["label"].to_list() == ["fatigued", "awake", "awake"]
    table = pl.read_csv(tmp_path / "all" / trips["log"][0], infer_schema_length=None)
    assert table["lane_offset"].drop_nulls().to_list() == [0.25]
