"""How one member of the default field model learns: a Kalman step on its weights, and a rule where none fires."""

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array
from modeshift.msvr.memory import (
    BIAS_WALK,
    JUMP,
    LEARNED,
    PRIOR,
    RULE_COUNT,
    RULES,
    SPREAD,
    WALK,
    Memory,
    Work,
)

COVERED = 0.7
"""The strength at which a rule covers a point."""
RATE = 0.01
"""Of the running averages."""


@compiled(error_model="numpy")
def weigh(memory: Memory, work: Work, m: int, size: int) -> None:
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


@compiled(error_model="numpy")
def cover(memory: Memory, m: int, first: int, f: Array, point: Array, column: Array) -> bool:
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


@compiled(error_model="numpy")
def update(member: Array, memory: Memory, work: Work, m: int, linear: int) -> None:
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


@compiled(error_model="numpy")
def _correct(weights: Array, covariance: Array, size: int, k: Array, error: Array, sign: float, spread: float) -> None:
    """W ± k eᵀ / S and P - k kᵀ / S, which stays exactly symmetric."""
    share = 1 / spread
    for i in range(size):
        row, along = covariance[i], k[i]
        for c in range(size):
            row[c] -= along * k[c] * share
        for j in range(len(error)):
            weights[i, j] += sign * along * share * error[j]
