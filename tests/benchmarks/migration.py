"""Migration from the first rows of a new mode, in free run on the rest.

Parts, for --only: tunnel, battery, ced, tclab, grades, paper, pretune, speed.
A seed sets the base networks and the searches, and on the tunnel also the simulated data.
"""

from collections import defaultdict
from itertools import permutations

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import regressors, usable_rows
from modeshift.core.prediction import predict
from modeshift.data.reading import read
from modeshift.evaluation.scores import score
from modeshift.linear.arx import Arx
from modeshift.migration.centring import recentre
from modeshift.migration.evolution import differential_evolution
from modeshift.migration.migrator import Migrator
from modeshift.migration.pretuning import pretune
from modeshift.migration.proof import fresh_fit, later
from modeshift.migration.samples import Samples
from modeshift.migration.tuning import one_step_loss
from modeshift.narx.narx_bp import NarxBp
from modeshift.plants.wind_tunnel import MODES, wind_tunnel
from tests.benchmarks.harness import geometric_mean, recording, table, timed

SHARES = (0.01, 0.03, 0.1)
HEADLINE = {"tunnel": 0.03, "battery": 0.03, "ced": 0.1}
BOUNDS = (0.01, 0.1, 0.5)
WARMUP = 30
PAPERS_LAGS = {"Ma": [1, 2, 3, 4, 5], "P0": [1, 2, 3, 4], "Sp": [1, 2, 3, 4, 5, 6], "Att": [1, 2, 3, 4, 5]}
CHOICES = ("default", "slope-bias", "fine-tune", "sequential", "parallel")


def pairs(options, plant, seed):
    """(the base mode's data, the new modes')"""
    if plant == "tunnel":
        return [(wind_tunnel(5, seed), [wind_tunnel(mode, seed) for mode in MODES if mode != 5])]
    if plant == "battery":

        def cycle(mode, number):
            data = recording(options, "battery_18650", f"{mode}degC_cycle_{number}.csv")
            return data.select(data.inputs, ["voltage_V"])

        modes = ("25", "10", "minus10")
        return [(cycle(old, 1), [cycle(new, 2) for new in modes if new != old]) for old in modes]
    if plant == "ced":
        runs = [recording(options, "ced", f"train_{mode}.csv") for mode in ("low", "high")]
        return [(old, [new]) for old, new in permutations(runs)]
    names = ("apmonitor_1_steps", "apmonitor_2_steps", "notre_dame_sine_5min")
    old, *new = (recording(options, "tclab", f"{name}.csv") for name in names)
    return [(old, new)]


def scores(model, data, rows, horizon="free"):
    unseen, warmup = later(data, rows, WARMUP)
    return score(predict(model, unseen, horizon, warmup), "", "")


def error(model, data, rows):
    """The mean free-run RMSE over the outputs. No model, or one that diverges, counts as the last value held."""
    errors = [s.rmse for s in scores(model, data, rows)] if model else [None]
    if None in errors:
        return float(np.sqrt(np.mean((data.y[rows:] - data.y[rows - 1]) ** 2, axis=0)).mean())
    return float(np.mean(errors))


def papers_network(data, seed):
    return NarxBp(method="paper", lags=PAPERS_LAGS if "Ma" in data.names else None).build(data, Context(seed))


def measure(options, plant, seeds):
    """{(share, method): errors}, with one error for each seed and pair of modes."""
    errors = defaultdict(list)
    for seed in seeds:
        ctx = Context(seed)
        for old, modes in pairs(options, plant, seed):
            base, network = NarxBp().build(old, ctx), papers_network(old, seed)
            for data in modes:
                for share in SHARES:
                    rows = max(3, round(share * len(data)))
                    first = data.take(slice(rows))
                    seconds, model = timed(lambda: Migrator().migrate(base, first, ctx))  # noqa: B023
                    errors[share, "seconds"].append(seconds)
                    models = {
                        "default": model,
                        "unchanged": base,
                        "re-centred": recentre(base, Samples.of(base, first)),
                        "linear": fresh_fit(Arx(), first, ctx),
                    }
                    for bound in BOUNDS if share == HEADLINE.get(plant) else BOUNDS[:1]:
                        models[bound] = Migrator(method="iosbc-de", bound=bound).migrate(network, first, ctx)
                    if share == HEADLINE.get(plant) and seed == 0:
                        models |= {name: Migrator(method=name).migrate(base, first, ctx) for name in CHOICES[1:]}
                        errors[share, "beside the choices"].append(error(model, data, rows))
                    for name, each in models.items():
                        errors[share, name].append(error(each, data, rows))
    return errors


def accuracy(results):
    for plant, errors in results.items():
        for share in SHARES:
            mean = {name: geometric_mean(each) for (at, name), each in errors.items() if at == share}
            bound = min((each for each in BOUNDS if each in mean), key=mean.get)
            worst = np.divide(errors[share, "default"], errors[share, "unchanged"]).max()
            compared = (mean[name] for name in ("default", "unchanged", "re-centred", "linear", bound))
            ratio = mean["default"] / mean[bound]
            yield plant, f"{share:.0%}", *compared, bound, ratio, worst, max(errors[share, "seconds"])


def grades(options, seeds):
    data = read(options.data.parent / "exports" / "15_two_grades_synthetic.csv").select(["FV101", "FT102"], ["TT103"])
    old, new = (data.take(data.labels["Grade"] == grade) for grade in "AB")
    bases = {"narx-bp": [NarxBp().build(old, Context(s)) for s in seeds], "arx": [Arx().build(old, Context())]}
    for rows in (60, 120, 500):
        first = new.take(slice(rows))
        migrated = [[error(Migrator().migrate(base, first), new, rows) for base in each] for each in bases.values()]
        unchanged = geometric_mean(error(base, new, rows) for base in bases["narx-bp"])
        yield rows, *map(geometric_mean, migrated), error(fresh_fit(Arx(), first, Context()), new, rows), unchanged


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


def pretuning():
    modes = {mode: wind_tunnel(mode) for mode in MODES}
    for mode in (2, 4, 6, 8):
        data = modes[mode]
        model = pretune([each for number, each in modes.items() if number != mode], Context()).at(data.conditions)
        rows = round(0.03 * len(data))
        migrated = Migrator().migrate(model, data.take(slice(rows)))
        yield mode, "yes" if model.extrapolates else "no", *(1e4 * error(m, data, rows) for m in (model, migrated))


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


def speed():
    from scipy.optimize import differential_evolution as scipys

    network = papers_network(wind_tunnel(5), 0)
    count = 2 * len(network.weights())
    for rows in (36, 306):
        data = wind_tunnel(5, seed=1).take(slice(rows))
        loss = one_step_loss(network, Samples.of(network, data), 0.01)
        start = np.random.default_rng(0).uniform(-1, 1, (80, count))
        settings = {"strategy": "best2bin", "maxiter": 80, "tol": 0, "polish": False, "updating": "deferred"}
        settings |= {"bounds": [(-1, 1)] * count, "init": start, "vectorized": True, "rng": 0}
        searches = [
            lambda: differential_evolution(loss, start.copy(), 80, np.random.default_rng(0)),  # noqa: B023
            lambda: scipys(numpy_loss(network, data), **settings).x,  # noqa: B023
            lambda: scipys(lambda members: loss(members.T), **settings).x,  # noqa: B023
        ]
        found = np.array([search() for search in searches])
        ours, plain, helped = np.median([[timed(search)[0] for search in searches] for _ in range(9)], axis=0).tolist()
        yield rows - 6, 1e3 * ours, 1e3 * plain, plain / ours, helped / ours, *loss(found[:2]).tolist()


def run(options):
    seeds = range(options.seeds or 10)

    def wanted(part):
        return not options.only or part in options.only

    if wanted("speed"):
        columns = [
            "Rows",
            "Ours, ms",
            "SciPy, ms",
            "Times as fast",
            "…if SciPy has our loss",
            "Our loss",
            "SciPy's loss",
        ]
        table("IOSBC-DE, 80 members by 80 generations", columns, speed())
    if wanted("grades"):
        columns = ["New rows", "Default, narx-bp base", "Default, arx base", "Fresh linear", "Unchanged"]
        table("Two grades, A to B: RMSE in °C", columns, grades(options, seeds))
    if wanted("paper"):
        columns = ["Mode", "Method", "One-step RMSE", "A", "MD", "Free-run RMSE"]
        table("The paper's Tables 6 and 7, in 1e-4", columns, papers_tables(seeds))
    if wanted("pretune"):
        table("Pre-tuning, in 1e-4", ["Mode left out", "Extrapolates", "No rows", "Then migrated from 3%"], pretuning())

    results = {plant: measure(options, plant, seeds) for plant in (*HEADLINE, "tclab") if wanted(plant)}
    if not results:
        return
    rows = list(accuracy(results))
    columns = ["Plant", "Rows", "Default", "Unchanged", "Re-centred", "Fresh linear", "Paper", "Its best bound"]
    table("Free-run RMSE", [*columns, "Default / paper", "Worst default / unchanged", "Longest, s"], rows)
    if ratios := [row[8] for row in rows if row[1] == f"{HEADLINE.get(row[0], 0):.0%}"]:
        print(f"\nDefault / paper, as a geometric mean over {len(ratios)} plants: {geometric_mean(ratios):.2f}")
    names = ("beside the choices", *CHOICES[1:])
    choices = [
        (plant, *(geometric_mean(results[plant][share, name]) for name in names))
        for plant, share in HEADLINE.items()
        if plant in results
    ]
    table("The named choices, on one seed", ["Plant", *CHOICES], choices)
