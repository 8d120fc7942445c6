"""Whether a migration helped: it is judged beside the unchanged model and fresh fits, on rows that none of them saw."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.core.model import Model
from modeshift.core.prediction import align, predict
from modeshift.core.profile import stat
from modeshift.core.result import PARTLY_TRAINING, NextStep, Notice, Result
from modeshift.data.overlap import repeats
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.evaluation.checks import check_data
from modeshift.evaluation.judge import add_responses, judge
from modeshift.evaluation.verdict import verdict
from modeshift.linear.arx import Arx
from modeshift.migration.conclusion import (
    LINEAR,
    MIGRATED,
    NETWORK,
    UNCHANGED,
    advantage,
    ask_for_other_data,
    ask_for_rows,
    conclude,
)
from modeshift.migration.curve import add_curve
from modeshift.migration.migrator import Migrator
from modeshift.migration.model import root_of
from modeshift.migration.response import Response
from modeshift.narx.narx_bp import NarxBp

HELD_OUT = 0.3
LEAST_JUDGED = 25
NETWORK_BUDGET = 0.25
"""Of a usual fit's work, which would take most of the wait."""
FAR_OFF = 20
NARROW = 0.2
"""An input hardly moved if it covered less than this share of the base's deviation."""


def fresh_fit(estimator: Estimator, data: Recording, ctx: Context) -> Model | None:
    """None if the rows are too few or too still."""
    with contextlib.suppress(InputError):
        estimator.check(data)
        return estimator.build(data, ctx)
    return None


def later(data: Recording, first: int, warmup: int) -> tuple[Recording, int]:
    """The rows from `first` on, after up to `warmup` earlier ones as their history; and how many those are."""
    warmup = min(warmup, first)
    return data.take(slice(first - warmup, None)), warmup


def _hide(result: Result, names: list[str]) -> None:
    """Leave to the legend the traces that would flatten all the others."""
    for figure in result.figures:
        if far := [trace for trace in figure.data if trace.get("name") in names]:
            figure.caption += " Greyed names in the legend are far off; click one to show it."
            for trace in far:
                trace["visible"] = "legendonly"


@dataclass(frozen=True)
class Proof:
    settings: Migrator
    parent: Model
    data: Recording
    test: Recording | None

    def result(self, ctx: Context) -> Result:
        data, rows = self.data, self.settings.rows
        if rows and not self.test and rows >= len(data):
            raise InputError(f"rows is {rows:,}, which leaves none of the {len(data):,} rows to judge on.")
        used = data.take(slice(rows))
        model = self.settings.migrate(self.parent, used, ctx.part(0, 0.15))
        part = ctx.part(0.15, 0.8)
        result = self._compare(model, used, part) if self.test or rows else self._hold_out(model, part)
        still = self._still(used)
        judged = result.scores[0].count * (result.scores[0].rows != "training")
        if result.scores[0].rows == PARTLY_TRAINING:
            ask_for_other_data(result)
        elif judged < self._needed:
            whole = self._needed / HELD_OUT - np.isfinite(data.values).all(axis=1).sum()
            ask_for_rows(result, judged, self._needed, self._needed - judged if self.test or rows else whole)
        else:
            conclude(result, [name for name in self._still(self.test or data) if name in still])
            training = data if self.test else data.split_in_time(1 - HELD_OUT)[0]
            self._draw_curve(result, training, ctx.part(0.8, 1))
        add_responses(result, {MIGRATED: model, UNCHANGED: self.parent})
        result.model = model
        result.values |= {"method": self.settings.method, "structure": model.describe(), "rows_used": len(used)}
        if still:
            message = f"{quoted(still)} hardly moved in the new rows, so the base model's response stands in."
            result.warnings.append(Notice(code="poor-excitation", message=message))
        result.next_steps.append(
            NextStep(label="Check on other data", plugin="evaluate", same_data=False, with_model=True)
        )
        return result

    @cached_property
    def _needed(self) -> int:
        """Enough rows to judge on: twice the time that the base takes to answer a step."""
        with np.errstate(all="ignore"):
            response = Response.of(root_of(self.parent))
        answers = (response.shares * (response.dead_times + response.rise_times)).sum(axis=1)
        return max(LEAST_JUDGED, round(2 * answers.max()))

    def _hold_out(self, model: Model, ctx: Context) -> Result:
        early = self.data.split_in_time(1 - HELD_OUT)[0]
        try:
            trial = self.settings.migrate(self.parent, early, ctx.part(0, 0.2))
            result = self._compare(trial, early, ctx.part(0.2, 1))
        except InputError:  # Too few rows to split at all.
            return judge({MIGRATED: model}, self.data, rows="training", warmup=1, baselines={UNCHANGED: self.parent})
        result.figures[0].caption += " This is migrated from the earlier rows; the saved model uses them all."
        return result

    def _compare(self, model: Model, training: Recording, ctx: Context) -> Result:
        aside = replace(ctx, progress=lambda share, _: ctx.progress(share, "Fitting fresh models to compare with"))
        fresh = {
            LINEAR: fresh_fit(Arx(), training, aside.part(0, 0.1)),
            NETWORK: fresh_fit(NarxBp(budget=NETWORK_BUDGET), training, aside.part(0.1, 0.9)),
        }
        baselines = {UNCHANGED: self.parent} | {name: fit for name, fit in fresh.items() if fit}
        unseen, warmup = self._unseen(len(training), max(each.history for each in (model, *baselines.values())))
        rows = "test" if self.test else "held-out"
        if self.test and (repeats(unseen, training) or np.array_equal(unseen.values, training.values, equal_nan=True)):
            rows = PARTLY_TRAINING
        ctx.progress(0.9, f"Judging on the {rows} rows")
        result = judge({MIGRATED: model}, unseen, rows=rows, warmup=warmup, baselines=baselines)
        # Poor excitation is the base's to make up for, but feedback misleads a migration as it does a fit.
        findings = [finding for finding in check_data(training) if finding.notice.code == "feedback"]
        result.grade, result.verdict = verdict(predict(model, unseen, "free", warmup), rows, warmup, findings, [])
        result.warnings += [finding.notice for finding in findings]
        _hide(result, [name for name in baselines if advantage(result.scores, MIGRATED, name) > FAR_OFF])
        if unfitted := [name.lower() for name, fit in fresh.items() if not fit]:
            message = f"The rows are too few, or too still, for a {' or a '.join(unfitted)} to stand beside it."
            result.warnings.append(Notice(code="no-fresh-fit", message=message))
        return result

    def _unseen(self, first: int, warmup: int) -> tuple[Recording, int]:
        return (self.test, min(warmup, len(self.test) // 2)) if self.test else later(self.data, first, warmup)

    def _draw_curve(self, result: Result, training: Recording, ctx: Context) -> None:
        unseen, warmup = self._unseen(len(training), result.values["warmup"])
        methods = {
            MIGRATED: lambda rows: self.settings.migrate(self.parent, rows, Context(ctx.seed)),
            UNCHANGED: lambda rows: self.parent,
            LINEAR: lambda rows: fresh_fit(Arx(), rows, Context(ctx.seed)),
        }
        add_curve(result, methods, training, unseen, warmup, ctx)

    def _still(self, data: Recording) -> list[str]:
        """The inputs that hardly move."""
        narrow = np.nanstd(align(self.parent, data).u, axis=0) < NARROW * stat(self.parent.profile.inputs, "std")
        return list(compress(self.parent.inputs, narrow))
