"""Fitting a NARX network."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from modeshift.core.composite import PerOutput
from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.core.lags import Lags, SignalLags, lags_by_output
from modeshift.core.model import Model
from modeshift.core.profile import Profile
from modeshift.data.recording import Recording
from modeshift.narx.backprop import train_plain
from modeshift.narx.proposals import Proposals
from modeshift.narx.search import Tournament


class NarxBp(Estimator):
    """Neural networks on lagged inputs and outputs."""

    lags: Lags | SignalLags | None = Field(
        None, description='Exact lags, such as {"level": [1, 2], "valve": [4]}, or one such table for each output.'
    )
    hidden: int | None = Field(None, ge=1, le=64, description="Hidden units. Empty: chosen from the data.")
    method: Literal["simulation", "paper"] = Field(
        "simulation",
        description="simulation trains on free-run error; paper is per-sample back-propagation of one-step error.",
    )
    rate: float = Field(0.01, gt=0, le=1, description="The paper's learning rate.")
    epochs: int = Field(300, ge=1, le=100_000, description="The paper's method stops after this many passes.")
    goal: float = Field(1e-6, ge=0, description="The paper's method stops once its global error is below this.")

    def build(self, data: Recording, ctx: Context) -> Model:
        given = lags_by_output(self.lags, data) if self.lags else {}
        singles = {name: data.select(data.inputs, [name]) for name in data.outputs}
        if self.method == "paper":
            tables = [given.get(name) or Proposals(single).found for name, single in singles.items()]
            lags = {name: sorted({lag for table in tables for lag in table.get(name, [])}) for name in data.names}
            return train_plain(data, lags, ctx, hidden=self.hidden, rate=self.rate, epochs=self.epochs, goal=self.goal)
        members = []
        for i, (name, single) in enumerate(singles.items()):
            own = {k: v for k, v in given.get(name, {}).items() if k in single.names}
            tournament = Tournament(single, Proposals(single, own).networks(self.hidden))
            members.append(tournament.play(2.5, ctx.part(i / len(singles), (i + 1) / len(singles))))
        return members[0] if len(members) == 1 else PerOutput(profile=Profile.of(data), members=members)
