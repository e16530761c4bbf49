"""Selection and search against the stock route: scikit-learn's RFECV, then mealpy's WOA.

Both get the same features, rows, forest, folds, network and cores. Run alone, it takes a trip list
and compares held-out scores too, with random search and TPE at the same budget.
"""

import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import optuna
from joblib import cpu_count
from mealpy import WOA, FloatVar
from sklearn.feature_selection import RFECV
from timing import Result

from steerwake.core.notices import discard
from steerwake.core.pipeline import Pipeline
from steerwake.core.signals import SIGNALS
from steerwake.train.data.dataset import filled
from steerwake.train.data.loading import load_dataset
from steerwake.train.data.simulate import simulate
from steerwake.train.data.splits import balancing_weights, folds_of
from steerwake.train.data.trips import read_trips
from steerwake.train.fitting import selection
from steerwake.train.fitting.search import CHECKPOINTS, Search, trial
from steerwake.train.fitting.training import fit_final
from steerwake.train.recipes import Plan
from steerwake.train.workers import open_workers

PLAN = Plan()
WHALES, GENERATIONS = PLAN.budget.whales, PLAN.budget.generations


def our_selection(dataset, workers):
    return dataset.with_columns(np.array(selection.select(dataset, PLAN, workers).kept))


def stock_selection(dataset, workers):
    rows = dataset.thinned(selection.MOST_ROWS)
    features = filled(rows.last_windows(rows.alternating_views()))
    kept = selection.uncorrelated(features)
    folds = [
        tuple(map(np.flatnonzero, pair))
        for pair in folds_of(rows, selection.FOLDS, PLAN.seed).masks
    ]
    rfecv = RFECV(
        selection.forest(PLAN.seed),
        step=1,
        cv=folds,
        scoring="balanced_accuracy",
        n_jobs=cpu_count(),
    )
    return dataset.with_columns(kept[rfecv.fit(features[:, kept], rows.levels).support_])


def whales(search):
    return search.run()


def stock_whales(search):
    def fitness(position):
        candidate = search.candidate(position)
        no_limits = [np.inf] * len(CHECKPOINTS)
        job = search.workers.pool.submit(trial, search.splits, candidate, no_limits, PLAN.seed)
        return job.result()[-1]

    problem = {
        "obj_func": fitness,
        "bounds": FloatVar([0] * search.dimensions, [1] * search.dimensions),
        "log_to": None,
    }
    optimiser = WOA.OriginalWOA(epoch=GENERATIONS - 1, pop_size=WHALES)
    best = optimiser.solve(problem, mode="thread", n_workers=max(cpu_count(), 2), seed=PLAN.seed)
    return search.candidate(best.solution)


def sampled_by(sampler):
    def run(search):
        study = optuna.create_study(sampler=sampler(seed=PLAN.seed))
        for _ in range(GENERATIONS):
            asked = [study.ask() for _ in range(WHALES)]
            positions = np.array(
                [[t.suggest_float(str(d), 0, 1) for d in range(search.dimensions)] for t in asked]
            )
            for each, error in zip(asked, search.fitness(positions), strict=True):
                study.tell(each, error)
        return search.candidate(np.array(list(study.best_params.values())))

    return run


ROUTES = {
    "steerwake": (our_selection, whales),
    "stock": (stock_selection, stock_whales),
    "random search": (our_selection, sampled_by(optuna.samplers.RandomSampler)),
    "TPE": (
        our_selection,
        sampled_by(lambda seed: optuna.samplers.TPESampler(seed=seed, n_startup_trials=WHALES)),
    ),
}


def run_route(name, training, held_out, workers):
    """Seconds taken, the best validation error, and the held-out balanced accuracy."""
    select, optimise = ROUTES[name]
    began = time.perf_counter()
    selected = select(training, workers)
    search = Search(selected, PLAN, workers)
    best = optimise(search)
    seconds = time.perf_counter() - began

    fit = fit_final(selected, best, PLAN)
    predicted = fit.predict(held_out.with_columns(selected.columns)).argmax(axis=1)
    accuracy = balancing_weights(held_out.levels) @ (predicted == held_out.levels)
    # The stock route runs its trials outside the search, which then has no record of them.
    error = search.errors[best][-1] if best in search.errors else np.nan
    return seconds, error, accuracy


def splits(trips, signals=SIGNALS):
    """Three, which each hold out a third of the drivers."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    dataset = load_dataset(read_trips(trips), Pipeline(), PLAN.recipe, discard)
    wanted = np.flatnonzero([SIGNALS[entry.signal] in signals for entry in dataset.pipeline.inputs])
    dataset = dataset[dataset.rows["steady"]].with_columns(wanted)
    return [(dataset[a].compact(), dataset[b]) for a, b in folds_of(dataset, 3, PLAN.seed).masks]


@contextmanager
def warm_workers(split):
    """So that the first route does not pay for every worker's imports."""
    with open_workers() as workers:
        run_route("steerwake", *split, workers)
        yield workers


def results(folder):
    trips = simulate(folder / "trips.csv", range(6), 30, 1, 10)
    cases = {"six signals": splits(trips)[0], "one signal": splits(trips, ["steering_angle"])[0]}
    with warm_workers(cases["one signal"]) as workers:
        for case, split in cases.items():
            ours, theirs = (run_route(name, *split, workers)[0] for name in ("steerwake", "stock"))
            job = f"selection and search, simulated, {case}"
            yield Result(job, ours, "RFECV, then mealpy's WOA", theirs)


if __name__ == "__main__":
    trips, *names = sys.argv[1:]
    folds = splits(Path(trips))
    with warm_workers(folds[0]) as workers:
        for fold, split in enumerate(folds):
            for name in names or ROUTES:
                seconds, error, score = run_route(name, *split, workers)
                print(
                    f"fold {fold}  {name:<14}{seconds:6.0f} s  "
                    f"validation {error:.4f}  held out {score:.1%}",
                    flush=True,
                )
