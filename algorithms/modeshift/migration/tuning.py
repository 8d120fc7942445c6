"""Methods that change the base model's own weights: the paper's IOSBC, and fine-tuning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from modeshift.compiling import compiled
from modeshift.core.composite import Composite
from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.prediction import align
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.linear.regression import correlation_time
from modeshift.migration.centring import recentre
from modeshift.migration.evolution import Loss, Search
from modeshift.migration.fitness import is_plain, plain_loss
from modeshift.migration.model import Migrated, root_of
from modeshift.migration.samples import Samples
from modeshift.narx.network import NarxNetwork
from modeshift.narx.tracking import Tracked

Tuner = Callable[[Model, Samples, Context], Array]
"""New weights for a model that is not made of others."""

MAX_ROWS = 3000
TUNING_STEPS = 5
TUNING_REACH = 0.3
"""How many deviations fine-tuning may move the output on the probe, where the base is right already."""


def retune(parent: Model, data: Recording, tuner: Tuner, ctx: Context) -> Migrated:
    """Re-centre the root model, then tune each of its members by itself."""
    root = root_of(parent)
    if not root.can("weights"):
        raise InputError(f"This method changes a model's weights, which kind '{root.kind}' lacks. Use the default.")
    data = align(root, data)
    model = recentre(root, Samples.of(root, data))
    centred = replace(data, values=data.values + np.r_[model.bias, -model.new_level])

    def tuned(part: Model, ctx: Context) -> Model:
        if isinstance(part, Tracked):
            return part.replace(plant=tuned(part.plant, ctx))
        if not isinstance(part, Composite):
            return part.with_weights(tuner(part, Samples.of(part, centred, MAX_ROWS), ctx))
        size = len(part.members)
        return part.replace(members=[tuned(m, ctx.part(i / size, (i + 1) / size)) for i, m in enumerate(part.members)])

    return model.replace(base=tuned(root, ctx))


@compiled()
def slopes_and_biases(weights: Array, members: Array, bound: float) -> Array:
    """IOSBC: every weight w becomes s w + b. A member holds each (s - 1) / bound, then each b / bound."""
    moved = np.empty((len(members), len(weights)))
    for i in range(len(members)):
        slopes, biases = members[i, : len(weights)], members[i, len(weights) :]
        for j in range(len(weights)):
            moved[i, j] = (1 + bound * slopes[j]) * weights[j] + bound * biases[j]
    return moved


def one_step_loss(model: Model, samples: Samples, bound: float) -> Loss:
    """The paper's fitness: the mean squared one-step error of each member's slopes and biases."""
    weights = model.weights()
    if isinstance(model, NarxNetwork) and is_plain(model, samples):
        mean_square = plain_loss(model, samples)
    else:
        errors = _errors(model, samples, one_step=True)

        def mean_square(population: Array, /) -> Array:
            return np.fmin(np.mean(errors(population) ** 2, axis=1), np.inf)  # NaN ranks last.

    return lambda members: mean_square(slopes_and_biases(weights, members, bound))


def iosbc(
    model: Model, samples: Samples, ctx: Context, *, search: Search, bound: float, size: int, generations: int
) -> Array:
    weights, loss, rng, calls = model.weights(), one_step_loss(model, samples, bound), ctx.rng(), count()

    def reported(members: Array) -> Array:
        ctx.progress(next(calls) / (generations + 1), "Searching for slopes and biases")
        return loss(members)

    best = search(reported, rng.uniform(-1, 1, (size, 2 * len(weights))), generations, rng)
    return slopes_and_biases(weights, best[None], bound)[0]


def fine_tune(model: Model, samples: Samples, ctx: Context) -> Array:
    """Gauss-Newton steps on the free-run error, with a ridge that pulls the weights back to the base's."""
    first = weights = model.weights()
    errors, step = _errors(model, samples, one_step=False), 1e-6 * np.abs(first).clip(1e-3)
    nudges = np.vstack([np.zeros(len(first)), np.diag(step)])

    u = model.profile.probe()[:300]
    paths = _population(model, first + nudges, model.rest(u[0], stat(model.profile.outputs, "mean")), u, None)
    effects = np.sqrt(np.mean(((paths[1:] - paths[0]) / samples.scale) ** 2, axis=(1, 2))) / step
    reach = np.hypot(TUNING_REACH, 2 * np.sqrt(np.mean(errors(first[None]) ** 2)))
    prior = np.nan_to_num(reach / np.sqrt(len(first)) / effects, posinf=0)
    moved = np.zeros(len(first))
    for number in range(TUNING_STEPS):
        ctx.progress(number / TUNING_STEPS, "Fine-tuning")
        each = errors(weights + nudges)
        slopes = (each[1:] - each[0]) * (prior / step)[:, None]
        if not np.isfinite(slopes).all():
            break
        ridge = correlation_time(each[0]) * np.mean(each[0] ** 2) + 1e-12
        move = np.linalg.solve(slopes @ slopes.T + ridge * np.eye(len(first)), -slopes @ each[0] - ridge * moved)
        tries = moved + np.outer([0, 1, 0.5, 0.25, 0.1], move)
        costs = (errors(first + prior * tries) ** 2).sum(axis=1) + ridge * (tries**2).sum(axis=1)
        moved = tries[np.nanargmin(costs)]
        weights = first + prior * moved
    return weights


def _errors(model: Model, samples: Samples, *, one_step: bool) -> Callable[[Array], Array]:
    """A function from rows of weights to rows of errors, in deviations."""
    states = [model.start(run.u[: run.warmup], run.y[: run.warmup]) for run in samples.runs]
    measured = np.vstack([run.y[run.warmup :] for run in samples.runs])
    known = np.isfinite(measured)

    def errors(weights: Array) -> Array:
        paths = [
            _population(model, weights, state, run.u[run.warmup :], run.y[run.warmup :] if one_step else None)
            for run, state in zip(samples.runs, states, strict=True)
        ]
        return ((np.concatenate(paths, axis=1) - measured) / samples.scale)[:, known]

    return errors


def _population(model: Model, weights: Array, state: Array, u: Array, y: Array | None) -> Array:
    if isinstance(model, NarxNetwork):
        return model.run_population(weights, state, u, y)
    return np.array([model.with_weights(each).run(state, u, y)[1] for each in weights])
