"""A low-order polynomial cell function, fitted by prediction error through an observer.

Least squares takes sensor noise for motion, which moves attractors or hides them; a free run cannot follow a plant
that noise throws from one basin to another. Fitting the observer's gains with the polynomial covers both cases.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from modeshift.cellmap.equations import EXACT, Equations, criterion
from modeshift.cellmap.model import PolynomialModel
from modeshift.compiling import compiled
from modeshift.core.context import Context
from modeshift.data.recording import Array, Indices
from modeshift.linear.marquardt import Marquardt
from modeshift.narx.terms import select

Term = tuple[int, ...]
"""Indices into [past outputs, inputs]. The constant is empty."""

MAX_ORDER = 3
MAX_STATES = 6
MAX_POOL = 400
MOST_SELECTED = 8
MAX_STEPS = 25
START_POLES = (0.0, 0.7, 0.9)
SETTLED = 0.3
"""A gain in twice the log-likelihood that is not worth another step."""


@dataclass(frozen=True, eq=False)
class Observer:
    equations: Equations
    order: int
    width: int
    terms: tuple[Term, ...]
    theta: Array
    """(terms + states, outputs): the coefficients, then the gains."""

    @property
    def linear(self) -> bool:
        return max(map(len, self.terms)) == 1

    @cached_property
    def measured(self) -> Array:
        equations = self.equations
        return np.hstack([equations.past(self.order), equations.inputs(self.width), np.ones((len(equations.y), 1))])

    @cached_property
    def factors(self) -> Indices:
        return _padded(self.terms, self.measured.shape[1] - 1)

    @cached_property
    def residuals(self) -> Array:
        """On the settled rows."""
        return self._track(self.theta, np.empty((0, 0, 0)))[self.equations.settled]

    @cached_property
    def criterion(self) -> float:
        return criterion(self.residuals, self.theta.size, np.log(len(self.residuals)))

    @property
    def error(self) -> float:
        """The geometric mean of the outputs' one-step RMSE."""
        return float(np.exp(np.log(np.square(self.residuals).mean(axis=0) + EXACT).mean() / 2))

    @property
    def model(self) -> PolynomialModel:
        coefficients, gains = np.split(self.theta, [len(self.terms)])
        fields = self.equations.fields(self.order, self.width, 0, self.factors)
        return PolynomialModel(**fields, coefficients=coefficients, gains=gains)

    def with_terms(self, terms: list[Term]) -> Observer:
        """Refitted with these terms too, from this fit or from least squares, whichever then predicts better."""
        added = tuple(term for term in dict.fromkeys(terms) if term not in self.terms)
        if not added or 10 * (len(self.terms) + len(added)) > len(self.measured):
            return self
        theta = np.insert(self.theta, [len(self.terms)] * len(added), 0, axis=0)
        wider = replace(self, terms=self.terms + added, theta=theta)
        return min(wider, wider.least_squares(), key=lambda fit: fit.criterion).refined()

    def least_squares(self) -> Observer:
        """The best of a few fits to low-passed equations, each with the gains of an observer about as slow.

        Filtering keeps an equation true, and takes out the sensor noise that swamps the motion of a slow plant.
        """
        n_y, poles = self.equations.y.shape[1], min(self.order, 2)
        table = np.hstack([self.measured[:, self.factors].prod(axis=2), self.equations.y])
        fits = []
        for pole in START_POLES:
            smooth = lfilter([1], np.poly([pole] * poles), table, axis=0)
            coefficients = np.linalg.lstsq(smooth[:, :-n_y], smooth[:, -n_y:], rcond=1e-9)[0]
            gains = (1 - pole**poles - (1 - pole) ** 2 * np.arange(self.order)).clip(0)
            fits.append(replace(self, theta=np.vstack([coefficients, np.kron(gains[:, None], np.eye(n_y))])))
        return min(fits, key=lambda fit: fit.criterion)

    def refined(self, among: NDArray[np.bool_] | bool = True) -> Observer:
        """Levenberg-Marquardt on the likelihood of the settled rows' residuals, or of some `among` them."""

        def loss(residuals: Array) -> float:
            return float(len(residuals) * np.log(np.square(residuals).mean(axis=0) + EXACT).sum())

        def attempt(change: Array) -> tuple[float, tuple[float, Array]]:
            trial = theta + change.reshape(theta.shape)
            gain = loss(residuals) - loss(self._track(trial, np.empty((0, 0, 0)))[rows])
            return gain, (gain, trial)

        theta, solver, rows = self.theta, Marquardt(1e-6), self.equations.settled.copy()
        rows[self.equations.settled] = among
        jacobian = np.empty((*self.equations.y.shape, theta.size))
        for _ in range(MAX_STEPS):
            residuals = self._track(theta, jacobian)[rows]
            spread = np.sqrt(np.square(residuals).mean(axis=0) + EXACT)
            slopes = (jacobian[rows] / spread[:, None]).reshape(-1, theta.size)
            if not np.abs(slopes).max() < 1e50:
                break
            gram, pull = slopes.T @ slopes, (residuals / spread).ravel() @ slopes
            gain, theta = solver.step(gram + 1e-2 * np.eye(len(gram)), pull, gram.diagonal(), attempt) or (0.0, theta)
            if gain < SETTLED:
                break
        return replace(self, theta=theta)

    def _track(self, theta: Array, jacobian: Array) -> Array:
        y = self.equations.y
        residuals, bound = np.empty_like(y), 2 * float(np.abs(y).max())
        _track(self.measured, y, self.equations.restarts, self.factors, theta, bound, residuals, jacobian)
        return residuals


def fit_observers(equations: Equations, ctx: Context) -> list[Observer]:
    """The best polynomial by BIC of each order, for as long as that improves. It may be a linear one."""
    highest = min(MAX_ORDER, equations.max_order, MAX_STATES // equations.y.shape[1])
    fits = [_fit_order(equations, 1)]
    for order in range(2, highest + 1):
        ctx.progress((order - 1) / highest, "Fitting a nonlinear cell function")
        fit = _fit_order(equations, order)
        if fit.criterion >= fits[-1].criterion:
            break
        fits.append(fit)
    return fits


def _fit_order(equations: Equations, order: int) -> Observer:
    n_y, width = equations.y.shape[1], min(order + 1, equations.max_order)
    states = order * n_y
    variables = states + len(equations.input_lags(width)[0])
    linear = Observer(equations, order, width, ((), *((i,) for i in range(variables))), np.empty(0))
    linear = linear.least_squares().refined()

    def powers(*degrees: int) -> list[Term]:
        return _products(n_y, *degrees) if n_y <= 2 else [(i,) * degree for degree in degrees for i in range(n_y)]

    # Sensor noise can hide the outputs' own powers from selection by least squares, so those are always tried.
    cubic = linear.with_terms(powers(2, 3) + _selected(linear, powers(2, 3)))
    fits = [linear, cubic, cubic.with_terms(_products(states, 2, 3)) if states <= 2 else cubic]
    best = min(fits, key=lambda fit: fit.criterion)
    if not best.linear and n_y <= 2:
        best = min(best, best.with_terms(powers(4, 5)), key=lambda fit: fit.criterion)
    return best


def _selected(linear: Observer, given: list[Term]) -> list[Term]:
    """The products, beyond those given, that least squares finds useful for some output."""
    variables = linear.measured.shape[1] - 1
    cubes = [(i,) * degree for degree in (2, 3) for i in range(variables)]
    pools = (_products(variables, 2, 3), cubes + _products(variables, 2)) if variables < 30 else ()
    pool = next((pool for pool in pools if len(pool) <= MAX_POOL), cubes)
    forced = [*linear.terms, *given]
    terms = list(dict.fromkeys(forced + pool))
    columns = linear.measured.T.copy()
    values = np.array([columns[list(term)].prod(axis=0) for term in terms])
    most = max(MOST_SELECTED // linear.equations.y.shape[1], 3)
    return [terms[i] for y in linear.equations.y.T for i in select(values, y.copy(), len(forced), most)]


def _products(variables: int, *degrees: int) -> list[Term]:
    return [term for degree in degrees for term in combinations_with_replacement(range(variables), degree)]


def _padded(terms: tuple[Term, ...], one: int) -> Indices:
    degree = max(map(len, terms))
    return np.array([term + (one,) * (degree - len(term)) for term in terms], np.intp)


@compiled(fastmath={"reassoc", "contract"})
def _track(
    measured: Array,
    y: Array,
    fresh: NDArray[np.bool_],
    factors: Indices,
    theta: Array,
    bound: float,
    residuals: Array,
    jacobian: Array,
) -> None:
    """The observer's residuals and, unless `jacobian` is empty, its predictions' derivatives by `theta`.

    States are clipped to ±`bound`, so that a bad trial stays finite.
    """
    (terms, degree), n_y, size = factors.shape, y.shape[1], jacobian.shape[2]
    states = len(theta) - terms
    v, predicted, slopes = np.empty(measured.shape[1]), np.empty(n_y), np.empty((n_y, states))
    sensitivity = np.zeros((states, size))
    for k in range(len(y)):
        if fresh[k]:
            sensitivity.fill(0.0)
        for j in range(0 if fresh[k] else states, len(v)):
            v[j] = measured[k, j]
        for i in range(n_y):
            predicted[i] = 0.0
            for j in range(states):
                slopes[i, j] = 0.0
            for m in range(size):
                jacobian[k, i, m] = 0.0
        for term in range(terms):
            product = 1.0
            for place in range(degree):
                product *= v[factors[term, place]]
            for i in range(n_y):
                predicted[i] += theta[term, i] * product
                if size:
                    jacobian[k, i, term * n_y + i] = product
            for place in range(degree if size else 0):
                if factors[term, place] < states:
                    others = 1.0
                    for other in range(degree):
                        if other != place:
                            others *= v[factors[term, other]]
                    for i in range(n_y):
                        slopes[i, factors[term, place]] += theta[term, i] * others
        for i in range(n_y):
            residuals[k, i] = y[k, i] - predicted[i]
            for j in range(states):
                for m in range(size):
                    jacobian[k, i, m] += slopes[i, j] * sensitivity[j, m]
        for j in range(states - 1, -1, -1):
            v[j] = v[j - n_y] if j >= n_y else predicted[j]
            for m in range(size):
                sensitivity[j, m] = sensitivity[j - n_y, m] if j >= n_y else jacobian[k, j, m]
            for i in range(n_y):
                gain = theta[terms + j, i]
                v[j] += gain * residuals[k, i]
                for m in range(size):
                    sensitivity[j, m] -= gain * jacobian[k, i, m]
                if size:
                    sensitivity[j, (terms + j) * n_y + i] += residuals[k, i]
            if abs(v[j]) > bound:
                v[j] = bound if v[j] > 0 else -bound
                for m in range(size):
                    sensitivity[j, m] = 0.0
