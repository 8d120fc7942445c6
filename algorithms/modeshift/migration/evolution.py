"""Population searches over the box [-1, 1]^n: differential evolution, a genetic algorithm and a particle swarm.

Each scores `size` members once and then once in each of `generations`, and returns the best that it has seen.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from modeshift.compiling import compiled
from modeshift.data.recording import Array

Bits = NDArray[np.uint16]
Loss = Callable[[Array], Array]
"""The losses of a population, one member to a row."""
Search = Callable[[Loss, Array, int, Generator], Array]

SCALE = 0.3


def schedule(generation: int, generations: int) -> tuple[float, float]:
    """The paper's adaptive scale factor F and crossover rate Cr, for a generation counted from 1."""
    scale = SCALE * 2 ** np.exp(1 - generations / (1 + generations - generation))
    return scale, ((generation - 1) / generations) ** 2


@compiled()
def _breed(members: Array, best: Array, scale: float, rate: float, picks: Array, bits: Bits, trials: Array) -> None:
    """`picks`, in [0, 1), choose four other members and one coordinate for each member. `bits` choose the crossings."""
    size, count = members.shape
    threshold = np.uint16(rate * 0xFFFF)
    for i in range(size):
        others = np.arange(size)
        others[i] = size - 1
        for d in range(4):
            pick = d + int(picks[i, d] * (size - 1 - d))
            others[d], others[pick] = others[pick], others[d]
        a, b, c, e = members[others[0]], members[others[1]], members[others[2]], members[others[3]]
        forced, own, trial, chance = int(picks[i, 4] * count), members[i], trials[i], bits[i]
        for j in range(count):
            mutant = min(max(best[j] + scale * (a[j] - b[j] + c[j] - e[j]), -1.0), 1.0)
            kept = own[j]
            trial[j] = mutant if (chance[j] < threshold) | (j == forced) else kept


def differential_evolution(loss: Loss, members: Array, generations: int, rng: Generator) -> Array:
    """DE/best/2, with binomial crossover that takes at least one coordinate from the mutant, and greedy selection."""
    (size, count), losses, trials = members.shape, loss(members), np.empty_like(members)
    for generation in range(1, generations + 1):
        # Sixteen random bits for each coordinate are a quarter of the work of a float each.
        bits = rng.bit_generator.random_raw((size, count // 4 + 1)).view(np.uint16)
        best, (scale, rate) = members[losses.argmin()], schedule(generation, generations)
        _breed(members, best, scale, rate, rng.random((size, 5)), bits, trials)
        tried = loss(trials)
        better = tried <= losses
        members[better], losses[better] = trials[better], tried[better]
    return members[losses.argmin()]


def genetic_algorithm(loss: Loss, members: Array, generations: int, rng: Generator) -> Array:
    """Real-coded: tournaments of two, blend crossover in 80% of children, Gaussian mutation, and one elite."""
    size, losses = len(members), loss(members)
    for _ in range(generations):
        one, other = rng.integers(size, size=(2, 2, size))
        mothers, fathers = members[np.where(losses[one] < losses[other], one, other)]
        blend = rng.uniform(-0.25, 1.25, members.shape) * (rng.random((size, 1)) < 0.8)
        children = mothers + blend * (fathers - mothers)
        mutated = rng.random(members.shape) < max(0.01, 1 / members.shape[1])
        children[mutated] += rng.normal(0, 0.2, mutated.sum())
        children[0] = members[losses.argmin()]
        members = children.clip(-1, 1)
        losses = loss(members)
    return members[losses.argmin()]


def particle_swarm(loss: Loss, members: Array, generations: int, rng: Generator) -> Array:
    """With a global best, and Clerc's constriction."""
    own, losses, velocities = members.copy(), loss(members), np.zeros_like(members)
    for _ in range(generations):
        pulls = 2.05 * rng.random((2, *members.shape))
        velocities = 0.7298 * (velocities + pulls[0] * (own - members) + pulls[1] * (own[losses.argmin()] - members))
        members = (members + velocities).clip(-1, 1)
        tried = loss(members)
        better = tried < losses
        own[better], losses[better] = members[better], tried[better]
    return own[losses.argmin()]
