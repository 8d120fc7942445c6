"""The (m, n) table: m lags of the output, and n of each input from its dead time on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modeshift.data.recording import Recording
from modeshift.orders.neighbours import FEW_FALSE
from modeshift.orders.sample import Sample, Term, Terms

MAX_CELLS = 150

Cell = tuple[int, ...]
"""The output's order, then each input's."""


@dataclass(frozen=True)
class Grid:
    sample: Sample
    first_lags: Mapping[str, int]
    """The first lag of each input that has an axis."""
    highest: int

    @classmethod
    def of(cls, data: Recording, output: str, first_lags: Mapping[str, int], highest: int, rows: int) -> Grid:
        depth = max([1, *first_lags.values()]) + highest - 1
        return cls(Sample.draw(data, output, depth, rows), first_lags, highest)

    @property
    def axes(self) -> list[str]:
        return [self.sample.data.names[self.sample.output], *self.first_lags]

    @cached_property
    def cells(self) -> list[Cell]:
        """Fewest lags first. With many inputs, the table stops at the number of lags that would make it too large."""
        level: list[Cell] = [(int(not self.first_lags), *[1] * len(self.first_lags))]
        cells: list[Cell] = []
        while level and len(cells) + len(level) <= MAX_CELLS:
            cells += level
            level = sorted({more for cell in level for more in _steps(cell, 1) if max(more) <= self.highest})
        return cells

    def terms(self, cell: Cell) -> Terms:
        names, firsts = self.sample.data.names, [1, *self.first_lags.values()]
        axes = zip(self.axes, firsts, cell, strict=True)
        return tuple(Term(names.index(name), first + step) for name, first, order in axes for step in range(order))

    def nearest(self, terms: Terms) -> Cell:
        """The smallest cell that holds these lags, as far as the table goes."""
        return min(self.cells, key=lambda cell: len(set(terms) - set(self.terms(cell))))


def knee(false: Mapping[Cell, float]) -> Cell:
    """The cell whose false share is lowest against the best of the cells with one lag fewer."""
    false = _credible(false)

    def drop(cell: Cell) -> float:
        before = min((false[fewer] for fewer in _steps(cell, -1) if fewer in false), default=1.0)
        return (before + 0.1) / (false[cell] + 0.1)

    return max(false, key=drop)


def first_below(false: Mapping[Cell, float]) -> Cell:
    """The fewest lags with at most 5% false, or else the lowest share."""
    false = _credible(false)
    return min(false, key=lambda cell: (sum(cell) if false[cell] <= FEW_FALSE else np.inf, false[cell]))


def _credible(false: Mapping[Cell, float]) -> dict[Cell, float]:
    """A cell is no better than the best with one lag more. One upright cluster can make it look so."""
    above = {cell: [false[more] for more in _steps(cell, 1) if more in false] for cell in false}
    return {cell: max(share, min(above[cell], default=0.0)) for cell, share in false.items()}


def _steps(cell: Cell, step: int) -> list[Cell]:
    return [(*cell[:axis], order + step, *cell[axis + 1 :]) for axis, order in enumerate(cell)]
