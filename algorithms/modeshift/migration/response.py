"""The linear part of any model, measured by step tests on it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array
from modeshift.migration import bank

LONGEST = 2**14
SETTLED, DRIFTING = 0.03, 0.3
"""How much of its size a response may move in its last half: to end the test, and to count as stable."""
SLOWEST = 4
"""How many times slower a new mode may be."""


@dataclass(frozen=True)
class Response:
    steps: Array
    """(output, input, time): the response to a unit step at time 0. Zero for an output that drifts or bursts."""
    effects: Array
    """(output, input): the mean size of the response to one deviation of the input."""
    bursts: NDArray[np.bool_]
    """The outputs that answer a step in a smooth input with a swing of more than a deviation, and then come back.

    The model then reads that input's rate as something else: in a battery, the change of charge as the current. It may
    be right on real inputs, but on made-up ones it is nonsense, and its steps in the other inputs are wrong too.
    """

    @classmethod
    def of(cls, model: Model) -> Response:
        """Step each input from its mean by one deviation each way, for longer and longer until all has settled."""
        inputs, outputs = model.profile.inputs, model.profile.outputs
        mean, scale = stat(inputs, "mean"), stat(inputs, "scale")
        moves = np.diag(stat(inputs, "std"))
        ups, downs = np.minimum(mean + moves, stat(inputs, "high")), np.maximum(mean - moves, stat(inputs, "low"))
        sizes = np.where(stat(inputs, "std") > 0, np.diag(ups - downs), np.inf)
        smooth = np.array([channel.too_sudden(channel.std) for channel in inputs])
        rows = 4 * model.history + 64
        state = model.run(model.rest(mean, stat(outputs, "mean")), np.tile(mean, (2 * rows, 1)))[0]
        states = [state] * (2 * len(inputs))
        steps = np.empty((len(outputs), len(inputs), 0))
        while True:
            held = (np.tile(u, (rows, 1)) for u in (*ups, *downs))
            states, paths = zip(*map(model.run, states, held), strict=True)  # type: ignore[assignment]
            up, down = np.split(np.transpose(paths, (2, 0, 1)), 2, axis=1)
            steps = np.concatenate([steps, (up - down) / sizes[:, None]], axis=2)
            rows = steps.shape[2]
            effects = np.abs(steps).mean(axis=2) * scale
            moved = (np.ptp(steps[..., rows // 2 :], axis=2) * scale).max(axis=1)
            swings = (np.abs(steps - steps[..., -1:]).max(axis=2) - np.abs(steps[..., -1])) * scale
            size, bursts = effects.max(axis=1), (swings * smooth).max(axis=1) > stat(outputs, "scale")
            if not (moved > SETTLED * size)[~bursts].any() or rows >= min(LONGEST, 4 * model.profile.rows):
                useless = bursts | ~(np.isfinite(moved) & (moved <= DRIFTING * size))
                steps[useless], effects[useless] = 0, 0
                return cls(steps, effects, bursts)

    @cached_property
    def dead_times(self) -> Array:
        """The last sample before each response has risen by a tenth."""
        return self._reaches(0.1) - 1

    @cached_property
    def rise_times(self) -> Array:
        return self._reaches(0.63) - self.dead_times

    @cached_property
    def time_constants(self) -> Array:
        """Each output's rise time, averaged over the inputs by their effects."""
        return np.exp((self.shares * np.log(self.rise_times)).sum(axis=1))

    @cached_property
    def shares(self) -> Array:
        """Each input's share of each output's variance. Where that is unknown, they share alike."""
        variances = self.effects**2 + 1e-300
        return variances / variances.sum(axis=1, keepdims=True)

    @cached_property
    def times(self) -> Array:
        """Every sample at first, then ever further apart."""
        end = SLOWEST * self.steps.shape[2]
        return np.unique(np.r_[np.arange(64), np.geomspace(64, end, 120).round()])

    @cached_property
    def poles(self) -> Array:
        """Of a filter bank that can hold this response, and faster, slower, earlier and later ones."""
        taps = min(int(self.dead_times[self.shares > 0.01].max(initial=0)) + 8, 48)
        return np.r_[np.zeros(taps), np.exp(-1 / np.geomspace(1, self.steps.shape[2] / 2, 16))]

    @cached_property
    def projection(self) -> Array:
        return bank.projection(self.poles, self.times)

    def warped(self, speed: Array, delay: Array) -> Array:
        """Bank weights (…, output, input, pole) for the responses made `speed` times as fast, `delay` samples later."""
        dead = self.dead_times[..., None]
        at = np.clip((self.times - delay[..., None] - dead) * speed[..., None] + dead + 1, 0, self.steps.shape[2])
        whole = at.astype(int)
        places = whole + self._padded.shape[2] * np.arange(dead.size).reshape(dead.shape)
        before, after = self._padded.take(places), self._padded.take(places + 1)
        return (before + (at - whole) * (after - before)) @ self.projection

    @cached_property
    def _padded(self) -> Array:
        return np.concatenate([np.zeros_like(self.steps[..., :1]), self.steps, self.steps[..., -1:]], axis=2)

    def _reaches(self, share: float) -> Array:
        size = np.abs(self.steps)
        return (size >= share * size.max(axis=2, keepdims=True)).argmax(axis=2).astype(float)


def is_linear(model: Model) -> bool:
    """Whether the response to the probe grows in proportion, even far outside the training range."""
    mean = stat(model.profile.inputs, "mean")
    state = model.rest(mean, stat(model.profile.outputs, "mean"))
    wave = model.profile.probe()[: model.history + 50] - mean
    still, once, tenfold = (model.run(state, mean + size * wave)[1] for size in (0, 1, 10))
    return bool(np.allclose(tenfold - still, 10 * (once - still), atol=1e-6 * stat(model.profile.outputs, "scale")))
