"""Levenberg-Marquardt on simulation error, for any model that is a smooth function of a tape's earlier rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from modeshift.core.model import Model
from modeshift.core.profile import Profile
from modeshift.data.recording import Array, Indices
from modeshift.linear.marquardt import Marquardt
from modeshift.linear.regression import correlation_time
from modeshift.narx.folds import Fold, size
from modeshift.narx.kernels import sensitivities

WHOLE = 2**62
"""The horizon that never restarts."""
EXACT = 1e-9
"""An error of this many deviations is rounding."""
STATE_PRECISION = 0.25
CHECK_EVERY = 4
CHUNK = 2**17
"""Entries of the Jacobian that are held at once, to stay in the processor's cache."""


class Tangent(NamedTuple):
    """The derivatives at each row, as `kernels.sensitivities` takes them."""

    linear: Array
    inner: Array
    slopes: Array
    outer: Array
    gains: Array
    reach: Array


@dataclass(frozen=True)
class Dynamics(ABC):
    """A model in training. It runs on standardised signals, and its weights are all of about unit size."""

    profile: Profile
    columns: Indices
    lags: Indices
    weights: Array
    precision: Array
    """Of each weight's prior, whose mean is zero."""
    states: int = field(default=0, kw_only=True)

    @abstractmethod
    def simulate(self, tape: Array, pieces: Indices) -> tuple[Array, Array]:
        """Overwrite the pieces' outputs and states, and return them with the features that `tangent` needs."""

    @abstractmethod
    def tangent(self, features: Array) -> Tangent: ...

    @abstractmethod
    def model(self) -> Model: ...

    def initial_states(self, tape: Array, pieces: Indices) -> Array:
        return np.zeros((len(pieces), self.states))

    def with_weights(self, weights: Array) -> Self:
        return replace(self, weights=weights)

    def with_noise(self, noise: Array) -> Self:
        """Take note of how far each output's errors reach, if the model has a use for that."""
        return self

    @property
    def behind(self) -> Indices:
        return self.lags * (len(self.profile.channels) + self.states) - self.columns

    @property
    def fed_back(self) -> Indices:
        """Which regressors are the model's own outputs or states."""
        return np.flatnonzero(self.columns >= len(self.profile.inputs))


class Fit(NamedTuple):
    model: Model
    errors: Array
    """On the fold's held-out rows."""
    dynamics: Dynamics | None = None
    """To go on training from."""
    relapse: float = 1.0
    """How many times larger the error was when training ended."""

    @property
    def error(self) -> float:
        return size(self.errors)

    @property
    def score(self) -> float:
        """Stopping at the best moment flatters a fit, so it ranks halfway to where it ended."""
        return self.error * min(self.relapse, 3) ** 0.5


def refine(
    dynamics: Dynamics, fold: Fold, horizons: Sequence[int], steps: int, patience: float = 3e-3, ease: float = 1.0
) -> Fit:
    """Train at each horizon in turn, and return the weights whose held-out free run was best on the way.

    A horizon ends after `steps`, or after four steps in a row that each gain less than the share `patience`.
    Its first steps divide the prior by `ease`, which keeps new hidden units alive until they have found a use.
    """

    def checked(dynamics: Dynamics) -> Fit:
        model = dynamics.model()
        return Fit(model, fold.errors(model), dynamics)

    best = last = checked(dynamics)
    longest = np.diff(fold.segments).max()
    with np.errstate(all="ignore"):
        for horizon in horizons:
            if 1 < horizon < WHOLE and 3 * horizon > longest:
                continue
            start = best if last.error > 2 * best.error else last
            for stage in Shooting(start.dynamics or dynamics, fold, horizon).descend(steps, patience, ease):
                last = checked(stage)
                best = min(best, last, key=lambda fit: fit.error)
    return best._replace(relapse=(last.error + EXACT) / (best.error + EXACT))


class Point(NamedTuple):
    """The weights, then each piece's initial states; and what they simulate."""

    unknowns: Array
    dynamics: Dynamics
    errors: Array
    features: Array
    squares: Array
    """Each output's sum of squared errors."""
    penalty: float

    def cost(self, trust: Array) -> float:
        return float(self.squares @ trust + self.penalty)


class Shooting:
    """The error of runs that restart from measured outputs every `horizon` rows. Hidden states start as unknowns."""

    def __init__(self, dynamics: Dynamics, fold: Fold, horizon: int) -> None:
        self.dynamics, self.size = dynamics, len(dynamics.weights)
        depth, n_u = int(dynamics.lags.max(initial=1)), len(fold.profile.inputs)
        self.tape = np.hstack([fold.tape, np.zeros((len(fold.tape), dynamics.states))])
        starts = [np.arange(start + depth, stop, horizon) for start, stop in fold.segments]
        ends = np.repeat(fold.segments[:, 1], [len(each) for each in starts])
        first = np.concatenate(starts)
        lengths = np.minimum(horizon, ends - first)
        self.pieces = np.column_stack([first, first + lengths])
        self.edges = np.r_[0, lengths.cumsum()]
        self.ages = np.arange(self.edges[-1]) - np.repeat(self.edges[:-1], lengths)
        self.measured = fold.tape[np.repeat(first, lengths) + self.ages, n_u:]
        self.sources = dynamics.columns[dynamics.fed_back] - n_u
        self.lags = dynamics.lags[dynamics.fed_back]
        self.precision = np.r_[dynamics.precision, np.full(len(first) * dynamics.states, STATE_PRECISION)]

    def descend(self, steps: int, patience: float, ease: float) -> Iterator[Dynamics]:
        """Yield the dynamics every few steps, and at the end."""
        point = self.at(np.r_[self.dynamics.weights, self.dynamics.initial_states(self.tape, self.pieces).ravel()])
        solver, idle, unseen = Marquardt(), 0, False
        for step in range(steps):
            variance = point.squares / len(point.errors)
            if not EXACT**2 < variance.max() < 1e6:
                break
            if step % CHECK_EVERY == 0:
                memory = np.array([correlation_time(column) for column in point.errors.T])
            trust, easing = 1 / (memory * np.maximum(variance, EXACT**2)), max(ease * 0.8**step, 1)
            curvature, gradient = self.normal_equations(point, easing * trust)
            typical = np.sort(curvature.diagonal())[len(gradient) // 2]
            if not (better := solver.step(curvature, -gradient, typical, partial(self._move, point, easing * trust))):
                break
            idle = idle + 1 if easing == 1 and better.cost(trust) > (1 - patience) * point.cost(trust) else 0
            point, unseen = better, True
            if idle == 4:
                break
            if step % CHECK_EVERY == CHECK_EVERY - 1:
                unseen = False
                yield point.dynamics.with_noise(trust**-0.5)
        if unseen:
            yield point.dynamics.with_noise(trust**-0.5)

    def _move(self, point: Point, trust: Array, change: Array) -> tuple[float, Point]:
        moved = self.at(point.unknowns + change)
        return point.cost(trust) - moved.cost(trust), moved

    def at(self, unknowns: Array) -> Point:
        tape = self.tape.copy()
        if states := self.dynamics.states:
            tape[self.pieces[:, 0] - 1, -states:] = unknowns[self.size :].reshape(-1, states)
        dynamics = self.dynamics.with_weights(unknowns[: self.size])
        predicted, features = dynamics.simulate(tape, self.pieces)
        errors = predicted[:, : self.measured.shape[1]] - self.measured
        squares = np.einsum("ko,ko->o", errors, errors)
        return Point(unknowns, dynamics, errors, features, squares, float(self.precision @ unknowns**2))

    def normal_equations(self, point: Point, trust: Array) -> tuple[Array, Array]:
        dynamics, n_y = point.dynamics, len(trust)
        width = self.size + dynamics.states
        curvature, gradient = np.diag(self.precision), self.precision * point.unknowns
        recent = np.zeros((self.lags.max(initial=0) + 1, n_y + dynamics.states, width))
        chunk = max(CHUNK // (width * n_y), 256)
        # Pieces with no initial states of their own share all their unknowns, so they are summed in one go.
        for piece, (start, stop) in enumerate(pairwise(self.edges if dynamics.states else self.edges[[0, -1]])):
            sums = np.zeros((width + 1, width + 1))
            for first in range(start, stop, chunk):
                rows = slice(first, min(first + chunk, stop))
                jacobian = np.empty((n_y, rows.stop - first, width + 1))
                tangent = dynamics.tangent(point.features[rows])
                sensitivities(*tangent, self.sources, self.lags, self.ages[rows], recent, jacobian)
                jacobian[:, :, -1] = point.errors[rows].T
                for block, weight in zip(jacobian, trust, strict=True):
                    sums += weight * (block.T @ block)
            shared, own = slice(self.size), slice(self.size + piece * dynamics.states, width + piece * dynamics.states)
            places = ((shared, shared), (own, slice(self.size, width)))
            for down, source in places:
                gradient[down] += sums[-1, source]
                for across, other in places:
                    curvature[down, across] += sums[source, other]
        return curvature, gradient
