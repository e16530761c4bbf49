"""Side-by-side timing, and the table that it is printed in."""

import subprocess
import sys
import time
import timeit
from typing import NamedTuple


class Result(NamedTuple):
    job: str
    ours: float  # seconds
    peer: str
    theirs: float


def race(contestants, rounds=25):
    """By name, the seconds that each call takes at best. They take turns, to share the noise."""
    timers = {name: timeit.Timer(call) for name, call in contestants.items()}
    # Enough calls to fill 10 ms.
    counts = {name: max(1, int(0.01 / min(timer.repeat(2, 1)))) for name, timer in timers.items()}
    times = [
        {name: timer.timeit(counts[name]) / counts[name] for name, timer in timers.items()}
        for _ in range(rounds)
    ]
    return {name: min(each[name] for each in times) for name in timers}


def against_best(job, ours, peers, per=1, rounds=25):
    """Races our call against the `peers`. Each call does the job `per` times."""
    times = race({"ours": ours} | peers, rounds)
    best = min(peers, key=times.get)
    return Result(job, times["ours"] / per, best, times[best] / per)


def seconds_of(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def command(*arguments):
    """Runs steerwake as a user does, start-up included."""
    arguments = [sys.executable, "-m", "steerwake", *map(str, arguments)]
    subprocess.run(arguments, check=True, capture_output=True)


def duration(seconds):
    for limit, unit, size in ((1e-3, "µs", 1e-6), (1, "ms", 1e-3)):
        if seconds < limit:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:.0f} s"


def table_row(result):
    job, ours, peer, theirs = result
    return f"| {job} | {duration(ours)} | {peer} | {duration(theirs)} | {theirs / ours:.1f}× |"
