"""The search over every kind of model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from modeshift.auto.candidates import Plain, States
from modeshift.auto.friction import Friction
from modeshift.core.composite import Committee
from modeshift.core.context import Context
from modeshift.core.lags import SignalLags, usable_rows
from modeshift.core.model import Model
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.linear.arx import Arx
from modeshift.linear.structure import excerpt
from modeshift.narx.candidates import MAX_WEIGHTS, Candidate, Network, Tier
from modeshift.narx.committee import elect
from modeshift.narx.proposals import Proposals, interleaved, union, windows
from modeshift.narx.search import Tournament
from modeshift.narx.searching import Searching
from modeshift.narx.standings import EXACT, finalists
from modeshift.orders.search import propose_lags

SHAPES = ((3, 6, False), (6, 6, False), (3, 4, True), (2, 4, False), (3, 0, False), (4, 4, True), (6, 0, False))
"""State-space models: states, hidden units, and whether those are static."""
HASTY = 0.05
"""On a smaller budget, any but the quickest search for lags would take most of the time."""
MAX_SEGMENTS = 20
"""Each segment adds its initial states to the unknowns of a state-space model."""


class Auto(Searching):
    """ARX, polynomials, networks and state-space models, for each output alone and for all outputs together."""

    effort = 3.1

    def candidates(self, proposals: Proposals, ctx: Context) -> list[Candidate]:
        data = proposals.data
        if len(data.outputs) > 1:
            return proposals.networks()
        if proposals.given:
            arx = Plain(proposals.given)
        elif self.budget < HASTY:
            arx = Plain(proposals.searched[0])
        else:
            sample = excerpt(data, 6000)
            arx = Plain(union(Arx().build(sample, Context()).lag_table.values()), searched=len(sample))
            proposals = replace(proposals, hints=_nonlinear_lags(data, ctx, self.budget))
        states = [] if proposals.given else _state_spaces(data, proposals.starts, SHAPES)
        networks, sums = proposals.networks(), proposals.polynomials((3, 2), (20, 8, 40), rival=True)
        linear, neural = ([each for each in networks if (each.tier > Tier.LINEAR) == kind] for kind in (False, True))
        return [arx, *interleaved(_frictions(proposals), neural, states, sums, linear)]

    def tournaments(self, data: Recording, ctx: Context) -> Iterator[Tournament]:
        alone = list(super().tournaments(data, ctx))
        yield from alone
        if len(alone) > 1 and not self.lags:
            coupled = [
                each for each in _coupled(data, alone) if len(usable_rows(data, each.depth)) > 3 * each.regressors
            ]
            if coupled:
                yield Tournament(data, coupled)

    def finish(self, tournament: Tournament, budget: float, ctx: Context) -> Model:
        return elect(tournament, finalists(tournament.entries), budget, ctx)

    def assemble(self, data: Recording, tournaments: list[Tournament], models: list[Model]) -> Model:
        """Outputs are modelled apart or together, whichever validates better. If it is close, both are averaged."""
        if len(models) <= len(data.outputs):
            return super().assemble(data, tournaments, models)
        apart, together = super().assemble(data, tournaments[:-1], models[:-1]), models[-1]
        *alone, joint = (finalists(tournament.entries)[0] for tournament in tournaments)
        ratio, tie = joint.error / np.mean([entry.error for entry in alone]), 1.05 + joint.luck / 4
        if 1 / tie < ratio < tie and joint.error > EXACT:
            return Committee(profile=apart.profile, members=(apart, together))
        for tournament in tournaments[:-1] if ratio < 1 else tournaments[-1:]:
            for entry in tournament.reserves:
                entry.chosen = False
        return together if ratio < 1 else apart


def _nonlinear_lags(data: Recording, ctx: Context, budget: float) -> list[SignalLags]:
    try:
        return list(propose_lags(data, ctx, effort=0.07 * min(budget, 3)).values())
    except InputError:  # Too few rows for this search.
        return []


def _frictions(proposals: Proposals) -> list[Candidate]:
    if proposals.given or not proposals.smooth:
        return []
    own = {proposals.data.outputs[0]: [1, 2]}
    return [Friction({name: [first + 1] for name, first in start.items()} | own) for start in proposals.starts]


def _state_spaces(
    data: Recording, starts: list[dict[str, int]], shapes: Sequence[tuple[int, int, bool]]
) -> list[Candidate]:
    if len(data.segments()) > MAX_SEGMENTS:
        return []
    each = [
        States(windows(start, 0), order, units, static=static, outputs=len(data.outputs))
        for start in starts
        for order, units, static in shapes
    ]
    return [states for states in each if states.size <= MAX_WEIGHTS]


def _coupled(data: Recording, alone: list[Tournament]) -> list[Candidate]:
    """Models in which every output reads the others' past, or shares their states."""
    count, inputs = len(data.outputs), [name for name in data.inputs if np.nanstd(data[name]) > 0]
    found = union(tournament.seeds[0].lags for tournament in alone)
    starts = {name: max(found.get(name, [0])[0] - 1, 0) for name in inputs}
    lags = [
        windows(starts, width) | windows(dict.fromkeys(data.outputs, 1), order - 1)
        for order, width in ((2, 2), (1, 1), (4, 4), (10, 2), (2, 6))
    ]
    plain = [Plain(each, count) for each in lags]
    networks = [Network(each, units, ramps=True, outputs=count) for each in lags[:3] for units in (0, 6)]
    states = _state_spaces(data, [starts], [(n, units, False) for units in (6, 0) for n in (count + 2, count)])
    return [*plain[:4], *interleaved(states, [each for each in networks if each.size <= MAX_WEIGHTS], plain[4:])]
