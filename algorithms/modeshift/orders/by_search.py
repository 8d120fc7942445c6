"""The default method as a user gets it: the search, checked mode by mode and by free runs, and how sure it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import usable_rows
from modeshift.core.result import Table
from modeshift.data.mending import bridge_gaps
from modeshift.data.recording import Recording
from modeshift.orders.comparison import RUN, Proposal, compare, winner
from modeshift.orders.cost import Cost
from modeshift.orders.descent import Finding
from modeshift.orders.figures import delay_profiles
from modeshift.orders.outcome import TRUSTED, Certainty, Choice, Outcome, spell
from modeshift.orders.sample import MAX_ROWS, Sample, Term, affordable_depth, standardise
from modeshift.orders.search import search

MAX_MODES = 12
MIN_MODE_ROWS = 100
MODES_DIFFER = 0.1
"""How much the logarithm of the error must fall, when each mode has a model of its own."""
FEW_ROWS = 100
FEW_CHANGES = 50
USUAL_DEPTH = 40
SHIFTS = range(-4, 5)


def by_search(data: Recording, modes: dict[str, Recording], ctx: Context, max_lag: int | None) -> Outcome:
    """`modes` are the parts of `data`, by name."""
    outcome = Outcome(data)
    if _depth(bridged := bridge_gaps(data), max_lag) > _depth(data, max_lag):
        filled = np.isnan(data.values).sum() - np.isnan(bridged.values).sum()
        message = f"{filled:,} missing cell(s) were estimated for the search, as they left few unbroken stretches."
        outcome = Outcome(bridged)
        outcome.warn("gaps", f"{message} A fit uses only the rows that have every lag.")
        data, modes = bridged, {name: bridge_gaps(mode) for name, mode in modes.items()}
    modes = _searchable(modes, max_lag or 0)
    middle = 0.35 if modes else 0.7
    findings = search(data, ctx.part(0, middle), max_lag=max_lag)
    by_mode = {}
    for number, (name, mode) in enumerate(modes.items()):
        part = ctx.part(middle, 0.7).part(number / len(modes), (number + 1) / len(modes))
        by_mode[name] = search(mode, part, max_lag=max_lag, effort=1 / len(modes))
    differing = [o for o in findings if modes and _differ(data, findings[o], modes, [f[o] for f in by_mode.values()])]

    def check(output: str) -> tuple[dict[str, Proposal], dict[str, dict[int, float]]]:
        if output in differing:
            return {}, {}
        return compare(findings[output]), _delay_profiles(findings[output])

    checks = dict(zip(findings, ctx.part(0.7, 1).map(check, findings, "Checking by free runs"), strict=True))
    for output, finding in findings.items():
        if output in differing:
            outcome.choices[output] = _merge([_choices(found[output]) for found in by_mode.values()])
            message = f"'{output}' behaves differently in each mode, so its lags were found mode by mode."
            outcome.warn("modes-differ", f"{message} Fit each mode on its own, or migrate a model.")
        else:
            outcome.choices[output] = _choices(finding)
            _weigh(outcome, output, finding, checks[output][0])
        _note_limits(outcome, output, finding)
    _tabulate(outcome, by_mode, {output: proposals for output, (proposals, _) in checks.items()})
    if profiles := {output: curves for output, (_, curves) in checks.items() if curves}:
        outcome.figures.append(delay_profiles(profiles))
    return outcome


def _depth(data: Recording, max_lag: int | None) -> int:
    """How far back the gaps in `data` let a search look, up to what is wanted."""
    return affordable_depth(data, max_lag or USUAL_DEPTH, enough=1000)


def _choices(finding: Finding) -> dict[str, Choice]:
    """A signal's lags are as sure as the closest rival that changes them is far behind."""
    sample, choices = finding.best.sample, {}
    rivals = [(margin, sample.named(terms)) for terms, margin in sorted(finding.rivals.items(), key=lambda r: r[1])]
    flat = sample.changes < min(FEW_CHANGES, len(sample.rows) / 2) and finding.best.error > 1e-3 * sample.novelty
    thorough = finding.settled and len(sample.rows) >= FEW_ROWS

    def certainty(margins: list[float]) -> Certainty:
        margin = min(margins, default=np.inf if finding.settled else 0)
        return "sure" if margin >= 1.5 and thorough else "likely" if margin >= 0.5 else "unsure"

    for column, (name, lags) in enumerate(finding.lags.items()):
        others = [(margin, theirs[name]) for margin, theirs in rivals if theirs[name] != lags]
        level = certainty([margin for margin, _ in others])
        delay_level = certainty([margin for margin, theirs in others if theirs[:1] != lags[:1]])
        if flat or (sample.is_input(column) and not sample.moves(column)):
            level = delay_level = "undecided"
        choices[name] = Choice(lags, level, delay_level, others[0][1] if others and level != "sure" else None)
    return choices


def _weigh(outcome: Outcome, output: str, finding: Finding, proposals: dict[str, Proposal]) -> None:
    """Give way to a proposal that runs freely much better, and warn if none runs well."""
    chosen, choices = winner(proposals), outcome.choices[output]
    outcome.record("chosen", output, chosen)
    outcome.record("free_run_error", output, {name: proposal.error for name, proposal in proposals.items()})
    for name, lags in finding.best.sample.named(proposals[chosen].terms).items():
        found = choices[name]
        if lags == found.lags or found.certainty == "undecided":
            choices[name] = replace(found, lags=lags)
        else:
            same_delay = lags[:1] == found.lags[:1]
            choices[name] = Choice(lags, "unsure", found.delay_certainty if same_delay else "unsure", found.lags)
    if proposals[chosen].error > 0.5 and any(choice.lags for name, choice in choices.items() if name != output):
        message = f"With these lags, a free run explains less than half of the variance of '{output}'."
        outcome.warn("unexplained", f"{message} An input may be missing.", "fair", message)


def _note_limits(outcome: Outcome, output: str, finding: Finding) -> None:
    rows, total = len(finding.best.sample.rows), len(usable_rows(outcome.data, 0))
    outcome.record("searched", output, {"rows": min(rows, total), "of": total, "max_lag": finding.scope.reach})
    if any(finding.scope.reach in choice.lags for choice in outcome.choices[output].values()):
        message = f"A lag of '{output}' is at the limit of the search, {finding.scope.reach} samples."
        outcome.warn("lag-limit", f"{message} Raise max_lag, or give longer unbroken stretches.", "fair", message)
    if finding.spikes:
        message = f"{finding.spikes} isolated spike(s) in '{output}' were left out of the search."
        outcome.warn("spikes", f"{message} A model fitted to this data will still see them.")
    if rows < FEW_ROWS:
        outcome.warn("few-rows", f"The search had fewer than {FEW_ROWS} rows, so weak lags may be missed.", "fair")


def _delay_profiles(finding: Finding) -> dict[str, dict[int, float]]:
    """For each input that matters, the RMS error with all of its lags shifted, as a multiple of the error as found."""
    profiles: dict[str, dict[int, float]] = {}
    best, floor = finding.best, Cost(finding.best.sample).floor / 100
    for column, (name, lags) in enumerate(finding.lags.items()):
        if lags and best.sample.is_input(column) and best.sample.moves(column):
            profiles[name] = curve = {}
            for shift in (s for s in SHIFTS if lags[0] + s >= 0 and lags[-1] + s <= best.sample.depth):
                terms = tuple(Term(c, lag + shift * (c == column)) for c, lag in best.terms)
                error = best.moved(terms).fitted(5).error if shift else best.error
                curve[lags[0] + shift] = float(np.sqrt((error + floor) / (best.error + floor)))
    return profiles


def _searchable(modes: dict[str, Recording], depth: int) -> dict[str, Recording]:
    """The largest of the modes that can be searched alone, if there are several."""
    rows = {name: usable_rows(mode, max(depth, 2)) for name, mode in modes.items()}
    able = [n for n in modes if len(rows[n]) >= MIN_MODE_ROWS and np.ptp(modes[n].y[rows[n]], axis=0).all()]
    largest = sorted(able, key=lambda name: -len(rows[name]))[:MAX_MODES]
    return {name: modes[name] for name in able if name in largest and len(able) > 1}


def _differ(data: Recording, pooled: Finding, modes: dict[str, Recording], findings: Sequence[Finding]) -> bool:
    """Whether the modes have different delays, or one model for all does clearly worse than one for each."""
    for name in data.inputs:
        choices = [_choices(finding)[name] for finding in findings]
        if len({choice.lags[0] for choice in choices if choice.lags and choice.delay_certainty in TRUSTED}) > 1:
            return True
    column, losses = pooled.best.sample.output, []
    for mode, own in zip(modes.values(), (finding.best for finding in findings), strict=True):
        scaled = standardise(mode, like=data)
        sample = Sample.draw(scaled, data.names[column], own.sample.depth, MAX_ROWS)
        error = np.mean(replace(pooled.best, sample=sample).run()[0] ** 2) / np.nanvar(scaled.values[:, column])
        cost = Cost(own.sample)
        losses.append(cost.misfit(float(error)) + Cost(pooled.best.sample).complexity(pooled.best) - cost(own))
    return bool(np.mean(losses) > MODES_DIFFER)


def _merge(by_mode: list[dict[str, Choice]]) -> dict[str, Choice]:
    """The lags that most modes have, and any that one is fairly sure of. A signal that most use is never lost."""
    merged, rank = {}, get_args(Certainty).index
    for name in by_mode[0]:
        choices = [mode[name] for mode in by_mode if mode[name].certainty != "undecided"] or [by_mode[0][name]]
        votes = Counter(lag for choice in choices for lag in choice.lags)
        kept = {lag for c in choices for lag in c.lags if c.certainty in TRUSTED or 2 * votes[lag] > len(choices)}
        sets, delays = {tuple(c.lags) for c in choices}, {tuple(c.lags[:1]) for c in choices}
        merged[name] = Choice(
            sorted(kept or (votes if 2 * sum(bool(c.lags) for c in choices) > len(choices) else ())),
            "varies" if len(sets) > 1 else max((c.certainty for c in choices), key=rank),
            "varies" if len(delays) > 1 else max((c.delay_certainty for c in choices), key=rank),
        )
    return merged


def _tabulate(
    outcome: Outcome, by_mode: dict[str, dict[str, Finding]], proposals: dict[str, dict[str, Proposal]]
) -> None:
    names = outcome.data.names
    rows: list[list[object]]
    if by_mode:
        lags = {mode: {output: f.lags for output, f in findings.items()} for mode, findings in by_mode.items()}
        outcome.values["lags_by_mode"] = lags
        rows = [[output, mode, *map(spell, lags[mode][output].values())] for output in proposals for mode in lags]
        outcome.tables.append(Table(title="Lags in each mode alone", columns=["Output", "Mode", *names], rows=rows))
    rows = [
        [
            output,
            name + " (chosen)" * (name == outcome.values["chosen"][output]),
            proposal.error,
            *(spell([lag for c, lag in proposal.terms if c == column]) for column in range(len(names))),
        ]
        for output, rivals in proposals.items()
        for name, proposal in rivals.items()
    ]
    searched = min(outcome.values["searched"].values(), key=lambda about: about["rows"])
    caption = (
        "The search's lags stand unless others beat them by over 0.02 and a fifth of their error. That is the variance "
        f"of the misses in free runs of up to {RUN} steps, as a share of the output's, on blocks left out of a refit. "
        "The lags and first weights were chosen on these rows too, so this is no score for a model. The search tried "
        f"lags up to {searched['max_lag']}, on {searched['rows']:,} of {searched['of']:,} complete rows."
    )
    if rows:
        columns = ["Output", "Proposal", "Free-run error", *names]
        outcome.tables.append(Table(title="Proposals compared", columns=columns, rows=rows, caption=caption))
