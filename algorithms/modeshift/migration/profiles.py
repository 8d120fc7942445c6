"""Describing a migrated model in its new mode."""

from typing import TypeVar

import numpy as np

from modeshift.core.model import Model
from modeshift.core.prediction import align
from modeshift.core.profile import Channel, Profile, stat
from modeshift.data.recording import Array, Recording
from modeshift.migration.centring import far_outside
from modeshift.migration.model import Migrated, Wrapper

INHERITED_ROWS = 1000
"""How many new rows weigh as much in a profile as the base's whole record."""
SETTLING = 500
MAX_STRETCH = 20

Kind = TypeVar("Kind", bound=Wrapper)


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
    old, level = root.profile, np.nanmean(data.y, axis=0)
    before = probe_run(root, Migrated.around(root), stat(old.outputs, "mean"))[SETTLING:]
    after = probe_run(model, mapping, level)[SETTLING:]
    stretch = after.std(axis=0) / before.std(axis=0)
    # Where the probe shows nothing, as when a run drifts away, the base's range follows only a far level.
    sane = (np.abs(np.log(stretch)) < np.log(MAX_STRETCH)) & (before.std(axis=0) < 3 * stat(old.outputs, "scale"))
    shift = after.mean(axis=0) - stretch * before.mean(axis=0)
    slopes = np.r_[1 / mapping.slope, np.where(sane, stretch, 1)]
    jump = (level - stat(old.outputs, "mean")) * far_outside(old.outputs, level)
    biases = np.r_[-mapping.bias / mapping.slope, np.where(sane, shift, jump)]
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
