"""Times every command, and the Python monitor, on shapes that nothing was tuned for."""

import sys
import tempfile
from pathlib import Path

import polars as pl
from timing import command, duration, seconds_of

from steerwake.edge import Monitor, load

# What differs from 6 drivers, 20 minutes each, six signals and the default pipeline.
SHAPES = {
    "usual": {},
    "ten times the driving": {"minutes": 200},
    "1,000 trips of 3 minutes": {"drivers": 20, "minutes": 150, "trip_seconds": 180},
    "1 signal": {"signals": ["steering_angle"]},
    "3 signals": {"signals": ["steering_angle", "speed", "yaw_rate"]},
    "1 Hz": {"options": ["--rate", 1, "--window", 64, "--hop", 5]},
    "50 Hz": {"options": ["--rate", 50]},
    "window of 33": {"options": ["--window", 33]},
    "window of 1,000": {"options": ["--window", 1000]},
}


def cut_into_trips(folder, seconds):
    """Each piece takes the label that it starts with."""
    rows = []
    for (log, driver), own in pl.read_csv(folder / "trips.csv").group_by("log", "driver"):
        table = pl.read_csv(folder / log)
        for (piece,), part in table.group_by((pl.col("time") // seconds).cast(int)):
            part.write_csv(folder / f"{piece}_{log}")
            label = own.filter(pl.col("start") <= piece * seconds)["label"][-1]
            rows.append({"log": f"{piece}_{log}", "driver": driver, "label": label})
    pl.DataFrame(rows).sort("log").write_csv(folder / "trips.csv")


def push_all(model, samples):
    monitor = Monitor(model, allow_simulated=True)
    for time, values in samples:
        monitor.push(time, values)


def times_of(folder, drivers=6, minutes=20, trip_seconds=None, signals=None, options=()):
    def timed(*arguments):
        return seconds_of(lambda: command(*arguments))

    trips, log, model = folder / "trips.csv", folder / "simulated_d01.csv", folder / "m.swb"
    yield "simulate", timed("simulate", folder, "--drivers", drivers, "--minutes", minutes)
    if signals:
        for table in folder.glob("simulated_*.csv"):
            pl.read_csv(table, columns=["time", *signals]).write_csv(table)
    if trip_seconds:
        cut_into_trips(folder, trip_seconds)
    yield "inspect", timed("inspect", log)
    yield "convert", timed("convert", log, "-o", folder / "grid.csv")
    yield "train", timed("train", trips, "-o", folder / "m.swm", *options)
    yield "export", timed("export", folder / "m.swm", "-o", model)
    yield "evaluate --model", timed("evaluate", trips, "--model", model, "-o", folder / "scores")
    yield "monitor", timed("monitor", model, log, "--json")
    yield "profile", timed("profile", model)
    samples = [(row.pop("time"), row) for row in pl.read_csv(log, n_rows=60_000).to_dicts()]
    loaded = load(model)
    yield "a push", seconds_of(lambda: push_all(loaded, samples)) / len(samples)


if __name__ == "__main__":
    for index, name in enumerate(sys.argv[1:] or SHAPES):
        with tempfile.TemporaryDirectory() as temporary:
            times = dict(times_of(Path(temporary), **SHAPES[name]))
        if index == 0:
            print(f"| shape | {' | '.join(times)} |\n|{'---|' * (len(times) + 1)}")
        print(f"| {name} | {' | '.join(map(duration, times.values()))} |", flush=True)
