"""The settings of a migration, and the method that they choose."""

from __future__ import annotations

from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.params import Params
from modeshift.core.prediction import align
from modeshift.core.screening import screen
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.migration import default, evolution
from modeshift.migration.model import Wrapper
from modeshift.migration.pretuning import Steered
from modeshift.migration.profiles import in_mode
from modeshift.migration.refinement import MEMORY, fit_refinement
from modeshift.migration.slope_bias import fit_slope_bias
from modeshift.migration.tuning import fine_tune, iosbc, retune

SEARCHES = {
    "iosbc-de": evolution.differential_evolution,
    "iosbc-ga": evolution.genetic_algorithm,
    "iosbc-pso": evolution.particle_swarm,
}


class Migrator(Params):
    method: Literal[
        "default", "iosbc-de", "iosbc-ga", "iosbc-pso", "slope-bias", "fine-tune", "sequential", "parallel", "pretune"
    ] = Field(
        "default",
        description=(
            "default adapts gain, offset, speed and dead time as far as the rows support. iosbc-de is the paper's "
            "method. sequential and parallel give a model that learns online. pretune fits one model to several modes."
        ),
    )
    rows: int | None = Field(
        None, ge=3, description="Migrate from only this many first rows, and judge on the rest. Empty: use them all."
    )
    conditions: dict[str, float] = Field(
        {}, description='pretune: the mode to make a model for, such as {"Ma": 0.88}. It needs no data.'
    )
    bound: float = Field(0.01, gt=0, le=10, description="IOSBC: how far a slope may be from 1, and a bias from 0.")
    population: int = Field(80, ge=5, le=1000, description="IOSBC: members of the population.")
    generations: int = Field(80, ge=1, le=10_000, description="IOSBC: generations of the search.")
    memory: int = Field(MEMORY, ge=10, description="sequential and parallel: about how many rows are remembered.")

    def migrate(self, parent: Model, data: Recording, ctx: Context | None = None) -> Model:
        """A model of the mode that `data` comes from, with no judging. Spikes in the outputs are taken out."""
        data = screen(align(parent, data))[0]
        if isinstance(parent, Steered) and set(parent.names) <= set(data.conditions):
            parent = parent.at(data.conditions)
        with np.errstate(all="ignore"):  # Trial runs may diverge; they are then passed over.
            return in_mode(self._fit(parent, data, ctx or Context()), data)

    def _fit(self, parent: Model, data: Recording, ctx: Context) -> Wrapper:
        match self.method:
            case "default":
                return default.migrate(parent, data, ctx)
            case "slope-bias":
                return fit_slope_bias(parent, data, ctx)
            case "sequential" | "parallel":
                return fit_refinement(parent, data, sequential=self.method == "sequential", memory=self.memory)
            case "fine-tune":
                return retune(parent, data, fine_tune, ctx)
            case "pretune":
                raise InputError("Pre-tuning takes several modes; call `modeshift.migration.pretuning.pretune`.")
        search = SEARCHES[self.method]
        tuner = partial(iosbc, search=search, bound=self.bound, size=self.population, generations=self.generations)
        return retune(parent, data, tuner, ctx)
