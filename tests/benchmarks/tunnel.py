"""The wind-tunnel paper's Table 5, on our simulated tunnel: train on 70% of each mode, and predict the rest."""

import warnings

import numpy as np

from modeshift.auto.auto import Auto
from modeshift.narx.narx_bp import NarxBp
from modeshift.plants.wind_tunnel import MODES, wind_tunnel
from tests.benchmarks.harness import geometric_mean, table

PAPER_LAGS = {"Ma": [1, 2, 3, 4, 5], "P0": [1, 2, 3, 4], "Sp": [1, 2, 3, 4, 5, 6], "Att": [1, 2, 3, 4, 5]}
WARMUP = 50


def predictions(mode):
    """The measured test rows, and {method: its prediction of them}."""
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.neural_network import MLPRegressor

    data = wind_tunnel(mode)
    train, test = data.split_in_time(0.7)
    late, y = data.take(slice(len(train) - WARMUP, None)), train.y[:, 0]
    u, later = ((x - train.u.mean(axis=0)) / train.u.std(axis=0) for x in (train.u, test.u))
    static = {
        "Static BP": MLPRegressor(hidden_layer_sizes=[7], activation="tanh", solver="lbfgs", random_state=0),
        "PLS": PLSRegression(2),
    }
    with warnings.catch_warnings(action="ignore"):
        found = {
            name: m.fit(u, (y - y.mean()) / y.std()).predict(later) * y.std() + y.mean() for name, m in static.items()
        }
    found["Last value"] = late.y[WARMUP - 1 : -1, 0]
    fitters = {
        "Paper's NARX-BP": NarxBp(method="paper", lags=PAPER_LAGS, epochs=1000),
        "narx-bp": NarxBp(),
        "auto": Auto(),
    }
    models = {name: fitter.fit(train).model_ for name, fitter in fitters.items()}
    for horizon, suffix in ((1, ""), ("free", ", free run")):
        found |= {name + suffix: model.predict(late, horizon, WARMUP).y[WARMUP:, 0] for name, model in models.items()}
    return test.y[:, 0], found


def run(options):
    modes = {mode: predictions(mode) for mode in MODES}
    measures = {
        "RMSE": lambda mode, y, guess: np.sqrt(np.mean((guess - y) ** 2)),
        "A": lambda mode, y, guess: abs(guess.mean() - MODES[mode][0]),
        "MD": lambda mode, y, guess: abs(guess - y).max(),
    }
    for title, measure in measures.items():
        rows = []
        for name in modes[1][1]:
            figures = [1e4 * float(measure(mode, y, found[name])) for mode, (y, found) in modes.items()]
            rows.append([name, *figures, geometric_mean(figures)])
        table(f"{title}, ×10⁻⁴", ["Method", *map(str, modes), "Geometric mean"], rows)
