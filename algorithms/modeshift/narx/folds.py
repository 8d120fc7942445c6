"""Rows to train on, and later or earlier rows to check a free run on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modeshift.core.lags import regressors, usable_rows
from modeshift.core.model import Model
from modeshift.core.profile import Profile, stat
from modeshift.data.recording import Array, Indices, Recording

WARMUP = 50
MAX_CHECKS = 24
STRETCHES = 6
RUNAWAY = 1e3
"""An error of this many deviations stands for any run that diverges."""


class Check(NamedTuple):
    """A free run, which starts from the first `known` rows."""

    u: Array
    y: Array
    known: int


@dataclass(frozen=True)
class Fold:
    profile: Profile
    train: Recording
    checks: tuple[Check, ...]

    @classmethod
    def of(cls, data: Recording, profile: Profile, block: slice, depth: int, most: int) -> Fold:
        """Hold out `block`, to be run from at least `depth` rows, and train on at most `most` of the other rows."""
        kept = np.isfinite(data.values).all(axis=1)
        kept[block] = False
        rows = np.flatnonzero(kept)
        if len(rows) > most:
            starts = np.linspace(0, len(rows) - most // STRETCHES, STRETCHES).astype(int)
            rows = rows[(starts[:, None] + np.arange(most // STRETCHES)).ravel()]
        n_u, checks, room = len(data.inputs), [], most
        spans = [(s.start, max(block.start, s.start + depth), min(block.stop, s.stop)) for s in data.segments()]
        spans = [span for span in spans if span[1] < span[2]]
        spans = spans[:: len(spans) // (MAX_CHECKS + 1) + 1]
        for origin, start, stop in spans:
            first = max(origin, start - max(WARMUP, depth))
            values = data.values[first : min(stop, start + max(room // len(spans), 1))]
            checks.append(Check(values[:, :n_u].copy(), values[:, n_u:].copy(), start - first))
        return cls(profile, data.take(rows), tuple(checks))

    @cached_property
    def tape(self) -> Array:
        """The training rows, standardised."""
        return (self.train.values - stat(self.profile.channels, "mean")) / stat(self.profile.channels, "scale")

    @cached_property
    def segments(self) -> Indices:
        return np.array([(s.start, s.stop) for s in self.train.segments()], np.intp).reshape(-1, 2)

    def pairs(self, columns: Indices, lags: Indices) -> tuple[Array, Array]:
        """Standardised regressors, with a last column of ones, and the outputs that follow them."""
        rows = usable_rows(self.train, int(lags.max(initial=1)))
        r = np.column_stack([regressors(self.tape, rows, columns, lags), np.ones(len(rows))])
        return r, self.tape[rows, len(self.profile.inputs) :]

    def errors(self, model: Model) -> Array:
        """The free-run errors (row, output) on the held-out rows, in deviations."""
        with np.errstate(all="ignore"):
            runs = [model.run(model.start(u[:n], y[:n]), u[n:])[1] - y[n:] for u, y, n in self.checks]
            errors = np.concatenate(runs) / stat(self.profile.outputs, "scale")
        return np.where(np.abs(errors) < RUNAWAY, errors, RUNAWAY)


def size(errors: Array) -> float:
    """The mean, over outputs, of the RMS error."""
    return float(np.sqrt(np.square(errors).mean(axis=0)).mean())


def blocks(data: Recording, count: int, depth: int) -> list[slice]:
    """Consecutive ranges of rows, with equal shares of those that can be predicted."""
    rows = usable_rows(data, depth)
    edges = [0, *(int(rows[len(rows) * i // count]) for i in range(1, count)), len(data)]
    return [slice(edges[i], edges[i + 1]) for i in range(count)]
