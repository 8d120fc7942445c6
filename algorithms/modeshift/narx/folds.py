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
from modeshift.linear.structure import excerpt

WARMUP = 50
MAX_CHECKS = 24
CHECKED_ROWS = 8000
STRETCH = 1.5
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
    holds_out: bool = True

    @classmethod
    def of(cls, data: Recording, profile: Profile, block: slice, depth: int, most: int) -> Fold:
        """Hold out `block`, to be run from at least `depth` rows, and train on at most `most` of the other rows."""
        others = np.ones(len(data), bool)
        others[block] = False
        return cls(profile, excerpt(data.take(others), most), _checks(data, block, depth, CHECKED_ROWS))

    @classmethod
    def whole(cls, data: Recording, profile: Profile, depth: int, most: int) -> Fold:
        """Hold nothing out, and check on the training rows."""
        return cls(
            profile, excerpt(data, most), _checks(data, slice(0, len(data)), depth, max(most, CHECKED_ROWS)), False
        )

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

    def errors(self, model: Model, *, one_step: bool = False) -> Array:
        """The errors (row, output) of the checks, in deviations."""
        with np.errstate(all="ignore"):
            runs = [
                model.run(model.start(u[:n], y[:n]), u[n:], y[n:] if one_step else None)[1] - y[n:]
                for u, y, n in self.checks
            ]
            errors = np.concatenate(runs) / stat(self.profile.outputs, "scale")
        return np.where(np.abs(errors) < RUNAWAY, errors, RUNAWAY)

    def runs_away(self, model: Model) -> bool:
        """Whether it does so on the training inputs, stretched to beyond their range."""
        complete, mean = self.train.take(np.isfinite(self.tape).all(axis=1)), stat(self.profile.inputs, "mean")
        u, y = complete.u, complete.y
        with np.errstate(all="ignore"):
            run = model.run(model.start(u[:1], y[:1]), mean + STRETCH * (u - mean))[1]
            return not (np.abs(run - y[0]) < 20 * stat(self.profile.outputs, "scale")).all()


def _checks(data: Recording, block: slice, depth: int, most: int) -> tuple[Check, ...]:
    spans = [
        (rows.start, max(block.start, rows.start + max(depth, min(WARMUP, (rows.stop - rows.start) // 20))), rows.stop)
        for rows in data.segments()
    ]
    spans = [(origin, start, min(stop, block.stop)) for origin, start, stop in spans if start < min(stop, block.stop)]
    spans = spans[:: len(spans) // (MAX_CHECKS + 1) + 1]
    n_u, checks = len(data.inputs), []
    for origin, start, stop in spans:
        first = max(origin, start - WARMUP - depth)
        values = data.values[first : min(stop, start + most // len(spans))]
        checks.append(Check(values[:, :n_u].copy(), values[:, n_u:].copy(), start - first))
    return tuple(checks)


def size(errors: Array) -> float:
    """The mean, over outputs, of the RMS error."""
    return float(np.sqrt(np.square(errors).mean(axis=0)).mean())


def blocks(data: Recording, count: int, depth: int) -> list[slice]:
    """Consecutive ranges of rows, with equal shares of those that can be predicted."""
    rows = usable_rows(data, depth)
    edges = [0, *(int(rows[len(rows) * i // count]) for i in range(1, count)), len(data)]
    return [slice(edges[i], edges[i + 1]) for i in range(count)]
