"""Online field models: accuracy, speed and memory, and live streams through HTTP."""

import itertools
import tempfile

import numpy as np
import psutil

import modeshift
from modeshift.core.context import Context
from modeshift.data.recording import Recording
from modeshift.msvr.estimator import Msvr, replay
from modeshift.plants import reactor, wafer
from tests.benchmarks.harness import describe, recording, run_parts, table, timed, waited

PAPER = {"method": "3d-omsvr-sgd", "sensor_width": 100}
REACTOR_PAPER = PAPER | {"input_width": 10, "learning_rate": 1, "schedule_length": reactor.ONLINE}
WAFER_PAPER = PAPER | {"input_width": 30, "learning_rate": 0.03, "schedule_length": wafer.ONLINE}
GENTLE = {"sensor_width": 10, "learning_rate": 0.003}
SCENARIOS = {
    "Reactor, γ steps": (reactor, reactor.reactor, {}, {"step": False}, REACTOR_PAPER),
    "Wafer, σ steps": (wafer, wafer.wafer, {"disturbance": "radiation"}, {"disturbance": "none"}, WAFER_PAPER),
    "Wafer, ω steps": (wafer, wafer.wafer, {"disturbance": "heating"}, {"disturbance": "none"}, WAFER_PAPER),
    "Reactor, inputs ±80%": (reactor, reactor.reactor, *[{"step": False, "swing": 0.8}] * 2, REACTOR_PAPER | GENTLE),
    "Wafer, σ drifts": (wafer, wafer.wafer, *[{"disturbance": "drift"}] * 2, WAFER_PAPER),
}


def rms(error):
    return float(np.sqrt(np.nanmean(error**2)))


def ours(data, start, **settings):
    model = Msvr(**settings).fit(data.take(slice(start))).model_
    return replay(model, data, Context(), start)[1]


def scenarios(options):
    def row(name, plant, simulate, told, untold, paper):
        figures = []
        for seed in range(options.seeds or 5):
            data, start = simulate(seed, **told), plant.OFFLINE
            floor = simulate(seed, noise=0, **told).y
            floor[plant.STEP_ROW] = simulate(seed, noise=0, **untold).y[plant.STEP_ROW]
            errors = modeshift.run("msvr", data, offline_share=(start + 0.5) / len(data)).values["errors"]
            default, frozen, last, rival = (each["rmse"] for each in errors.values())
            published = rms((ours(data, start, **paper) - data.y)[start:])
            figures.append([rms((floor - data.y)[start:]), default, published, rival, last, frozen])
        floor, default, *others = np.mean(figures, axis=0).tolist()
        return name, floor, default, f"{default / floor - 1:+.0%}", *others

    columns = ["Scenario", "Floor", "Default", "Above floor", "3D-OMSVR-SGD", "KL + LS-SVM", "Last value", "Frozen"]
    table("Simulated plants: one-step RMSE", columns, (row(name, *rest) for name, rest in SCENARIOS.items()))


def lagged(data, start, lags):
    """Standardised regressors (1, past outputs, inputs now and before), increments, their rows and their scale."""
    offline = data.values[:start]
    scale = np.where(np.ptp(offline, axis=0) > 0, offline.std(axis=0), 1)
    z, n_u = (data.values - offline.mean(axis=0)) / scale, len(data.inputs)
    rows = np.concatenate([np.arange(segment.start + 1, segment.stop) for segment in data.segments()])
    opening = np.r_[0, data.breaks][np.searchsorted(data.breaks, rows, "right")]
    past = [z[np.maximum(rows - lag, opening)] for lag in range(1, lags + 1)]
    return (
        np.hstack([np.ones((len(rows), 1)), z[rows, :n_u], *past]),
        (z[rows] - z[rows - 1])[:, n_u:],
        rows,
        scale[n_u:],
    )


def least_squares(x, moves, forgetting):
    weights, covariance, guesses = np.zeros((x.shape[1], moves.shape[1])), 1e3 * np.eye(x.shape[1]), []
    for f, move in zip(x, moves, strict=True):
        guesses.append(f @ weights)
        gain = covariance @ f
        spread = forgetting + f @ gain
        weights += np.outer(gain / spread, move - guesses[-1])
        covariance = (covariance - np.outer(gain, gain) / spread) / forgetting
    return np.array(guesses)


def river(x, moves, smoothing):
    from river.linear_model import BayesianLinearRegression

    models, guesses = [BayesianLinearRegression(alpha=0.01, smoothing=smoothing) for _ in moves.T], []
    for f, move in zip(x.tolist(), moves.tolist(), strict=True):
        features = dict(enumerate(f))
        guesses.append([model.predict_one(features) for model in models])
        for model, target in zip(models, move, strict=True):
            model.learn_one(features, target)
    return np.array(guesses)


def tuned(peer, grid, data, start):
    """The peer's best RMSE over its grid, chosen in hindsight on the scored rows."""
    errors = []
    for lags, setting in grid:
        x, moves, rows, scale = lagged(data, start, lags)
        with np.errstate(all="ignore"):
            errors.append(np.sqrt(np.mean(((peer(x, moves, setting) - moves) * scale)[rows >= start] ** 2)))
    return float(np.nanmin(errors))


def measured(options):
    def case(title, name, train, test=None):
        offline = [recording(options, name, file) for file in train]
        data = Recording.concat(offline + [recording(options, name, file) for file in test or ()])
        start = sum(map(len, offline)) if test else len(data) // 2
        _, moves, rows, scale = lagged(data, start, 1)
        return (
            title,
            rms((ours(data, start) - data.y)[start:]),
            tuned(least_squares, itertools.product((1, 2, 3, 4, 6, 8), (0.98, 0.99, 0.995, 0.999, 1)), data, start),
            tuned(river, itertools.product((1, 2, 4), (None, 0.99, 0.999)), data, start),
            rms((moves * scale)[rows >= start]),
        )

    def cases():
        for name in ("glass_furnace", "heated_rods"):
            about = describe(options, name)
            yield case(f"{name}, its own split", name, about["train"], about["test"])
        for file in about["train"] + about["test"]:
            yield case(f"{name}, second half of {file}", name, [file])

    table("Measured plants: one-step RMSE", ["Data", "Default", "Tuned RLS", "Tuned River", "Last value"], cases())


def quiet(options):
    def errors(seed):
        data, rng = wafer.wafer(seed, disturbance="none"), np.random.default_rng(seed)
        held, lively = np.tile(wafer.NOMINAL, (300, 1)), data.u[wafer.OFFLINE :]
        u = np.vstack([data.u[: wafer.OFFLINE], held, lively])
        repeats = np.where(np.arange(len(u)) == len(u) - len(lively) - 1, 20_001 - len(held), 1)  # Settled by then.
        y = np.repeat(wafer.respond(u), repeats, axis=0)
        values = np.hstack([np.repeat(u, repeats, axis=0), y + 0.2 * rng.standard_normal(y.shape)])
        data = Recording.from_arrays(dict(zip(data.names, values.T, strict=True))).select(data.inputs, data.outputs)
        error = (ours(data, wafer.OFFLINE) - data.y)[-len(lively) :]
        return rms(error[:20]), rms(error[:100]), rms(error)

    means = np.mean([errors(seed) for seed in range(options.seeds or 5)], axis=0).tolist()
    table("Wafer after 20,000 samples of constant input: RMSE [K]", ["First 20", "First 100", "All 400"], [means])


def speed(options):
    data = wafer.wafer(disturbance="none")
    model, u, y = Msvr().fit(data).model_, data.u, data.y
    state = model.start(u[:1], y[:1])

    def singly():
        learner, now = model, state
        for k in range(len(u)):
            learner, now, _ = learner.learn(now, u[k : k + 1], y[k : k + 1])

    x, moves, *_ = lagged(data, len(data), 1)
    ways = {
        "Default, in a batch": lambda: model.learn(state, u, y),
        "Default, one call a sample": singly,
        "River, one lag, one call a sample and sensor": lambda: river(x, moves, None),
    }
    times = ([name, 1e6 * timed(work, 5)[0] / len(u)] for name, work in ways.items())
    table("Predicting and learning one sample of 11 sensors", ["Way", "CPU µs"], times)

    def footprints():
        learner, now, rng = model, state, np.random.default_rng(0)
        clean = wafer.wafer(disturbance="none", noise=0).y
        for lap in range(1, 716):
            noisy = clean + 0.2 * rng.standard_normal(y.shape)
            learner, now, predicted = learner.learn(now, u, noisy)
            if lap in (7, 72, 715):
                size = len(learner.to_bytes()) / 1e3
                yield f"{lap * len(u):,}", psutil.Process().memory_info().rss / 1e6, size, rms((predicted - noisy)[9:])

    table("A long run", ["Samples", "Process [MB]", "Model file [kB]", "RMSE [K]"], footprints())


def http(options):
    from tests.servers import Server
    from tests.streaming import open_stream, samples

    data = wafer.wafer()
    rows, steps = samples(data), itertools.count()

    def way(server, sender, size, requests):
        process, seconds = psutil.Process(server.process.pid), []
        cpu = sum(process.cpu_times()[:2])
        for _ in range(requests):
            batch = [rows[step % len(rows)] | {"step": step} for step in itertools.islice(steps, size)]
            seconds.append(waited(lambda batch=batch: sender.send(batch)))
        cpu = (sum(process.cpu_times()[:2]) - cpu) / requests
        return size, size / np.mean(seconds), *(1000 * np.quantile(seconds, [0.5, 0.95])), 1000 * cpu

    with tempfile.TemporaryDirectory() as home, Server(home) as server:
        sender = open_stream(server, Msvr().fit(data).model_)
        way(server, sender, 1, 10)
        table(
            "Posting samples of 11 sensors to `modeshift serve`, one sender",
            ["Batch", "Samples a second", "Median [ms]", "95th percentile [ms]", "Server's CPU a request [ms]"],
            (way(server, sender, *how) for how in ((1, 1200), (100, 200), (5000, 5))),
        )


def run(options):
    run_parts(options, scenarios, measured, quiet, speed, http)
