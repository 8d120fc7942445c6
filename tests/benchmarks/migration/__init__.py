"""Migration from the first rows of a new mode, in free run on the rest.

Parts, for --only: tunnel, battery, ced, tclab, grades, unseen, paper, pretune, speed, plugin.
A seed sets the base networks and the searches, and on simulated plants also the data.
"""

from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np

import modeshift
from modeshift.core.context import Context
from modeshift.data.reading import read
from modeshift.linear.arx import Arx
from modeshift.migration.centring import recentre
from modeshift.migration.migrator import Migrator
from modeshift.migration.pretuning import pretune
from modeshift.migration.proof import fresh_fit
from modeshift.migration.samples import Samples
from modeshift.narx.narx_bp import NarxBp
from modeshift.plants.wind_tunnel import MODES, wind_tunnel
from tests.benchmarks.harness import chosen, geometric_mean, table, timed
from tests.benchmarks.migration.cases import SIMULATED, error, pairs
from tests.benchmarks.migration.paper import papers_network, papers_tables, search_times

SHARES = (0.01, 0.03, 0.1)
HEADLINE = {"tunnel": 0.03, "battery": 0.03, "ced": 0.1}
BOUNDS = (0.01, 0.1, 0.5)
CHOICES = ("default", "slope-bias", "fine-tune", "sequential", "parallel")
UNSEEN = (*SIMULATED, "cell_temperature", "silverbox")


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


def unseen(options, seeds):
    """Plants that played no part in choosing the method or its constants."""
    for plant in UNSEEN:
        ratios = defaultdict(list)
        for seed in seeds:
            for old, modes in pairs(options, plant, seed):
                base = NarxBp().build(old, Context(seed))
                for data, share in product(modes, SHARES):
                    rows = round(share * len(data))
                    first = data.take(slice(rows))
                    models = Migrator().migrate(base, first), base, fresh_fit(Arx(), first, Context())
                    ours, *others = (error(model, data, rows) for model in models)
                    ratios[share].append(ours / np.array(others))
        unchanged, linear = np.transpose(list(ratios.values()), (2, 0, 1))
        means = (", ".join(f"{geometric_mean(each):.2f}" for each in by_share) for by_share in (unchanged, linear))
        yield plant, *means, float(unchanged.max())


def grades(options, seeds):
    data = read(options.data.parent / "exports" / "15_two_grades_synthetic.csv").select(["FV101", "FT102"], ["TT103"])
    old, new = (data.take(data.labels["Grade"] == grade) for grade in "AB")
    bases = {"narx-bp": [NarxBp().build(old, Context(s)) for s in seeds], "arx": [Arx().build(old, Context())]}
    for rows in (56, 58, 60, 62, 64, 120, 500):
        first = new.take(slice(rows))
        migrated = [[error(Migrator().migrate(base, first), new, rows) for base in each] for each in bases.values()]
        unchanged = geometric_mean(error(base, new, rows) for base in bases["narx-bp"])
        yield rows, *map(geometric_mean, migrated), error(fresh_fit(Arx(), first, Context()), new, rows), unchanged


def pretuning():
    modes = {mode: wind_tunnel(mode) for mode in MODES}
    for mode in (2, 4, 6, 8):
        data = modes[mode]
        model = pretune([each for number, each in modes.items() if number != mode], Context()).at(data.conditions)
        rows = round(0.03 * len(data))
        migrated = Migrator().migrate(model, data.take(slice(rows)))
        yield mode, "yes" if model.extrapolates else "no", *(1e4 * error(m, data, rows) for m in (model, migrated))


def plugin_times(options):
    for plant in ("tunnel", "battery"):
        old, (data, *_) = pairs(options, plant, 0)[0]
        base = NarxBp().build(old, Context())
        for rows in (round(0.03 * len(data)), len(data)):
            first = data.take(slice(rows))
            alone = timed(partial(Migrator().migrate, base, first), 3)[0]
            yield plant, rows, alone, timed(partial(modeshift.run, "migration", first, model=base), 3)[0]


def run(options):
    seeds = range(options.seeds or 10)
    parts = {
        "speed": (
            "IOSBC-DE, 80 members by 80 generations",
            ["Rows", "Ours, ms", "SciPy, ms", "Times as fast", "…if SciPy has our loss", "Our loss", "SciPy's loss"],
            search_times(),
        ),
        "plugin": ("CPU seconds", ["Plant", "Rows", "Migration", "With comparisons"], plugin_times(options)),
        "grades": (
            "Two grades, A to B: RMSE in °C",
            ["New rows", "Default, narx-bp base", "Default, arx base", "Fresh linear", "Unchanged"],
            grades(options, seeds),
        ),
        "unseen": (
            "Unseen plants, at 1%, 3% and 10%",
            ["Plant", "Default / unchanged", "Default / fresh linear", "Worst default / unchanged"],
            unseen(options, seeds[:3]),
        ),
        "paper": (
            "The paper's Tables 6 and 7, in 1e-4",
            ["Mode", "Method", "One-step RMSE", "A", "MD", "Free-run RMSE"],
            papers_tables(seeds),
        ),
        "pretune": (
            "Pre-tuning, in 1e-4",
            ["Mode left out", "Extrapolates", "No rows", "Then migrated from 3%"],
            pretuning(),
        ),
    }
    wanted = chosen(options, [*parts, *HEADLINE, "tclab"])
    for name in filter(parts.get, wanted):
        table(*parts[name])
    if results := {plant: measure(options, plant, seeds) for plant in wanted if plant not in parts}:
        report(results)


def report(results):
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
