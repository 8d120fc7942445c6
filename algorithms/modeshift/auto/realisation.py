"""State-space models in training, started from a reduced high-order ARX model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from modeshift.auto.state_space import WINDOW, StateSpace
from modeshift.core.lags import regressors, usable_rows
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices
from modeshift.linear.prior import Coordinates, stiffness
from modeshift.narx.folds import Fold
from modeshift.narx.neural import Neural, linear_start

MAX_RADIUS = 0.9995
STATIC_PRECISION = 30.0


@dataclass(frozen=True)
class Latent(Neural):
    noise: Array = field(kw_only=True)

    def with_noise(self, noise: Array) -> Self:
        return replace(self, noise=noise)

    def with_linear_states(self) -> Self:
        """With a firm prior against the hidden units' acting on the states."""
        weights, precision, loop = self.weights.copy(), self.precision.copy(), np.s_[-self.states :, -self.units :]
        self._split(weights)[0][loop] /= 10
        self._split(precision)[0][loop] = STATIC_PRECISION
        return replace(self, weights=weights, precision=precision)

    def model(self) -> StateSpace:
        first, second = self.layers
        inputs = slice(self.states, None)
        return StateSpace(
            profile=self.profile,
            columns=self.columns[inputs],
            lags=self.lags[inputs],
            first=first,
            second=second,
            ramps=self.ramps,
            noise=self.noise,
        )

    def initial_states(self, tape: Array, pieces: Indices) -> Array:
        model, channels, n_u = self.model(), self.profile.channels, len(self.profile.inputs)
        depth, states = int(self.lags.max()), []
        for start, stop in pieces:
            rows = tape[start - depth : min(stop, start + WINDOW)].copy()
            rows[:, : len(channels)] = rows[:, : len(channels)] * stat(channels, "scale") + stat(channels, "mean")
            states.append(model.estimate(rows[:depth], rows[depth:, :n_u], rows[depth:, n_u : len(channels)]))
        return np.array(states)


def realise(fold: Fold, inputs: Indices, delays: Indices, order: int) -> Latent:
    """A linear model with `order` states, driven by these inputs at these delays.

    Its states are the combinations of an ARX model's past values that most affect its future outputs, under the
    training inputs.
    """
    n_u, width = len(fold.profile.inputs), len(fold.profile.channels)
    outputs = np.arange(n_u, width)
    signals = len(inputs) + len(outputs)
    room = (int(np.diff(fold.segments).max()) - int(delays.max())) // 4
    depth = max(min(20, len(fold.tape) // (12 * signals), 60 // signals, room), -(-order // len(outputs)))
    columns = np.tile(np.r_[inputs, outputs], depth)
    lags = (np.r_[delays, np.zeros_like(outputs)] + np.arange(1, depth + 1)[:, None]).ravel()
    arx = linear_start(fold, np.r_[columns, inputs], np.r_[lags, delays], light=True)

    coefficients = arx.layers[1][:, : len(lags)]
    companion = np.eye(len(lags), k=-signals)
    companion[len(inputs) : signals] = coefficients
    tape = fold.tape.copy()
    if np.abs(np.linalg.eigvals(companion)).max() < 1:
        pieces = fold.segments + np.array([lags.max(), 0])
        arx.simulate(tape, pieces[pieces[:, 0] < pieces[:, 1]])
    gramian, power = coefficients.T @ coefficients, stable(companion)
    for _ in range(int(np.log2(16 + 4 * stat(fold.profile.outputs, "memory").max()))):
        gramian, power = gramian + power.T @ gramian @ power, power @ power

    rows = usable_rows(fold.train, int(lags.max()) + 1) - 1
    past = regressors(tape, rows, columns, lags)
    spread, axes = np.linalg.eigh(np.cov(past.T))
    root = np.sqrt(spread.clip(0))
    leading = np.linalg.eigh((axes * root).T @ gramian @ (axes * root))[1][:, : -order - 1 : -1]
    to_state = gramian @ (axes * root) @ leading
    to_state /= np.maximum((past @ to_state).std(axis=0), 1e-300)
    x, after = ((values - past.mean(axis=0)) @ to_state for values in (past, regressors(tape, rows + 1, columns, lags)))
    # Sorting the states from slow to fast lets each one's weights be scaled by how far it moves in a step.
    pace, turn = np.linalg.eigh((after - x).T @ (after - x) / len(x))
    r = np.column_stack([x @ turn, regressors(tape, rows, inputs, delays), np.ones(len(x))])
    targets = np.hstack([tape[rows, n_u:], after @ turn])
    base = np.linalg.lstsq(r, targets, rcond=1e-8)[0].T
    base[len(outputs) :, :order] = stable(base[len(outputs) :, :order])

    columns = np.r_[width + np.arange(order), inputs]
    reach = np.r_[np.full(len(outputs), 0.5), np.sqrt(pace.clip(1e-8, 0.25))]
    linear = Coordinates.around(base, np.eye(r.shape[1]), reach, np.append(columns < n_u, False), stiffness(targets))
    return Latent(
        fold.profile,
        columns,
        np.r_[np.ones(order, np.intp), delays],
        linear.weights,
        linear.precision,
        base=linear.base,
        reach=reach,
        to_linear=linear.basis,
        to_hidden=np.eye(r.shape[1]),
        states=order,
        noise=np.full(len(outputs), 0.1),
    )


def stable(matrix: Array) -> Array:
    """With any pole outside `MAX_RADIUS` drawn in to it."""
    poles, vectors = np.linalg.eig(matrix)
    if (radius := np.abs(poles).max()) <= MAX_RADIUS:
        return matrix
    if np.linalg.cond(vectors) > 1e10:
        return matrix * MAX_RADIUS / radius
    return (vectors * (poles * MAX_RADIUS / np.maximum(np.abs(poles), MAX_RADIUS)) @ np.linalg.inv(vectors)).real
