"""A cell map in words: what it shows, and what speaks against it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from modeshift.cellmap.attractors import stays_near
from modeshift.cellmap.basins import Basins
from modeshift.cellmap.choice import CellFunction
from modeshift.cellmap.forecast import Forecast
from modeshift.cellmap.model import PolynomialModel
from modeshift.cellmap.orbits import Orbit
from modeshift.cellmap.risk import RUNS, Risk
from modeshift.core.cautions import outside
from modeshift.core.result import Grade, Notice
from modeshift.data.recording import Array, Recording
from modeshift.evaluation.checks import Finding, check_data

MIN_AGREEMENT = 0.9
ROUGH, USELESS = 0.5, 1.5
"""A free run's RMSE, in deviations of the output."""
MAX_GROWTH = 1.5
MOST_NAMED = 3


def conclude(
    basins: Basins, function: CellFunction, judged: Forecast, risk: Risk | None
) -> tuple[str, Grade, list[Notice]]:
    """The verdict ends with the gravest doubt."""
    doubts = [*_map_doubts(basins), *_model_doubts(basins, function, judged, risk)]
    doubts.sort(key=lambda doubt: (doubt.ceiling != "poor", not doubt.verdict))
    notices, verdict = [doubt.notice for doubt in doubts], _facts(basins, risk)
    if not basins.accepted:
        advice = " Hold the inputs where the plant often ran." * (basins.usual is not None)
        return verdict + advice, "poor", notices
    if not doubts:
        return verdict, "good", notices
    notice, ceiling, caveat = doubts[0]
    return f"{verdict} {caveat or notice.message}", "poor" if ceiling == "poor" else "fair", notices


def _facts(basins: Basins, risk: Risk | None) -> str:
    data, accepted = basins.plane.data, basins.accepted
    held = f"With {place(data, data.inputs, basins.u)} held" if data.inputs else "Left alone"
    if not basins.ends.isolated:
        return f"{held}, nothing attracts the model: where it ends depends on where it starts, as with an integrator."
    if not basins.attractors:
        return f"{held}, no attractor was found: the model drifts or runs away."
    if not accepted:
        orbit, _, objection = basins.attractors[0]
        where = place(data, data.outputs, orbit.centre)
        return f"{held}, the data shows no attractor. The model has one at {where}, but {objection}."
    places = [
        f"{kind(a.orbit)} {'at' if a.orbit.steady else 'around'} {place(data, data.outputs, a.orbit.centre)}"
        + f" ({a.share:.0%} of the map)" * (len(accepted) > 1)
        for a in accepted[:MOST_NAMED]
    ]
    count = "one attractor" if len(accepted) == 1 else f"{len(accepted)} attractors"
    sentence = f"{held}, the plant has {count} in the recorded range: {'; '.join(places)}."
    if risk:
        worst = chance(max(escape.probability for escape in risk.escapes))
        origin = "it" if len(accepted) == 1 else "the riskiest"
        sentence += f" From {origin}, the risk of passing a limit within {risk.horizon:,} samples is {worst}."
    return sentence


def _doubt(code: str, message: str, verdict: str = "", ceiling: Grade = "fair") -> Finding:
    return Finding(Notice(code=code, message=message), ceiling, verdict)


def _map_doubts(basins: Basins) -> Iterator[Finding]:
    plane, accepted = basins.plane, basins.accepted
    if basins.agreement < MIN_AGREEMENT:
        advice = "Use more cells." if plane.exact else "Fit a model with fewer outputs or lags, or let c-gcm fit one."
        message = f"The map is right for only {basins.agreement:.0%} of the recorded states tried. {advice}"
        yield _doubt("reduction", message, "Do not use the basins: they fail their check.", "poor")
    for channel, value in zip(plane.model.profile.inputs, basins.u, strict=True):
        if outside(channel, value):
            trained = f"{channel.low:.6g} to {channel.high:.6g}"
            message = f"'{channel.name}' is held at {value:.6g}, outside its training range ({trained})."
            yield _doubt("extrapolation", message, message)
    if basins.usual is not None:
        usual = place(plane.data, plane.data.inputs, basins.usual)
        message = f"The plant never ran for long near these inputs. It often ran around {usual}."
        yield _doubt("unvisited", message, message)
    for orbit, _, objection in basins.attractors[len(accepted) :]:
        where = place(plane.data, plane.data.outputs, orbit.centre)
        yield _doubt("unsupported-attractor", f"The model can settle at {where}. That is not reported, as {objection}.")
    if accepted and 3 * basins.ends.time_constant > len(plane.data):
        message = "The model takes longer to settle than the data lasts. The plant may not settle at all."
        yield _doubt("slow", message, message)
    if len(accepted) == 1 and not stays_near(plane, accepted[0].orbit, basins.u, basins.steps):
        yield _doubt("interpolation", "The data never stays there; the model places it between recorded states.")


def _model_doubts(basins: Basins, function: CellFunction, judged: Forecast, risk: Risk | None) -> Iterator[Finding]:
    data, accepted = basins.plane.data, basins.accepted
    # With several attractors or a cycle, a free run is expected to lose track.
    if len(accepted) == 1 and accepted[0].orbit.steady and data.inputs:
        yield from _free_run(data, judged)
    if risk and len(accepted) > 1 and not isinstance(function.model, PolynomialModel):
        message = "A model fitted for free runs may misjudge how often noise changes the basin."
        yield _doubt("risk", f"{message} Compare with a run in which c-gcm fits its own.", message)
    if (growth := judged.growth.max()) > MAX_GROWTH:
        name, rows = data.outputs[judged.growth.argmax()], "test" if judged.scores[0].rows == "test" else "later"
        message = (
            f"The one-step errors of '{name}' are {growth:.3g} times as large on the {rows} rows as on the others."
        )
        yield _doubt("errors-grew", message, f"{message} The risk may be higher." if risk else "")
    if function.doubt:
        yield _doubt("linear", f"{function.doubt}, and a linear function never has more than one attractor.")
    if data.inputs and function.armax:
        yield from check_data(data)


def _free_run(data: Recording, judged: Forecast) -> Iterator[Finding]:
    scores = judged.scores[: len(data.outputs)]
    spreads = np.fmax(np.nanstd(data.y, axis=0), np.nanstd(judged.run.data.y, axis=0))
    errors = np.array([np.inf if score.rmse is None else score.rmse for score in scores]) / spreads
    if errors.max() > ROUGH:
        worst = scores[errors.argmax()]
        by = f"misses '{worst.output}' by an RMSE of {worst.rmse or 0:.3g} {worst.unit or ''}".rstrip()
        facts = f"In free run on the {worst.rows} rows, the model {'diverges' if worst.rmse is None else by}"
        failed = errors.max() > USELESS
        message = f"{facts}, so {'do not rely on this' if failed else 'that place is rough'}."
        yield _doubt("weak-model", message, message, "poor" if failed else "fair")


def kind(orbit: Orbit) -> str:
    if orbit.period is None:
        return "irregular motion"
    return "a steady state" if orbit.steady else f"a cycle of {orbit.period} samples"


def place(data: Recording, names: Sequence[str], values: Array, most: int = MOST_NAMED) -> str:
    """Values to about a thousandth of their signals' usual ranges."""

    def one(name: str, value: float) -> str:
        low, lower, upper, high = np.nanquantile(data[name], [0, 0.25, 0.75, 1])
        span = min(4 * (upper - lower), high - low) or high - low
        rounded = round(value, 2 - int(np.floor(np.log10(span)))) if span else value
        return f"{name} = {rounded + 0.0:.10g} {data.signal(name).unit or ''}".rstrip()

    shown = ", ".join(one(name, value) for name, value in zip(names[:most], values.tolist(), strict=False))
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def chance(probability: float) -> str:
    """With no exit in n runs, the probability is below 3 / n at 95% confidence."""
    return f"{probability:.1%}" if probability else f"below {3 / RUNS:.1%}"
