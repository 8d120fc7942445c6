"""The compiled loops.

A *tape* has one row for each sample: inputs, then outputs, then any hidden states. A *piece* is a range of its rows
that is simulated in one go, from the rows before it. On a flattened tape, a row's regressors lie `behind` its start.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from modeshift.compiling import compiled
from modeshift.data.recording import Array, Indices
from modeshift.narx.lanes import LANES, load, store

SATURATED = 12.0
"""Beyond this, tanh is 1 to ten digits."""
NUDGE = 1e-4
"""A smaller step for slopes would let each processor's own rounding show in the ninth digit of a run."""
MOST_TRIALS = 21

kernel = compiled(error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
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
def ramp(x: Any) -> Any:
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
def fit_state(
    tape: Array, y: Array, spread: Array, precision: float, behind: Indices, first: Array, second: Array, ramps: bool
) -> None:
    """Run a network over the tape's last rows, from the hidden states that best explain `y`, the outputs of those rows.

    Damped Gauss-Newton, with outputs that err by `spread`, and a prior on the states of this `precision` about zero.
    """
    (rows, outputs), order = y.shape, second.shape[1] - y.shape[1]
    pieces, predicted = np.empty((1, 2), np.intp), np.empty((rows, outputs + order))
    pieces[0, 0], pieces[0, 1] = len(tape) - rows, len(tape)
    features, errors = np.empty((1, second.shape[2])), np.zeros((order + 1, y.size + order))
    x, trial, slopes = np.zeros(order), np.zeros(order), np.zeros((order, y.size + order))
    residual, system = np.zeros(y.size + order), np.zeros((order, order + 1))
    cost, damping, done = np.inf, 0.0, False
    for attempt in range(MOST_TRIALS + 1):
        last = done or attempt == MOST_TRIALS
        for nudged in range(order + 1):  # The errors from the trial state, then with each state nudged.
            for i in range(order):
                state = (x[i] if last else trial[i]) + NUDGE * (i + 1 == nudged)
                tape[len(tape) - rows - 1, i - order], errors[nudged, y.size + i] = state, np.sqrt(precision) * state
            run_network(tape, pieces, behind, first, second, ramps, np.bool_(True), predicted, features)
            if last:
                return
            for k in range(rows):
                for o in range(outputs):
                    if np.isfinite(y[k, o]):
                        errors[nudged, k * outputs + o] = (predicted[k, o] - y[k, o]) / spread[o]
        found = _dot(errors[0], errors[0])
        if found < cost:
            cost, damping = found, damping / 10
            for j in range(len(residual)):
                residual[j] = errors[0, j]
                for i in range(order):
                    x[i], slopes[i, j] = trial[i], (errors[i + 1, j] - errors[0, j]) / NUDGE
        else:
            damping = max(10 * damping, 1e-4)
        _solve_damped(slopes, residual, damping + 1e-14, system)
        gain = 0.0
        for i in range(order):
            trial[i] = x[i] - system[i, order]
            gain += system[i, order] * _dot(slopes[i], residual)
        done = not gain >= 1e-4 * cost


@register_jitable
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@register_jitable(error_model="numpy")
def _solve_damped(slopes: Array, residual: Array, damping: float, system: Array) -> None:
    """Leave (C + damping trace(C))⁻¹ slopes @ residual, where C = slopes @ slopes.T, in the last column of `system`."""
    size, trace = len(slopes), 0.0
    for i in range(size):
        for j in range(size + 1):
            system[i, j] = _dot(slopes[i], slopes[j] if j < size else residual)
        trace += system[i, i]
    for i in range(size):
        system[i, i] += damping * trace
    for i in range(size):  # Gauss-Jordan; numba's own solver would import SciPy's.
        for j in range(size, i - 1, -1):
            system[i, j] /= system[i, i]
            for other in range(size):
                if other != i:
                    system[other, j] -= system[other, i] * system[i, j]


@kernel
def run_panel(
    ring: Array,
    u: Array,
    behind: Indices,
    first: Array,
    second: Array,
    ramps: Array,
    nodes: Array,
    guests: Array,
    predicted: Array,
) -> None:
    """Run networks free, one in each lane, and predict the median of their outputs and of `guests` (run, row, output).

    `ring` is a flattened tape that wraps round, and whose first new row is at 0. `nodes` has room for the hidden units,
    then the outputs and states, in fours. `first` (four, 1 + regressor, node) gives each its bias and its weights, and
    `second` (output, unit) adds the units to the outputs. `ramps` is 1 for each network that has them, and else 0.
    """
    wrap, inputs, (outputs, units, _) = len(ring) - 1, u.shape[1], second.shape
    seated, votes = len(ramps), np.empty(len(ramps) + len(guests))
    kinds, with_ramps = np.zeros(LANES), 0.0
    for lane in range(seated):
        kinds[lane] = ramps[lane]
        with_ramps += ramps[lane]
    for k in range(len(u)):
        row = k * (inputs + outputs)
        for i in range(inputs):
            store(ring, (row + i) & wrap, u[k, i])
        for four in range(len(first)):  # One sum at a time would keep the processor waiting on its last addition.
            at = 4 * four * (len(behind) + 1)
            a, b, c, d = load(first, at), load(first, at + 1), load(first, at + 2), load(first, at + 3)
            for j in range(len(behind)):
                r = load(ring, (row - behind[j]) & wrap)
                at += 4
                a += load(first, at) * r
                b += load(first, at + 1) * r
                c += load(first, at + 2) * r
                d += load(first, at + 3) * r
            store(nodes, 4 * four, a)
            store(nodes, 4 * four + 1, b)
            store(nodes, 4 * four + 2, c)
            store(nodes, 4 * four + 3, d)
        for h in range(units):
            x = load(nodes, h)
            unit = ramp(x) if with_ramps == seated else tanh(min(max(x, -SATURATED), SATURATED))
            if 0 < with_ramps < seated:
                unit = unit * (1.0 - load(kinds, 0)) + ramp(x) * load(kinds, 0)
            store(nodes, h, unit)
        for o in range(outputs):
            total = load(nodes, units + o)
            for h in range(units):
                total += load(second, o * units + h) * load(nodes, h)
            store(ring, (row + inputs + o) & wrap, total)
        for o in range(predicted.shape[1]):
            for v in range(len(votes)):  # An insertion sort with no branch. NaN goes last, so that it is outvoted.
                vote = ring[index((row + inputs + o) & wrap), v] if v < seated else guests[index(v - seated), k, o]
                vote = vote if vote < np.inf else np.inf
                for w in range(v):
                    votes[w], vote = (vote if vote < votes[w] else votes[w]), (vote if vote > votes[w] else votes[w])
                votes[v] = vote
            predicted[k, o] = (votes[index((len(votes) - 1) // 2)] + votes[index(len(votes) // 2)]) / 2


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
