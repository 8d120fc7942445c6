"""A check by fitted models: five kinds of regressor, cross-validated one step ahead over the (m, n) table."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus
from sklearn.linear_model import ridge_regression
from sklearn.svm import SVR

from modeshift.core.context import Context
from modeshift.core.profile import Profile
from modeshift.core.result import Table
from modeshift.data.recording import Array, Recording
from modeshift.narx.candidates import Network
from modeshift.narx.folds import Fold
from modeshift.orders.grid import Cell, Grid
from modeshift.orders.outcome import Outcome

FOLDS = 10
ROWS = 500
MAX_CELLS = 20
UNITS = 60
BATS, FLIGHTS = 4, 4
LOWEST, HIGHEST = np.array([-1.0, -2.5]), np.array([2.0, 0.5])
"""Of the decimal logarithms of C and gamma."""

Predict = Callable[[Array], Array]
Fit = Callable[[Array, Array, np.random.Generator], Predict]


def rbf_network(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    centres = kmeans_plusplus(x, min(UNITS, len(x) // 3), random_state=int(rng.integers(2**31)))[0]
    return _readout(lambda x: np.exp(-cdist(x, centres, "sqeuclidean") / (2 * x.shape[1])), x, y)


def extreme_learning_machine(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    units = min(UNITS, len(x) // 3)
    weights, biases = rng.uniform(-1, 1, (x.shape[1], units)), rng.uniform(-1, 1, units)
    return _readout(lambda x: np.tanh(x @ weights + biases), x, y)


def svr(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    return SVR().fit(x, y).predict


def bat_svr(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    """C and gamma are tuned on the training rows alone: fitted to their first half, and judged on the second."""
    half = len(x) // 2

    def fitted(position: Array, rows: slice) -> Predict:
        return SVR(C=10 ** position[0], gamma=10 ** position[1]).fit(x[rows], y[rows]).predict

    def error(position: Array) -> float:
        return float(np.mean((fitted(position, slice(half))(x[half:]) - y[half:]) ** 2))

    return fitted(bat_search(error, LOWEST, HIGHEST, rng), slice(None))


def lm_bp(x: Array, y: Array, rng: np.random.Generator) -> Predict:
    """The product's own network and Levenberg–Marquardt trainer, stopped early by the last fifth of the rows."""
    inputs = {f"x{number}": column for number, column in enumerate(x.T)}
    data = Recording.from_arrays(inputs | {"y": y}).select(list(inputs), ["y"])
    fold = Fold.of(data, Profile.of(data), slice(4 * len(y) // 5, len(y)), 1, len(y))
    model = Network({name: [0] for name in inputs}, units=6).fit(fold, rng).model
    return lambda x: model.run(model.rest(x[0], y[:1]), x)[1][:, 0]


MODELS: dict[str, Fit] = {
    "RBF": rbf_network,
    "SVR": svr,
    "BA-SVR": bat_svr,
    "ELM": extreme_learning_machine,
    "LM-BP": lm_bp,
}


def bat_search(
    cost: Callable[[Array], float], low: Array, high: Array, rng: np.random.Generator, flights: int = FLIGHTS
) -> Array:
    """The bat algorithm: each bat flies towards the best place, or pulses near it, and grows quieter as it gains."""
    places = rng.uniform(low, high, (BATS, len(low)))
    costs = np.array([cost(place) for place in places])
    velocities, loudness, pulses = np.zeros_like(places), np.ones(BATS), np.zeros(BATS)
    best, lowest = places[costs.argmin()].copy(), costs.min()
    for flight, bat in np.ndindex(flights, BATS):
        velocities[bat] += rng.uniform(0, 2) * (best - places[bat])
        near = best + 0.2 * loudness.mean() * rng.uniform(-1, 1, len(low)) * (high - low)
        trial = np.clip(near if rng.random() > pulses[bat] else places[bat] + velocities[bat], low, high)
        if (value := cost(trial)) < lowest:
            best, lowest = trial, value
        if value < costs[bat] and rng.random() < loudness[bat]:
            places[bat], costs[bat], pulses[bat] = trial, value, 0.5 * (1 - np.exp(-0.9 * (flight + 1)))
            loudness[bat] *= 0.9
    return best


def cross_validate(grid: Grid, cell: Cell, fit: Fit, rng: np.random.Generator) -> float:
    """The RMSE, in deviations of the output, over blocks of time that are each predicted from the others."""
    x, y = grid.sample.lagged(grid.terms(cell))[grid.sample.rows], grid.sample.y[grid.sample.rows]
    blocks = np.arange(len(y)) * FOLDS // len(y)
    predicted = [fit(x[blocks != k], y[blocks != k], rng)(x[blocks == k]) for k in range(FOLDS)]
    return float(np.sqrt(np.mean((np.concatenate(predicted) - y) ** 2)))


def verify(outcome: Outcome, output: str, grid: Grid, ctx: Context) -> None:
    """Add a table of every model's error in the cells nearest to the chosen lags."""
    chosen = grid.nearest(grid.sample.terms(outcome.lags[output]))
    cells = sorted(sorted(grid.cells, key=lambda cell: np.abs(np.subtract(cell, chosen)).sum())[:MAX_CELLS])
    pairs = [(cell, fit) for cell in cells for fit in MODELS.values()]
    errors = ctx.map(lambda pair: cross_validate(grid, *pair, ctx.rng(*pair[0])), pairs, "Checking by fitted models")
    scale, signal = np.nanstd(outcome.data[output]), outcome.data.signal(output)
    table = dict(zip(cells, scale * np.reshape(errors, (len(cells), -1)), strict=True))
    values = [{"orders": cell, "rmse": dict(zip(MODELS, row, strict=True))} for cell, row in table.items()]
    outcome.record("verification", output, values)
    last_value = scale * np.sqrt(np.mean((grid.sample.y[grid.sample.rows] - grid.sample.y[grid.sample.rows - 1]) ** 2))
    outcome.tables.append(
        Table(
            title=f"One-step RMSE of {signal.label} by fitted models",
            columns=[*(f"Order of {name}" for name in grid.axes), *MODELS, "Chosen"],
            rows=[[*cell, *row, "yes" * (cell == chosen)] for cell, row in table.items()],
            caption=f"Cross-validated over {FOLDS} blocks of {len(grid.sample.rows)} rows. The error should stop "
            f"falling at the chosen orders. Repeating the last value gives {last_value:.3g}.",
        )
    )


def _readout(hidden: Predict, x: Array, y: Array) -> Predict:
    """Least squares on a fixed hidden layer."""
    features = hidden(x)
    means = features.mean(axis=0)
    weights = ridge_regression(features - means, y - y.mean(), alpha=1e-4)
    return lambda x: (hidden(x) - means) @ weights + y.mean()
