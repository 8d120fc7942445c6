"""Sequential and parallel refinement of a frozen a-priori model, learned sample by sample.

After section 2.3 of "Neural Network Modeling and Identification of Dynamical Systems".
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Self, cast

import numpy as np
from pydantic import Field, model_validator

from modeshift.compiling import compiled
from modeshift.core.model import Floats, Learned, Model, check_shapes
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Recording
from modeshift.migration import bank
from modeshift.migration.centring import has_moved, recentre
from modeshift.migration.model import Wrapper, root_of
from modeshift.migration.profiles import in_mode
from modeshift.migration.response import Response
from modeshift.migration.samples import Samples

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

MEMORY = 2000
KNOTS = (-1.0, 0.0, 1.0)
UNITS = 1 + len(KNOTS)
LEVEL_DOUBT, WEIGHT_DOUBT = 100.0, 0.2
"""Prior variances, relative to one row's: the level is learned at once, and other weights over several."""


@compiled()
def _learn(features: Array, targets: Array, gains: Array, doubt: Array, prior: Array, keep: float) -> Array:
    """Recursive least squares, in place. Returns each row's sums before and after it is learned.

    Forgetting moves the covariance back to the prior's, never past it, so a quiet plant cannot wind it up.
    """
    size = len(prior)
    sums, pull = np.zeros((2, len(features), len(gains))), np.empty(size)
    for k in range(len(features)):
        x = features[k]
        for j in range(len(gains)):
            spread = 1.0
            for a in range(size):
                sums[0, k, j] += gains[j, a] * x[a]
                pull[a] = 0.0
                for b in range(size):
                    pull[a] += doubt[j, a, b] * x[b]
                spread += pull[a] * x[a]
            surprise = (targets[k, j] - sums[0, k, j]) / spread
            sums[1, k, j] = sums[0, k, j]
            if np.isfinite(surprise):
                sums[1, k, j] += (spread - 1) * surprise
                for a in range(size):
                    gains[j, a] += pull[a] * surprise
                    for b in range(size):
                        doubt[j, a, b] = keep * (doubt[j, a, b] - pull[a] * pull[b] / spread)
                    doubt[j, a, a] += (1 - keep) * prior[a]
    return sums


class Refined(Wrapper):
    """y = base(u) + g(x), where x is the base's free run if `sequential`, or else u.

    g is a weighted sum of a constant and of x and its tanh units, each filtered. It learns the error of the base's
    free run, so the state holds the base twice, once taking in measurements and once running free; then the filters,
    then g's value.
    """

    kind = "migration/refined"

    sequential: bool
    memory: float = Field(gt=1)
    """Roughly how many rows it remembers."""
    poles: Floats
    centre: Floats
    scale: Floats
    gains: Floats
    doubt: Floats
    """The gains' covariance, for each output."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_y, n_x = len(self.outputs), len(self.outputs if self.sequential else self.inputs)
        size = 1 + n_x * UNITS * self.poles.size
        check_shapes(
            poles=(self.poles, (max(self.poles.size, 1),)),
            centre=(self.centre, (n_x,)),
            scale=(self.scale, (n_x,)),
            gains=(self.gains, (n_y, size)),
            doubt=(self.doubt, (n_y, size, size)),
        )
        if self.base.inputs != self.inputs:
            raise ValueError("the base model has other inputs")
        return self

    def describe(self) -> str:
        return f"{self.base.describe()}, with {'sequential' if self.sequential else 'parallel'} online refinement"

    def rest(self, u: Array, y: Array) -> Array:
        seen = y
        for _ in range(30 if self.sequential else 1):  # Solve y = seen + g(seen).
            x = self._x(u, seen)
            filters = bank.at_rest(self.poles, x)
            g = self.gains @ _features(filters)
            seen = seen + (y - g - seen) * (0.3 if self.sequential else 1)
        inner = self.base.rest(u, seen)
        return np.concatenate([inner, inner, filters, g])

    def start(self, u: Array, y: Array) -> Array:
        _, _, filters, g = self._split(self._warm(u, y))
        inner = self.base.start(u, y - g)
        return np.concatenate([inner, inner, filters[-1], g[-1]])

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        inner, free, filters, _ = self._split(state)
        (inner, y), (free, y_free) = self.base.step(inner, u), self.base.step(free, u)
        x = self._x(u, y_free)
        filters = bank.step(self.poles, filters, x)
        g = _features(filters) @ self.gains.T
        return np.hstack([inner, free, filters, g]), y + g

    def observe(self, state: Array, y: Array) -> Array:
        inner, free, filters, g = self._split(state)
        return np.hstack([self.base.observe(inner, y - g), free, filters, g])

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        free, _, filters, features = self._run_free(state, u, trace)
        g = features @ self.gains.T
        inner, predicted = self.base.run(state[: self.base.state_size], u, None if y is None else y - g, trace=trace)
        last = slice(None) if trace else -1
        return np.hstack([inner, free, filters[last], g[last]]), predicted + g

    def learn(self, state: Array, u: Array, y: Array) -> Learned:
        free, y_free, filters, features = self._run_free(state, u, False)
        gains, doubt = self.gains.copy(), self.doubt.copy()
        targets = np.ascontiguousarray(y - y_free)
        before, after = _learn(features, targets, gains, doubt, _prior(gains.shape[1]), 1 - 1 / self.memory)
        inner, predicted = self.base.run(state[: self.base.state_size], u, y - after)
        state = np.concatenate([inner, free, filters[-1], after[-1]])
        return Learned(self.replace(gains=gains, doubt=doubt), state, predicted + before)

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        size = self.base.state_size
        inner, y = self.base.onnx_step(graph, state[:size], u)
        free, y_free = self.base.onnx_step(graph, state[size : 2 * size], u)
        x = ((y_free if self.sequential else u) - self.centre) / self.scale
        x = graph.concat(x, *(graph.op("Tanh", x - knot) for knot in KNOTS))
        filters = bank.onnx_step(self.poles, state[2 * size : 2 * size + self.gains.shape[1] - 1], x)
        g = self.gains @ graph.concat([1.0], filters)
        return graph.concat(inner, free, filters, g), y + g

    def _warm(self, u: Array, y: Array) -> Array:
        first = y[np.isfinite(y).argmax(axis=0), np.arange(y.shape[1])]
        first = np.where(np.isfinite(first), first, stat(self.profile.outputs, "mean"))
        return self.run(self.rest(u[0], first), u, trace=True)[0]

    def _run_free(self, state: Array, u: Array, trace: bool) -> tuple[Array, Array, Array, Array]:
        _, free, filters, _ = self._split(state)
        free, y_free = self.base.run(free, u, trace=trace)
        x = self._x(u, y_free)
        filters = bank.trace(self.poles, filters, x)
        return free, y_free, filters, _features(filters)

    def _x(self, u: Array, y: Array) -> Array:
        x = ((y if self.sequential else u) - self.centre) / self.scale
        return np.concatenate([x, *(np.tanh(x - knot) for knot in KNOTS)], axis=-1)

    def _split(self, state: Array) -> list[Array]:
        return np.split(state, [self.base.state_size, 2 * self.base.state_size, -len(self.gains)], axis=-1)


def refine(model: Model, *, sequential: bool = False, memory: float = MEMORY) -> Refined:
    """An online model that, until it learns, predicts as `model` does. One that is online already starts afresh."""
    base = model.base if isinstance(model, Refined) else model
    channels = base.profile.outputs if sequential else base.profile.inputs
    with np.errstate(all="ignore"):
        time_constant = Response.of(root_of(base)).time_constants.mean()
    poles = np.r_[0, np.exp(-1 / (max(time_constant, 2) * np.array([0.25, 1, 4])))]
    prior = _prior(1 + len(channels) * UNITS * len(poles))
    return Refined(
        profile=model.profile,
        base=base,
        sequential=sequential,
        memory=memory,
        poles=poles,
        centre=stat(channels, "mean"),
        scale=stat(channels, "scale"),
        gains=np.zeros((len(base.outputs), len(prior))),
        doubt=np.tile(np.diag(prior), (len(base.outputs), 1, 1)),
    )


def fit_refinement(parent: Model, data: Recording, *, sequential: bool, memory: float) -> Refined:
    """Re-centre the a-priori model if need be, then let its refinement learn the rows in order."""
    root = root_of(parent)
    samples = Samples.of(root, data)
    base = parent.base if isinstance(parent, Refined) else parent
    if has_moved(base, samples):
        base = min(base, in_mode(recentre(root, samples), data), key=samples.error)
    blank = refine(base, sequential=sequential, memory=memory)
    model: Model = blank
    for _ in range(2):  # The first pass only serves to start the base where it belongs.
        starter, model = model, blank
        for run in samples.runs:
            state = starter.start(run.u[: run.warmup], run.y[: run.warmup])
            model = model.learn(state, run.u[run.warmup :], run.y[run.warmup :]).model
    return cast(Refined, model)


def _features(filters: Array) -> Array:
    return np.concatenate([np.ones_like(filters[..., :1]), filters], axis=-1)


def _prior(size: int) -> Array:
    return np.r_[LEVEL_DOUBT, np.full(size - 1, WEIGHT_DOUBT)]
