"""The compiled loop of the default field model. Everything here is in standardised units.

Each member predicts y[k] = ỹ[k-1] + Wᵀf, where ỹ is its own filtered copy of the readings and f holds 1, lags of ỹ,
the inputs now and before, and perhaps rule strengths. A Kalman filter, with one covariance for all sensors, tracks W.
The output is a convex mix of the members and the last value, which counts as a last member that learns nothing.
"""

import numpy as np
from numba import njit

from modeshift.data.recording import Array
from modeshift.msvr.memory import Memory, Past, Work
from modeshift.msvr.rules import fire

LAGS, INPUT_LAGS, RULES, GAIN, PRIOR, WALK, BIAS_WALK, JUMP, SPREAD = range(9)  # Columns of `members`.
LEARNED, SKIPPED, RULE_COUNT, SPIKES = range(4)  # Entries of `counts`.

MAX_LAGS = 32
WIDTH, COVERED = 2.0, 0.7
UNSURE = 20.0
"""The leverage beyond which a member's prediction is not trusted."""
RATE, MIX_RATE = 0.01, 0.03
"""Of the running averages, and of those behind the mix, which must turn sooner."""
FADING = 0.999
"""Of the running maxima."""
ABSURD = 1e9
"""A value this far out is an error code, not a reading."""

Depths = tuple[int, int]
"""How many rows of readings, and of inputs, a state holds."""
kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def view(state: Array, members: int, depths: Depths, n_u: int, n_y: int) -> Past:
    depth, input_depth = depths
    a = members * depth * n_y
    b = a + input_depth * n_u
    c = b + members * n_y
    y, u = state[:a].reshape((members, depth, n_y)), state[a:b].reshape((input_depth, n_u))
    guesses = state[b:c].reshape((members, n_y))
    return Past(y, u, guesses, state[c : c + n_y], state[c + n_y : -2], state[-2:-1], state[-1:])


@kernel
def follow(
    members: Array, memory: Memory, depths: Depths, states: Array, u: Array, y: Array, learn: bool, trace: Array
) -> Array:
    """Advance each state, in place, through its rows of `u` and `y` (batch, row, signal), and return the predictions.

    With no rows in `u`, only take in one row of `y`. If `trace` has rows, it receives the state after each.
    """
    n_u, n_y, count = u.shape[2], y.shape[2], len(members)
    predicted = np.empty((len(states), u.shape[1], n_y))
    work = Work(
        np.zeros((count, memory.covariance.shape[1])),
        np.empty((count, memory.covariance.shape[1])),
        np.ones(count),
        np.empty(n_u + n_y),
        np.empty(n_y),
    )
    reading = np.empty(n_y)
    fresh = 0 if u.shape[1] else 1  # What `trusted` is at a state's first row, whose guesses rest on nothing.
    for b in range(len(states)):
        past = view(states[b], count + 1, depths, n_u, n_y)
        for k in range(y.shape[1]):
            if u.shape[1]:
                _guess(members, memory, past, work, u[b, k], learn)
                _blend(memory, past, work.leverage, learn)
                for j in range(n_y):
                    predicted[b, k, j] = past.y[0, 0, j] + memory.offset[j]
            for j in range(n_y):
                reading[j] = y[b, k, j] - memory.offset[j] if abs(y[b, k, j]) < ABSURD else np.nan
            if learn:
                _learn(members, memory, past, work, u[b, k], reading)
            for j in range(n_y):
                if not np.isnan(reading[j]):
                    past.y[count, 0, j] = past.held[j] = reading[j]
                    for m in range(count):
                        damping = (1 - members[m, GAIN]) / work.leverage[m] if past.trusted[0] > fresh else 0.0
                        leash = 3 * np.sqrt(memory.noise[m, j])  # Whatever a member thinks, it stays near the reading.
                        pull = damping * (past.guesses[m, j] - reading[j])
                        past.y[m, 0, j] = reading[j] + min(max(pull, -leash), leash)
            if u.shape[1]:
                past.trusted[0] = min(past.trusted[0] + 1, MAX_LAGS)
            for i in range(trace.shape[1] if len(trace) else 0):
                trace[k, i] = states[b, i]
    return predicted


@kernel
def linear_size(member: Array, n_u: int, n_y: int) -> int:
    return 1 + int(member[LAGS]) * n_y + (1 + int(member[INPUT_LAGS])) * n_u


@kernel
def _guess(members: Array, memory: Memory, past: Past, work: Work, u: Array, learn: bool) -> None:
    """Take in the inputs, and fill each member's features and guess."""
    count, n_u, n_y, point = len(members), len(u), len(past.missed), work.point
    for i in range(n_u):
        for lag in range(len(past.u) - 1, 0, -1):
            past.u[lag, i] = past.u[lag - 1, i]
        if abs(u[i]) < ABSURD:
            past.u[0, i] = u[i]
    for m in range(count + 1):
        for j in range(n_y):
            past.guesses[m, j] = past.y[m, 0, j]
    for m in range(count):
        f, guess, size = work.features[m], past.guesses[m], 1
        f[0] = 1.0
        for lag in range(int(members[m, LAGS])):
            for j in range(n_y):
                f[size], size = past.y[m, lag, j], size + 1
        for lag in range(int(members[m, INPUT_LAGS]) + 1):
            for i in range(n_u):
                f[size], size = past.u[lag, i], size + 1
        if members[m, RULES]:
            for i in range(n_u + n_y):
                point[i] = past.u[1, i] if i < n_u else past.y[m, 0, i - n_u]
            fire(memory.centres[: memory.counts[RULE_COUNT]], point, n_u, WIDTH, WIDTH, f[size:])
            size += memory.counts[RULE_COUNT]
        weights = memory.coefficients[m]
        for i in range(size):
            for j in range(n_y):
                guess[j] += f[i] * weights[i, j]
        if learn:
            _weigh(memory, work, m, size)


@kernel
def _weigh(memory: Memory, work: Work, m: int, size: int) -> None:
    """Fill a member's gain and leverage."""
    f, gain, covariance, spread = work.features[m], work.gains[m], memory.covariance[m], 1.0
    for i in range(size):
        gain[i] = 0.0
    for i in range(size):
        row, feature = covariance[i], f[i]
        for c in range(size):
            gain[c] += feature * row[c]
    for i in range(size):
        spread += f[i] * gain[i]
    work.leverage[m] = spread


@kernel
def _blend(memory: Memory, past: Past, leverage: Array, learn: bool) -> None:
    """Age the lags, with the mixed prediction as the newest.

    A member that has never met such features would only be guessing, so it yields its share to the last value.
    """
    count, depth, n_y = past.y.shape
    for j in range(n_y):
        mixed = last = past.guesses[-1, j]
        for m in range(count - 1):
            share = 1.0 * (m == 0) if past.jumped[0] else memory.mix[j, m]
            mixed += share * (past.guesses[m, j] - last) / max(leverage[m] / UNSURE, 1.0) ** 2
        if learn and past.missed[j] > 0:
            mixed += memory.doubt[j] * (past.held[j] - mixed)
        for m in range(count):
            for lag in range(depth - 1, 0, -1):
                past.y[m, lag, j] = past.y[m, lag - 1, j]
            past.y[m, 0, j] = mixed
    past.jumped[0] = 0


@kernel
def _learn(members: Array, memory: Memory, past: Past, work: Work, u: Array, reading: Array) -> None:
    usable = _screen(memory, past, u, reading)
    for m in range(len(members)):
        if usable and past.trusted[0] >= max(members[m, LAGS], members[m, INPUT_LAGS]):
            for j in range(len(reading)):
                work.error[j] = reading[j] - past.guesses[m, j]
            linear = linear_size(members[m], len(u), len(reading))
            if members[m, RULES] and _cover(memory, m, linear, work.features[m], work.point, work.gains[m]):
                _weigh(memory, work, m, linear + memory.counts[RULE_COUNT])
            _update(members[m], memory, work, m, linear)
        else:
            work.leverage[m] = np.inf
    if usable:
        _remix(memory, past, reading)
    memory.counts[LEARNED if usable else SKIPPED] += 1


@kernel
def _screen(memory: Memory, past: Past, u: Array, reading: Array) -> bool:
    """Blank the readings that must not be learned from, and say whether the row still teaches anything.

    A reading is suspect if it leaps ten times further than any recent move, or is far off while most others are near.
    Once is a spike, and is ignored. Twice running is a shift of that sensor, and goes into its offset.
    """
    n_u, n_y, seasoned = len(u), len(reading), memory.counts[LEARNED] >= 50
    for i in range(n_u):
        move, stride = abs(past.u[0, i] - past.u[1, i]), max(memory.stride[i], 0.5)
        if seasoned and move > 10 * stride:
            past.trusted[0], move = -1, 2 * stride
        if not abs(u[i]) < ABSURD:
            past.trusted[0] = min(past.trusted[0], 0)
        memory.stride[i] = max(FADING * memory.stride[i], move)
    near = usable = 0
    for j in range(n_y):
        near += (reading[j] - past.y[-1, 0, j]) ** 2 < 16 * memory.noise[-1, j]
        usable += not np.isnan(reading[j])
    lone = usable >= 3 and 0 < usable - near <= max(usable // 4, 1)
    for j in range(n_y):
        error, move = reading[j] - past.y[-1, 0, j], abs(reading[j] - past.y[-1, 1, j])
        far, stride = seasoned and error**2 > 100 * memory.noise[-1, j], memory.stride[n_u + j]
        before, past.missed[j] = past.missed[j], 0
        steps = 1 + max(before, 0)  # Since its last reading.
        if np.isnan(error):
            past.missed[j], bound = steps, 2 * memory.reach[j] + 3
            for m in range(len(past.y)):  # Left to itself, the estimate of a dead sensor could run away.
                past.y[m, 0, j] = min(max(past.y[m, 0, j], -bound), bound)
        elif min(move, abs(error)) > steps * (1.5 * stride if far and lone and steps == 1 else 10 * max(stride, 0.3)):
            if before < 0:
                memory.offset[j] += error
            if before:  # No sensor may stay suspect for ever.
                memory.stride[n_u + j] = max(2 * stride, 0.01)
            memory.counts[SPIKES] += before >= 0
            past.missed[j], reading[j], usable = -1, np.nan, usable - 1
        else:
            if before > 0:
                _rejoin(memory, past, j, reading[j], steps)
            memory.stride[n_u + j] = max(FADING * stride, move / steps)
            memory.reach[j] = max(FADING * memory.reach[j], abs(reading[j]))
    return usable > 0 and past.trusted[0] > 0


@kernel
def _rejoin(memory: Memory, past: Past, j: int, reading: float, steps: float) -> None:
    """A sensor is back. Its error built up over all the `steps`, so only a share of it is this row's to learn from."""
    error = reading - past.y[-1, 0, j]
    worse = abs(error) > abs(reading - past.held[j])
    memory.doubt[j] = min(max(memory.doubt[j] + (0.1 if worse else -0.05), 0.0), 1.0)
    for m in range(len(past.y)):
        past.guesses[m, j] += error - error / steps
        for lag in range(past.y.shape[1]):
            past.y[m, lag, j] += error - error / steps


@kernel
def _cover(memory: Memory, m: int, first: int, f: Array, point: Array, column: Array) -> bool:
    """Add a rule at `point` if none fires well there, and say so. A full rule base gives up its least useful rule."""
    weights, covariance, rules = memory.coefficients[m], memory.covariance[m], memory.counts[RULE_COUNT]
    strongest, least, slot = 0.0, np.inf, 0
    for rule in range(rules):
        memory.activity[rule] += RATE * (f[first + rule] ** 2 - memory.activity[rule])
        strongest = max(strongest, f[first + rule])
    if strongest >= COVERED:
        return False
    if rules < len(memory.centres):
        slot, memory.counts[RULE_COUNT] = rules, rules + 1
    else:
        for rule in range(rules):
            use = 0.0
            for weight in weights[first + rule]:
                use += memory.activity[rule] * weight**2
            if use < least:
                least, slot = use, rule
        # Conditioning on a zero weight hands the rule's work to the terms that resemble it.
        gone, size = first + slot, first + rules
        for i in range(size):
            column[i] = covariance[gone, i]
        _correct(weights, covariance, size, column, weights[gone].copy(), -1.0, column[gone])
    new = first + slot
    for i in range(len(f)):
        covariance[new, i] = covariance[i, new] = 0.0
    for j in range(weights.shape[1]):
        weights[new, j] = 0.0
    for i in range(len(point)):
        memory.centres[slot, i] = point[i]
    covariance[new, new] = f[new] = memory.activity[slot] = 1.0
    return True


@kernel
def _update(member: Array, memory: Memory, work: Work, m: int, linear: int) -> None:
    """One Kalman step on a member's weights."""
    covariance, noise, seen = memory.covariance[m], memory.noise[m], memory.counts[LEARNED]
    f, gain, spread, error = work.features[m], work.gains[m], work.leverage[m], work.error
    size = linear + (memory.counts[RULE_COUNT] if member[RULES] else 0)
    if not spread >= 1:  # Rounding has broken the covariance: keep the weights, and forget how sure they were.
        for i in range(size):
            for c in range(size):
                covariance[i, c] = i == c
        work.leverage[m] = np.inf
        return

    floor = 1e-12
    for variance in noise:  # A stuck sensor has no noise, and must not call every small change a jump.
        floor += 0.01 * variance / len(noise)
    surprise, read = 0.0, 0
    for j in range(len(error)):
        if np.isnan(error[j]):
            error[j] = 0.0
        else:
            variance, sample = max(noise[j], floor), error[j] ** 2 / spread
            surprise, read = surprise + error[j] ** 2 / variance, read + 1
            noise[j] += max(1 / (seen + 1), RATE) * ((min(sample, 9 * variance) if seen > 20 else sample) - noise[j])
    surprise /= read
    if seen > 20 and member[JUMP] and surprise > member[JUMP] * spread:  # Open up just enough to explain a jump.
        length = 1.0
        for i in range(1, size):
            length += member[SPREAD] * f[i] ** 2
        for i in range(size):
            opening = (member[SPREAD] if i else 1.0) * (surprise - spread) / length
            covariance[i, i] += opening
            gain[i] += opening * f[i]
        work.leverage[m] = spread = surprise

    _correct(memory.coefficients[m], covariance, size, gain, error, 1.0, spread)
    for i in range(1, size):  # A capped random walk: unlike a forgetting factor, it cannot wind up in quiet stretches.
        if covariance[i, i] < (member[PRIOR] if i < linear else 1.0):
            covariance[i, i] += member[WALK]
    covariance[0, 0] += member[BIAS_WALK]


@kernel
def _correct(weights: Array, covariance: Array, size: int, k: Array, error: Array, sign: float, spread: float) -> None:
    """W ± k eᵀ / S and P - k kᵀ / S, which stays exactly symmetric."""
    share = 1 / spread
    for i in range(size):
        row, along = covariance[i], k[i]
        for c in range(size):
            row[c] -= along * k[c] * share
        for j in range(len(error)):
            weights[i, j] += sign * along * share * error[j]


@kernel
def _remix(memory: Memory, past: Past, reading: Array) -> None:
    """Move each sensor's mix towards the one with the least recent squared error, there and over the whole field."""
    products, mix, (count, n_y) = memory.products, memory.mix, past.guesses.shape
    pooled, error, surprise, share = np.zeros((count, count)), np.empty(count), 0.0, 0.0
    for j in range(n_y):
        share += mix[j, 0] / n_y
        if not np.isnan(reading[j]):
            best, worst, variance = np.inf, 0.0, memory.noise[-1, j] + 1e-12
            for m in range(count):
                error[m] = reading[j] - past.guesses[m, j]
                best, worst = min(best, error[m] ** 2), max(worst, error[m] ** 2)
            surprise += best / (variance + (0.02 * memory.stride[j - n_y]) ** 2) / n_y
            weight = 1 / (variance + 0.1 * best + 0.01 * worst)  # So that one bad moment is soon forgiven.
            for m in range(count):
                for n in range(count):
                    products[j, m, n] += MIX_RATE * (weight * error[m] * error[n] - products[j, m, n])
        for m in range(count):
            for n in range(count):
                pooled[m, n] += products[j, m, n] / n_y
    # Only the first member is built to follow a jump at once. It takes the lead, if it has been suiting this plant.
    past.jumped[0] = surprise > 30 and share > 0.2
    for j in range(n_y):
        for m in range(count):
            for n in range(m):  # The best trade of weight between two members has a closed form.
                slope = curve = 0.0
                for c in range(count):
                    difference = products[j, m, c] - products[j, n, c] + pooled[m, c] - pooled[n, c]
                    slope += mix[j, c] * difference
                    curve += difference * ((c == m) - (c == n))
                trade = min(max(-slope / (curve + 1e-12), -mix[j, m]), mix[j, n])
                mix[j, m] += trade
                mix[j, n] -= trade
