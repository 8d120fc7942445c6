"""The standardised rows that a search looks at."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modeshift.core.lags import SignalLags, usable_rows
from modeshift.core.sufficiency import require_rows
from modeshift.data.recording import Array, Indices, Recording
from modeshift.errors import InputError

MIN_ROWS = 30
MAX_ROWS = 4000
WINDOWS = 8
MAX_SIGNALS = 100


class Term(NamedTuple):
    """One lagged value."""

    column: int
    lag: int


Terms = tuple[Term, ...]


def standardise(data: Recording, like: Recording | None = None) -> Recording:
    """Zero mean and unit deviation over the complete rows of `data`, or of `like`. Refuses hopeless data."""
    if len(data.names) > MAX_SIGNALS:
        raise InputError(f"Lags can be searched among at most {MAX_SIGNALS} signals; got {len(data.names)}.")
    require_rows(data, MIN_ROWS, "finding lags", depth=2)
    complete = (like or data).values[(like or data).complete()]
    varies = np.ptp(complete, axis=0) > 0
    scale = np.where(varies, complete.std(axis=0), np.inf)
    guesses = {name: guessed(data, name) for name in data.outputs}
    return replace(data, values=(data.values - complete.mean(axis=0)) / scale, labels=guesses)


def guessed(data: Recording, output: str) -> NDArray[np.bool_]:
    """The rows in which an output holds a guess in place of a spike or a gap. A label of its name marks them."""
    return data.labels.get(output, np.zeros(len(data), bool))


def affordable_depth(data: Recording, most: int, share: float = 0.25, enough: float = np.inf) -> int:
    """The longest lag, up to `most`, that costs no more than `share` of the rows, or leaves `enough` of them."""
    lengths = np.array([segment.stop - segment.start for segment in data.segments()])
    left = np.array([np.maximum(lengths - depth, 0).sum() for depth in range(2, max(most, 2) + 1)])
    return min(most, 1 + int((left >= max(min((1 - share) * left[0], enough), MIN_ROWS)).sum()))


def resolution(values: Array) -> float:
    """The step of a sensor that reads only a few evenly spaced levels, or 0."""
    gaps = np.diff(np.unique(values))
    if not 0 < len(gaps) < len(values) / 3:
        return 0.0
    steps = gaps / gaps.min()
    return float(gaps.min()) if np.median(steps) < 1.5 and np.allclose(steps, steps.round(), atol=0.1) else 0.0


def _from_rest(data: Recording, depth: int) -> Recording:
    """If an input moves mostly in the first rows, as in a step test, take each segment to start from rest."""
    rows = usable_rows(data, 1)
    early = ~np.isin(rows, usable_rows(data, depth + 2), kind="table")
    moves = np.square(data.u[rows] - data.u[rows - 1])
    if not (moves[early].sum(axis=0) > max(0.3, 2 * early.mean()) * moves.sum(axis=0)).any():
        return data
    parts = [np.arange(s.start - depth, s.stop).clip(s.start) for s in data.segments()]
    return replace(
        data.take(np.concatenate(parts)), breaks=np.cumsum([len(part) for part in parts[:-1]], dtype=np.intp)
    )


@dataclass(frozen=True, eq=False)
class Sample:
    """Unbroken windows of standardised data, for one output. A window's first `depth` rows serve only as history."""

    data: Recording
    output: int
    depth: int

    @classmethod
    def draw(cls, data: Recording, output: str, depth: int, most: int = MAX_ROWS) -> Sample:
        """All rows or, beyond `most`, the stretch in which the output moves most from each eighth of the record."""
        data = _from_rest(data, depth)
        rows = usable_rows(data, depth)
        if len(rows) < MIN_ROWS:
            raise InputError(
                f"Too few rows: {len(rows)} have {depth} unbroken rows before them, and finding lags needs {MIN_ROWS}. "
                "Ask for shorter lags."
            )
        if len(rows) > most:
            size, y = most // WINDOWS, data[output]
            parts = [part[: len(part) // size * size].reshape(-1, size) for part in np.array_split(rows, WINDOWS)]
            rows = np.concatenate([blocks[y[blocks].std(axis=1).argmax()] for blocks in parts])
        return cls(data, data.names.index(output), depth).keep(rows)

    def keep(self, rows: Indices) -> Sample:
        """Only these rows, with their history."""
        return replace(self, data=self.data.take(np.unique(rows[:, None] - np.arange(self.depth + 1))))

    @cached_property
    def age(self) -> Indices:
        """How many rows of its window come before each row."""
        return np.concatenate([np.arange(window.stop - window.start) for window in self.data.segments()])

    @cached_property
    def rows(self) -> Indices:
        """The rows that are scored."""
        return np.flatnonzero(self.age >= self.depth)

    @cached_property
    def y(self) -> Array:
        return self.data.values[:, self.output].copy()

    @cached_property
    def measured(self) -> NDArray[np.bool_]:
        return ~guessed(self.data, self.data.names[self.output])

    @cached_property
    def novelty(self) -> float:
        """The mean square of what the output's last two values do not predict, linearly."""
        past = np.column_stack([self.lagged([Term(self.output, 1), Term(self.output, 2)]), np.ones(len(self.y))])
        past, y = past[self.rows], self.y[self.rows]
        return max(float(np.mean((y - past @ np.linalg.lstsq(past, y)[0]) ** 2)), 1e-14)

    @cached_property
    def changes(self) -> int:
        """At how many scored rows the output takes a new value. Flat stretches say little, however long."""
        return int(np.count_nonzero(self.y[self.rows] != self.y[self.rows - 1]))

    def is_input(self, column: int) -> bool:
        return column < len(self.data.inputs)

    def moves(self, column: int) -> bool:
        """Whether a signal ever changes within a window. If not, its lags are all alike."""
        return bool(np.diff(self.data.values[:, column])[self.age[1:] > 0].any())

    def lagged(self, terms: Sequence[Term], values: Array | None = None) -> Array:
        """One column for each term. Before a window's first row, that row is repeated."""
        columns, lags = np.array(terms, np.intp).reshape(-1, 2).T
        rows = np.arange(len(self.age))[:, None] - np.minimum(lags, self.age[:, None])
        return (self.data.values if values is None else values)[rows, columns]

    def named(self, terms: Iterable[Term]) -> SignalLags:
        terms = sorted(terms)
        return {name: [lag for c, lag in terms if c == column] for column, name in enumerate(self.data.names)}

    def terms(self, lags: SignalLags) -> Terms:
        return tuple(sorted(Term(self.data.names.index(name), lag) for name, steps in lags.items() for lag in steps))
