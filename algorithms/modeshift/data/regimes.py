"""Finding operating modes: well separated levels at which the plant stays for a long time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from modeshift.data.clustering import MIN_POINTS, SCAN_POINTS, Projection, plateau, spread
from modeshift.data.dbscan import NOISE, dbscan, renumbered
from modeshift.data.recording import Array, Indices, Recording

EPS = np.geomspace(0.02, 2, 21)
"""In standard deviations."""
MIN_SEPARATION = 4
"""Steps of EPS over which a split must hold: the gaps between modes are then twice any gap within them."""
MIN_DISTANCE = 3
"""Between the centres of two modes, in deviations within the modes. A coarse sensor's steps leave gaps in a drift."""
MAX_MODES = 16
MIN_COVERAGE = 0.8
MAX_LOSS = 0.05
"""The share of rows that a further signal may leave in no mode. One that loses more only moves within the modes."""
MIN_STAY = 20
MIN_STAY_SHARE = 0.02
LONG_STAY = 2000
"""A stay of this many rows counts in a recording of any length."""


class Regimes(NamedTuple):
    labels: Indices
    """Each row's mode, or NOISE."""
    signals: tuple[str, ...]
    """The signals that tell the modes apart."""


def find_regimes(
    data: Recording, shortest: int | None = None, progress: Callable[[float], None] = lambda share: None
) -> Regimes:
    """Split by the clearest signal, then by any other that leaves long stays. With no split, all rows are mode 0."""
    shortest = shortest or int(np.clip(MIN_STAY_SHARE * len(data), MIN_STAY, LONG_STAY))
    splits = []
    for number, (signals, rows, points) in enumerate(_views(data)):
        progress(number / (len(data.names) + 1))
        if split := _split(points, rows, len(data), shortest):
            splits.append((len(signals) > 1, -split[0], number, split[1], signals))

    best = Regimes(np.zeros(len(data), np.intp), ())
    for joint, _, _, labels, signals in sorted(splits):
        both = np.where((labels == NOISE) | (best.labels == NOISE), NOISE, best.labels * MAX_MODES + labels)
        both = long_stays(both, shortest)
        clean = not joint and np.mean((both == NOISE) & (best.labels != NOISE)) <= MAX_LOSS
        if _count(both) > best.labels.max() + 1 and (clean or not best.signals):
            best = Regimes(both, best.signals + signals)
    return best


def stays(labels: Indices) -> Iterator[tuple[int, int, int]]:
    """(label, start, stop) of each run of one label other than NOISE."""
    starts, lengths = _runs(labels)
    for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
        if labels[start] != NOISE:
            yield int(labels[start]), start, start + length


def long_stays(labels: Indices, shortest: int) -> Indices:
    """Bridge brief excursions from a class and back, then mark every stay shorter than `shortest` as NOISE."""
    starts, lengths = _runs(labels)
    solid = np.repeat((labels[starts] != NOISE) & (lengths >= min(5, shortest)), lengths)
    index = np.arange(len(labels))
    before = np.maximum.accumulate(np.where(solid, index, 0))
    after = np.minimum.accumulate(np.where(solid, index, len(labels) - 1)[::-1])[::-1]
    bridged = np.where((labels[before] == labels[after]) & (after - before <= shortest / 4), labels[before], labels)
    starts, lengths = _runs(bridged)
    return renumbered(np.where(np.repeat(lengths >= shortest, lengths), bridged, NOISE))


def _runs(labels: Indices) -> tuple[Indices, Indices]:
    starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    return starts, np.diff(starts, append=len(labels))


def _views(data: Recording) -> Iterator[tuple[tuple[str, ...], Indices, Array]]:
    """(signals, their complete rows, those rows' standard coordinates): each signal alone, then all together."""
    names = [
        name for name in data.names if np.isfinite(data[name]).mean() >= MIN_COVERAGE and np.nanstd(data[name]) > 0
    ]
    for signals in [(name,) for name in names] + [tuple(names)] * (len(names) > 1):
        values = data.columns(signals)
        rows = np.flatnonzero(np.isfinite(values).all(axis=1))
        if len(rows) >= MIN_COVERAGE * len(data):
            yield signals, rows, Projection.fit(values[rows])(values[rows])


def _split(points: Array, rows: Indices, total: int, shortest: int) -> tuple[int, Indices] | None:
    """(how clear it is, each row's label) for the steadiest clustering that leaves long stays."""

    def labels(eps: float, sample: Indices) -> Indices:
        # Density is judged by share, so that the rows of a slow change-over do not join two modes.
        return dbscan(points[sample], eps, max(MIN_POINTS, len(sample) // 100))

    sample = spread(len(points), max(SCAN_POINTS, 10 * len(points) // shortest))
    scaled = max(shortest * len(sample) // len(points), 1)
    tries = (long_stays(labels(eps, sample), scaled) for eps in EPS)
    steady = plateau([_count(each) if _count(each) > 1 and _apart(points[sample], each) else 0 for each in tries])
    if len(steady) < MIN_SEPARATION:
        return None
    found = np.full(total, NOISE, np.intp)
    found[rows] = labels(EPS[steady[len(steady) // 2]], np.arange(len(points)))
    found = long_stays(found, shortest)
    return (len(steady), found) if _count(found) else None


def _apart(points: Array, labels: Indices) -> bool:
    points, labels = points[labels != NOISE], labels[labels != NOISE]
    centres = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(len(centres), 1)]
    return bool(distances.min() > MIN_DISTANCE * (points - centres[labels]).std())


def _count(labels: Indices) -> int:
    """The number of modes, or 0 if they are too many or leave too many rows out."""
    count = int(labels.max()) + 1
    return count if count <= MAX_MODES and np.mean(labels != NOISE) >= MIN_COVERAGE else 0
