"""Fitting one readable polynomial for each output."""

from __future__ import annotations

from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.result import Result
from modeshift.data.recording import quoted
from modeshift.errors import InputError
from modeshift.linear.arx import add_equations
from modeshift.narx.candidates import Candidate
from modeshift.narx.folds import size
from modeshift.narx.polynomial import MAX_DEGREE, Polynomial
from modeshift.narx.proposals import Proposals
from modeshift.narx.search import Tournament
from modeshift.narx.searching import Searching
from modeshift.narx.standings import EXACT, ranked
from modeshift.narx.training import WHOLE, refine

COUNTS = (12, 6, 24, 3, 40)
MAX_ROWS = 20_000


class PolyNarx(Searching):
    """Keeps the shortest polynomial whose cross-validated free run is as good as any."""

    effort = 2.0

    degree: int | None = Field(
        None, ge=1, le=MAX_DEGREE, description="The most lagged values in one product. Empty: chosen from the data."
    )
    terms: int | None = Field(
        None, ge=1, le=100, description="The most terms, besides the constant. Empty: chosen from the data."
    )

    def candidates(self, proposals: Proposals, ctx: Context) -> list[Candidate]:
        if len(outputs := proposals.data.outputs) > 1:
            raise InputError(f"A polynomial's lags cannot include another output ({quoted(outputs)}). Use narx-bp.")
        degrees = [self.degree] if self.degree else range(MAX_DEGREE, 0, -1)
        sums = proposals.polynomials(degrees, [self.terms] if self.terms else COUNTS, rival=False)
        if not sums:
            raise InputError("These signals and lags give too many terms to choose from. Lower the degree.")
        return sums

    def finish(self, tournament: Tournament, budget: float, ctx: Context) -> Model:
        best, *others = ranked(tournament.entries)
        enough = best.error * (1.01 + best.luck / 4)
        good = [best, *(e for e in others if len(e.fits) == len(best.fits) and e.error <= enough)]
        entry = min(good, key=lambda entry: sum(len(fit.model.weights()) for fit in entry.fits))
        entry.chosen = True
        # Terms chosen afresh on all the rows may simulate worse than terms that have been validated.
        fold = tournament.fold(None, MAX_ROWS)
        proven = min(entry.fits, key=lambda fit: size(fold.errors(fit.model)))
        assert proven.dynamics
        fresh, continued = entry.candidate.fit(fold, ctx.rng()), refine(proven.dynamics, fold, [WHOLE], steps=20)
        better = fresh.error <= 1.03 * continued.error + EXACT and not fold.runs_away(fresh.model)
        return (fresh if better or fold.runs_away(continued.model) else continued).model

    def annotate(self, result: Result) -> None:
        assert result.model
        sums = [each for each in (result.model, *result.model.parts) if isinstance(each, Polynomial)]
        equations = {
            each.outputs[0]: {name or "constant": c for name, c in zip(each.monomials, each.coefficients, strict=True)}
            for each in sums
        }
        result.values |= {"equations": {each.outputs[0]: each.equation for each in sums}}
        add_equations(result, equations)
        super().annotate(result)
