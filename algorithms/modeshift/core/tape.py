"""Models that compute each row of a table from the rows before it, in a compiled loop."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from modeshift.core.model import Model
from modeshift.data.recording import Array


class TapeModel(Model):
    """A *tape* has a row for each sample: inputs, outputs, then any hidden states. The state is its last rows."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The tape's columns."""

    @abstractmethod
    def fill(self, tapes: Array, predicted: Array) -> None:
        """Predict each new row of each tape in turn.

        `tapes` (batch, row, width) holds the state, then the new rows. Write all but the inputs of new row k to
        `predicted[:, k]`, and onto the tape wherever it has NaN.
        """

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        tapes, predicted = play(self.fill, self.width, state, u[:, None])
        return tapes[:, 1:].reshape(state.shape), predicted[:, 0, : len(self.outputs)]

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        tapes, predicted = play(self.fill, self.width, state[None], u, y)
        tape, size = tapes.ravel(), len(state)
        states = sliding_window_view(tape, size)[self.width :: self.width] if trace else tape[-size:].copy()
        return states, predicted[0, :, : len(self.outputs)]


def play(
    fill: Callable[[Array, Array], None], width: int, states: Array, u: Array, y: Array | None = None
) -> tuple[Array, Array]:
    """Lay out a tape for each of a batch of states, and fill them. `u` is (row, input), or (state, row, input)."""
    batch, depth, (rows, n_u) = len(states), states.shape[1] // width, u.shape[-2:]
    tapes = np.full((batch, depth + rows, width), np.nan)
    tapes[:, :depth] = states.reshape(batch, depth, width)
    tapes[:, depth:, :n_u] = u
    if y is not None:
        tapes[:, depth:, n_u:] = y
    predicted = np.empty((batch, rows, width - n_u))
    fill(tapes, predicted)
    return tapes, predicted
