"""The risk that noise carries the outputs past their limits, with the inputs held."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from modeshift.cellmap.basins import Basins
from modeshift.cellmap.grid import Grid
from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.data.recording import Array

RUNS = 1000
RUNS_PER_CELL = 50
CELLS = {1: 100, 2: 24}
FOLLOWED = 2000
"""The fewest samples for which runs from an attractor are followed."""
MIN_EXITS = 10
BLOCK = 100
"""Residuals are replayed in stretches of about this length, which keeps whatever correlation they have."""
BLEND = np.sqrt([0.75, 0.25])
"""Two replays are blended, at the same variance, so that noise can pass the largest residual on record."""


class Escape(NamedTuple):
    """From one attractor."""

    probability: float
    """Within the horizon."""
    mean_samples: float | None
    """None if too few runs left to tell."""


class Risk(NamedTuple):
    horizon: int
    grid: Grid
    probability: Array
    """From each cell's centre."""
    escapes: list[Escape]


def assess(basins: Basins, limits: Array, horizon: int, residuals: Array, ctx: Context) -> Risk:
    """`limits` is (2, outputs). The runs carry the model's whole state, so its noise model acts in full."""
    plane, u = basins.plane, basins.u
    escapes, longest = [], max(FOLLOWED, horizon)
    for number, attractor in enumerate(basins.accepted):
        states = plane.model.run(attractor.orbit.state, np.tile(u, (RUNS, 1)), trace=True)[0].copy()
        times = _exit_times(plane.model, states, u, limits, longest, residuals, ctx.rng(1, number), ctx.part(0, 0))
        exits = np.isfinite(times).sum()
        # Time at risk over exits is the mean if all leave, and right for the exponential tail if some do not.
        mean = float(np.minimum(times, longest).sum() / exits) if exits >= MIN_EXITS else None
        escapes.append(Escape(float(np.mean(times <= horizon)), mean))

    grid, embedding = plane.grid(CELLS[len(basins.grid.shape)]), plane.embedding(u)
    states = np.repeat(grid.centres() @ embedding[:-1] + embedding[-1], RUNS_PER_CELL, axis=0)
    times = _exit_times(plane.model, states, u, limits, horizon, residuals, ctx.rng(2), ctx)
    probability = np.isfinite(times).reshape(-1, RUNS_PER_CELL).mean(axis=1)
    levels, (low, high) = grid.centres()[:, : len(plane.shown)], limits[:, plane.shown]
    probability[((levels < low) | (levels > high)).any(axis=1)] = 1
    return Risk(horizon, grid, probability, escapes)


def _exit_times(
    model: Model,
    states: Array,
    u: Array,
    limits: Array,
    steps: int,
    residuals: Array,
    rng: np.random.Generator,
    ctx: Context,
) -> Array:
    """The sample at which each noisy run first passes a limit; infinite if it has not within `steps`."""
    times, running = np.full(len(states), np.inf), np.arange(len(states))
    place, held = rng.integers(len(residuals), size=(len(states), len(BLEND))), np.tile(u, (len(states), 1))
    for k in range(1, steps + 1):
        if k % 50 == 0:
            ctx.progress(k / steps, "Simulating the risk")
        place = (place + 1) % len(residuals)
        jumps = rng.random(place.shape) < 1 / BLOCK
        place[jumps] = rng.integers(len(residuals), size=jumps.sum())
        with np.errstate(all="ignore"):
            states, y = model.step(states, held[: len(states)])
            y = y + np.einsum("b,rby->ry", BLEND, residuals[place])
            states = model.observe(states, y)
        inside = (np.isfinite(y) & (y >= limits[0]) & (y <= limits[1])).all(axis=1)
        if not inside.all():
            times[running[~inside]] = k
            states, running, place = states[inside], running[inside], place[inside]
            if not len(running):
                break
    return times
