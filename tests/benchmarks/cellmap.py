"""Cell mapping: the chain, the classes and the ARMAX beside their peers, and the whole pipeline."""

import warnings
from functools import partial

import numpy as np
from scipy.sparse import csr_array

import modeshift as ms
from modeshift.cellmap.armax import Armax
from modeshift.cellmap.basins import map_basins
from modeshift.cellmap.chain import absorb, find_groups
from modeshift.cellmap.choice import choose
from modeshift.cellmap.classes import find_classes
from modeshift.cellmap.grid import transitions
from modeshift.cellmap.plane import Plane
from modeshift.core.context import Context
from modeshift.data.dbscan import dbscan
from modeshift.data.recording import Recording
from modeshift.plants.double_well import double_well
from tests.benchmarks.harness import describe, in_fresh_process, peak_memory, recording, run_parts, table, timed
from tests.library.cellmap.systems import PLANTS, A, B, D, armax_data, armax_errors, box, duffing, duffing_runs


def duffing_chain(side):
    return transitions(box(2, side, side), lambda points: duffing(points, 2, dt=0.25))


def mixing_chain(side):
    """The chaotic cat map with a small hole, so that nearly all cells form one transient component."""

    def image(points):
        return (points @ [[2, 1], [1, 1]] + 1) % 2 - 1 + 9 * (np.abs(points - 0.3).max(axis=1, keepdims=True) < 0.02)

    return transitions(box(1, side, side), image)


def ring_chain(side):
    """One cycle through every cell, with one small leak."""
    size = side**2
    rows, columns = np.r_[np.arange(size), 0, size], np.r_[np.arange(1, size), 0, size, size]
    return csr_array((np.r_[0.999, np.ones(size - 1), 0.001, 1], (rows.astype("i4"), columns.astype("i4"))))


def analyse(matrix):
    groups = find_groups(matrix)
    return groups, absorb(matrix, groups.labels)


def networkx_groups(graph):
    """Groups, aperiodicity, step numbers and domiciles. NetworkX has no absorption probabilities or times."""
    import networkx as nx

    groups, backward = list(nx.attracting_components(graph)), graph.reverse(copy=False)
    [nx.is_aperiodic(graph.subgraph(group)) for group in groups]
    list(nx.bfs_layers(backward, list(set().union(*groups))))
    [nx.descendants(backward, next(iter(group))) for group in groups]
    return len(groups)


def blobs(rows):
    rng = np.random.default_rng(0)
    points = 10 * rng.integers(3, size=(rows, 2)) + rng.standard_normal((rows, 2))
    return (points - points.mean(axis=0)) / points.std(axis=0)


def chain_memory(make, side):
    return peak_memory(partial(analyse, make(side)))[0]


def dbscan_memory(points, eps):
    dbscan(points[:99], 1.0)
    return peak_memory(partial(dbscan, points, eps))[1]


def chains(options):
    import networkx as nx

    analyse(duffing_chain(20))

    def rows():
        for make, side in ((duffing_chain, 100), (duffing_chain, 1000), (ring_chain, 1000), (mixing_chain, 500)):
            building, matrix = timed(lambda make=make, side=side: make(side))
            ours, (groups, _) = timed(lambda matrix=matrix: analyse(matrix), 3)
            peak = in_fresh_process(chain_memory, make, side)
            loading, graph = timed(
                lambda matrix=matrix: nx.DiGraph(zip(*np.array(matrix.nonzero()).tolist(), strict=True))
            )
            theirs, count = timed(lambda graph=graph: networkx_groups(graph))
            assert count == len(groups.periods)
            del graph
            name = make.__name__.removesuffix("_chain")
            yield name, f"{side**2:,}", f"{matrix.nnz:,}", building, ours, peak, theirs, loading, theirs / ours

    columns = ["Chain", "Cells", "Edges", "Build s", "Analyse s", "Peak MB", "NetworkX s", "Its loading s", "Ratio"]
    table("Global analysis", columns, rows())


def classes(options):
    from sklearn.cluster import DBSCAN

    points = blobs(200_000)
    dbscan(points[:100], 0.5)

    def rows():
        for eps in (0.002, 0.015, 0.05, 0.5, 5.0):
            ours, _ = timed(lambda eps=eps: dbscan(points, eps), 3)
            grown = in_fresh_process(dbscan_memory, points, eps)
            theirs = timed(lambda eps=eps: DBSCAN(eps, min_samples=10).fit(points))[0] if eps < 0.1 else None
            yield eps, ours, grown, theirs or "too large", theirs / ours if theirs else ""
        data = Recording.from_arrays(dict(zip("ab", points.T, strict=True))).select([], ["a", "b"])
        seconds, found = timed(lambda: find_classes(data), 3)
        yield f"automatic: {len(found.names)} classes", seconds, "", "", ""

    table("DBSCAN on 200,000 points", ["eps", "s", "Added MB", "scikit-learn s", "Ratio"], rows())


def armax(options):
    from statsmodels.tsa.statespace.varmax import VARMAX

    def varmax(data):
        with warnings.catch_warnings(action="ignore"):
            fit = VARMAX(data.y[1:], exog=data.u[:-1], order=(1, 1), trend="c").fit(disp=False, maxiter=200)
        slopes = fit.params[["beta" in name for name in fit.model.param_names]]
        fitted = np.column_stack([fit.coefficient_matrices_var[0], slopes, fit.coefficient_matrices_vma[0]])
        return fitted - np.column_stack([A, B, D])

    def ours(data, **settings):
        return armax_errors(Armax(**settings).build(data, Context()))

    sets = [armax_data(seed) for seed in range(options.seeds or 5)]
    ours(sets[0])
    fits = {"VARMAX": varmax, "Orders given": lambda data: ours(data, orders=[1, 1, 1]), "Orders searched": ours}
    rows = []
    for name, fit in fits.items():
        seconds, errors = zip(*(timed(lambda data=data, fit=fit: fit(data)) for data in sets), strict=True)
        rows.append([name, float(np.median(seconds)), float(np.sqrt(np.mean(np.square(errors))))])
    table("ARMAX", ["Fit", "s", "Coefficient RMS error", "Speed ratio"], ([*row, rows[0][1] / row[1]] for row in rows))


def basins(options):
    grid = box(2, 100, 100)
    truth = duffing(grid.centres(), 80)[:, 0] > 0
    likeliest = analyse(transitions(grid, lambda points: duffing(points, 2), points=4))[1].probability[:-1, :2]
    rows = [["True map", 100 * np.mean(likeliest.argmax(axis=1) == truth)]]
    for seed in range(options.seeds or 3):
        data = duffing_runs(seed)
        found = map_basins(Plane(choose(data, Armax(), "auto", Context()).model, data), np.empty(0), Context())
        likeliest = found.fates.probability.argmax(axis=1)[found.grid.locate(grid.centres())]
        rows.append([f"Fitted, seed {seed}", 100 * np.mean(likeliest == truth)])
    table("Duffing basins", ["Cell function", "Right %"], rows)


def plants(options):
    seeds = range(100, 100 + (options.seeds or 10))

    def row(name):
        (make, truth), right, false, errors, bands, seconds = PLANTS[name], 0, 0, [0.0], [], []
        for seed in seeds:
            took, result = timed(lambda seed=seed: ms.run("c-gcm", make(seed), hold={"u": 0}, cores=1))
            found = np.array([attractor["centre"]["y"] for attractor in result.values["attractors"]])
            misses = np.abs(found[:, None] - truth).min(axis=1)
            right, false = right + (len(found) == len(truth)), false + int((misses > 0.25).sum())
            errors, seconds = [*errors, *misses], [*seconds, took]
            bands.append(100 * result.values["band_coverage"]["y"])
        return name, f"{right}/{len(seeds)}", false, f"{max(errors):.2f}", np.mean(bands), np.median(seconds)

    columns = ["Plant", "Count right", "False", "Worst place", "Band %", "s"]
    table("Attractors from data", columns, map(row, PLANTS))


def pipeline(options):
    def mapped(name, data, test=None, **settings):
        seconds, result = timed(lambda: ms.run("c-gcm", data, test=test, cores=1, **settings))
        values = result.values
        fits = [
            np.mean([s.fit or 0 for s in result.scores if (s.horizon, s.baseline) == (h, False)]) for h in ("free", 1)
        ]
        band = 100 * np.mean(list(values["band_coverage"].values()))
        yield name, seconds, values["cell_function"], len(values["attractors"]), *fits, band, result.grade
        if (offer := result.next_steps[0].params) and not settings:
            yield from mapped(f"{name}, where it often ran", data, test, **offer)

    def rows():
        ms.run("c-gcm", double_well(300))
        for size in (3000, 1_000_000):
            yield from mapped(f"Double well, {size:,} rows", double_well(size))
        for name in sorted(path.parent.name for path in options.data.glob("*/dataset.json")) if options.data else ():
            train, test = (recording(options, name, describe(options, name)[part][0]) for part in ("train", "test"))
            yield from mapped(name, train, test)

    columns = ["Data", "s", "Cell function", "Attractors", "Free-run fit %", "One-step fit %", "Band %", "Grade"]
    table("The whole pipeline", columns, rows())


def run(options):
    run_parts(options, chains, classes, armax, basins, plants, pipeline)
