"""Classic input-output slope and bias correction: y = s base(S u + B) + b."""

import numpy as np

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Recording
from modeshift.migration.centring import recentre
from modeshift.migration.model import Migrated, root_of
from modeshift.migration.response import Response
from modeshift.migration.samples import Samples

LIMIT = np.log(10)
"""On the logarithm of a slope, and on a bias in deviations."""
EVALUATIONS = 30


def fit_slope_bias(parent: Model, data: Recording, ctx: Context) -> Migrated:
    """Least squares on the free-run error, from the re-centred base."""
    from scipy.optimize import least_squares

    root = root_of(parent)
    samples = Samples.of(root, data)
    start, lag = recentre(root, samples), np.exp(-1 / Response.of(root).time_constants)
    level, mean = samples.u.mean(axis=0), stat(root.profile.outputs, "mean")
    known = np.isfinite(samples.y)

    def model(numbers: Array) -> Migrated:
        slopes, biases = np.split(numbers, 2)
        slope, share = np.split(np.exp(slopes), [len(level)])
        bias, offset = np.split(biases * stat(root.profile.channels, "scale"), [len(level)])
        return start.replace(
            slope=slope,
            bias=start.bias + (1 - slope) * level + bias,
            share=share,
            lag=lag,
            old_level=mean,
            new_level=mean + start.new_level + offset,
        )

    def errors(numbers: Array) -> Array:
        ctx.progress(0.5, "Fitting slopes and biases")
        each = ((samples.y - samples.simulate(model(numbers))) / samples.scale)[known]
        # The faint ridge only settles what the rows leave open.
        return np.r_[np.nan_to_num(each, nan=1e6).clip(-1e6, 1e6), 1e-2 * numbers]

    count = 2 * len(root.profile.channels)
    return model(least_squares(errors, np.zeros(count), bounds=(-LIMIT, LIMIT), max_nfev=EVALUATIONS, ftol=1e-4).x)
