"""Strong pre-tuning: one model over several modes, steered by their conditions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.context import Context
from modeshift.core.model import Floats, check_shapes
from modeshift.core.profile import Channel, Profile
from modeshift.data.recording import Array, Indices, Recording, Signal, quoted
from modeshift.errors import InputError
from modeshift.migration.model import Wrapper

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

PIECES = 4
"""Modes are cut up and dealt out, so that every fold of the network's search holds every mode."""


class Steered(Wrapper):
    """The base reads the signals relative to their nominal levels, then the conditions of this model's profile."""

    kind = "migration/steered"

    names: tuple[str, ...]
    modes: Floats
    """(mode, condition)"""
    levels: Floats
    """(mode, signal): the nominal levels, which are interpolated between the modes."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        count = self.modes.size // max(len(self.names), 1)
        check_shapes(
            modes=(self.modes, (max(count, 2), len(self.base.inputs) - len(self.inputs))),
            levels=(self.levels, (count, len(self.profile.channels))),
        )
        if not set(self.names) <= set(self.profile.conditions):
            raise ValueError("a condition has no value")
        return self

    def describe(self) -> str:
        return f"{self.base.describe()}, steered by {', '.join(self.names)} over {len(self.modes)} modes"

    def at(self, conditions: Mapping[str, float]) -> Self:
        """The model of the mode with these conditions."""
        if missing := [name for name in self.names if name not in conditions]:
            raise InputError(f"Give a value for {quoted(missing)}; the model is steered by {quoted(self.names)}.")
        nominal = _interpolate(self.modes, self.levels, np.array([conditions[name] for name in self.names]))
        return self.replace(profile=_profile(self.base.profile, len(self.inputs), nominal, conditions))

    @property
    def extrapolates(self) -> bool:
        """Whether the conditions lie outside the convex hull of the modes that it was trained on."""
        from scipy.optimize import nnls

        apart = (self.modes - self._setting) / np.ptp(self.modes, axis=0)
        return nnls(np.vstack([apart.T, np.ones(len(apart))]), np.r_[np.zeros(len(self.names)), 1])[1] > 1e-6

    def rest(self, u: Array, y: Array) -> Array:
        return self.base.rest(self._read(u), y - self._level)

    def start(self, u: Array, y: Array) -> Array:
        return self.base.start(self._read(u), y - self._level)

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        state, y = self.base.step(state, self._read(u))
        return state, y + self._level

    def observe(self, state: Array, y: Array) -> Array:
        return self.base.observe(state, y - self._level)

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        state, predicted = self.base.run(state, self._read(u), None if y is None else y - self._level, trace=trace)
        return state, predicted + self._level

    def output_depths(self) -> Indices:
        return self.base.output_depths()

    def state_from_lags(self, y: Array, u: Array) -> Array:
        return self.base.state_from_lags(y - self._level, self._read(u))

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        state, y = self.base.onnx_step(graph, state, graph.concat(u - self._nominal[: len(self.inputs)], self._setting))
        return state, y + self._level

    @cached_property
    def _setting(self) -> Array:
        return np.array([self.profile.conditions[name] for name in self.names])

    @cached_property
    def _nominal(self) -> Array:
        return _interpolate(self.modes, self.levels, self._setting)

    @cached_property
    def _level(self) -> Array:
        return self._nominal[len(self.inputs) :]

    def _read(self, u: Array) -> Array:
        setting = np.broadcast_to(self._setting, (*u.shape[:-1], len(self.names)))
        return np.concatenate([u - self._nominal[: u.shape[-1]], setting], axis=-1)


def steering(recordings: Sequence[Recording]) -> tuple[tuple[str, ...], Array]:
    """The conditions that tell the recordings apart, and each recording's values of them."""
    given = dict.fromkeys(name for recording in recordings for name in recording.conditions)
    names = tuple(name for name in given if len({r.conditions[name] for r in recordings if name in r.conditions}) > 1)
    if not names:
        raise InputError("Pre-tuning needs two or more modes whose conditions differ. Give each mode its conditions.")
    for recording in recordings:
        if missing := [name for name in names if name not in recording.conditions]:
            raise InputError(f"'{recording.name}' has no value for the condition {quoted(missing)}.")
    return names, np.array([[recording.conditions[name] for name in names] for recording in recordings])


def pretune(recordings: Sequence[Recording], ctx: Context) -> Steered:
    """Train on recordings whose inputs and outputs are selected. The model is set to the first one's conditions."""
    from modeshift.narx.narx_bp import NarxBp

    names, settings = steering(recordings)
    modes, which = np.unique(settings, axis=0, return_inverse=True)
    records = [
        np.vstack([r.values for r, i in zip(recordings, which, strict=True) if i == n]) for n in range(len(modes))
    ]
    levels = np.array([np.nanmean(values, axis=0) for values in records])
    # A signal that covers the same ground in every mode has no nominal level to follow.
    levels[:, levels.std(axis=0) <= np.mean([np.nanstd(values, axis=0) for values in records], axis=0)] = 0

    first, added = recordings[0], [f"{name} (condition)" for name in names]
    relative = [
        replace(
            r,
            signals=(*r.signals, *map(Signal, added)),
            values=np.hstack([r.values - levels[i], np.tile(modes[i], (len(r), 1))]),
        ).select([*first.inputs, *added], first.outputs)
        for r, i in zip(recordings, which, strict=True)
    ]
    pieces = [r.take(np.array_split(np.arange(len(r)), PIECES)[k]) for k in range(PIECES) for r in relative]
    data, fitter = Recording.concat(pieces), NarxBp()
    fitter.check(data)
    base = fitter.build(data, ctx)
    profile = _profile(base.profile, len(first.inputs), levels[which[0]], first.conditions)
    return Steered(profile=profile, base=base, names=names, modes=modes, levels=levels)


def _interpolate(modes: Array, levels: Array, setting: Array) -> Array:
    """A cubic polyharmonic spline: in one condition, the natural spline, which continues in a straight line."""
    points = (np.vstack([modes, setting]) - modes.mean(axis=0)) / np.ptp(modes, axis=0)
    trend = np.column_stack([np.ones(len(points)), points])
    rows = np.hstack([np.linalg.norm(points[:, None] - points[:-1], axis=2) ** 3, trend])
    system = np.vstack([rows[:-1], np.pad(trend[:-1].T, ((0, 0), (0, trend.shape[1])))])
    return rows[-1] @ np.linalg.pinv(system, rcond=1e-12)[:, : len(modes)] @ levels


def _profile(relative: Profile, n_u: int, nominal: Array, conditions: Mapping[str, float]) -> Profile:
    def moved(channel: Channel, level: float) -> Channel:
        quantiles = tuple(value + level for value in channel.quantiles)
        return channel.model_copy(update={"mean": channel.mean + level, "quantiles": quantiles})

    kept = np.r_[:n_u, len(relative.inputs) : len(relative.channels)]
    channels = tuple(map(moved, [relative.channels[i] for i in kept], nominal.tolist()))
    return Profile(
        inputs=channels[:n_u],
        outputs=channels[n_u:],
        sample_time=relative.sample_time,
        rows=relative.rows,
        correlation=np.array(relative.correlation)[np.ix_(kept, kept)].tolist(),
        conditions=dict(conditions),
        simulated=relative.simulated,
    )
