"""The cell space, and a map sampled on it as a Markov chain."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from modeshift.core.context import Context
from modeshift.data.recording import Array, Indices
from modeshift.errors import InputError

MAX_CELLS = 2**20
MAX_SAMPLES = 2**25
NUDGE = 1e-9
CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Grid:
    """Equal cells, numbered in C order. Everything outside them is one more cell, the sink."""

    low: Array
    high: Array
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        if self.size > MAX_CELLS:
            raise InputError(f"A grid of {self.size:,} cells is past the limit of {MAX_CELLS:,}. Use fewer cells.")

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def sink(self) -> int:
        return self.size

    @property
    def widths(self) -> Array:
        return (self.high - self.low) / self.shape

    def locate(self, points: Array) -> Indices:
        """Each point's cell. One that is not finite is in the sink."""
        inside = ((points >= self.low) & (points <= self.high)).all(axis=1)
        index = ((points[inside] - self.low) / self.widths).astype(np.intp)
        cells = np.full(len(points), self.sink)
        cells[inside] = np.ravel_multi_index(tuple(index.T), self.shape, mode="clip")
        return cells

    def centres(self, cells: Indices | None = None) -> Array:
        index = np.unravel_index(np.arange(self.size) if cells is None else cells, self.shape)
        return self.low + (np.column_stack(index) + 0.5) * self.widths


def transitions(grid: Grid, image: Callable[[Array], Array], points: int = 3, ctx: Context | None = None) -> csr_array:
    """Entry (i, j) is the share of cell i that `image` sends into cell j. The sink is the last row, and absorbs.

    Each cell is sampled at `points` along every axis, from face to face. Interior points alone would never leave a
    cell in which motion is slow, and make it a false attractor. Neighbours share their face points and their weight.
    """
    dimensions = len(grid.shape)
    if grid.size * points**dimensions > MAX_SAMPLES:
        raise InputError(f"{grid.size:,} cells of {points**dimensions} points are past the limit of {MAX_SAMPLES:,}.")
    lattice = tuple(count * (points - 1) + 1 for count in grid.shape)

    def land(first: int) -> Indices:
        index = np.column_stack(np.unravel_index(np.arange(first, min(first + CHUNK, prod(lattice))), lattice))
        # A map that copies a coordinate keeps face points on faces. Alternate nudges split those between the sides.
        nudges = NUDGE * (-1) ** index.sum(axis=1, keepdims=True)
        starts = (grid.low + (index / (points - 1) + nudges) * grid.widths).clip(grid.low, grid.high)
        with np.errstate(all="ignore"):
            return grid.locate(image(starts)).astype(np.int32)

    images = np.concatenate((ctx or Context()).map(land, range(0, prod(lattice), CHUNK), "Mapping the cells"))
    windows = sliding_window_view(images.reshape(lattice), (points,) * dimensions)
    columns = np.append(windows[(slice(None, None, points - 1),) * dimensions], np.int32(grid.sink))
    along = np.r_[0.5, np.ones(points - 2), 0.5] / (points - 1)
    weights = reduce(np.kron, [along] * dimensions)
    starts = np.r_[np.arange(grid.size + 1) * len(weights), len(columns)].astype(np.int32)
    matrix = csr_array((np.r_[np.tile(weights, grid.size), 1.0], columns, starts), shape=(grid.size + 1,) * 2)
    matrix.sum_duplicates()
    return matrix
