"""The compiled loops.

A *tape* has one row for each sample: inputs, then outputs, then any hidden states. A *piece* is a range of its rows
that is simulated in one go, from the rows before it. On a flattened tape, a row's regressors lie `behind` its start.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from modeshift.data.recording import Array, Indices

SATURATED = 12.0
"""Beyond this, tanh is 1 to ten digits."""

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
index = np.uintp  # Unsigned indices spare the test for negative ones.


@register_jitable
def tanh(x: Any) -> Any:
    """Within 1e-12 up to `SATURATED`: a Padé approximant at x / 4, doubled twice. Unlike libm's, it vectorises."""
    x = x * 0.25
    square = x * x
    fourth = square * square
    top = x * ((135135.0 + 17325.0 * square) + fourth * (378.0 + square))
    bottom = (135135.0 + 62370.0 * square) + fourth * (3150.0 + 28.0 * square)
    top, bottom = 2.0 * top * bottom, top * top + bottom * bottom
    return 2.0 * top * bottom / (top * top + bottom * bottom)


@register_jitable
def ramp(x: float) -> float:
    """A smooth max(x, 0). It suits limits and kinks, and carries on straight beyond the data."""
    return 0.5 * x + np.sqrt(0.25 * x * x + 0.25)


@kernel
def run_network(
    tape: Array,
    pieces: Indices,
    behind: Indices,
    first: Array,
    second: Array,
    ramps: bool,
    overwrite: bool,
    predicted: Array,
    features: Array,
) -> None:
    """With f = [r, 1, tanh(first @ [r, 1])], each row's outputs are second @ f. `ramps` replace tanh.

    `first` and `second` hold one network, or one for each piece. Outputs go to `predicted`, piece after piece, and to
    the last columns of the tape: always if `overwrite`, otherwise where those are NaN. Pieces run from last to first,
    so that each starts from rows that no other has overwritten. `features` gets every row's f, if it has the room.
    """
    width, flat = tape.shape[1], tape.reshape(-1)
    size, hidden, outputs = len(behind), first.shape[1], second.shape[1]
    recording = len(features) > 1
    done = len(predicted)
    for piece in range(len(pieces) - 1, -1, -1):
        start, stop = pieces[piece, 0], pieces[piece, 1]
        net = index(piece if len(first) > 1 else 0)
        done -= stop - start
        for k in range(start, stop):
            row = index(done + k - start)
            f = row if recording else index(0)
            for j in range(size):
                features[f, j] = flat[index(k * width - behind[j])]
            features[f, size] = 1.0
            for h in range(hidden):
                total = 0.0
                for j in range(size + 1):
                    total += first[net, h, j] * features[f, j]
                features[f, index(size + 1 + h)] = total
            if ramps:
                for h in range(hidden):
                    features[f, index(size + 1 + h)] = ramp(features[f, index(size + 1 + h)])
            else:
                for h in range(hidden):
                    x = features[f, index(size + 1 + h)]
                    features[f, index(size + 1 + h)] = tanh(min(max(x, -SATURATED), SATURATED))
            for o in range(outputs):
                total = 0.0
                for j in range(size + 1 + hidden):
                    total += second[net, o, j] * features[f, j]
                predicted[row, o] = total
                at = index((k + 1) * width - outputs + o)
                if overwrite or np.isnan(flat[at]):
                    flat[at] = total


@kernel
def run_panel(
    tape: Array,
    sums: Array,
    feedback: Indices,
    feedback_weights: Array,
    outer: Indices,
    outer_weights: Array,
    tanhs: int,
    units: int,
) -> None:
    """Run several networks free over the last rows of one tape. Their nodes are tanh units, then ramps, then outputs.

    `sums` (row, node) holds what the inputs give each node. To that are added its `feedback` links (node, place behind
    the row) and, for an output, its `outer` links (node, unit).
    """
    width, flat = tape.shape[1], tape.reshape(-1)
    outputs = sums.shape[1] - units
    for row in range(len(sums)):
        nodes, start = sums[row], (len(tape) - len(sums) + row) * width
        for p in range(len(feedback)):
            nodes[index(feedback[p, 0])] += feedback_weights[p] * flat[index(start - feedback[p, 1])]
        for i in range(tanhs):
            nodes[i] = tanh(min(max(nodes[i], -SATURATED), SATURATED))
        for i in range(units - tanhs):
            nodes[index(tanhs + i)] = ramp(nodes[index(tanhs + i)])
        for p in range(len(outer)):
            nodes[index(outer[p, 0])] += outer_weights[p] * nodes[index(outer[p, 1])]
        for i in range(outputs):
            flat[index(start + width - outputs + i)] = nodes[index(units + i)]


@kernel
def run_polynomial(
    tape: Array,
    pieces: Indices,
    behind: Indices,
    centres: Array,
    factors: Indices,
    coefficients: Array,
    overwrite: bool,
    predicted: Array,
    features: Array,
) -> None:
    """As `run_network`, for one output: with f = [r - centres, 1], the sum of coefficients times products of f."""
    width, flat = tape.shape[1], tape.reshape(-1)
    size = len(behind)
    recording = len(features) > 1
    done = len(predicted)
    for piece in range(len(pieces) - 1, -1, -1):
        start, stop = pieces[piece, 0], pieces[piece, 1]
        done -= stop - start
        for k in range(start, stop):
            row = index(done + k - start)
            f = row if recording else index(0)
            for j in range(size):
                features[f, j] = flat[index(k * width - behind[j])] - centres[j]
            features[f, size] = 1.0
            total = 0.0
            for t in range(len(coefficients)):
                a, b, c = index(factors[t, 0]), index(factors[t, 1]), index(factors[t, 2])
                total += coefficients[t] * features[f, a] * features[f, b] * features[f, c]
            predicted[row, 0] = total
            at = index((k + 1) * width - 1)
            if overwrite or np.isnan(flat[at]):
                flat[at] = total


@kernel
def sensitivities(
    linear: Array,
    inner: Array,
    slopes: Array,
    outer: Array,
    gains: Array,
    reach: Array,
    sources: Indices,
    lags: Indices,
    ages: Indices,
    recent: Array,
    jacobian: Array,
) -> None:
    """How the simulated outputs depend on the weights: S[k] = df/dw + sum_j gains[k, :, j] S[k - lags[j], sources[j]].

    The weights are, for each output, those of `linear`, times its `reach`; then, for each hidden unit, those of
    `inner`, which act through `slopes` and `outer`; then, if `recent` has columns to spare, the initial states.
    `ages` counts each row's place in its piece. `recent` is a ring of the last S, kept between calls.
    `jacobian` (measured output, row, weight) gets S.
    """
    ring, outputs, size = recent.shape
    own, fan = linear.shape[1], inner.shape[1]
    free = outputs * own + slopes.shape[1] * fan
    for k in range(len(ages)):
        now = index(ages[k] % ring)
        for o in range(outputs):
            for p in range(size):
                recent[now, o, p] = 0.0
            for p in range(own):
                recent[now, o, index(o * own + p)] = reach[o] * linear[k, p]
            for h in range(slopes.shape[1]):
                through = outer[o, h] * slopes[k, h]
                for p in range(fan):
                    recent[now, o, index(outputs * own + h * fan + p)] = through * inner[k, p]
        for j in range(len(lags)):
            if lags[j] <= ages[k]:
                source = recent[index((ages[k] - lags[j]) % ring), index(sources[j])]
                for o in range(outputs):
                    gain, target = gains[k, o, j], recent[now, o]
                    for p in range(size):
                        target[p] += gain * source[p]
            elif size > free:
                for o in range(outputs):
                    recent[now, o, free + j] = gains[k, o, j]
        for o in range(len(jacobian)):
            for p in range(size):
                jacobian[o, k, p] = recent[now, o, p]


@kernel
def backpropagate(r: Array, y: Array, first: Array, second: Array, rate: float) -> None:
    """One pass of per-sample gradient descent, in place, on y = second @ [1, tanh(first @ r)]. `r` ends with a 1."""
    hidden, outputs = len(first), len(second)
    units, errors = np.empty(hidden + 1), np.empty(outputs)
    units[0] = 1.0
    for k in range(len(r)):
        for h in range(hidden):
            total = 0.0
            for j in range(r.shape[1]):
                total += first[h, j] * r[k, j]
            units[h + 1] = tanh(min(max(total, -SATURATED), SATURATED))
        for o in range(outputs):
            total = y[k, o]
            for h in range(hidden + 1):
                total -= second[o, h] * units[h]
            errors[o] = total * rate / outputs
        for h in range(hidden):
            blame = 0.0
            for o in range(outputs):
                blame += errors[o] * second[o, h + 1]
            blame *= 1.0 - units[h + 1] ** 2
            for j in range(r.shape[1]):
                first[h, j] += blame * r[k, j]
        for o in range(outputs):
            for h in range(hidden + 1):
                second[o, h] += errors[o] * units[h]


def whole_tapes(tapes: Array, history: int) -> tuple[Array, Indices]:
    """A batch of tapes as one, with a piece for the rows after each one's history."""
    batch, rows, width = tapes.shape
    return tapes.reshape(-1, width), np.arange(batch)[:, None] * rows + np.array([history, rows])
