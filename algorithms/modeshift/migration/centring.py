"""Moving a model to the new mode's levels, and describing it there."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from modeshift.core.model import Model
from modeshift.core.prediction import align
from modeshift.core.profile import Channel, Profile, stat
from modeshift.data.recording import Array, Recording
from modeshift.migration.model import Migrated, Wrapper
from modeshift.migration.samples import Samples

INHERITED_ROWS = 1000
"""How many new rows weigh as much in a profile as the base's whole record."""
SETTLING = 500
MAX_STRETCH = 20

Kind = TypeVar("Kind", bound=Wrapper)


def root_of(model: Model) -> Model:
    """The model inside every correction."""
    return root_of(model.base) if isinstance(model, Wrapper) and model.base.inputs == model.inputs else model


def far_outside(channels: tuple[Channel, ...], level: Array) -> NDArray[np.bool_]:
    """Which levels lie more than half a range outside the channels' ranges."""
    low, high = stat(channels, "low"), stat(channels, "high")
    return (np.abs(level - (low + high) / 2) > high - low) & (high > low)


def input_shift(base: Model, samples: Samples) -> Array:
    """What to add to each input that has left the base's range, to bring it back to the base's mean."""
    level = samples.u.mean(axis=0)
    return np.where(far_outside(base.profile.inputs, level), stat(base.profile.inputs, "mean") - level, 0.0)


def has_moved(base: Model, samples: Samples) -> bool:
    levels = np.r_[samples.u.mean(axis=0), np.nanmean(samples.y, axis=0)]
    return bool(far_outside(base.profile.channels, levels).any())


def level_error(model: Migrated, samples: Samples) -> Array:
    """The mean error of runs that start where the base itself settles, whatever the measured level."""
    base, errors = model.base, []
    for run in samples.runs:
        held = np.tile(model.slope * run.u[0] + model.bias, (200, 1))
        state = model.rest(run.u[0], np.zeros(len(base.outputs)))
        inner = base.run(base.rest(held[0], stat(base.profile.outputs, "mean")), held)[0]
        state[: len(inner)], state[-len(base.outputs) :] = inner, 0
        errors.append(run.y - model.run(state, run.u)[1])
    return np.nan_to_num(np.nanmean(np.vstack(errors), axis=0), posinf=0, neginf=0)


def recentre(base: Model, samples: Samples) -> Migrated:
    """The base, with its signals shifted if they have left its ranges and that fits the new rows better."""
    plain = Migrated.around(base)
    if not has_moved(base, samples):
        return plain
    moved = plain.replace(bias=input_shift(base, samples))
    return min(plain, moved.replace(new_level=level_error(moved, samples)), key=samples.error)


def probe_run(model: Model, mapping: Migrated, y: Array) -> Array:
    """A free run from the outputs `y`, on the base's probe as `mapping` would have to be fed it."""
    u = (mapping.base.profile.probe() - mapping.bias) / mapping.slope
    return model.run(model.rest(u[0], y), u)[1]


def in_mode(model: Kind, data: Recording) -> Kind:
    """Give a model the profile of all that it rests on: the new rows, and its root's record as the model maps it."""
    mapping = model if isinstance(model, Migrated) else model.base
    if not isinstance(mapping, Migrated):
        mapping = Migrated.around(mapping)
    data, root = align(model, data), mapping.base
    old = root.profile
    before = probe_run(root, Migrated.around(root), stat(old.outputs, "mean"))[SETTLING:]
    after = probe_run(model, mapping, np.nanmean(data.y, axis=0))[SETTLING:]
    stretch = after.std(axis=0) / before.std(axis=0)
    # Where the probe shows nothing, as when a run drifts away, the base's range is only moved to the new level.
    sane = (np.abs(np.log(stretch)) < np.log(MAX_STRETCH)) & (before.std(axis=0) < 3 * stat(old.outputs, "scale"))
    shift = after.mean(axis=0) - stretch * before.mean(axis=0)
    slopes = np.r_[1 / mapping.slope, np.where(sane, stretch, 1)]
    level = np.nanmean(data.y, axis=0) - stat(old.outputs, "mean")
    biases = np.r_[-mapping.bias / mapping.slope, np.where(sane, shift, level)]
    channels = [_pooled(*each, data) for each in zip(old.channels, slopes, biases, strict=True)]
    profile = Profile(
        inputs=tuple(channels[: len(old.inputs)]),
        outputs=tuple(channels[len(old.inputs) :]),
        sample_time=old.sample_time or data.sample_time,
        rows=len(data),
        correlation=old.correlation,
        conditions=dict(data.conditions),
        simulated=old.simulated or data.simulated,
    )
    return model.replace(profile=profile)


def _pooled(channel: Channel, slope: float, bias: float, data: Recording) -> Channel:
    """The memory and the largest move stay the base's, since a few rows cannot show them."""
    ranks = np.linspace(0, 1, len(channel.quantiles))
    inherited = slope * np.interp(np.linspace(0, 1, INHERITED_ROWS), ranks, channel.quantiles) + bias
    pooled = Channel.of(data.signal(channel.name), np.r_[inherited, data[channel.name]])
    return pooled.model_copy(update={"memory": channel.memory, "largest_move": abs(slope) * channel.largest_move})
