"""Global analysis of a Markov chain, given as a sparse matrix whose rows sum to one and which stores no zeros."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, gmres, splu

from modeshift.compiling import compiled
from modeshift.data.dbscan import renumbered
from modeshift.data.recording import Array, Indices
from modeshift.errors import InputError

TRANSIENT = -1
MAX_ENTRIES = 2**25
"""Cells times groups."""
TOLERANCE = 1e-12
SMALL = 2000
PATIENCE, LARGE_PATIENCE = 20, 2
"""Sweeps within which a component's error must halve, or give way to another solver."""
STRIDE = 24
QUICK, THOROUGH = (10, 1), (100, 10)
"""GMRES's iterations between restarts, and its restarts."""


class Groups(NamedTuple):
    """The persistent groups: the strongly connected sets of cells that nothing leaves."""

    labels: Indices
    """Each cell's group, or TRANSIENT."""
    periods: Indices


class Fates(NamedTuple):
    """One row for each cell."""

    probability: Array
    """Of ending in each group."""
    steps: Array
    """Expected, until it enters any group."""
    distance: Indices
    """The fewest such steps: the step number."""
    domiciles: NDArray[np.bool_]
    """The groups that it can reach."""

    @property
    def boundary(self) -> NDArray[np.bool_]:
        return np.count_nonzero(self.domiciles, axis=1) > 1


def find_groups(matrix: csr_array) -> Groups:
    components, closed = _components(matrix)
    labels = renumbered(np.where(closed[components], components, TRANSIENT))
    members = np.flatnonzero(labels != TRANSIENT)
    roots = members[np.unique(labels[members], return_index=True)[1]]
    inner = matrix[members].tocoo()
    levels = _levels(matrix.indptr, matrix.indices, roots)[0]
    sources = members[inner.row]
    return Groups(labels, _divisors(labels[sources], levels[sources] + 1 - levels[inner.col], len(roots)))


def absorb(matrix: csr_array, targets: Indices) -> Fates:
    """Where each cell ends, and when, if the cells of each target (numbered from 0; others TRANSIENT) absorb.

    With Q the transient block and R the steps into targets, it solves (I - Q) B = R and (I - Q) τ = 1, one strongly
    connected component at a time, successors first. Every cell must be able to reach a target.
    """
    size, count = len(targets), int(targets.max()) + 1
    if size * count > MAX_ENTRIES:
        raise InputError(f"{count:,} groups on {size:,} cells are too many to follow apart. Merge them first.")
    ends = np.flatnonzero(targets != TRANSIENT)
    moving = matrix.copy()
    moving.data[np.repeat(targets != TRANSIENT, np.diff(matrix.indptr))] = 0
    moving.eliminate_zeros()
    backward = moving.tocsc()
    distance, nearest_first = _levels(backward.indptr, backward.indices, ends)
    if len(nearest_first) < size:
        raise ValueError("Some cells reach no target.")
    components = _components(moving)[0]
    # A sparse matrix with one entry in each column is a counting sort.
    by_component = csr_array((np.ones(size, bool), (components[nearest_first], np.arange(size))))
    order, starts = nearest_first[by_component.indices], by_component.indptr

    solution, domiciles = np.zeros((size, count + 1)), np.zeros((size, count), bool)
    solution[ends, targets[ends]] = domiciles[ends, targets[ends]] = True
    graph, stuck = (moving.indptr, moving.indices, moving.data), -1
    while (stuck := _sweep(*graph, order, starts, stuck + 1, solution, domiciles)) < len(starts) - 1:
        _solve(moving, np.sort(order[starts[stuck] : starts[stuck + 1]]), solution)
    return Fates(solution[:, :-1], solution[:, -1], distance, domiciles)


def _components(matrix: csr_array) -> tuple[Indices, NDArray[np.bool_]]:
    """Each cell's strongly connected component, numbered successors first, and whether each of those is closed."""
    count, components = connected_components(matrix, connection="strong")
    sources, images = np.repeat(components, np.diff(matrix.indptr)), components[matrix.indices]
    assert (sources >= images).all(), "SciPy no longer numbers components in the order that it completes them."
    closed = np.ones(count, bool)
    closed[sources[sources != images]] = False
    return components, closed


def _solve(matrix: csr_array, cells: Indices, solution: Array) -> None:
    """One component that Gauss-Seidel is too slow for: by GMRES if that is quick or LU would fill in, or else by LU."""
    rows = matrix[cells]
    solution[cells] = 0
    known, inner = rows @ solution, rows[:, cells]
    known[:, -1] += 1
    reached = np.flatnonzero(known.any(axis=0))
    # The probability of a lone target is 1, and needs no solving.
    columns = reached[-1:] if len(reached) == 2 else reached
    solved = _iterate(inner, known[:, columns], QUICK) if len(cells) > SMALL else None
    if solved is None and (len(cells) <= SMALL or _bandwidth(inner) ** 2 <= 4 * len(cells)):  # As narrow as a plane.
        # An M-matrix needs no pivoting, which leaves the ordering free to keep the factors sparse.
        system = (eye_array(len(cells)) - inner).tocsc()
        solved = splu(system, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(known[:, columns])
    if solved is None and (solved := _iterate(inner, known[:, columns], THOROUGH)) is None:
        raise InputError("The cells take too many transitions to settle. Use more steps in one, or fewer cells.")
    known[:, reached[0]] = 1
    known[:, columns] = solved.clip(0)
    known[:, :-1] /= known[:, :-1].sum(axis=1, keepdims=True)
    solution[cells] = known


def _bandwidth(matrix: csr_array) -> int:
    places, entries = np.argsort(reverse_cuthill_mckee(matrix)), matrix.tocoo()
    return int(np.abs(places[entries.row] - places[entries.col]).max())


def _iterate(inner: csr_array, known: Array, effort: tuple[int, int]) -> Array | None:
    """x = known + inner @ x, taken STRIDE steps at a time: that damps the circling modes, on which GMRES stalls."""

    def advance(x: Array, gain: Array | float) -> Array:
        for _ in range(STRIDE):
            x = inner @ x
            x += gain
        return x

    system, solved = LinearOperator(inner.shape, lambda x: x - advance(x, 0.0), dtype=float), []
    for column in known.T.copy():
        x, failed = gmres(
            system, advance(np.zeros(len(column)), column), rtol=1e-9, restart=effort[0], maxiter=effort[1]
        )
        if failed:
            return None
        solved.append(x)
    return np.column_stack(solved)


@compiled()
def _levels(indptr: Indices, indices: Indices, roots: Indices) -> tuple[Indices, Indices]:
    """Breadth-first search from all roots at once: each cell's level, and the cells in the order reached."""
    levels, queue, end = np.full(len(indptr) - 1, -1), np.empty(len(indptr) - 1, np.intp), 0
    for root in roots:
        levels[root], queue[end] = 0, root
        end += 1
    head = 0
    while head < end:
        cell = queue[head]
        head += 1
        for edge in range(indptr[cell], indptr[cell + 1]):
            if levels[indices[edge]] < 0:
                levels[indices[edge]], queue[end] = levels[cell] + 1, indices[edge]
                end += 1
    return levels, queue[:end]


@compiled()
def _divisors(groups: Indices, values: Indices, count: int) -> Indices:
    """The greatest common divisor of each group's values."""
    divisors = np.zeros(count, np.intp)
    for i in range(len(groups)):
        divisors[groups[i]] = gcd(divisors[groups[i]], values[i])
    return divisors


@compiled(error_model="numpy")
def _sweep(
    indptr: Indices,
    indices: Indices,
    shares: Array,
    order: Indices,
    starts: Indices,
    first: int,
    solution: Array,
    domiciles: NDArray[np.bool_],
) -> int:
    """Gauss-Seidel on each component from `first` on. Returns the first that converges too slowly, or their count.

    Probabilities rise from zero, so their shortfall from a sum of one bounds their error. A component that is seldom
    left need not wait for that: if a sweep raises a column by between `low` and `high` times each cell's gain in
    probability, so will all later sweeps, and the column still lacks that multiple of the shortfall.
    """
    count = domiciles.shape[1]
    total, low, high = np.empty(count + 1), np.empty(count + 1), np.empty(count + 1)
    reached = np.empty(count, np.bool_)
    for component in range(first, len(starts) - 1):
        begin, end = starts[component], starts[component + 1]
        if indptr[order[begin]] == indptr[order[begin] + 1]:
            continue
        for g in range(count):
            reached[g] = False
        sweeps, error, earlier = 0, 1.0, 1.0
        while error > TOLERANCE:
            error = 0.0
            for g in range(count + 1):
                low[g], high[g] = np.inf, 0.0
            for place in range(begin, end):
                cell, leaving, shortfall, gain = order[place], 0.0, 1.0, 0.0
                for g in range(count + 1):
                    total[g] = g == count
                for edge in range(indptr[cell], indptr[cell + 1]):
                    image = indices[edge]
                    if image != cell:
                        leaving += shares[edge]
                        for g in range(count + 1):
                            total[g] += shares[edge] * solution[image, g]
                        if not sweeps:
                            for g in range(count):
                                reached[g] |= domiciles[image, g]
                for g in range(count + 1):
                    total[g] /= leaving
                    if g < count:
                        shortfall, gain = shortfall - total[g], gain + (total[g] - solution[cell, g])
                for g in range(count + 1):
                    ratio = (total[g] - solution[cell, g]) / max(gain, 1e-290)
                    low[g], high[g] = min(low[g], ratio * (gain > 0)), max(high[g], ratio)
                    solution[cell, g] = total[g]
                error = max(error, shortfall)
            spread = 0.0
            for g in range(count + 1):
                spread = max(spread, (high[g] - low[g]) / max(high[g], 1.0))
            error, sweeps = error * min(spread, 1.0), sweeps + 1
            if sweeps % (PATIENCE if end - begin <= SMALL else LARGE_PATIENCE) == 0:
                if error > earlier / 2:
                    break
                earlier = error
        for place in range(begin, end):
            cell, shortfall = order[place], 1.0
            for g in range(count):
                domiciles[cell, g], shortfall = reached[g], shortfall - solution[cell, g]
            for g in range(count + 1 if shortfall > TOLERANCE else 0):
                solution[cell, g] += shortfall * low[g]
        if error > TOLERANCE:
            return component
    return len(starts) - 1
