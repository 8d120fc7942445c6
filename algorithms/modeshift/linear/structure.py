"""Finding orders and dead times by the Bayesian information criterion of a linear model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np

from modeshift.core.lags import Lags, SignalLags, lags_by_output
from modeshift.data.recording import Array, Indices, Recording, quoted
from modeshift.errors import InputError
from modeshift.linear.regression import Regression, standardised

MAX_ORDER = 20
MAX_DEAD_TIME = 100
MAX_COLUMNS = 600
"""With many inputs, the default search for dead times shortens to keep to about this many lagged values."""
MAX_ROWS = 20_000
ENOUGH_ROWS = 150
SHORT_LAG = 8
EXACT = 1e-10
"""A squared error, as a share of the output's squared moves, below which a fit counts as exact."""


@dataclass(frozen=True)
class Limits:
    """What the user has fixed."""

    order: int | None = None
    dead_time: Mapping[str, int] = field(default_factory=dict)
    max_dead_time: int | None = None


def find_lags(data: Recording) -> Lags:
    """For each output, its own order and a window of lags for each input, which is empty if it does not help."""
    sample = standardised(excerpt(data))[0]
    return lags_by_output({output: Search(sample, output, Limits()).best() for output in data.outputs}, data)


def excerpt(data: Recording, most: int = MAX_ROWS, blocks: int = 4) -> Recording:
    """At most `most` of the complete rows, in a few long blocks spread over the recording."""
    complete = np.flatnonzero(data.complete())
    if len(complete) <= most:
        return data
    starts = np.linspace(0, len(complete) - most // blocks, blocks).astype(int)
    return data.take(complete[(starts[:, None] + np.arange(most // blocks)).ravel()])


class Search:
    """Coordinate descent over each signal's window of lags. Every candidate is scored on the same rows."""

    def __init__(self, data: Recording, output: str, limits: Limits, *, coupled: bool = False) -> None:
        """`data` is standardised. If `coupled`, the other outputs' past may be used too."""
        if unknown := set(limits.dead_time) - set(data.inputs):
            raise InputError(f"A dead time is given for {quoted(unknown)}, but the inputs are {quoted(data.inputs)}.")
        self.output, self.limits = output, limits
        depth = _affordable_depth(data)
        self.order = limits.order or max(1, min(MAX_ORDER, depth))
        inputs = [name for name in data.inputs if np.nanstd(data[name]) > 0]
        reach = min(depth, max(MAX_ORDER, min(MAX_DEAD_TIME + 1, MAX_COLUMNS // max(len(inputs), 1))))
        if limits.max_dead_time is not None:
            reach = limits.max_dead_time + self.order
        self.lags: SignalLags = {}
        for name in inputs:
            dead = limits.dead_time.get(name)
            steps = range(max(reach, self.order) + 1) if dead is None else range(dead + 1, dead + 1 + self.order)
            self.lags[name] = list(steps)
        self.lags |= {name: list(range(1, self.order + 1)) for name in (data.outputs if coupled else [output])}
        self.regression = Regression.of(_from_rest(data, reach), output, self.lags)
        if len(self.regression.y) < 4:
            longest = max((segment.stop - segment.start for segment in data.segments()), default=0)
            deepest = self.regression.lags.max()
            raise InputError(f"Too few unbroken rows for a lag of {deepest}: the longest stretch has {longest}.")
        ends = np.cumsum([len(steps) for steps in self.lags.values()])
        self._columns = dict(zip(self.lags, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        drifting = [name for name in inputs if _drifts(self.regression.x[:, self._columns[name]])]
        self._anchored = {*data.outputs, *limits.dead_time, *drifting}

    def best(self, prefilter: tuple[Indices, Array] | None = None) -> SignalLags:
        """The windows of least BIC.

        Sensor noise makes a plain search choose long windows. Prefiltering by (lags, coefficients) of the
        output's own dynamics whitens that noise, and so shows the plant's own order.
        """
        table = np.column_stack([self.regression.x, self.regression.y])
        if prefilter:
            table = self.regression.filtered(table, *prefilter)
        moves = np.sum(np.diff(table[:, -1]) ** 2)
        table = table / np.sqrt(moves or 1.0)
        triangle = np.asarray(np.linalg.qr(table, mode="r"))  # The same inner products, in far fewer rows.

        @lru_cache(1)  # Every input that is not in use has the same others.
        def basis(others: tuple[int, ...]) -> Array:
            return np.asarray(np.linalg.qr(triangle[:, others])[0])

        @cache
        def window(name: str, others: tuple[int, ...]) -> tuple[float, Indices]:
            rest = triangle[:, [*self._columns[name], -1]]
            return self._best_window(rest - basis(others) @ (basis(others).T @ rest), len(others), name)

        starts = {self.order} if self.limits.order else {1, min(2, self.order), self.order}
        _, windows = min((self._descend(window, order) for order in sorted(starts)), key=lambda found: found[0])
        lags = {name: self.regression.lags[columns].tolist() for name, columns in windows.items()}
        return lags if any(lags.values()) else lags | {self.output: [1]}

    def _descend(self, window: Callable[..., tuple[float, Indices]], order: int) -> tuple[float, dict[str, Indices]]:
        windows = {name: columns[: order if name == self.output else 0] for name, columns in self._columns.items()}
        previous = np.inf
        for _ in range(8):
            for name in windows:
                others = np.concatenate([[-2], *(columns for other, columns in windows.items() if other != name)])
                criterion, windows[name] = window(name, tuple(others.tolist()))
            if criterion > previous - 1e-6:
                break
            previous = criterion
        return criterion, windows

    def _best_window(self, rest: Array, others: int, name: str) -> tuple[float, Indices]:
        """`rest` is what so many `others` leave unexplained of this signal's lags, and of the output."""
        columns, rows = self._columns[name], len(self.regression.y)
        gram = rest.T @ rest
        gram += np.diag(1e-13 * gram.diagonal() + 1e-6 * EXACT)

        # One Cholesky factor for each first lag gives the error of every width that starts there.
        fixed = bool(self.limits.order)
        firsts = np.arange(1 if name in self._anchored else len(columns) - (self.order - 1) * fixed)
        if self.limits.max_dead_time is not None:
            firsts = firsts[: self.limits.max_dead_time + 2]
        padded = np.eye(len(gram) + self.order)
        where = np.r_[np.arange(len(columns)), -1]
        padded[np.ix_(where, where)] = gram
        index = np.column_stack([firsts[:, None] + np.arange(self.order), np.full(len(firsts), -1)])
        tails = np.linalg.cholesky(padded[index[:, :, None], index[:, None, :]])[:, -1] ** 2
        errors = np.cumsum(tails[:, ::-1], axis=1)[:, ::-1]  # [first, width]

        widths = np.arange(self.order + 1)
        count = others + widths
        # The small-sample factor keeps a few rows from being fitted exactly, and picking a dead time has a price.
        penalty = np.log(rows) * count * rows / np.maximum(rows - count - 1, 1e-3)
        criteria = rows * np.log(errors + EXACT) + penalty
        ranked = criteria + 2 * np.log(len(firsts)) * (widths > 0)
        ranked += 1e-3 * firsts[:, None]  # A periodic input fits equally well half a period later, with the wrong sign.
        ranked[:, : self.order if fixed else int(name in self.limits.dead_time)] = np.inf
        first, width = np.unravel_index(ranked.argmin(), ranked.shape)
        return float(criteria[first, width]), columns[first : first + width]


def _drifts(lagged: Array) -> bool:
    """Whether an input looks the same at every lag, as a ramp does. A dead time found for it would be chance."""
    centred = lagged - lagged.mean(axis=0)
    sizes = (centred**2).sum(axis=0)
    return lagged.shape[1] > MAX_ORDER and bool(((centred[:, 0] @ centred) ** 2 > 0.9995 * sizes[0] * sizes).all())


def _from_rest(data: Recording, depth: int) -> Recording:
    """If an input makes most of its moves in the first `depth` rows, as in a step test: with that many more before.

    A search would otherwise lose the very rows that show the dead time. The plant is taken to start at rest.
    """
    segments = data.segments()
    if len(segments) != 1 or len(rows := data.values[segments[0]]) < 2:
        return data
    moves = np.square(np.diff(rows[:, : len(data.inputs)], axis=0))
    if moves[0].any() or not (2 * moves[:depth].sum(axis=0) > moves.sum(axis=0)).any():
        return data
    padded = np.vstack([np.tile(rows[0], (depth, 1)), rows])
    return Recording.from_arrays(dict(zip(data.names, padded.T, strict=True))).select(data.inputs, data.outputs)


def _affordable_depth(data: Recording) -> int:
    """The longest lag that costs at most a fifth of the rows, or that is short and leaves enough of them."""
    lengths = np.array([segment.stop - segment.start for segment in data.segments()])
    depths = np.arange(1, MAX_DEAD_TIME + 2)
    left = (lengths[:, None] - depths).clip(0).sum(axis=0)
    return max(1, int(((left >= 0.8 * lengths.sum()) | ((left >= ENOUGH_ROWS) & (depths <= SHORT_LAG))).sum()))
