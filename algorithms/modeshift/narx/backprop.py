"""The NARX-BP trainer of the wind-tunnel paper.

That is "A Novel Model Prediction and Migration Method for Multi-Mode Nonlinear Time-Delay Processes".
"""

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import SignalLags, flatten, regressors, usable_rows
from modeshift.core.profile import Profile, stat
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.narx.kernels import backpropagate
from modeshift.narx.network import NarxNetwork


def hidden_size(inputs: int, outputs: int) -> int:
    """The paper's rule, which gives 10 units for 20 inputs and one output."""
    return round(np.sqrt(inputs + outputs) + 5)


def train_plain(
    data: Recording, lags: SignalLags, ctx: Context, *, hidden: int | None, rate: float, epochs: int, goal: float
) -> NarxNetwork:
    """Descend each sample's one-step error in time order, until the global error is below `goal` or `epochs` pass.

    Signals are scaled to [-1, 1]; the global error is half the mean, over rows, of the summed squared errors.
    """
    profile, n_y = Profile.of(data), len(data.outputs)
    low, high = stat(profile.channels, "low"), stat(profile.channels, "high")
    centre, scale = (high + low) / 2, np.where(high > low, (high - low) / 2, 1.0)
    columns, steps = flatten(lags, data.names)
    rows = usable_rows(data, int(steps.max()))
    if not len(rows):
        raise InputError(f"Too few rows: a lag of {steps.max()} needs a longer unbroken stretch than any in the data.")
    values = (data.values - centre) / scale
    r = np.column_stack([regressors(values, rows, columns, steps), np.ones(len(rows))])
    y = np.ascontiguousarray(values[rows, -n_y:])

    rng, units = ctx.rng(), hidden or hidden_size(len(steps), n_y)
    first = rng.uniform(-1, 1, (units, len(steps) + 1)) / np.sqrt(len(steps))
    second = rng.uniform(-1, 1, (n_y, units + 1)) / np.sqrt(units)
    for epoch in range(epochs):
        ctx.progress(epoch / epochs, "Training by back-propagation")
        backpropagate(r, y, first, second, rate)
        with np.errstate(all="ignore"):
            error = np.square(np.tanh(r @ first.T) @ second[:, 1:].T + second[:, 0] - y).sum() / (2 * len(y))
        if not error < 1e6:
            raise InputError(f"Back-propagation diverged at a learning rate of {rate:g}. Lower it.")
        if error < goal:
            break
    return NarxNetwork(
        profile=profile,
        columns=columns,
        lags=steps,
        centre=centre,
        scale=scale,
        hidden=first,
        output=second,
        bypass=np.empty((n_y, 0)),
    )
