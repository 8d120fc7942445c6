"""The ways in which the default method lets a mode differ from its base, as one table of numbers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array
from modeshift.migration import bank
from modeshift.migration.model import Migrated
from modeshift.migration.response import SLOWEST, Response, is_linear

OFFSET, COMMON, FLOW, SHARE, PACE = range(5)
"""The first columns of a table of changes, which has one row for each output and is zero for no change.

COMMON and FLOW act through the other columns. SHARE scales the base's nonlinear part, and PACE is a log speed.
"""
GAIN, SPEED, DELAY, EXTRA = range(4)
"""The columns that follow for each input. EXTRA begins the weights of paths that the base need not have."""
PATHS = 5
LEAST_SHARE = 0.02
NUDGE = 0.02


@dataclass(frozen=True)
class Correction:
    """Builds migrated models around one base."""

    base: Model
    input_scale: Array

    @cached_property
    def response(self) -> Response:
        return Response.of(self.base)

    @cached_property
    def linear(self) -> bool:
        return is_linear(self.base)

    @cached_property
    def settles(self) -> NDArray[np.bool_]:
        """The outputs that have a linear part to adapt."""
        return self.response.effects.max(axis=1) > 0

    def none(self) -> Array:
        return np.zeros((len(self.base.outputs), PACE + 1 + len(self.base.inputs) * (EXTRA + PATHS)))

    def by_input(self, changes: Array) -> Array:
        """A view (…, output, input, column)."""
        return changes[..., PACE + 1 :].reshape(*changes.shape[:-1], len(self.base.inputs), -1)

    def speeds(self, changes: Array) -> Array:
        """How many times as fast each output answers each input."""
        return self._speed(changes[..., PACE, None] + self.by_input(changes)[..., SPEED])

    def weights(self, changes: Array) -> Array:
        """The new linear part: (…, output, pole, input)."""
        each = self.by_input(changes)
        weights = (1 + each[..., GAIN, None]) * self.response.warped(self.speeds(changes), each[..., DELAY])
        sizes = stat(self.base.profile.outputs, "scale")[:, None, None] / self.input_scale[:, None]
        return (weights + sizes * each[..., EXTRA:] @ self._paths).swapaxes(-1, -2)

    def slopes(self, changes: Array) -> Array:
        """The derivatives of each input's `weights` by its own columns: (output, input, pole, column)."""
        nudges = np.zeros((EXTRA + PATHS, *changes.shape))
        self.by_input(nudges)[:] = NUDGE * np.eye(len(nudges))[:, None, None]
        return (self.weights(changes + nudges) - self.weights(changes - nudges)).transpose(1, 3, 2, 0) / (2 * NUDGE)

    def apply(self, model: Migrated, changes: Array, **remap: Array) -> Migrated:
        """`model` with these changes in place of its own."""
        profile, new, lead = self.base.profile, self.weights(changes), self._speed(changes[:, PACE])
        pivot = (new - self._old).sum(axis=1) @ stat(profile.inputs, "mean")
        return model.replace(
            poles=self.response.poles,
            old=self._old,
            new=new,
            old_level=self._level,
            new_level=self._level - pivot + changes[:, OFFSET] * stat(profile.outputs, "scale"),
            share=np.maximum(1 + changes[:, SHARE], LEAST_SHARE),
            lead=lead,
            lag=np.exp(-lead / self.response.time_constants),
            changes=changes,
            **remap,
        )

    def _speed(self, change: Array) -> Array:
        return np.exp(change).clip(1 / SLOWEST, SLOWEST)

    @cached_property
    def _old(self) -> Array:
        return self.weights(self.none())

    @cached_property
    def _paths(self) -> Array:
        """Bank weights of first-order lags, from immediate to as slow as the base."""
        lags = np.geomspace(0.3, self.response.steps.shape[2] / 4, PATHS)
        return -np.expm1(-(self.response.times + 1) / lags[:, None]) @ self.response.projection

    @cached_property
    def _level(self) -> Array:
        """The constant that leaves the base's nonlinear rest centred on the probe."""
        profile, poles = self.base.profile, self.response.poles
        u, mean = profile.probe(), stat(profile.outputs, "mean")
        y = self.base.run(self.base.rest(u[0], mean), u)[1]
        linear = bank.run(poles, bank.at_rest(poles, u[0]), u, self._old.reshape(len(mean), -1))[1]
        level = np.median(y - linear, axis=0)
        return np.where(self.settles & np.isfinite(level), level, mean - linear.mean(axis=0))
