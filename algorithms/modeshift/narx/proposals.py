"""Which lags and structures are worth trying on a recording, which has one output unless lags are given."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar

import numpy as np

from modeshift.core.lags import SignalLags
from modeshift.data.recording import Recording, Signal
from modeshift.linear.structure import excerpt, find_lags
from modeshift.narx.candidates import MAX_POOL, MAX_WEIGHTS, Candidate, Network, Sum

ORDERS = ((4, 4), (3, 10), (2, 2), (10, 10), (5, 20))
"""Lags of the output, and of each input past its first."""
SHORT_DELAY = 3
MANY_INPUTS = 8
"""With more, an input that no search found a use for is left out."""
SMOOTH = 0.02
"""An output is smooth if it moves by less than this many deviations in a step."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Proposals:
    """Every list has the most promising first."""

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
    def searched(self) -> list[SignalLags]:
        every = (*self.hints, self.found) if not self.given else ()
        tidy = [{name: lags[name] for name in self.data.names if lags.get(name)} for lags in every]
        return [lags for lags in tidy if lags]

    @cached_property
    def starts(self) -> list[dict[str, int]]:
        """Sets of inputs, each with its first lag.

        First comes every input, with the shortest dead time that any search found for it. Then come each search's own
        inputs, and last every input with no dead time.
        """
        varying = [name for name in self.data.inputs if np.nanstd(self.data[name]) > 0]
        found = [
            {name: lags[name][0] - 1 if lags[name][0] > SHORT_DELAY else 0 for name in varying if lags.get(name)}
            for lags in (*self.hints, self.found)
        ]
        if len(varying) > MANY_INPUTS:
            varying = [name for name in varying if any(name in start for start in found)] or varying
        every = {name: min((start[name] for start in found if name in start), default=0) for name in varying}
        return distinct(start for start in (every, found[-1], found[0], dict.fromkeys(varying, 0)) if start)

    @cached_property
    def grid(self) -> list[SignalLags]:
        """Plain windows of lags after each set of dead times."""
        if self.given:
            return [self.given]
        ranked = [
            (i + 1.2 * j, windows(start, width) | windows({self.data.outputs[0]: 1}, order - 1))
            for i, (order, width) in enumerate([*ORDERS, (2, 1)] if self.smooth else ORDERS)
            for j, start in enumerate(self.starts)
        ]
        return [lags for _, lags in sorted(ranked, key=lambda pair: pair[0])]

    @cached_property
    def lag_sets(self) -> list[SignalLags]:
        first, *others = self.grid
        sets = distinct([first, *self.searched, *others])
        # Neighbouring samples of a smooth output say nearly the same, so long windows add little but work.
        return sorted(sets, key=lambda lags: sum(map(len, lags.values()))) if self.smooth else sets

    def networks(self, units: int | None = None) -> list[Candidate]:
        """Linear models and networks or, given `units`, only networks of that size."""
        networks: list[Candidate] = []
        for i, lags in enumerate(self.lag_sets):
            linear = Network(lags, outputs=len(self.data.outputs), tailored=lags not in self.grid)
            room = (MAX_WEIGHTS - linear.size) // (linear.regressors + 2)
            networks += [] if units else [linear]
            if width := units or min(6, max(room, 3 if self.given else 0)):
                networks.append(
                    replace(linear, units=width, ramps=i % 2 == 1, decay=1.0 if i % 2 else 3.0, fixed=bool(units))
                )
        return networks

    def polynomials(self, degrees: Sequence[int], counts: Sequence[int], *, rival: bool) -> list[Candidate]:
        """With the first of these `counts` of terms, and the others as variants."""
        sums = [Sum(lags, n, counts[0], rival, tuple(counts[1:])) for lags in self.lag_sets for n in degrees]
        return [each for each in sums if each.pool <= (10 if self.given else 1) * MAX_POOL]

    @cached_property
    def smooth(self) -> bool:
        if len(self.data.outputs) > 1:
            return False
        y = self.data.y[:, 0]
        moves = np.concatenate([np.diff(y[segment]) for segment in self.data.segments()])
        return bool(np.square(moves).sum() < len(moves) * (SMOOTH * np.nanstd(y)) ** 2)


def windows(starts: dict[str, int], width: int) -> SignalLags:
    return {name: list(range(first, first + width + 1)) for name, first in starts.items()}


def union(tables: Iterable[SignalLags]) -> SignalLags:
    joined: SignalLags = {}
    for table in tables:
        joined |= {name: sorted({*joined.get(name, []), *steps}) for name, steps in table.items() if steps}
    return joined


def interleaved(*lists: Sequence[Item]) -> list[Item]:
    return [item for group in zip_longest(*lists) for item in group if item]


def distinct(items: Iterable[Item]) -> list[Item]:
    kept: list[Item] = []
    for item in items:
        if item not in kept:
            kept.append(item)
    return kept
