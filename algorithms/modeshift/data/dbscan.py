"""Exact DBSCAN in up to three dimensions, in memory that does not depend on eps.

Points are binned into cubes whose diagonal is eps, so all points in a cube are neighbours. Clusters are then unions
of cubes, and no list of neighbours is ever stored.
"""

from itertools import product

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array, Indices
from modeshift.errors import InputError

NOISE = -1
MAX_DIMENSIONS = 3
MAX_CUBES_ACROSS = 2**20
REACH = 2
"""How many cubes away a neighbour can be."""


def dbscan(points: Array, eps: float, min_points: int = 10) -> Indices:
    """Each point's cluster, numbered in order of first appearance, or NOISE.

    A core point has `min_points` within `eps`, itself included. A border point joins its nearest core point.
    """
    dimensions = points.shape[1]
    if dimensions > MAX_DIMENSIONS:
        raise InputError(f"Clustering takes up to {MAX_DIMENSIONS} dimensions; got {dimensions}.")
    side = eps / np.sqrt(dimensions) * (1 - 1e-9)
    if not side * MAX_CUBES_ACROSS > np.ptp(points, axis=0).max():
        raise InputError(f"eps = {eps:g} is too small for points that span {np.ptp(points, axis=0).max():g}.")
    corners = ((points - points.min(axis=0)) / side).astype(np.int64) + REACH
    strides = np.cumprod(np.r_[1, corners.max(axis=0)[:-1] + REACH + 1])
    keys = corners @ strides
    order = keys.argsort()
    cubes, starts = np.unique(keys[order], return_index=True)
    nearest_first = sorted(product(range(-REACH, REACH + 1), repeat=dimensions), key=lambda step: np.dot(step, step))

    roots = np.empty(len(points), np.intp)
    sorted_points = np.ascontiguousarray(points[order], np.float64)
    roots[order] = _cluster(
        sorted_points, cubes, np.r_[starts, len(points)], nearest_first @ strides, float(eps) ** 2, min_points
    )
    return renumbered(roots)


def renumbered(labels: Indices) -> Indices:
    """The same groups, numbered from 0 in order of first appearance. NOISE stays."""
    grouped = labels != NOISE
    _, first, inverse = np.unique(labels[grouped], return_index=True, return_inverse=True)
    numbers = np.full(len(labels), NOISE, np.intp)
    numbers[grouped] = first.argsort().argsort()[inverse]
    return numbers


@compiled()
def _cluster(points: Array, cubes: Indices, starts: Indices, steps: Indices, eps2: float, min_points: int) -> Indices:
    """For points sorted by cube: the cube at the root of each one's cluster."""
    core = np.ones(len(points), np.bool_)
    near = np.empty(len(steps), np.intp)
    for a in range(len(cubes)):
        if starts[a + 1] - starts[a] < min_points:
            around = _around(cubes, a, steps, near)
            for i in range(starts[a], starts[a + 1]):
                core[i] = _is_core(points, i, starts, around, eps2, min_points)

    parents = np.arange(len(cubes))
    for step in steps:  # Nearest first: by the time that far cubes are compared, most are already joined.
        if step > 0:
            b = 0
            for a in range(len(cubes)):
                while b < len(cubes) - 1 and cubes[b] < cubes[a] + step:
                    b += 1
                if cubes[b] == cubes[a] + step:
                    one, other = _root(parents, a), _root(parents, b)
                    if one != other and _touch(points, core, starts, a, b, eps2):
                        parents[other] = one

    roots = np.full(len(points), NOISE)
    for a in range(len(cubes)):
        for i in range(starts[a], starts[a + 1]):
            home = a if core[i] else _nearest_core(points, i, core, starts, _around(cubes, a, steps, near), eps2)
            if home != NOISE:
                roots[i] = _root(parents, home)
    return roots


@compiled()
def _around(cubes: Indices, a: int, steps: Indices, found: Indices) -> Indices:
    """The occupied cubes within reach of cube `a`, in the buffer `found`."""
    count = 0
    for step in steps:
        # Keys are distinct integers, so the cube that is `step` away is at most `step` places away.
        low, high = max(a + min(step, 0), 0), min(a + max(step, 0), len(cubes) - 1)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if cubes[middle] < cubes[a] + step else (low, middle)
        if cubes[low] == cubes[a] + step:
            found[count] = low
            count += 1
    return found[:count]


@compiled()
def _is_core(points: Array, i: int, starts: Indices, around: Indices, eps2: float, min_points: int) -> bool:
    count = 0
    for b in around:
        for j in range(starts[b], starts[b + 1]):
            count += _distance2(points, i, j) <= eps2
            if count >= min_points:
                return True
    return False


@compiled()
def _nearest_core(points: Array, i: int, core: np.ndarray, starts: Indices, around: Indices, eps2: float) -> int:
    """The cube of the nearest core point within eps, or NOISE."""
    home = NOISE
    for b in around:
        for j in range(starts[b], starts[b + 1]):
            if core[j] and _distance2(points, i, j) <= eps2:
                eps2, home = _distance2(points, i, j), b
    return home


@compiled()
def _touch(points: Array, core: np.ndarray, starts: Indices, a: int, b: int, eps2: float) -> bool:
    """Whether two cubes have core points within eps of each other."""
    # Only the points that face the other cube's box can. This spares two crowded cubes most of their pairs.
    ours, theirs = _facing(points, core, starts, a, b, eps2), _facing(points, core, starts, b, a, eps2)
    for i in ours:
        for j in theirs:
            if _distance2(points, i, j) <= eps2:
                return True
    return False


@compiled()
def _facing(points: Array, core: np.ndarray, starts: Indices, a: int, b: int, eps2: float) -> list[int]:
    """The core points of cube `a` within eps of the box around cube `b`'s points."""
    gaps = np.zeros(starts[a + 1] - starts[a])
    for axis in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for j in range(starts[b], starts[b + 1]):
            low, high = min(low, points[j, axis]), max(high, points[j, axis])
        for i in range(len(gaps)):
            value = points[starts[a] + i, axis]
            gaps[i] += max(low - value, value - high, 0.0) ** 2
    return [starts[a] + i for i in range(len(gaps)) if gaps[i] <= eps2 and core[starts[a] + i]]


@compiled()
def _distance2(points: Array, i: int, j: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        total += (points[i, axis] - points[j, axis]) ** 2
    return total


@compiled()
def _root(parents: Indices, a: int) -> int:
    while parents[a] != a:
        parents[a] = parents[parents[a]]
        a = parents[a]
    return a
