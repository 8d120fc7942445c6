"""A committee of networks that runs free as one."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from modeshift.core.composite import Committee
from modeshift.data.recording import Array, Indices
from modeshift.narx.kernels import run_panel
from modeshift.narx.wiring import Wiring

CHUNK = 1024


class Circuit(NamedTuple):
    """All the members' nodes on one tape, as `run_panel` takes them, after the inputs' places and weights."""

    inputs: Indices
    drive: Array
    bias: Array
    feedback: Indices
    feedback_weights: Array
    outer: Indices
    outer_weights: Array
    tanhs: int
    units: int


class Panel(Committee):
    """One small network keeps a processor waiting on its own last output. Side by side, several fill those waits."""

    kind = "narx-bp/panel"

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        if y is not None or trace or not self._wirings:
            return super().run(state, u, y, trace=trace)
        n_u, depth = len(self.inputs), max(wiring.depth for wiring in self._wirings)
        tape = np.zeros((depth + min(len(u), CHUNK), self._places[-1][-1] + 1))
        for wiring, places, span in zip(self._wirings, self._places, self._spans, strict=True):
            tape[depth - wiring.depth : depth, places] = state[span].reshape(wiring.depth, -1)
        votes = np.array([places[n_u : n_u + len(self.outputs)] for places in self._places]).T
        circuit = self._circuit
        reads = np.arange(depth, len(tape))[:, None] * tape.shape[1] - circuit.inputs
        predicted = np.empty((len(u), len(self.outputs)))
        for first in range(0, len(u), CHUNK):
            rows = min(CHUNK, len(u) - first)
            tape[depth : depth + rows, :n_u] = u[first : first + rows]
            sums = tape.take(reads[:rows]) @ circuit.drive
            sums += circuit.bias
            run_panel(tape[: depth + rows], sums, *circuit[3:])
            low, high = np.sort(tape[depth : depth + rows].take(votes, axis=1)).T[self._middle]
            predicted[first : first + rows] = (low + high).T / 2
            tape[:depth] = tape[rows : depth + rows]
        windows = zip(self._wirings, self._places, strict=True)
        return np.concatenate([tape[depth - w.depth : depth, places].ravel() for w, places in windows]), predicted

    @cached_property
    def _wirings(self) -> list[Wiring]:
        """Empty unless every member is a network."""
        wirings = [getattr(member, "wiring", None) for member in self.members]
        return [each for each in wirings if each] if all(wirings) else []

    @cached_property
    def _places(self) -> list[Indices]:
        """Where each column of a member's own tape lies on the shared one."""
        n_u = len(self.inputs)
        edges = n_u + np.cumsum([0, *(wiring.second.shape[1] for wiring in self._wirings)])
        return [np.r_[:n_u, edges[i] : edges[i + 1]] for i in range(len(self.members))]

    @cached_property
    def _circuit(self) -> Circuit:
        n_u, width = len(self.inputs), self._places[-1][-1] + 1
        units = sum(wiring.first.shape[1] for wiring in self._wirings)
        tanhs = sum(wiring.first.shape[1] for wiring in self._wirings if not wiring.ramps)
        bias, free = np.zeros(units + width - n_u), {False: 0, True: tanhs}
        drive: dict[int, Array] = {}
        feedback, outer = [], []
        for wiring, places in zip(self._wirings, self._places, strict=True):
            (first,), (second,), size = wiring.first, wiring.second, len(wiring.lags)
            hidden, outputs = free[wiring.ramps] + np.arange(len(first)), units + places[n_u:] - n_u
            free[wiring.ramps] += len(first)
            nodes, weights = np.r_[hidden, outputs], np.vstack([first, second[:, : size + 1]]).T
            bias[nodes] = weights[-1]
            for column, lag, fan_out in zip(wiring.columns, wiring.lags, weights[:-1], strict=True):
                behind = lag * width - places[column]
                if column < n_u:
                    drive.setdefault(behind, np.zeros(len(bias)))[nodes] += fan_out
                else:
                    feedback += [(node, behind, weight) for node, weight in zip(nodes, fan_out, strict=True)]
            outer += [(outputs[o], hidden[h], weight) for (h, o), weight in np.ndenumerate(second[:, size + 1 :].T)]
        feedback.sort(key=lambda link: -link[1])  # The newest values come last, when they are ready.
        dense = np.array(list(drive), np.intp), np.reshape(list(drive.values()), (-1, len(bias))), bias
        return Circuit(*dense, *_links(feedback), *_links(outer), tanhs, units)


def _links(links: list[tuple]) -> tuple[Indices, Array]:
    """(to, from) pairs and their weights."""
    table = np.array(links, np.float64).reshape(-1, 3)
    return table[:, :2].astype(np.intp), table[:, 2].copy()
