"""Small searches with SysIdentPy, scikit-learn and jax-sysid, on standardised arrays.

A fitter takes (u, y, settings) and returns `simulate(u, first)`, which runs free from the measured rows `first`.
"""

import contextlib
import io
import itertools
import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def frols_model(u, y, degree, lag, terms):
    """SysIdentPy has no lag 0, so its inputs are advanced by one row."""
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS
    from sysidentpy.parameter_estimation import LeastSquares

    xlag = lag if u.shape[1] == 1 else [list(range(1, lag + 1))] * u.shape[1]
    basis = Polynomial(degree=degree)
    model = FROLS(
        order_selection=False, n_terms=terms, ylag=lag, xlag=xlag, basis_function=basis, estimator=LeastSquares()
    )
    return model.fit(X=np.roll(u, -1, axis=0), y=y)


def frols(u, y, degree, lag, terms):
    models = [frols_model(u, column[:, None], degree, lag, terms) for column in y.T]

    def simulate(u, first):
        ahead = np.roll(u, -1, axis=0)[len(first) - lag :]
        return np.hstack([model.predict(X=ahead, y=first[-lag:, [i]])[lag:] for i, model in enumerate(models)])

    return simulate


def mlp(u, y, lag, hidden, alpha):
    from sklearn.neural_network import MLPRegressor

    past = [sliding_window_view(x, n, axis=0).reshape(len(y) - lag, -1) for x, n in ((u, lag + 1), (y[:-1], lag))]
    net = MLPRegressor(hidden_layer_sizes=[hidden], activation="tanh", solver="lbfgs", alpha=alpha, random_state=0)
    net.fit(np.hstack(past), y[lag:].squeeze())

    def simulate(u, first):
        run = np.vstack([first, np.empty((len(u) - len(first), first.shape[1]))])
        for k in range(len(first), len(u)):
            r = np.concatenate([u[k - lag : k + 1].T.ravel(), run[k - lag : k].T.ravel()])
            run[k] = np.tanh(r @ net.coefs_[0] + net.intercepts_[0]) @ net.coefs_[1] + net.intercepts_[1]
        return run[len(first) :]

    return simulate


def jax_sysid(u, y, nx, rho, hidden=8):
    import jax
    import jax.numpy as jnp
    from jax_sysid.models import Model

    jax.config.update("jax_enable_x64", True)

    def layer(x, u, linear, inner, outer):
        r = jnp.concatenate([x, u, jnp.ones(1)])
        return linear @ r + outer @ jnp.tanh(inner @ r)

    rng, fan = np.random.default_rng(0), nx + u.shape[1] + 1
    shapes = [shape for n in (nx, y.shape[1]) for shape in ((n, fan), (hidden, fan), (n, hidden))]
    weights = [0.1 * rng.standard_normal(shape) for shape in shapes]
    weights[0][:, :nx] = 0.5 * np.eye(nx)
    model = Model(
        nx,
        y.shape[1],
        u.shape[1],
        lambda x, u, params: layer(x, u, *params[:3]),
        lambda x, u, params: layer(x, u, *params[3:]),
    )
    model.init(params=weights)
    model.loss(rho_x0=rho, rho_th=rho)
    model.optimization(adam_epochs=300, lbfgs_epochs=700, iprint=-1)
    model.fit(y, u)

    def simulate(u, first):
        start = model.learn_x0(u[: len(first)], first, verbosity=False)
        return np.asarray(model.predict(start, u)[0]).reshape(len(u), -1)[len(first) :]

    return simulate


GRIDS = {
    "SysIdentPy": (frols, [(2, 5, 8), (2, 9, 8), (2, 9, 64), (3, 2, 8), (3, 4, 32)]),
    "scikit-learn": (mlp, list(itertools.product((2, 5, 10), (5, 15), (1e-4, 0.3)))),
    "jax-sysid": (jax_sysid, list(itertools.product((2, 4), (1e-4, 1e-7)))),
}


@contextlib.contextmanager
def quiet():
    with (
        warnings.catch_warnings(),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        warnings.simplefilter("ignore")
        yield


def search(peer, u, y, warmup):
    """Rank by free run on the last quarter, and keep the winner's refit on all rows if that runs them better."""
    fitter, grid = GRIDS[peer]
    cut = len(y) * 3 // 4

    def error(simulate):
        errors = simulate(u[cut - warmup :], y[cut - warmup : cut]) - y[cut:]
        return np.nan_to_num(np.sqrt(np.mean(errors**2)), nan=np.inf)

    fits = {}
    with quiet():
        for settings in grid:
            if peer != "SysIdentPy" or settings[0] * settings[1] * (u.shape[1] + 1) <= 100:  # Else far too many terms.
                fits[settings] = fitter(u[:cut], y[:cut], *settings)
        best = min(fits, key=lambda settings: error(fits[settings]))
        return min(fits[best], fitter(u, y, *best), key=error)
