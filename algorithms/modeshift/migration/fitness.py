"""The one-step error of a whole population of tanh networks. No row depends on another, so all go in one product."""

from collections.abc import Callable

import numpy as np

from modeshift.core.lags import regressors
from modeshift.data.recording import Array
from modeshift.migration.samples import Samples
from modeshift.narx.kernels import SATURATED, kernel, tanh
from modeshift.narx.network import NarxNetwork

BLOCK = 64
"""Rows at a time, so that the hidden units stay in the cache."""


@kernel
def _squared_errors(hidden: Array, output: Array, y: Array, scales: Array, losses: Array) -> None:
    """`hidden` (member, unit, row) holds the units' inputs, and `output` (member, output, 1 + unit) their weights."""
    flat = hidden.reshape(-1)
    for i in range(len(flat)):
        flat[i] = tanh(min(max(flat[i], -SATURATED), SATURATED))
    errors = np.empty(y.shape[1])
    for member in range(len(output)):
        for o in range(len(y)):
            for k in range(len(errors)):
                errors[k] = output[member, o, 0] - y[o, k]
            for h in range(hidden.shape[1]):
                weight = output[member, o, 1 + h]
                for k in range(len(errors)):
                    errors[k] += weight * hidden[member, h, k]
            total = 0.0
            for k in range(len(errors)):
                total += errors[k] * errors[k]
            losses[member] += total * scales[o] ** 2


def is_plain(network: NarxNetwork, samples: Samples) -> bool:
    """Whether this is the paper's kind of network, and every row that it feeds back is measured."""
    return not network.ramps and not network.bypass.size and all(np.isfinite(run.y).all() for run in samples.runs)


def plain_loss(network: NarxNetwork, samples: Samples) -> Callable[[Array], Array]:
    """A function from rows of weights to their mean squared one-step errors, in deviations."""
    blocks, n_y, split = [], len(network.outputs), network.hidden.size
    for run in samples.runs:
        tape = np.pad(np.hstack([run.u, run.y]), ((network.history, 0), (0, 0)), mode="edge")
        tape = (tape - network.centre) / network.scale
        for first in range(network.history + run.warmup, len(tape), BLOCK):
            rows = np.arange(first, min(first + BLOCK, len(tape)))
            r = np.vstack([regressors(tape, rows, network.columns, network.lags).T, np.ones(len(rows))])
            blocks.append((r, tape[rows, -n_y:].T.copy()))
    scales = network.scale[-n_y:] / samples.scale / np.sqrt(sum(y.size for _, y in blocks))

    def loss(weights: Array) -> Array:
        size, losses = len(weights), np.zeros(len(weights))
        inner = weights[:, :split].reshape(-1, network.hidden.shape[1])
        outer = weights[:, split:].reshape(size, n_y, -1).copy()
        for r, y in blocks:
            _squared_errors((inner @ r).reshape(size, -1, r.shape[1]), outer, y, scales, losses)
        return losses

    return loss
