"""Population searches over the box [-1, 1]^n: differential evolution, a genetic algorithm and a particle swarm.

Each scores `size` members once and then once in each of `generations`, and returns the best that it has seen.
"""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.random import Generator

from modeshift.data.recording import Array, Indices

Loss = Callable[[Array], Array]
"""The losses of a population, one member to a row."""
Search = Callable[[Loss, Array, int, Generator], Array]

SCALE = 0.3


def schedule(generation: int, generations: int) -> tuple[float, float]:
    """The paper's adaptive scale factor F and crossover rate Cr, for a generation counted from 1."""
    scale = SCALE * 2 ** np.exp(1 - generations / (1 + generations - generation))
    return scale, ((generation - 1) / generations) ** 2


@njit(cache=True, nogil=True)
def _breed(members: Array, best: Array, donors: Indices, scale: float, crossed: Array, trials: Array) -> None:
    for i in range(len(members)):
        a, b, c, d = members[donors[i, 0]], members[donors[i, 1]], members[donors[i, 2]], members[donors[i, 3]]
        for j in range(len(best)):
            mutant = min(max(best[j] + scale * (a[j] - b[j] + c[j] - d[j]), -1.0), 1.0)
            trials[i, j] = mutant if crossed[i, j] else members[i, j]


def differential_evolution(loss: Loss, members: Array, generations: int, rng: Generator) -> Array:
    """DE/best/2, with binomial crossover that takes at least one coordinate from the mutant, and greedy selection."""
    (size, count), losses = members.shape, loss(members)
    everyone, trials = np.arange(size), np.empty_like(members)
    for generation in range(1, generations + 1):
        scale, rate = schedule(generation, generations)
        donors = rng.random((size, size - 1)).argpartition(range(4), axis=1)[:, :4]
        # Sixteen random bits for each coordinate: a quarter of the work of a float each.
        draws = rng.bit_generator.random_raw((size, count // 4 + 1)).view(np.uint16)
        crossed = draws[:, :count] < round(rate * 0xFFFF)
        crossed[everyone, rng.integers(count, size=size)] = True
        _breed(members, members[losses.argmin()], donors + (donors >= everyone[:, None]), scale, crossed, trials)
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
