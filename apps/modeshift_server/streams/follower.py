"""A model and where it stands in a stream. Following is pure, so the same samples always lead to the same place."""

import json
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array
from modeshift_server.streams.clock import ENOUGH, LATEST
from modeshift_server.streams.drift import Drift

NONE = np.empty(0)


class Status(StrEnum):
    """What became of a sample. All but the last two are stored."""

    ACCEPTED = "accepted"
    WARM_UP = "warm_up"
    SKIPPED = "skipped"
    LATE = "late"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"


class Outcome(NamedTuple):
    predicted: Array
    statuses: list[Status]
    alarms: NDArray[np.bool_]
    gaps: int


@dataclass(frozen=True, eq=False)
class Follower:
    model: Model
    learns: bool
    drift: Drift
    taken: int = 0
    time: float = -np.inf
    state: Array | None = None
    """None until the model has had enough unbroken rows to start from."""
    rows: Array = field(default_factory=NONE.copy)
    """Those rows so far or, once started, the newest."""
    intervals: Array = field(default_factory=NONE.copy)
    """Between the latest samples."""

    @np.errstate(all="ignore")
    def advance(self, times: Array, values: Array, period: float) -> tuple[Self, Outcome]:
        """Follow rows of inputs and outputs, at rising times. A gap or a missing input means a new warm-up."""
        model, state, rows, n_u = self.model, self.state, self.rows, len(self.model.inputs)
        u, y = np.ascontiguousarray(values[:, :n_u]), np.ascontiguousarray(values[:, n_u:])
        intervals = np.diff(times, prepend=self.time)
        gap, usable = intervals > LATEST * period, np.isnan(u).sum(axis=1) == 0
        predicted, started = np.full(y.shape, np.nan), np.zeros(len(y), bool)
        for first, stop in pairwise(sorted({0, *np.flatnonzero(gap | ~usable).tolist(), len(y)})):
            if gap[first] or not usable[first]:
                state, rows = None, NONE
            first += not usable[first]
            while state is None and first < stop:
                rows = np.append(rows, values[first]).reshape(-1, values.shape[1])[-max(model.history, 1) :]
                first += 1
                if len(rows) >= model.history and np.isfinite(rows[:, n_u:]).any():
                    state = model.start(rows[:, :n_u].copy(), rows[:, n_u:].copy())
            if state is not None and first < stop:
                run, rows = slice(first, stop), values[stop - 1 : stop].copy()
                started[run] = True
                if self.learns:
                    model, state, predicted[run] = model.learn(state, u[run], y[run])
                else:
                    state, predicted[run] = model.run(state, u[run], y[run])

        diverged = started[:, None] & ~np.isfinite(predicted)
        drift, alarms = self.drift.watch(
            np.where(diverged, np.inf, predicted) - y, stat(model.profile.outputs, "scale")
        )
        statuses = [
            Status.SKIPPED if not informs else Status.ACCEPTED if scored else Status.WARM_UP
            for informs, scored in zip(usable & np.isfinite(y).any(axis=1), started, strict=True)
        ]
        real = np.isfinite(intervals)
        recent = np.append(self.intervals, intervals[real])[-2 * ENOUGH :]
        after = replace(
            self, model=model, drift=drift, taken=self.taken + len(y), time=float(times[-1]), state=state, rows=rows
        )
        return replace(after, intervals=recent), Outcome(predicted, statuses, alarms, int((gap & real).sum()))

    @np.errstate(all="ignore")
    def ahead(self) -> Array | None:
        """The prediction for the next sample, with the inputs held."""
        if self.state is None:
            return None
        held, unread = self.rows[-1:, : len(self.model.inputs)].copy(), np.full((1, len(self.model.outputs)), np.nan)
        return (self.model.learn(self.state, held, unread).y if self.learns else self.model.run(self.state, held)[1])[0]

    def position(self) -> str:
        """All but the model, as Python's JSON, which keeps every float exactly."""
        arrays = {"drift": self.drift, "state": self.state, "rows": self.rows, "intervals": self.intervals}
        return json.dumps({"taken": self.taken, "time": self.time, "arrays": arrays}, default=np.ndarray.tolist)

    @classmethod
    def at(cls, position: str, model: Model, learns: bool) -> Self:
        saved = json.loads(position)
        arrays = saved.pop("arrays")
        drift = Drift(*np.array(arrays.pop("drift"), float))
        given: dict[str, Any] = {name: np.array(array, float) for name, array in arrays.items() if array is not None}
        return cls(model, learns, drift, **saved, **given)
