"""Order selection: known lags, the papers' plants, the mixture's speed, and public data."""

from collections import Counter, defaultdict
from functools import partial
from itertools import product

import numpy as np

import modeshift
from modeshift.orders.mixture import Points, fit_ga_em
from modeshift.orders.sample import Sample, standardise
from modeshift.orders.search import propose_lags
from modeshift.plants.difference_equation import difference_equation
from modeshift.plants.reactors import mma_reactor, van_der_vusse_reactor
from tests.benchmarks.harness import describe, recording, run_parts, table, timed
from tests.known_lags import CONDITIONS, FRESH, is_exact, simulate, true_lags

PLANTS = {difference_equation: (2, 2), mma_reactor: (1, 2), van_der_vusse_reactor: (2, 2)}
CUT_OFFS = (0.01, 0.003, 0.001, 0.0003, 0.0001)


def run(options):
    run_parts(options, fresh, plants, mixture, public)


def select(data, **settings):
    first = data[0] if isinstance(data, list) else data
    return modeshift.run("order-selection", data, inputs=first.inputs, outputs=first.outputs, cores=1, **settings)


def cases(systems, seeds):
    for number, (_, name, condition) in enumerate(product(range(seeds or 1), systems, CONDITIONS)):
        yield name, condition, simulate(systems[name], seed=50_000 + number, **CONDITIONS[condition])


def frols(data):
    """SysIdentPy's lags at each cut-off of the error reduction ratio. Inputs are advanced a row, to offer lag 0."""
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS

    xlag = [list(range(1, 17))] * len(data.inputs) if len(data.inputs) > 1 else 16
    model = FROLS(ylag=8, xlag=xlag, order_selection=False, n_terms=12, basis_function=Polynomial(degree=2))
    model.fit(X=data.u[1:], y=data.y[:-1])
    names, found = ("y", *data.inputs), []
    for cut_off in CUT_OFFS:
        codes = {
            code for term, err in zip(model.final_model, model.err, strict=False) if err > cut_off for code in term
        }
        pairs = sorted((names[code // 1000 - 1], code % 1000 - (code >= 2000)) for code in codes if code)
        found.append({name: [lag for signal, lag in pairs if signal == name] for name in names})
    return found


def fresh(options):
    scores, trust, misses = defaultdict(list), defaultdict(list), Counter()
    select(simulate(next(iter(FRESH.values())), rows=200))
    for name, condition, data in cases(FRESH, options.seeds):
        seconds, result = timed(partial(select, data))
        lags, truth = result.values["lags"]["y"], true_lags(FRESH[name])
        row = [is_exact(lags, FRESH[name]), all(lags[n][:1] == truth.get(n, [])[:1] for n in data.inputs), seconds]
        seconds, proposed = timed(partial(propose_lags, data))
        row += [is_exact(proposed["y"], FRESH[name]), seconds]
        seconds, found = timed(partial(frols, data))
        row += [seconds, *(is_exact(each, FRESH[name]) for each in found)]
        scores[condition].append(row)
        misses[name] += not row[0]
        for signal, level in result.values["certainty"]["y"].items():
            trust[level].append(lags[signal] == truth.get(signal, []))
    scores["all"] = [row for rows in scores.values() for row in rows]
    best = np.mean(scores["all"], axis=0)[6:].argmax()

    def summary(condition):
        means, medians = np.mean(scores[condition], axis=0), np.median(scores[condition], axis=0)
        theirs = [100 * means[6 + best], medians[5]]
        ours = [100 * means[0], 100 * means[1], medians[2], 100 * means[3], medians[4]]
        return [condition, len(scores[condition]), *ours, *theirs]

    columns = ["Condition", "Cases", "Exact, %", "Dead times and inputs right, %", "CPU s"]
    columns += ["`propose_lags` exact, %", "Its CPU s"]
    columns += [f"SysIdentPy exact at {CUT_OFFS[best]:g}, %", "Its CPU s"]
    table("Nonlinear systems written after tuning", columns, map(summary, scores))
    print("\nMisses:", dict(+misses))
    table("Certainty", ["Stated", "Signals", "Right, %"], ([k, len(v), 100 * np.mean(v)] for k, v in trust.items()))


def plants(options):
    seeds, methods = range(options.seeds or 10), ("ga-em-fnn", "em-fnn", "fnn", "search")

    def found(plant, method):
        count = 0
        for seed in seeds:
            data = plant(seed=seed)
            u, y = select(data, method=method, seed=seed).values["lags"][data.outputs[0]].values()
            count += [y, u] == [list(range(1, order + 1)) for order in PLANTS[plant]]
        return count

    rows = ([plant.__name__, orders, *(found(plant, method) for method in methods)] for plant, orders in PLANTS.items())
    table(f"The paper's plants: orders found in {len(seeds)} seeds", ["Plant", "(m, n)", *methods], rows)


def mixture(options):
    from sklearn.mixture import GaussianMixture

    def sweep(z, seed):
        return min(GaussianMixture(size, random_state=seed).fit(z).bic(z) for size in range(1, 11)) / 2

    def genetic(z, seed):
        return fit_ga_em(Points(z), np.random.default_rng(seed)).length

    def row(plant):
        data = standardise(plant(2002))
        sample, (m, n) = Sample.draw(data, data.outputs[0], 2), PLANTS[plant]
        terms = sample.terms({data.outputs[0]: range(1, m + 1), data.inputs[0]: range(1, n + 1)})
        z = np.column_stack([sample.lagged(terms), sample.y])[sample.rows]
        runs = [[timed(partial(fit, z, seed)) for fit in (genetic, sweep)] for seed in range(options.seeds or 7)]
        (ours, our_length), (theirs, their_length) = np.median(runs, axis=0)
        return [plant.__name__, ours, theirs, theirs / ours, our_length, their_length]

    columns = ["Plant", "GA-EM, CPU s", "scikit-learn, CPU s", "Ratio", "GA-EM MDL", "scikit-learn MDL"]
    table("One mixture fit to 2,000 rows", columns, map(row, PLANTS))


def public(options):
    def row(name):
        parts = [recording(options, name, file) for file in describe(options, name)["train"]]
        seconds, result = timed(partial(select, parts))
        output, lags = next(iter(result.values["lags"].items()))
        told = "; ".join(f"{signal} {', '.join(map(str, steps))}" for signal, steps in lags.items() if steps)
        return [name, sum(map(len, parts)), len(parts[0].outputs), seconds, result.grade, f"{output}: {told}"]

    if options.data:
        names = sorted(path.parent.name for path in options.data.glob("*/dataset.json"))
        table("Public data", ["Set", "Rows", "Outputs", "CPU s", "Grade", "First output's lags"], map(row, names))
