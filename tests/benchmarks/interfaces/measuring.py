"""Timing one case in the library, in a peer and through the other interfaces."""

import statistics
import traceback
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from tests.benchmarks.fitting_peers import quiet
from tests.benchmarks.harness import peak_memory, waited
from tests.benchmarks.interfaces.ways import Library

ENOUGH_SECONDS, MOST_RUNS = 1.5, 5
PEER_SECONDS = 25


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
    """The seconds, or None after a failure, which is printed: it should not cost the rest of a long run."""
    try:
        return typical(partial(getattr(interface, case.action), case, sample))
    except Exception:
        traceback.print_exc()
        return None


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


@cache
def in_peer(peer, *samples):
    """Its seconds on each sample, or None where that promises to take over PEER_SECONDS."""
    found, pace = [], 0.0
    with quiet():
        peer(replace(samples[0], rows=200))()  # Imports.
        for sample in samples:
            found.append(typical(partial(peer, sample)) if pace * sample.rows <= PEER_SECONDS else None)
            pace = found[-1] / sample.rows if found[-1] else pace
    return found


def fastest_peer(case, samples):
    """For each sample, (the peer's name, its seconds)."""
    if not case.peers:
        return [("none", "")] * len(samples)
    fastest = []
    for seconds in zip(*(in_peer(peer, *samples) for peer in case.peers), strict=True):
        ran = [(each, peer.title) for each, peer in zip(seconds, case.peers, strict=True) if each]
        fastest.append(min(ran)[::-1] if ran else ("", "too slow to run"))
    return fastest
