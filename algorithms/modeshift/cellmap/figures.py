"""The figures of a cell map, in the plant's own units."""

from __future__ import annotations

from typing import Any

import numpy as np

from modeshift.cellmap.basins import Basins, Branch
from modeshift.cellmap.classes import Classes
from modeshift.cellmap.forecast import Forecast
from modeshift.cellmap.grid import Grid
from modeshift.cellmap.plane import Plane
from modeshift.cellmap.risk import Risk
from modeshift.core.result import Figure
from modeshift.data.clustering import spread
from modeshift.data.recording import Array, Recording
from modeshift.evaluation.figures import LEGEND, MEASURED, colour, dots, line, panels, text, time_axis

Trace = dict[str, Any]

MOST_CELLS = 128
MOST_OUTPUTS = 6
MOST_ARROWS = 30
BAND_ROWS = 300
CERTAIN = 0.95
VEIL = "rgba(150,155,162,0.55)"
BOUNDARY = "#2b2f36"
LEAVES = "#c9b8a8"
NO_DATA = "Grey cells have no data near them: there the model extrapolates."


def basin_figures(basins: Basins) -> list[Figure]:
    probability, count = basins.fates.probability, len(basins.attractors)
    names = [f"Ends in {_name(basins, i)}" for i in range(count)] + ["Leaves the map", "Boundary"]
    shades = [*map(colour, range(count)), LEAVES, BOUNDARY]
    fate = np.where(probability.max(axis=1) >= CERTAIN, probability.argmax(axis=1), count + 1)
    caption = f"Where each start ends, with no noise. On a boundary, no end is {CERTAIN:.0%} certain. {NO_DATA}"
    if len(basins.grid.shape) == 1:
        x = basins.grid.centres()[:, 0]
        areas = [
            line(x, probability[:, i].round(3), names[i], shades[i], fill="tozeroy")
            for i in range(count + 1)
            if probability[:, i].any()
        ]
        figures = [_on_plane("Basins of attraction", basins, areas, caption, "Probability")]
    else:
        scale = [[(i + end) / len(shades), shade] for i, shade in enumerate(shades) for end in (0, 1)]
        style = {"colorscale": scale, "zmin": -0.5, "zmax": len(shades) - 0.5, "showscale": False, "hoverinfo": "x+y"}
        keys = [_key(names[i], shades[i]) for i in np.unique(fate)]
        traces = [_heatmap(basins.grid, fate) | style | {"opacity": 0.75}, *keys]
        figures = [_on_plane("Basins of attraction", basins, traces, caption)]
        for i in range(len(basins.accepted) - 1):
            title = f"Probability of ending in {_name(basins, i)}"
            figures.append(_field(title, basins, basins.grid, probability[:, i], "Probability", NO_DATA))
    period = basins.plane.data.sample_time
    times = np.where(probability[:, -1] < 0.5, basins.fates.steps * basins.steps * (period or 1), np.nan)
    caption = (
        f"Expected time until the state is within about a cell of an attractor, to the nearest "
        f"{basins.steps} sample(s). It is blank where the state leaves the map."
    )
    return [*figures, _field("Time to settle", basins, basins.grid, times, "Seconds" if period else "Samples", caption)]


def risk_figure(basins: Basins, risk: Risk) -> Figure:
    caption = f"From each starting state, with the inputs held and noise like the model's own errors. {NO_DATA}"
    title = f"Risk of passing a limit within {risk.horizon:,} samples"
    return _field(title, basins, risk.grid, risk.probability, "Probability", caption)


def sweep_figure(data: Recording, name: str, held: float, branches: list[Branch]) -> Figure:
    def marks(output: int, doubted: bool) -> Trace:
        chosen = [branch for branch in branches if bool(branch.objection) == doubted]
        centres = np.array([branch.orbit.centre[output] for branch in chosen])
        low, high = np.array([branch.orbit.box[:, output] for branch in chosen]).reshape(-1, 2).T
        label, shade = ("In the model alone", MEASURED) if doubted else ("Attractor", colour(0))
        bars = {"array": high - centres, "arrayminus": centres - low, "width": 0, "color": shade}
        marker = {"size": 7, "symbol": "circle-open" if doubted else "circle"}
        return dots([branch.value for branch in chosen], centres, label, shade, marker) | {"error_y": bars}

    outputs = list(enumerate(data.outputs))[:MOST_OUTPUTS]
    stack = [(data.signal(output).label, [marks(i, False), marks(i, True)]) for i, output in outputs]
    caption = "The other inputs stay held, and the dotted line is this one's held value. A bar is a cycle's swing."
    figure = panels(f"Attractors as {name} changes", stack, _axis(data.signal(name).label), caption)
    mark = {"type": "line", "x0": held, "x1": held, "yref": "paper", "y0": 0, "y1": 1}
    figure.layout |= {"shapes": [mark | {"line": {"color": MEASURED, "dash": "dot", "width": 1}}]}
    return figure


def class_figure(classes: Classes, plane: Plane) -> Figure:
    """Two outputs against each other or, with only one, that output against its value a sample earlier."""
    rows = spread(len(classes.y), 3000)[1:]
    first, last = plane.shown[0], plane.shown[-1]
    x, y = classes.y[rows - (first == last), first], classes.y[rows, last]
    x_label, y_label = (classes.data.signal(classes.data.outputs[i]).label for i in (first, last))
    groups = [(i, name, colour(i)) for i, name in enumerate(classes.names)] + [(-1, "In no class", MEASURED)]
    traces = [
        dots(x[own], y[own], name, shade, {"size": 4, "opacity": 0.5})
        for label, name, shade in groups
        if (own := classes.labels[rows] == label).any()
    ]
    centres = classes.centres[:, [first, last]]
    traces.append(
        dots(centres[:, 0], centres[:, 1], "Centre", "#fff", {"size": 10, "line": {"color": BOUNDARY, "width": 2}})
    )
    moves = classes.moves * (1 - np.eye(len(centres), dtype=int))
    busiest = np.argsort(-moves.ravel(), kind="stable")[: min(MOST_ARROWS, np.count_nonzero(moves))]
    style = {"axref": "x", "ayref": "y", "text": "", "arrowcolor": MEASURED, "arrowhead": 2, "standoff": 8}
    arrows = [
        dict(zip(("ax", "ay", "x", "y"), (*centres[i], *centres[j]), strict=True))
        | style
        | {"arrowwidth": 1 + 2 * moves[i, j] / moves.max(), "startstandoff": 8}
        for i, j in zip(*np.unravel_index(busiest, moves.shape), strict=True)
    ]
    layout = _layout(x_label + ", a sample earlier" * (first == last), y_label) | {"annotations": arrows}
    caption = "Arrows show the moves between classes, and are thicker where those are more frequent."
    return Figure(title="Classes and their moves", data=traces, layout=layout, caption=caption * bool(arrows))


def band_figure(forecast: Forecast) -> Figure:
    run = forecast.run
    rows = slice(run.predicted.argmax(), run.predicted.argmax() + BAND_ROWS)
    data = run.data.take(rows)
    (x, axis), stack = time_axis(data), []
    for i, output in enumerate(data.outputs[:MOST_OUTPUTS]):
        traces = [line(x, edge, "95% band", colour(0), data.breaks) for edge in forecast.band[:, rows, i]]
        for trace in traces:
            trace["line"]["width"] = 0.7
        traces.append(dots(x, data[output], "Measured", colour(1), {"size": 3}))
        stack.append((data.signal(output).label, traces))
    caption = (
        f"One step ahead, on the first {len(data)} of the {forecast.scores[0].rows} rows. Its width follows the "
        f"recent errors. Over all of those rows, it holds {forecast.coverage.mean():.1%} of the measurements."
    )
    return panels("Lowest and highest prediction", stack, axis, caption)


def _name(basins: Basins, number: int) -> str:
    return f"attractor {number + 1}" + " (model only)" * bool(basins.attractors[number].objection)


def _field(title: str, basins: Basins, grid: Grid, values: Array, label: str, caption: str) -> Figure:
    values = values.round(3) if label == "Probability" else values
    if len(grid.shape) == 1:
        curve = line(grid.centres()[:, 0], values, label, colour(0), showlegend=False)
        return _on_plane(title, basins, [curve], caption, label)
    style = {"colorscale": "Viridis", "zmin": 0, "colorbar": {"title": {"text": label}, "thickness": 12}, "name": label}
    return _on_plane(title, basins, [_heatmap(grid, values) | style], caption)


def _on_plane(title: str, basins: Basins, traces: list[Trace], caption: str, y_label: str = "") -> Figure:
    """The traces, under a veil over the cells with no data, and the attractors."""
    plane, grid = basins.plane, basins.grid
    layout = _layout(plane.labels[0], y_label or plane.labels[1])
    layout["xaxis"]["range"] = [grid.low[0], grid.high[0]]
    if len(grid.shape) == 1:
        edges = grid.low[0] + grid.widths[0] * np.flatnonzero(np.diff(np.r_[True, basins.backed, True]))
        veil = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": VEIL, "line": {"width": 0}}
        layout |= {"height": 300, "shapes": [veil | {"x0": a, "x1": b} for a, b in edges.reshape(-1, 2)]}
    else:
        layout["yaxis"]["range"] = [grid.low[1], grid.high[1]]
        style = {"colorscale": [[0, VEIL], [1, VEIL]], "showscale": False, "hoverinfo": "skip"}
        traces = [*traces, _heatmap(grid, np.where(basins.backed, np.nan, 1)) | style]
    traces = [*traces, _key("No data", VEIL)]
    for number, attractor in enumerate(basins.attractors):
        path = attractor.orbit.path[-600:]
        points = plane.project(path[1:], path[:-1])
        size = 12 if len(np.unique(points.round(6), axis=0)) < 20 else 5
        marker: dict[str, Any] = {"size": size, "symbol": "x" if attractor.objection else "circle"}
        marker["line"] = {"color": "#fff", "width": size / 6}
        y = points[:, 1] if len(grid.shape) > 1 else np.zeros(len(points))
        traces.append(dots(points[:, 0], y, _name(basins, number).capitalize(), colour(number), marker))
    return Figure(title=title, data=traces, layout=layout, caption=caption)


def _heatmap(grid: Grid, values: Array) -> Trace:
    stride = -(-grid.shape[0] // MOST_CELLS)
    (x0, y0), (dx, dy) = grid.low + grid.widths / 2, grid.widths * stride
    z = values.reshape(grid.shape)[::stride, ::stride].T
    return {"type": "heatmap", "z": z, "x0": x0, "dx": dx, "y0": y0, "dy": dy, "hoverongaps": False}


def _key(name: str, shade: str) -> Trace:
    """An entry in the legend alone."""
    return dots([None], [None], name, shade, {"size": 12, "symbol": "square"})


def _axis(label: str) -> dict[str, Any]:
    return {"title": {"text": text(label)}, "zeroline": False}


def _layout(x_label: str, y_label: str) -> dict[str, Any]:
    return {
        "height": 460,
        "xaxis": _axis(x_label),
        "yaxis": _axis(y_label),
        "showlegend": True,
        "legend": LEGEND | {"traceorder": "normal"},
        "margin": {"t": 40, "r": 16},
    }
