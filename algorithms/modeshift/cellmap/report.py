"""A cell map in words, values and tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from modeshift.cellmap import figures
from modeshift.cellmap.attractors import stays_near
from modeshift.cellmap.basins import Basins, Branch
from modeshift.cellmap.choice import CellFunction
from modeshift.cellmap.classes import Classes
from modeshift.cellmap.forecast import Forecast
from modeshift.cellmap.model import ArmaxModel, PolynomialModel
from modeshift.cellmap.orbits import Orbit
from modeshift.cellmap.risk import RUNS, Risk
from modeshift.core.cautions import outside
from modeshift.core.result import Grade, NextStep, Notice, Result, Table
from modeshift.data.recording import Array, Recording
from modeshift.evaluation.checks import check_data

MIN_AGREEMENT = 0.9
MIN_FIT = 50
MIN_COVERAGE = 0.88
MOST_NAMED = 3


def summarise(basins: Basins, function: CellFunction, judged: Forecast, risk: Risk | None) -> Result:
    data, grid = basins.plane.data, basins.grid
    found = [_orbit_values(data, a.orbit) | {"share": a.share} for a in basins.attractors]
    count = len(basins.accepted)
    for values, escape in zip(found, risk.escapes if risk else (), strict=False):
        values |= {"risk": escape.probability, "mean_samples_to_limit": escape.mean_samples}
    for values, attractor in zip(found[count:], basins.attractors[count:], strict=True):
        values["reason"] = attractor.objection
    warnings = [Notice(code=code, message=message) for code, message in _warnings(basins, function, judged, risk)]
    codes = {notice.code for notice in warnings}
    grade: Grade = "poor" if not count or codes & {"reduction", "feedback"} else "fair" if codes else "good"
    result = Result(
        verdict=_verdict(basins, risk, codes),
        grade=grade,
        values={
            "attractors": found[:count],
            "unsupported_attractors": found[count:],
            "held": dict(zip(data.inputs, basins.u, strict=True)),
            "cell_function": function.model.describe(),
            "grid": {"axes": basins.plane.labels, "low": grid.low, "high": grid.high, "shape": grid.shape},
            "steps": basins.steps,
            "shares": {
                "leaving": basins.fates.probability[:, -1].mean(),
                "boundary": basins.fates.boundary.mean(),
                "no_data": 1 - basins.backed.mean(),
            },
            "reduced": not basins.plane.exact,
            "agreement": basins.agreement,
            "band_coverage": dict(zip(data.outputs, judged.coverage, strict=True)),
        },
        scores=judged.scores,
        warnings=warnings,
        figures=figures.basin_figures(basins) + ([figures.risk_figure(basins, risk)] if risk else []),
        tables=[_attractor_table(basins, function, risk)],
        next_steps=[NextStep(label="Check on other data", plugin="evaluate", same_data=False, with_model=True)],
    )
    if isinstance(function.model, ArmaxModel):
        rows = [[term, *row] for term, row in function.model.equation.items()]
        caption = "Each output at step k is the sum of these terms, in the data's units. e is a past prediction error."
        result.tables.append(Table(title="ARMAX", columns=["Term", *data.outputs], rows=rows, caption=caption))
    return result


def sweep_values(data: Recording, name: str, values: Array, branches: list[Branch]) -> dict[str, Any]:
    found = [[_orbit_values(data, b.orbit) for b in branches if b.value == v and not b.objection] for v in values]
    return {"input": name, "values": values, "attractors": found}


def class_values(classes: Classes, judged: Forecast) -> dict[str, Any]:
    each = zip(classes.names, classes.centres, classes.radii, strict=True)
    return {
        "classes": [
            {"name": name, "centre": dict(zip(classes.data.outputs, centre, strict=True)), "radius": radius}
            for name, centre, radius in each
        ],
        "class_moves": classes.moves,
        "class_prediction": judged.classes,
        "eps": classes.eps,
        "explained": classes.projection.explained,
    }


def class_table(classes: Classes, judged: Forecast) -> Table:
    projection, scored = classes.projection, judged.classes
    rows = [
        [name, int(np.sum(classes.labels == i)), *classes.centres[i], radius, _percent(moves[i] / max(moves.sum(), 1))]
        for i, (name, radius, moves) in enumerate(zip(classes.names, classes.radii, classes.moves, strict=True))
    ]
    caption = (
        f"Radii are in standard deviations, on {projection.axes.shape[1]} principal component(s) that hold "
        f"{projection.explained:.0%} of the variance. "
    )
    if len(rows) > 1:
        caption += (
            f"The next sample's class is predicted right in {scored['right']:.1%} of rows (repeating the last class: "
            f"{scored['right_by_repeating']:.1%}), with an RMSE of {scored['rmse']:.3g} between centres."
        )
    else:
        caption += "The outputs do not fall into separate classes; the map does not depend on that."
    columns = ["Class", "Rows", *_output_labels(classes.data), "Radius", "Stays for the next sample"]
    return Table(title="Pattern classes", columns=columns, rows=rows, caption=caption)


def _orbit_values(data: Recording, orbit: Orbit) -> dict[str, Any]:
    places = {"centre": orbit.centre, "low": orbit.box[0], "high": orbit.box[1]}
    return {key: dict(zip(data.outputs, row, strict=True)) for key, row in places.items()} | {"period": orbit.period}


def _attractor_table(basins: Basins, function: CellFunction, risk: Risk | None) -> Table:
    plane = basins.plane
    columns = ["Attractor", "Kind", *_output_labels(plane.data), "Share of the map", "Borne out by the data"]
    rows = [
        [number, _kind(orbit), *orbit.centre, _percent(share), f"No: {objection}" if objection else "Yes"]
        for number, (orbit, share, objection) in enumerate(basins.attractors, 1)
    ]
    if risk:
        columns += [f"Risk within {risk.horizon:,} samples", "Mean samples to a limit"]
        cells = [[_chance(e.probability), e.mean_samples or "too rare to tell"] for e in risk.escapes]
        rows = [row + more for row, more in zip(rows, cells + [[None, None]] * len(rows), strict=False)]
    caption = (
        f"Cell function: {function.model.describe()}. The map has {basins.grid.size:,} cells"
        f"{'' if plane.exact else ', on a reduced state'}, and agrees with runs of the whole model from "
        f"{basins.agreement:.0%} of the recorded states tried."
    )
    if plane.data.inputs:
        caption += f" Held: {_place(plane.data, plane.data.inputs, basins.u, most=len(basins.u))}."
    return Table(title="Attractors", columns=columns, rows=rows, caption=caption)


def _verdict(basins: Basins, risk: Risk | None, codes: set[str]) -> str:
    data, accepted = basins.plane.data, basins.accepted
    held = f"With {_place(data, data.inputs, basins.u)} held" if data.inputs else "Left alone"
    if not basins.ends.isolated:
        return f"{held}, nothing attracts the model: where it ends depends on where it starts, as with an integrator."
    if not accepted:
        if not basins.attractors:
            return f"{held}, no attractor was found: the model drifts or runs away."
        orbit, _, objection = basins.attractors[0]
        place = _place(data, data.outputs, orbit.centre)
        return f"{held}, the data shows no attractor. The model has one at {place}, but {objection}."
    places = [
        f"{_kind(a.orbit)} {'at' if a.orbit.steady else 'around'} {_place(data, data.outputs, a.orbit.centre)}"
        + f" ({a.share:.0%} of the map)" * (len(accepted) > 1)
        for a in accepted[:MOST_NAMED]
    ]
    count = "one attractor" if len(accepted) == 1 else f"{len(accepted)} attractors"
    sentence = f"{held}, the plant has {count} in the recorded range: {'; '.join(places)}."
    if risk:
        worst = _chance(max(escape.probability for escape in risk.escapes))
        origin = "it" if len(accepted) == 1 else "the riskiest"
        sentence += f" From {origin}, the risk of passing a limit within {risk.horizon:,} samples is {worst}."
    if "reduction" in codes:
        return f"{sentence} Do not use the basins: they fail their check."
    return sentence + " Read the warnings before you act on this." * bool(codes)


def _warnings(basins: Basins, function: CellFunction, judged: Forecast, risk: Risk | None) -> Iterator[tuple[str, str]]:
    plane, accepted = basins.plane, basins.accepted
    data = plane.data
    if basins.agreement < MIN_AGREEMENT:
        advice = "Use more cells." if plane.exact else "Fit a model with fewer outputs or lags, or let c-gcm fit one."
        yield "reduction", f"The map is right for only {basins.agreement:.0%} of the recorded states tried. {advice}"
    for orbit, _, objection in basins.attractors[len(accepted) :]:
        place = _place(data, data.outputs, orbit.centre)
        yield "unsupported-attractor", f"The model settles at {place}. That is not reported, as {objection}."
    for channel, value in zip(plane.model.profile.inputs, basins.u, strict=True):
        if outside(channel, value):
            trained = f"{channel.low:.6g} to {channel.high:.6g}"
            yield "extrapolation", f"'{channel.name}' is held at {value:.6g}, outside its training range ({trained})."
    if len(accepted) == 1:
        if not stays_near(plane, accepted[0].orbit, basins.u, basins.steps):
            yield (
                "interpolation",
                "The data never stays at this attractor; the model places it between recorded states.",
            )
        # With several attractors or a cycle, a free run is expected to lose track.
        fit = np.mean([s.fit or 0 for s in judged.scores[: len(data.outputs)]])
        if accepted[0].orbit.steady and data.inputs and fit < MIN_FIT:
            weak = f"In free run the cell function fits {fit:.0f}% of the {judged.scores[0].rows} rows"
            yield "weak-model", f"{weak}: much besides these inputs moves the plant, so the place is rough."
    if accepted and 3 * basins.steps > len(data):
        yield "slow", "The model takes longer to settle than the data lasts. The plant may not settle at all."
    if risk and len(accepted) > 1 and not isinstance(plane.model, PolynomialModel):
        advice = "Compare with a run in which c-gcm fits its own."
        yield "risk", f"A model fitted for free runs may understate how often noise changes the basin. {advice}"
    if function.doubt:
        yield "linear", f"{function.doubt}, and a linear function never has more than one attractor."
    if judged.coverage.mean() < MIN_COVERAGE:
        yield "band", f"The 95% band holds only {judged.coverage.mean():.0%} of later rows: the errors have grown."
    if data.inputs and function.armax:
        yield from ((found.notice.code, found.notice.message) for found in check_data(data))


def _kind(orbit: Orbit) -> str:
    if orbit.period is None:
        return "irregular motion"
    return "a steady state" if orbit.steady else f"a cycle of {orbit.period} samples"


def _place(data: Recording, names: Sequence[str], values: Array, most: int = MOST_NAMED) -> str:
    """Values to about a thousandth of their signals' ranges."""

    def one(name: str, value: float) -> str:
        span = np.nanmax(data[name]) - np.nanmin(data[name])
        rounded = round(value, 2 - int(np.floor(np.log10(span)))) if span else value
        return f"{name} = {rounded + 0.0:.10g} {data.signal(name).unit or ''}".rstrip()

    shown = ", ".join(one(name, value) for name, value in zip(names[:most], values.tolist(), strict=False))
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def _output_labels(data: Recording) -> list[str]:
    return [data.signal(name).label for name in data.outputs]


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _chance(probability: float) -> str:
    """With no exit in n runs, the probability is below 3 / n at 95% confidence."""
    return _percent(probability) if probability else f"below {3 / RUNS:.1%}"
