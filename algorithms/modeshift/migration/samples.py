"""The new mode's rows, arranged for fitting a free run to them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from modeshift.core.model import Model
from modeshift.core.prediction import align
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Recording, quoted
from modeshift.errors import InputError

MIN_ROWS = 3
MAX_RUNS = 20
MAX_ROWS = 20_000
"""A few corrections gain nothing from more."""


@dataclass(frozen=True)
class Run:
    """An unbroken stretch, whose first `warmup` rows start the model."""

    u: Array
    y: Array
    warmup: int

    @property
    def fitted(self) -> slice:
        """The last row of the warm-up, whose error is zero, and all that follow."""
        return slice(self.warmup - 1, None)

    def simulate(self, model: Model, nudge: Array | float = 0.0) -> Array:
        """The `fitted` rows of a free run, from measurements moved by `nudge`."""
        known = self.y[: self.warmup] + nudge
        state = model.start(self.u[: self.warmup], known)
        return np.vstack([known[-1], model.run(state, self.u[self.warmup :])[1]])


@dataclass(frozen=True)
class Samples:
    runs: tuple[Run, ...]
    scale: Array
    """The base model's output deviations, which make errors comparable."""

    @classmethod
    def of(cls, base: Model, data: Recording, most: int = MAX_ROWS) -> Self:
        data = align(base, data)
        if not base.inputs:
            raise InputError("A model with no inputs cannot be migrated. Fit it afresh to the new mode.")
        _require_outputs(base, data.y)
        u, y = data.u, data.y
        measured = np.isfinite(y).sum(axis=1) > 0
        pieces = []
        for segment in data.segments(base.inputs):
            for first in range(segment.start, segment.stop, most // 2):
                rows = first + np.flatnonzero(measured[first : min(first + most // 2, segment.stop)])
                if len(rows) >= MIN_ROWS:
                    pieces.append(rows)
        if not pieces:
            raise InputError(f"Too few rows: migration needs {MIN_ROWS} in a row that have every input and an output.")
        # A run that starts without the base's whole history starts wrong, which would be fitted as a change of mode.
        pieces = [rows for rows in pieces if len(rows) >= 2 * base.history] or pieces
        runs: list[Run] = []
        for rows in sorted(pieces, key=len, reverse=True)[:MAX_RUNS]:
            if sum(len(run.u) for run in runs) < most:
                span = slice(rows[0], rows[-1] + 1)
                last = min(int(rows.searchsorted(rows[0] + base.history - 1)), len(rows) // 2 - 1)
                runs.append(Run(u[span], y[span], rows[last] - rows[0] + 1))
        _require_outputs(base, np.vstack([run.y[run.warmup :] for run in runs]))
        return cls(tuple(runs), stat(base.profile.outputs, "scale"))

    @cached_property
    def u(self) -> Array:
        return np.vstack([run.u for run in self.runs])

    @cached_property
    def y(self) -> Array:
        """The measurements that `simulate` predicts."""
        return np.vstack([run.y[run.fitted] for run in self.runs])

    @cached_property
    def clock(self) -> Array:
        """(run, row in that run) for each row of `y`."""
        lengths = [len(run.u[run.fitted]) for run in self.runs]
        return np.c_[np.repeat(np.arange(len(lengths)), lengths), np.concatenate([np.arange(n) for n in lengths])]

    def simulate(self, model: Model, nudge: Array | float = 0.0) -> Array:
        return np.vstack([run.simulate(model, nudge) for run in self.runs])

    def error(self, model: Model) -> float:
        """The free-run RMSE, in deviations; infinite if the run diverges."""
        error = np.sqrt(np.mean(((self.y - self.simulate(model)) / self.scale)[np.isfinite(self.y)] ** 2))
        return float(error) if np.isfinite(error) else np.inf


def _require_outputs(base: Model, y: Array) -> None:
    if empty := [name for name, column in zip(base.outputs, y.T, strict=True) if not np.isfinite(column).any()]:
        raise InputError(f"Migration needs measured values of {quoted(empty)} in the new mode, past its first rows.")
