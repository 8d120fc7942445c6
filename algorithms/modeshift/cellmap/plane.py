"""The one or two coordinates on which a model's state is gridded."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from modeshift.cellmap.grid import Grid
from modeshift.core.lags import usable_rows
from modeshift.core.model import Model
from modeshift.core.prediction import free_run_error, predict
from modeshift.core.profile import stat
from modeshift.data.clustering import spread
from modeshift.data.recording import Array, Indices, Recording
from modeshift.errors import InputError
from modeshift.linear.structure import excerpt

MARGIN = 0.1
MAX_RECORDS = 20_000
PROBES = 24
MAX_DEPTH, TRACED_ROWS = 6, 4000
"""For a model whose state is not past outputs: how many of those stand for it, and the rows that show how."""
ENOUGH = 0.99
"""An output that explains this share of all the outputs' variance stands for them, as with twin sensors."""


@dataclass(frozen=True, eq=False)
class Plane:
    """One output and, if the model has more state, its change per sample; or the two outputs that say most.

    A point stands for the past outputs that went with it in the data, by linear regression. That is exact if the
    model has no further state, and otherwise a reduction.
    """

    model: Model
    data: Recording
    also: tuple[Array, ...] = ()
    """Further values of the outputs that the plane must take in."""

    @cached_property
    def depth(self) -> int:
        """How many past rows of the outputs make a state."""
        return int(self._depths.max(initial=1)) if self._lagged else int(np.clip(self.model.history, 2, MAX_DEPTH))

    @property
    def exact(self) -> bool:
        return self._lagged and int(self._depths.sum()) <= len(self.labels)

    @property
    def has_rate(self) -> bool:
        return len(self.shown) == 1 and self.depth > 1

    @cached_property
    def shown(self) -> list[int]:
        """The outputs that are coordinates."""
        count, gram = len(self.model.outputs), np.atleast_2d(np.corrcoef(self.records[:, 0].T))

        def explained(some: list[int]) -> float:
            return float(np.sum(gram[some] * (np.linalg.pinv(gram[np.ix_(some, some)]) @ gram[some]))) / count

        alone = max(([i] for i in range(count)), key=explained)
        return alone if explained(alone) >= ENOUGH else max(map(list, combinations(range(count), 2)), key=explained)

    @property
    def labels(self) -> list[str]:
        signals = [self.data.signal(self.model.outputs[i]) for i in self.shown]
        return [signal.label for signal in signals] + [f"Change in {signals[0].label} per sample"] * self.has_rate

    @cached_property
    def predicted(self) -> Array:
        """Each row, from the measurements before it."""
        return predict(self.model, self.data, 1).y

    @cached_property
    def free_error(self) -> float:
        """Of a free run through the data, in deviations."""
        return free_run_error(self.model, self.data)

    @cached_property
    def records(self) -> Array:
        """(record, lag, output): the recorded states, newest first.

        Differences of noisy readings would overstate speeds, so the earlier lags follow the model's predictions.
        """
        y, rows = self.data.y, usable_rows(self.data, self.depth - 1)
        if len(rows) < 3:
            raise InputError(f"Too few unbroken rows: a state of this model takes {self.depth}.")
        rows = rows[spread(len(rows), MAX_RECORDS)]
        smooth = np.where(np.abs(self.predicted - y) < np.nanstd(y, axis=0), self.predicted, y)
        lags = smooth[rows[:, None] - np.arange(self.depth)]
        return lags + (y[rows] - lags[:, 0])[:, None]

    @cached_property
    def points(self) -> Array:
        """The records' coordinates."""
        return self.project(self.records[:, 0], self.records[:, min(1, self.depth - 1)])

    @cached_property
    def extent(self) -> Array:
        """(2, outputs): the lowest and highest values in the data, and in the data that the model was fitted to."""
        fitted = [stat(self.model.profile.outputs, name) for name in ("low", "high")]
        seen = np.vstack([self.data.y, *fitted, *self.also])
        return np.array([np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)])

    @property
    def span(self) -> Array:
        return self.extent[1] - self.extent[0]

    def grid(self, cells: int) -> Grid:
        ends = self.extent[:, self.shown]
        if self.has_rate:
            ends = np.column_stack([ends, [-self._fastest, self._fastest]])
        margin = MARGIN * (ends[1] - ends[0])
        return Grid(ends[0] - margin, ends[1] + margin, (cells,) * len(margin))

    def project(self, y: Array, before: Array) -> Array:
        levels = y[:, self.shown]
        return np.hstack([levels, levels - before[:, self.shown]]) if self.has_rate else levels

    def lift(self, points: Array) -> Array:
        """The past outputs that each point stands for."""
        return self._lift(points).reshape(len(points), *self.records.shape[1:])

    def states(self, lags: Array, u: Array) -> Array:
        """The model's states after these past outputs, with the inputs held at `u` or, failing that, as they were."""
        if self._lagged:
            return self.model.state_from_lags(lags, u)
        return self._hidden(lags.reshape(len(lags), -1))

    def embedding(self, u: Array) -> Array:
        """[points, 1] @ this are the points' states: exactly, if a state is linear in the past outputs."""
        grid = self.grid(PROBES if len(self.labels) == 1 else int(np.sqrt(PROBES)))
        probes = grid.centres()
        centre, states = probes.mean(axis=0), self.states(self.lift(probes), u)
        slopes = np.linalg.lstsq((probes - centre) / grid.widths, states - states.mean(axis=0))[0]
        slopes = slopes / grid.widths[:, None]
        return np.vstack([slopes, states.mean(axis=0) - centre @ slopes])

    def image(self, points: Array, embedding: Array, u: Array, steps: int) -> Array:
        """Where the points are after `steps` samples with no noise."""
        states, held = points @ embedding[:-1] + embedding[-1], np.tile(u, (len(points), 1))
        y = before = self.lift(points)[:, 0]
        for _ in range(steps):
            before = y
            states, y = self.model.step(states, held)
        ends = self.project(y, before)
        if self.has_rate and not self.exact:  # A guessed state can jolt the rate. Only the level shows a real exit.
            ends[:, 1] = ends[:, 1].clip(-self._fastest, self._fastest)
        return ends

    @cached_property
    def _fastest(self) -> float:
        return float(max(np.quantile(np.abs(self.points[:, 1]), 0.995), 1e-6 * self.span[self.shown[0]]))

    @cached_property
    def _lagged(self) -> bool:
        return self.model.can("state_from_lags")

    @property
    def _depths(self) -> Indices:
        return self.model.output_depths()

    @cached_property
    def _lift(self) -> Callable[[Array], Array]:
        return _regression(self.points, self.records.reshape(len(self.records), -1), 1e-9)

    @cached_property
    def _hidden(self) -> Callable[[Array], Array]:
        """From the outputs that the model gave, as it ran through the data, to the states that it was then in."""
        model, data = self.model, excerpt(self.data, TRACED_ROWS, blocks=8)
        u, y, head = data.u, data.y, model.history
        lags, states = [], []
        for rows in (rows for rows in data.segments() if rows.stop - rows.start >= head + self.depth):
            with np.errstate(all="ignore"):
                first = model.start(u[rows][:head], y[rows][:head])
                path, own = model.run(first, u[rows][head:], y[rows][head:], trace=True)
            windows = sliding_window_view(own, self.depth, axis=0)[..., ::-1].transpose(0, 2, 1)
            sane = (np.abs(windows - self.extent.mean(axis=0)) <= self.span).all(axis=(1, 2))
            lags += list(windows[sane])
            states += list(path[self.depth - 1 :][sane])
        if len(lags) < 3:
            raise InputError(f"The model follows no {head + self.depth + 2} unbroken rows of this data, to start from.")
        return _regression(np.reshape(lags, (len(lags), -1)), np.array(states), 1e-2)


def _regression(x: Array, y: Array, cutoff: float) -> Callable[[Array], Array]:
    """The linear map from `x` to `y`. It ignores directions in which `x` varies by under `cutoff` of the most."""
    centre, scale, mean = x.mean(axis=0), x.std(axis=0) + 1e-300, y.mean(axis=0)
    slopes = np.linalg.lstsq((x - centre) / scale, y - mean, rcond=cutoff)[0]
    return lambda x: mean + (x - centre) / scale @ slopes
