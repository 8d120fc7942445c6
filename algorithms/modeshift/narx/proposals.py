"""Which lags and structures are worth trying on a recording with one output."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modeshift.core.lags import SignalLags
from modeshift.data.recording import Recording, Signal
from modeshift.linear.structure import excerpt, find_lags
from modeshift.narx.candidates import Candidate, Network, Sum

ORDERS = ((2, 2), (4, 4), (1, 1), (3, 10), (10, 10), (5, 20))
"""Lags of the output, and of each input past its first."""
MAX_WEIGHTS = 320
MAX_POOL = 700
SMOOTH = 0.02
"""An output that moves by less than this many deviations in a step may be the integral of something."""


@dataclass(frozen=True)
class Proposals:
    data: Recording
    given: SignalLags | None = None
    """The only lags to use."""
    hints: Sequence[SignalLags] = ()
    """More lags to try."""

    @cached_property
    def found(self) -> SignalLags:
        """By a linear search, in which an input's square may stand in for it."""
        data, (output,) = excerpt(self.data, 6000), self.data.outputs
        plain = find_lags(data)[output]
        if not (unused := [name for name in data.inputs if not plain.get(name)]):
            return plain
        u = data.columns(unused)
        squares = {name: max(data.names, key=len) + "²" * (i + 1) for i, name in enumerate(unused)}
        wider = replace(
            data,
            signals=data.signals + tuple(map(Signal, squares.values())),
            values=np.hstack([data.values, (u - np.nanmean(u, axis=0)) ** 2]),
        )
        curved = find_lags(wider.select([*data.inputs, *squares.values()], [output]))[output]
        return plain | {name: curved.get(square, []) for name, square in squares.items()}

    @cached_property
    def starts(self) -> list[dict[str, int]]:
        """Sets of inputs, each with its first lag."""
        varying = [name for name in self.data.inputs if np.nanstd(self.data[name]) > 0]
        starts = [
            {name: max(lags[name][0] - 1, 0) for name in varying if lags.get(name)}
            for lags in (*self.hints, self.found)
        ]
        every = {name: starts[-1].get(name, 0) for name in varying}
        return distinct(start for start in (*starts, every, dict.fromkeys(varying, 0)) if start)

    @cached_property
    def lag_sets(self) -> list[SignalLags]:
        if self.given:
            return [self.given]
        (output,) = self.data.outputs
        grid = [
            {name: list(range(first, first + width + 1)) for name, first in start.items()}
            | {output: list(range(1, order + 1))}
            for order, width in ORDERS
            for start in self.starts
        ]
        tidy = ({name: steps for name, steps in lags.items() if steps} for lags in (*self.hints, self.found, *grid))
        return distinct(lags for lags in tidy if lags)

    def networks(self, units: int | None = None) -> list[Candidate]:
        """Linear models and networks, the most promising first."""
        (output,) = self.data.outputs
        kinds = [
            {"units": 0},
            {"units": units or 6, "decay": 3.0},
            {"units": units or 6, "decay": 0.3, "ramps": True, "light": False},
            {"units": units or 6, "decay": 1.0, "ramps": True},
            {"units": units or 6, "decay": 1.0, "light": False},
            {"units": units or 10, "decay": 0.1},
        ]
        ranked = []
        for i, lags in enumerate(self.lag_sets):
            for j, kind in enumerate(kinds[bool(units) :]):
                network = Network(lags, **kind)  # type: ignore[arg-type]
                if self.given or units or network.size <= MAX_WEIGHTS:
                    ranked.append(((i + 3) * j, network))
                    if self.smooth and lags.get(output, [0])[0] == 1 and 1 < network.regressors:
                        ranked.append(((i + 3) * j, replace(network, increments=True)))
        return [network for _, network in sorted(ranked, key=lambda pair: pair[0])]

    def polynomials(self, degrees: Sequence[int], counts: Sequence[int], *, all_linear: bool) -> list[Candidate]:
        sums = [Sum(lags, degree, n, all_linear) for lags in self.lag_sets for degree in degrees for n in counts]
        return [
            each for each in sums if each.pool <= MAX_POOL and (each.terms == counts[0] or each.terms < 2 * each.pool)
        ]

    @cached_property
    def smooth(self) -> bool:
        y = self.data.y[:, 0]
        moves = np.concatenate([np.diff(y[segment]) for segment in self.data.segments()])
        return bool(np.square(moves).sum() < len(moves) * (SMOOTH * np.nanstd(y)) ** 2)


def distinct(items: Iterable[dict]) -> list:
    kept: list[dict] = []
    for item in items:
        if item not in kept:
            kept.append(item)
    return kept
