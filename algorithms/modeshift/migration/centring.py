"""Moving a model to the new mode's levels."""

import numpy as np
from numpy.typing import NDArray

from modeshift.core.model import Model
from modeshift.core.profile import Channel, stat
from modeshift.data.recording import Array
from modeshift.migration.model import Migrated
from modeshift.migration.samples import Samples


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
