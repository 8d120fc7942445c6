"""Fitting NARX networks."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.lags import lags_by_output
from modeshift.core.model import Model
from modeshift.core.result import Result
from modeshift.data.recording import Recording
from modeshift.narx.backprop import train_plain
from modeshift.narx.candidates import Candidate
from modeshift.narx.committee import elect
from modeshift.narx.proposals import Proposals, union
from modeshift.narx.search import Tournament
from modeshift.narx.searching import Searching
from modeshift.narx.standings import finalists


class NarxBp(Searching):
    """Neural networks on lagged inputs and outputs."""

    effort = 2.8

    hidden: int | None = Field(None, ge=1, le=64, description="Hidden units. Empty: chosen from the data.")
    method: Literal["simulation", "paper"] = Field(
        "simulation",
        description="simulation trains on free-run error; paper is per-sample back-propagation of one-step error.",
    )
    rate: float = Field(0.01, gt=0, le=1, description="The paper's learning rate.")
    epochs: int = Field(300, ge=1, le=100_000, description="The paper's method stops after this many passes.")
    goal: float = Field(1e-6, ge=0, description="The paper's method stops once its global error is below this.")

    def build(self, data: Recording, ctx: Context) -> Model:
        if self.method == "simulation":
            return super().build(data, ctx)
        given = lags_by_output(self.lags, data) if self.lags else {}
        lags = union(given.get(name) or Proposals(data.select(data.inputs, [name])).found for name in data.outputs)
        return train_plain(data, lags, ctx, hidden=self.hidden, rate=self.rate, epochs=self.epochs, goal=self.goal)

    def candidates(self, proposals: Proposals, ctx: Context) -> list[Candidate]:
        return proposals.networks(self.hidden)

    def shortlist(self, earlier: Tournament) -> list[Candidate]:
        """Once networks have beaten the linear models, all the work goes to networks."""
        least = finalists(earlier.entries, bold=True)[0].candidate.tier
        return [candidate for candidate in super().shortlist(earlier) if candidate.tier >= least]

    def finish(self, tournament: Tournament, budget: float, ctx: Context) -> Model:
        return elect(tournament, finalists(tournament.entries, bold=True), budget, ctx, widen=not self.hidden)

    def annotate(self, result: Result) -> None:
        if self.method == "simulation":
            super().annotate(result)
