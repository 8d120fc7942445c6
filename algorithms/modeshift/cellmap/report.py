"""A cell map as values and tables."""

from __future__ import annotations

from typing import Any

import numpy as np

from modeshift.cellmap import figures
from modeshift.cellmap.basins import Basins, Branch
from modeshift.cellmap.choice import CellFunction
from modeshift.cellmap.classes import Classes
from modeshift.cellmap.forecast import Forecast
from modeshift.cellmap.model import ArmaxModel
from modeshift.cellmap.orbits import Orbit
from modeshift.cellmap.risk import Risk
from modeshift.cellmap.verdict import chance, conclude, kind, place
from modeshift.core.result import NextStep, Result, Table
from modeshift.data.recording import Array, Recording


def summarise(basins: Basins, function: CellFunction, judged: Forecast, risk: Risk | None) -> Result:
    data, grid = basins.plane.data, basins.grid
    found = [_orbit_values(data, a.orbit) | {"share": a.share} for a in basins.attractors]
    count = len(basins.accepted)
    for values, escape in zip(found, risk.escapes if risk else (), strict=False):
        values |= {"risk": escape.probability, "mean_samples_to_limit": escape.mean_samples}
    for values, attractor in zip(found[count:], basins.attractors[count:], strict=True):
        values["reason"] = attractor.objection
    verdict, grade, warnings = conclude(basins, function, judged, risk)
    result = Result(
        verdict=verdict,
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
        [name, int(np.sum(classes.labels == i)), *classes.centres[i], radius, f"{moves[i] / max(moves.sum(), 1):.1%}"]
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
        [number, kind(orbit), *orbit.centre, f"{share:.1%}", f"No: {objection}" if objection else "Yes"]
        for number, (orbit, share, objection) in enumerate(basins.attractors, 1)
    ]
    if risk:
        columns += [f"Risk within {risk.horizon:,} samples", "Mean samples to a limit"]
        cells = [[chance(e.probability), e.mean_samples or "too rare to tell"] for e in risk.escapes]
        rows = [row + more for row, more in zip(rows, cells + [[None, None]] * len(rows), strict=False)]
    caption = (
        f"Cell function: {function.model.describe()}. The map has {basins.grid.size:,} cells"
        f"{'' if plane.exact else ', on a reduced state'}, and agrees with runs of the whole model from "
        f"{basins.agreement:.0%} of the recorded states tried."
    )
    if plane.data.inputs:
        caption += f" Held: {place(plane.data, plane.data.inputs, basins.u, most=len(basins.u))}."
    return Table(title="Attractors", columns=columns, rows=rows, caption=caption)


def _output_labels(data: Recording) -> list[str]:
    return [data.signal(name).label for name in data.outputs]
