"""A whole search with our GRU gradient, against the same search with torch's own nn.GRU."""

from unittest.mock import patch

from timing import Result, seconds_of

from steerwake.core.notices import discard
from steerwake.core.pipeline import Pipeline
from steerwake.train.data.loading import load_dataset
from steerwake.train.data.simulate import simulate
from steerwake.train.data.trips import read_trips
from steerwake.train.fitting.search import Search
from steerwake.train.fitting.selection import select
from steerwake.train.recipes import Budget, Plan
from steerwake.train.workers import open_workers


def stock_gru(layer, values):
    return layer(values)[0]


def results(folder):
    plan = Plan()
    trips = simulate(folder / "recurrence/trips.csv", range(6), 30, 1, 10)
    dataset = load_dataset(read_trips(trips), Pipeline(), plan.recipe, discard)
    dataset = dataset[dataset.rows["steady"]]
    with open_workers(1) as workers:  # in this process, where the patch holds
        dataset = dataset.with_columns(select(dataset, plan, workers).kept).compact()
        # So that neither pays for what torch imports on first use.
        Search(dataset, Plan(budget=Budget(1, 1, 1)), workers).run()
        ours = seconds_of(Search(dataset, plan, workers).run)
        with patch("steerwake.train.fitting.network.run_gru", stock_gru):
            theirs = seconds_of(Search(dataset, plan, workers).run)
    yield Result("a quick search on one core, simulated, six signals", ours, "nn.GRU", theirs)
