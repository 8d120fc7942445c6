"""The nearest job in other tools, from the same file. Each takes a sample, and returns the work to time."""

from functools import partial

import polars as pl

from modeshift.data.reading import read
from tests.benchmarks import field, fitting_peers, orders
from tests.benchmarks.harness import standardised

WARMUP = 20


def named(title):
    def name(peer):
        peer.title = title
        return peer

    return name


def _recording(sample):
    return read(sample.file).select(sample.inputs, sample.outputs)


@named("scikit-learn")
def network_search(sample):
    return partial(fitting_peers.search, "scikit-learn", *standardised(_recording(sample)), WARMUP)


@named("SysIdentPy")
def polynomial_search(sample):
    return partial(fitting_peers.search, "SysIdentPy", *standardised(_recording(sample)), WARMUP)


@named("SysIdentPy")
def linear_fit(sample):
    """One fit with no search, and one free run."""
    u, y = standardised(_recording(sample))
    return lambda: fitting_peers.frols(u, y, degree=1, lag=10, terms=12)(u, y[:WARMUP])


@named("SysIdentPy")
def lag_search(sample):
    return partial(orders.frols, _recording(sample))


@named("River")
def online_fit(sample):
    x, moves, *_ = field.lagged(_recording(sample), sample.rows, lags=4)
    return partial(field.river, x, moves, smoothing=None)


@named("SysIdentPy")
def free_run(sample):
    base = sample.base.simulate().select(sample.inputs, sample.outputs)
    simulate = fitting_peers.frols(*standardised(base), degree=2, lag=5, terms=8)
    u, y = standardised(_recording(sample))
    return partial(simulate, u, y[:WARMUP])


@named("polars")
def read_csv(sample):
    return partial(pl.read_csv, sample.file, try_parse_dates=True)
