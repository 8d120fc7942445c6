"""A network on a tape, as the compiled loops and ONNX see it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from modeshift.data.recording import Array, Indices
from modeshift.narx.kernels import SATURATED, run_network, tanh, whole_tapes

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor


@dataclass(frozen=True, eq=False)
class Wiring:
    """`first` and `second` are the layers of one network, or of a batch, as in `kernels.run_network`."""

    width: int
    columns: Indices
    lags: Indices
    first: Array
    second: Array
    ramps: bool

    @property
    def depth(self) -> int:
        return int(self.lags.max(initial=1))

    @property
    def nodes(self) -> int:
        """Hidden units, outputs and states."""
        return self.first.shape[1] + self.second.shape[1]

    @cached_property
    def behind(self) -> Indices:
        return self.lags * self.width - self.columns

    def unscaled(self, centre: Array, scale: Array) -> Wiring:
        """From a network on (tape - centre) / scale, the same network on the tape itself."""
        size, outputs = len(self.columns), self.second.shape[1]
        first, second = self.first.copy(), self.second.copy()
        for layer in (first, second):
            layer[..., :size] /= scale[self.columns]
            layer[..., size] -= layer[..., :size] @ centre[self.columns]
        second *= scale[-outputs:, None]
        second[..., size] += centre[-outputs:]
        return replace(self, first=first, second=second)

    def fill(self, tapes: Array, predicted: Array) -> None:
        """As `TapeModel.fill`."""
        tape, pieces = whole_tapes(tapes, tapes.shape[1] - predicted.shape[1])
        rows, scratch = predicted.reshape(-1, predicted.shape[2]), np.empty((1, self.second.shape[2]))
        run_network(tape, pieces, self.behind, self.first, self.second, self.ramps, False, rows, scratch)

    def onnx(self, graph: Graph, r: Tensor) -> Tensor:
        features = graph.concat(r, [1.0])
        if self.first.size:
            x = self.first[0] @ features
            ramps = self.ramps
            units = 0.5 * x + graph.op("Sqrt", 0.25 * x * x + 0.25) if ramps else tanh(x.clip(-SATURATED, SATURATED))
            features = graph.concat(features, units)
        return self.second[0] @ features
