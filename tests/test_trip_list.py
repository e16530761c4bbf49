"""The checks that span the rows of a trip list."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

from steerwake.edge import Monitor, load

SMALL = ("--jobs", 1, "--window", 64, "--steps", 2, "--max-weights", 2000, "--max-features", 10)
HEADER = "log,driver,label,start,end\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Has a.csv, which runs for 400 s from 08:00:00."""
    monkeypatch.chdir(tmp_path)
    time = np.arange(4000) / 10
    table = pl.DataFrame({"time": 1709539200 + time, "steering_angle": np.sin(1.3 * time)})
    table.write_csv("a.csv")
    return tmp_path


@pytest.mark.parametrize("command", [("train", "-o", "model.swm"), ("evaluate", "-o", "out")])
@pytest.mark.parametrize("log", ["a.csv", "sub/../a.csv", "link.csv", "hard.csv", "copy.csv"])
def test_one_stretch_under_two_drivers_is_refused(cli, folder, command, log):
    (folder / "sub").mkdir()
    (folder / "link.csv").symlink_to("a.csv")
    (folder / "hard.csv").hardlink_to("a.csv")
    shutil.copy("a.csv", "copy.csv")
    (folder / "trips.csv").write_text(
        f"{HEADER}a.csv,ann,awake,0,200\na.csv,ann,awake,300,\n{log},bob,awake,199,300\n"
    )
    said = cli(*command, "trips.csv", status=2).stderr
    assert "trips.csv, lines 2 and 4" in said
    assert "two drivers, ann and bob" in said


@pytest.mark.parametrize(("start", "status"), [("200", 0), ("08:03:20", 0), ("08:03:19", 2)])
def test_drivers_may_share_a_log_in_separate_stretches(cli, folder, swing_file, start, status):
    (folder / "trips.csv").write_text(f"{HEADER}a.csv,ann,awake,0,200\na.csv,bob,awake,{start},\n")
    said = cli("evaluate", "trips.csv", "-o", "out", "--model", swing_file, status=status).stderr
    assert ("lines 2 and 3" in said) == (status == 2)


def test_a_given_model_is_scored_on_copies_with_a_caution(cli, folder, swing_file):
    shutil.copy("a.csv", "copy.csv")
    (folder / "trips.csv").write_text(f"{HEADER}a.csv,ann,awake,,\ncopy.csv,bob,awake,,\n")
    printed = cli("evaluate", "trips.csv", "-o", "out", "--model", swing_file).stdout
    assert "That driving counts twice" in printed


@pytest.mark.usefixtures("small_budget")
def test_a_source_that_only_mentions_simulated_gives_a_model_that_alerts(cli, simulated, folder):
    trips = pl.read_csv(simulated).filter(pl.col("driver") <= "d03")
    trips.with_columns(
        log=f"{simulated.parent}/" + pl.col("log"), source=pl.lit("road (not simulated)")
    ).write_csv("trips.csv")
    said = cli("train", "trips.csv", "-o", "model.swm", *SMALL).stderr
    assert said.count('"road (not simulated)" counts as real driving') == 1

    monitor, alerts = Monitor(load("model.swm")), set()
    for row in pl.read_parquet(simulated.parent / trips["log"][0]).iter_rows(named=True):
        alerts |= {assessment.alert for assessment in monitor.push(row.pop("time"), row)}
    assert alerts - {"none"}

    cli("evaluate", "trips.csv", "-o", "out", "--model", "model.swm")
    cautions = json.loads((folder / "out/metrics.json").read_text())["cautions"]
    assert not any("Simulated" in caution for caution in cautions)
