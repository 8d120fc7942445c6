"""The paper's method: its tables on the simulated tunnel, and the speed of its search."""

from collections import defaultdict

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import regressors, usable_rows
from modeshift.migration.centring import recentre
from modeshift.migration.evolution import differential_evolution
from modeshift.migration.migrator import Migrator
from modeshift.migration.samples import Samples
from modeshift.migration.tuning import one_step_loss
from modeshift.narx.narx_bp import NarxBp
from modeshift.plants.wind_tunnel import wind_tunnel
from tests.benchmarks.harness import geometric_mean, timed
from tests.benchmarks.migration.cases import error, scores

PAPERS_LAGS = {"Ma": [1, 2, 3, 4, 5], "P0": [1, 2, 3, 4], "Sp": [1, 2, 3, 4, 5, 6], "Att": [1, 2, 3, 4, 5]}


def papers_network(data, seed):
    return NarxBp(method="paper", lags=PAPERS_LAGS if "Ma" in data.names else None).build(data, Context(seed))


def papers_tables(seeds):
    figures = defaultdict(list)
    for seed in seeds:
        network = papers_network(wind_tunnel(5, seed), seed)
        for mode in (4, 6):
            data = wind_tunnel(mode, seed)
            rows = round(0.03 * len(data))
            first = data.take(slice(rows))
            models = {
                "no migration": papers_network(first, seed),
                "re-centred only": recentre(network, Samples.of(network, first)),
            }
            for search in ("de", "ga", "pso"):
                models[search.upper()] = Migrator(method=f"iosbc-{search}").migrate(network, first, Context(seed))
            for name, model in models.items():
                (ahead,) = scores(model, data, rows, 1)
                figures[mode, name].append([ahead.rmse, ahead.a, ahead.md, error(model, data, rows)])
            figures[mode, "last value"].append([np.sqrt(np.mean(np.diff(data["Ma"][rows - 1 :]) ** 2))])
    for (mode, name), each in sorted(figures.items(), key=lambda item: item[0][0]):
        means = [1e4 * geometric_mean(column) for column in np.transpose(each)]
        yield mode, name, *means, *[""] * (4 - len(means))


def numpy_loss(network, data):
    """The same loss as a SciPy user would write it: one batched forward pass, with members in columns."""
    values = (data.values - network.centre) / network.scale
    rows = usable_rows(data, network.history)
    r = np.vstack([regressors(values, rows, network.columns, network.lags).T, np.ones(len(rows))])
    weights, split = network.weights(), network.hidden.size
    spread = network.profile.outputs[0].std / network.scale[-1]

    def loss(members):
        slopes, biases = np.split(0.01 * members.T, 2, axis=1)
        moved = (1 + slopes) * weights + biases
        hidden = np.tanh(moved[:, :split].reshape(len(moved), -1, len(r)) @ r)
        predicted = moved[:, split, None] + (moved[:, None, split + 1 :] @ hidden)[:, 0]
        return (((predicted - values[rows, -1]) / spread) ** 2).mean(axis=1)

    return loss


def search_times():
    from scipy.optimize import differential_evolution as scipys

    network = papers_network(wind_tunnel(5), 0)
    count = 2 * len(network.weights())
    for rows in (36, 306):
        data = wind_tunnel(5, seed=1).take(slice(rows))
        loss = one_step_loss(network, Samples.of(network, data), 0.01)
        start = np.random.default_rng(0).uniform(-1, 1, (80, count))
        settings = {"strategy": "best2bin", "maxiter": 80, "tol": 0, "polish": False, "updating": "deferred"}
        settings |= {"bounds": [(-1, 1)] * count, "init": start, "vectorized": True, "seed": 0}
        searches = [
            lambda: differential_evolution(loss, start.copy(), 80, np.random.default_rng(0)),  # noqa: B023
            lambda: scipys(numpy_loss(network, data), **settings).x,  # noqa: B023
            lambda: scipys(lambda members: loss(members.T), **settings).x,  # noqa: B023
        ]
        found = np.array([search() for search in searches])
        ours, plain, helped = np.median([[timed(search)[0] for search in searches] for _ in range(9)], axis=0).tolist()
        yield rows - 6, 1e3 * ours, 1e3 * plain, plain / ours, helped / ours, *loss(found[:2]).tolist()
