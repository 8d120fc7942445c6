"""A committee whose networks run free as one."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from modeshift.core.composite import Committee
from modeshift.data.recording import Array, Indices
from modeshift.narx import lanes
from modeshift.narx.kernels import run_panel
from modeshift.narx.wiring import Wiring

MOST_NODES, MOST_LAGS = 64, 256
"""Every lane is padded to the largest network, so one that is larger than this runs by itself."""


class Circuit(NamedTuple):
    """Networks side by side, as `run_panel` takes them. Each has zeros for the links that only others have."""

    behind: Indices
    first: Array
    second: Array
    ramps: Array
    width: int
    ring_size: int
    places: Indices
    """Of the networks' states, one after another, on the flattened ring: all before 0."""

    @classmethod
    def of(cls, wirings: list[Wiring]) -> Circuit:
        width, units = max(w.width for w in wirings), max(w.first.shape[1] for w in wirings)
        outputs = max(w.second.shape[1] for w in wirings)
        own = [w.lags * width - w.columns for w in wirings]
        # The newest values come last, when they are ready.
        behind = np.array(sorted({place for each in own for place in each}, reverse=True), np.intp)
        fours = -(-(units + outputs) // 4)
        weights, second = lanes.zeros(4 * fours, 1 + len(behind)), lanes.zeros(outputs, units)
        places = []
        for lane, wiring in enumerate(wirings):
            (hidden,), (outer,), size = wiring.first, wiring.second, len(wiring.lags) + 1
            nodes = np.r_[: len(hidden), units : units + len(outer)]
            links = np.r_[1 + np.searchsorted(-behind, -own[lane]), 0]
            np.add.at(weights, (nodes[:, None], links, lane), np.vstack([hidden, outer[:, :size]]))
            second[: len(outer), : len(hidden), lane] = outer[:, size:]
            cells = np.arange(-wiring.depth, 0)[:, None] * width + np.arange(wiring.width)
            places.append(cells.ravel() * lanes.LANES + lane)
        first = lanes.zeros(fours, 1 + len(behind), 4)
        first[:] = weights.reshape(fours, 4, -1, lanes.LANES).swapaxes(1, 2)
        ring_size = 1 << ((max(w.depth for w in wirings) + 1) * width).bit_length()
        ramps = np.array([w.ramps for w in wirings], np.float64)
        return cls(behind, first, second, ramps, width, ring_size, np.concatenate(places))

    def run(self, state: Array, u: Array, guests: Array) -> tuple[Array, Array]:
        room = lanes.zeros(self.ring_size + 4 * len(self.first))
        ring, nodes, predicted = room[: self.ring_size], room[self.ring_size :], np.empty(guests.shape[1:])
        ring.put(self.places, state)
        u = np.array(u, np.float64, order="C")  # Any other kind of array would be compiled for anew.
        run_panel(ring, u, self.behind, self.first, self.second, self.ramps, nodes, guests, predicted)
        return ring.take((self.places + len(u) * self.width * lanes.LANES) % ring.size), predicted


class Panel(Committee):
    """One small network keeps a processor waiting on its own last output. Eight side by side take little longer.

    Members that are not networks, or that find no lane, run by themselves.
    """

    kind = "narx-bp/panel"

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        if y is not None or trace or len(self._seated) < 2:
            return super().run(state, u, y, trace=trace)
        after, others = np.empty_like(state), [i for i in range(len(self.members)) if i not in self._seated]
        guests = np.empty((len(others), len(u), len(self.outputs)))
        for i, votes in zip(others, guests, strict=True):
            after[self._spans[i]], votes[:] = self.members[i].run(state[self._spans[i]], u)
        after[self._seats], predicted = self._circuit.run(state[self._seats], u, guests)
        return after, predicted

    @cached_property
    def _seated(self) -> dict[int, Wiring]:
        wirings = [(i, member.wiring) for i, member in enumerate(self.members) if hasattr(member, "wiring")]
        small = [(i, w) for i, w in wirings if w.nodes <= MOST_NODES and len(w.lags) <= MOST_LAGS]
        return dict(small[: lanes.LANES])

    @cached_property
    def _seats(self) -> Indices:
        """Where the seated members' states are in this model's."""
        return np.r_[*(self._spans[i] for i in self._seated)]

    @cached_property
    def _circuit(self) -> Circuit:
        return Circuit.of(list(self._seated.values()))
