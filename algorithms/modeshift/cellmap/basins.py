"""The cell map of a model at held inputs: its attractors, and the fate of every cell."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter
from scipy.sparse import csr_array

from modeshift.cellmap.attractors import NOWHERE, Ends, objections, sample_records
from modeshift.cellmap.chain import TRANSIENT, Fates, absorb, find_groups
from modeshift.cellmap.grid import Grid, transitions
from modeshift.cellmap.operating import usual_instead
from modeshift.cellmap.orbits import Orbit
from modeshift.cellmap.plane import Plane
from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.data.recording import Array, Indices

STARTS = 64
MAX_GROUPS = 200
"""The most persistent groups that are each confirmed by a run."""
MAX_STEPS = 5000
CELLS = {1: 400, 2: 100}
"""Along each axis, by the number of axes."""
FEWEST_CELLS = 24
MAX_WORK = 2e8
"""Points times steps times state size, past which a default grid is made coarser."""
LIKELY = 0.25
BACKING = 0.04
"""A record backs the cells within this share of the grid's width."""


class Attractor(NamedTuple):
    orbit: Orbit
    share: float
    """Of the cell space, by probability."""
    objection: str
    """Why it is not reported as the plant's, if it is not."""


@dataclass(frozen=True, eq=False)
class Basins:
    plane: Plane
    u: Array
    grid: Grid
    steps: int
    """Samples in one transition."""
    attractors: list[Attractor]
    fates: Fates
    """With a column for each attractor, and a last one for leaving the grid. The sink has no row."""
    agreement: float
    """The share of recorded states whose run, with the whole state, ends where their cell is likely to."""
    ends: Ends

    @cached_property
    def backed(self) -> NDArray[np.bool_]:
        """The cells that have data in or near them."""
        visited = np.bincount(self.grid.locate(self.plane.points), minlength=self.grid.size + 1)[:-1] > 0
        size = [2 * round(BACKING * count) + 1 for count in self.grid.shape]
        return maximum_filter(visited.reshape(self.grid.shape), size).ravel()

    @cached_property
    def usual(self) -> Array | None:
        """Inputs at which the plant often ran, if it never ran near `u`."""
        return usual_instead(self.u, self.plane.data, self.ends.time_constant)

    @property
    def accepted(self) -> list[Attractor]:
        return [attractor for attractor in self.attractors if not attractor.objection]


def map_basins(
    plane: Plane,
    u: Array,
    ctx: Context,
    *,
    witnesses: tuple[Model, ...] = (),
    cells: int | None = None,
    steps: int | None = None,
) -> Basins:
    """Persistent groups are only candidates: each is confirmed, merged or dropped by a run of the whole model."""
    ctx.progress(0.0, "Running the model from recorded states")
    ends, starts = Ends(plane, u), sample_records(plane, STARTS)
    destinations = ends.follow(plane.records[starts])
    if ends.beyond and not ends.orbits and not plane.also:
        wider = replace(plane, also=(ends.beyond[0].box,))
        return map_basins(wider, u, ctx, witnesses=witnesses, cells=cells, steps=steps)
    # Each transition blurs by a cell, so short ones would run the basins together. A reduced state needs two outputs
    # of its own to show its rate.
    steps = steps or int(np.clip(ends.time_constant, 1 if plane.exact else 2, MAX_STEPS))
    embedding = plane.embedding(u)
    dimensions = len(embedding) - 1
    affordable = (MAX_WORK / steps / embedding.shape[1]) ** (1 / dimensions) / 2
    grid = plane.grid(cells or int(np.clip(affordable, FEWEST_CELLS, CELLS[dimensions])))
    matrix = transitions(grid, lambda points: plane.image(points, embedding, u, steps), ctx=ctx.part(0.1, 0.9))

    ctx.progress(0.9, "Finding the basins")
    targets = _targets(matrix, grid, ends)
    orbits = ends.orbits if ends.isolated else []
    fates = Fates._make(column[:-1] for column in absorb(matrix, targets))
    reasons = objections(ends, witnesses, steps) if orbits else []
    shares = fates.probability.mean(axis=0)[:-1].tolist()
    order = sorted(range(len(orbits)), key=lambda i: (bool(reasons[i]), orbits[i].centre.tolist()))

    chances = fates.probability[grid.locate(plane.points[starts]).clip(max=grid.size - 1)]
    # A run may leave the grid and come back. Only a map of the whole state can be trusted to tell.
    right = chances[np.arange(len(starts)), destinations] + plane.exact * chances[:, -1] if orbits else 1.0
    agreement = float(np.mean(right >= LIKELY))
    columns = [*order, len(orbits)]
    fates = fates._replace(probability=fates.probability[:, columns], domiciles=fates.domiciles[:, columns])
    attractors = [Attractor(orbits[i], shares[i], reasons[i]) for i in order]
    return Basins(plane, u, grid, steps, attractors, fates, agreement, ends)


def _targets(matrix: csr_array, grid: Grid, ends: Ends) -> Indices:
    """Each cell's attractor if it is part of one, with the sink as the last attractor."""
    plane, groups = ends.plane, find_groups(matrix).labels
    members = np.flatnonzero(groups[:-1] != TRANSIENT)
    firsts = members[np.unique(groups[members], return_index=True)[1]][:MAX_GROUPS]
    destinations = np.full(groups.max() + 1, NOWHERE)
    if len(firsts) and ends.isolated:
        destinations[: len(firsts)] = ends.follow(plane.lift(grid.centres(firsts)))
    if not ends.isolated:
        return np.where(groups == TRANSIENT, TRANSIENT, 0)

    outside = len(ends.orbits)
    targets = np.where(groups == TRANSIENT, TRANSIENT, np.where(destinations == NOWHERE, outside, destinations)[groups])
    own = [_touched(grid, plane.project(orbit.path[1:], orbit.path[:-1])) for orbit in ends.orbits]
    for number, cells in enumerate(own):  # A coarse grid can join attractors in one group, which is then neither's.
        joined = groups[cells[(targets[cells] != number) & (groups[cells] != TRANSIENT)]]
        targets[np.isin(groups, joined)] = TRANSIENT
    for number, cells in enumerate(own):
        targets[cells] = number
    return targets


def _touched(grid: Grid, points: Array) -> Indices:
    """The cells within half a cell of the points, so that it does not matter on which side of a face they fall."""
    corners = np.array(list(product((-0.5, 0.5), repeat=len(grid.shape)))) * grid.widths
    return np.setdiff1d([grid.locate(points + corner) for corner in corners], grid.sink)


class Branch(NamedTuple):
    """One attractor at one value of the swept input."""

    value: float
    orbit: Orbit
    objection: str


def sweep(basins: Basins, column: int, values: Array, witnesses: tuple[Model, ...], ctx: Context) -> list[Branch]:
    """The attractors as one input takes these values and the others stay held."""
    plane = basins.plane
    starts = plane.records[sample_records(plane, STARTS // 4)]

    def at(value: float) -> list[Branch]:
        ends = Ends(plane, np.where(np.arange(len(basins.u)) == column, value, basins.u))
        ends.follow(starts)
        if not ends.isolated:
            return []
        return [
            Branch(value, *pair) for pair in zip(ends.orbits, objections(ends, witnesses, basins.steps), strict=True)
        ]

    return [branch for found in ctx.map(at, values.tolist(), "Sweeping an input") for branch in found]
