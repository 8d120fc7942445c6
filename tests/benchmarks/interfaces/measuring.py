"""Timing one case in the library, in a peer and through the other interfaces."""

import statistics
from functools import partial
from typing import NamedTuple

from tests.benchmarks.fitting_peers import quiet
from tests.benchmarks.harness import peak_memory, waited
from tests.benchmarks.interfaces.ways import Library

ENOUGH_SECONDS, MOST_RUNS = 1.5, 5
PEER_SECONDS = 15


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    added_mb: float


def typical(prepare):
    """The median seconds of the work that `prepare()` returns: quick work is done several times, and slow work once."""
    runs = []
    while sum(runs) < ENOUGH_SECONDS and len(runs) < MOST_RUNS:
        runs.append(waited(prepare()))
    return statistics.median(runs)


def through(interface, case, sample):
    return typical(partial(getattr(interface, case.action), case, sample))


def in_library(case, folder):
    """(how much longer a first run takes, {size: its cost}). For a fresh process with no compiled code to load."""
    prepare, samples = partial(getattr(Library(), case.action), case), case.samples(folder)
    smallest = next(iter(samples))
    first, costs = waited(lambda: prepare(samples[smallest])()), {}
    for size, sample in samples.items():
        seconds = []
        memory = peak_memory(lambda: seconds.append(typical(partial(prepare, sample))))  # noqa: B023
        costs[size] = Cost(*seconds, *memory)
    return first - costs[smallest].seconds, costs


def in_peer(case, folder):
    """{size: seconds}, but for sizes that promise to take over PEER_SECONDS."""
    found, pace = {}, 0.0
    with quiet():
        for size, sample in case.samples(folder).items():
            if pace * sample.rows <= PEER_SECONDS:
                work = case.peer(sample)
                if not found:
                    work()  # Imports.
                found[size] = typical(lambda work=work: work)
                pace = found[size] / sample.rows
    return found
