"""Multivariable ARMAX by recursive maximum likelihood."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from modeshift.cellmap.equations import Equations, covariance, criterion
from modeshift.cellmap.model import ArmaxModel
from modeshift.compiling import compiled
from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.linear.structure import excerpt

MAX_VALUES = 16_000
"""Rows times outputs."""
RADIUS = 0.99
"""The noise model's poles stay within this, so that residuals can be computed."""
UNFILTERED = 100
MAX_WORK = 2e8
"""The search leaves out noise models whose recursion would take more multiplications than this."""


class Orders(NamedTuple):
    outputs: int
    inputs: int
    noise: int


class Fit(NamedTuple):
    unstable: bool
    criterion: float
    orders: Orders
    theta: Array
    """(outputs, regressors), over [past outputs, past residuals, inputs, 1]."""


class Armax(Estimator):
    """Searches the orders by an information criterion, and prefers a stable model to any that is not."""

    orders: list[int] | None = Field(
        None,
        min_length=3,
        max_length=3,
        description="The ARMAX's past outputs, inputs and residuals, such as 2, 2, 1. Empty: chosen from the data.",
    )
    criterion: Literal["bic", "aic"] = Field("bic", description="How the ARMAX's orders are chosen.")

    def build(self, data: Recording, ctx: Context) -> ArmaxModel:
        return self.solve(self.equations(sample(data)), ctx)

    def equations(self, data: Recording) -> Equations:
        if self.orders and not (min(self.orders[:2]) >= 1 and self.orders[2] >= 0 and max(self.orders) <= 20):
            raise InputError(f"The orders must be from 1 to 20, and the last may be 0; got {self.orders}.")
        return Equations.of(data, max(self.orders), self.orders[1]) if self.orders else Equations.of(data)

    def solve(self, equations: Equations, ctx: Context) -> ArmaxModel:
        price = 2.0 if self.criterion == "aic" else np.log(len(equations.rows))
        first = Orders(*self.orders) if self.orders else Orders(1, 1, 0)
        if (count := _regressors(equations, first)) >= len(equations.rows):
            raise InputError(f"Too few rows: {len(equations.rows)} are usable, for {count} coefficients an output.")
        best = _fit(equations, first, price)
        if not self.orders:
            best = _search(equations, best, price, ctx)
        n_y, (order, width, noise) = len(best.theta), best.orders
        gains = np.zeros((order + noise, n_y, n_y))
        gains[[0, order] if noise else 0] = np.eye(n_y)
        fields = equations.fields(order, width, noise, np.arange(best.theta.shape[1])[:, None])
        return ArmaxModel(**fields, coefficients=best.theta.T, gains=gains.reshape(-1, n_y))


def sample(data: Recording) -> Recording:
    """The rows that a fit reads."""
    return excerpt(data, max(MAX_VALUES // len(data.outputs), 2000), blocks=16)


def _search(equations: Equations, best: Fit, price: float, ctx: Context) -> Fit:
    """From the best of a few even orders, move to the best neighbour until none is better."""
    rows, n_y = equations.y.shape
    tried = {best.orders}
    candidates = [Orders(n, n, noise) for n in (1, 2, 3) for noise in (0, n)]
    while True:
        fits = [best]
        for orders in candidates:
            count = _regressors(equations, orders)
            valid = min(orders[:2]) >= 1 and orders.noise >= 0 and max(orders) <= equations.max_order
            cheap = not orders.noise or rows * n_y**3 * count**2 <= MAX_WORK
            if orders not in tried and valid and cheap and 8 * count <= rows:
                ctx.progress(min(len(tried) / 30, 1), "Fitting the ARMAX")
                tried.add(orders)
                fits.append(_fit(equations, orders, price))
        best = min(fits, key=lambda fit: fit[:3])
        if len(fits) == 1:
            return best
        moves = np.vstack([np.eye(3, dtype=int), [1, 1, 1]])
        candidates = [Orders(*row) for row in (np.array(best.orders) + np.vstack([moves, -moves])).tolist()]


def _regressors(equations: Equations, orders: Orders) -> int:
    return (orders.outputs + orders.noise) * equations.y.shape[1] + len(equations.input_lags(orders.inputs)[0]) + 1


def _fit(equations: Equations, orders: Orders, price: float) -> Fit:
    y = equations.y
    (rows, n_y), past = y.shape, equations.past(orders.outputs)
    x = np.hstack([past, np.zeros((rows, orders.noise * n_y)), equations.inputs(orders.inputs), np.ones((rows, 1))])
    if orders.noise:
        theta, residuals = np.zeros((n_y, x.shape[1])), np.empty_like(y)
        problem = (x, y, equations.fresh, past.shape[1], orders.noise, theta, residuals)
        _recurse(*problem, np.eye(n_y), 1000 * np.eye(theta.size), UNFILTERED)
        whitener = np.linalg.inv(np.linalg.cholesky(covariance(residuals[rows // 4 :])))
        _recurse(*problem, np.ascontiguousarray(whitener), 0.01 * np.eye(theta.size), 0)
        _recurse(*problem, np.eye(n_y), np.empty((0, 0)), 0)
    else:  # With no noise model, the recursion ends at least squares.
        theta = np.linalg.lstsq(x, y, rcond=1e-9)[0].T
        residuals = y - x @ theta.T
    companion = np.vstack([np.nan_to_num(theta[:, : past.shape[1]]), np.eye(past.shape[1])[:-n_y]])
    unstable = bool(np.abs(np.linalg.eigvals(companion)).max() >= 1)
    return Fit(unstable, criterion(residuals, theta.size, price), orders, theta)


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def _recurse(
    x: Array,
    y: Array,
    fresh: NDArray[np.bool_],
    first: int,
    order: int,
    theta: Array,
    residuals: Array,
    whitener: Array,
    p: Array,
    unfiltered: int,
) -> None:
    """One pass that updates `theta` and `p`; with an empty `p`, it only computes the residuals.

    Ψ[k] = I ⊗ φ[k]ᵀ - Σ D_i Ψ[k-i] is the prediction's gradient. The columns of `x` from `first` on are left for
    `order` past residuals. Whitening makes the outputs independent, so each is a scalar update, with no inverse.
    """
    n_y, width = theta.shape
    size, lagged = theta.size, order * n_y
    phi, past, psi = np.empty(width), np.zeros(lagged), np.zeros((lagged + n_y, size))
    row, gain, change = np.empty(size), np.empty(size), np.empty(size)
    work = np.empty((2, lagged, lagged))
    for k in range(len(y)):
        if fresh[k]:
            past.fill(0.0)
            psi.fill(0.0)
        for j in range(width):
            phi[j] = past[j - first] if first <= j < first + lagged else x[k, j]
        _subtract(y[k], theta, phi, residuals[k])
        if len(p):
            for i in range(lagged + n_y - 1, -1, -1):
                for j in range(size):
                    psi[i, j] = psi[i - n_y, j] if i >= n_y else 0.0
            for i in range(n_y):
                for j in range(width):
                    psi[i, i * width + j] = phi[j]
                for lag in range(lagged if k >= unfiltered else 0):
                    for j in range(size):
                        psi[i, j] -= theta[i, first + lag] * psi[n_y + lag, j]
            change.fill(0.0)
            for i in range(n_y):
                row.fill(0.0)
                error, variance = 0.0, 1.0
                for other in range(n_y):
                    error += whitener[i, other] * residuals[k, other]
                    for j in range(size):
                        row[j] += whitener[i, other] * psi[other, j]
                for j in range(size):
                    total = 0.0
                    for m in range(size):
                        total += p[j, m] * row[m]
                    gain[j] = total
                    variance += row[j] * total
                    error -= row[j] * change[j]
                for j in range(size):
                    share = gain[j] / variance
                    change[j] += share * error
                    for m in range(size):
                        p[j, m] -= share * gain[m]
            step = 1.0
            while step and not _invertible(theta, change, step, first, work):
                step = step / 2 if step > 1e-3 else 0.0
            for j in range(size if step else 0):
                theta[j // width, j % width] += step * change[j]
            _subtract(y[k], theta, phi, residuals[k])
        for j in range(lagged - 1, -1, -1):
            past[j] = past[j - n_y] if j >= n_y else residuals[k, j]


@compiled()
def _subtract(y: Array, theta: Array, phi: Array, residual: Array) -> None:
    for i in range(len(y)):
        residual[i] = y[i]
        for j in range(len(phi)):
            residual[i] -= theta[i, j] * phi[j]


@compiled()
def _invertible(theta: Array, change: Array, step: float, first: int, work: Array) -> bool:
    """Whether the noise model's poles are within RADIUS after this step.

    They are if some power of its companion matrix, over RADIUS, has a norm below 1.
    """
    (n_y, width), size = theta.shape, work.shape[1]
    for i in range(size):
        for j in range(size):
            entry = -theta[i, first + j] - step * change[i * width + first + j] if i < n_y else 1.0 * (j == i - n_y)
            work[0, i, j] = entry / RADIUS
    for squaring in range(12):
        now, norm = squaring % 2, 0.0
        for i in range(size):
            for j in range(size):
                norm += work[now, i, j] ** 2
        if not 1 <= norm < 1e12:
            return norm < 1
        for i in range(size):
            for j in range(size):
                total = 0.0
                for m in range(size):
                    total += work[now, i, m] * work[now, m, j]
                work[1 - now, i, j] = total
    return False
