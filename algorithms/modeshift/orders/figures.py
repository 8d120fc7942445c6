"""The figures of order selection."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from modeshift.core.lags import Lags
from modeshift.core.result import Figure
from modeshift.data.recording import Indices, Recording
from modeshift.evaluation.figures import LEGEND, MAX_POINTS, colour, dots, panels, text
from modeshift.orders.grid import Cell, Grid

MAX_PANELS = 12
MARGIN = {"t": 36, "r": 16, "b": 60}


def lag_map(lags: Lags) -> Figure:
    """A dot for each lag, in a row for each signal."""
    names, traces = list(next(iter(lags.values()))), []
    for number, (output, row) in enumerate(lags.items()):
        pairs = [(lag, name) for name, steps in row.items() for lag in steps]
        nudge = 0.7 * ((number + 0.5) / len(lags) - 0.5)
        x, y = [lag for lag, _ in pairs], [names.index(name) + nudge for _, name in pairs]
        hover = {"text": [text(f"{name}, lag {lag}") for lag, name in pairs], "hoverinfo": "text+name"}
        traces.append(dots(x, y, output, colour(number), {"size": 11 if len(lags) < 3 else 7}) | hover)
    longest = max([4, *(lag for row in lags.values() for steps in row.values() for lag in steps)])
    ticks = {"tickvals": list(range(len(names))), "ticktext": [text(name) for name in names]}
    layout = {
        "xaxis": _counting("Lag [samples]", longest) | {"range": [-0.5, longest * 1.02 + 0.5]},
        "yaxis": ticks | {"range": [len(names) - 0.5, -0.5], "zeroline": False, "automargin": True},
        "height": 110 + len(names) * min(26 + 6 * len(lags), 60),
        "margin": MARGIN,
        "legend": LEGEND,
        "showlegend": True,
    }
    return Figure(title="Lags of each output", data=traces, layout=layout)


def delay_profiles(profiles: Mapping[str, Mapping[str, Mapping[int, float]]]) -> Figure:
    """`profiles[output][input][delay]` is a relative error."""
    longest = max(delay for curves in profiles.values() for curve in curves.values() for delay in curve)
    caption = (
        "The prediction error when one input's lags are all shifted. A sharp dip means that its dead time is clear."
    )
    return _curves("Error against first lag [× as found]", profiles, _counting("First lag [samples]", longest), caption)


def embedding_curves(curves: Mapping[str, Mapping[str, Sequence[float]]]) -> Figure:
    """`curves[signal][mode]` are the false shares of orders 1, 2, …"""
    rows = {
        name: {mode: {n: 100 * share for n, share in enumerate(shares, 1)} for mode, shares in modes.items()}
        for name, modes in curves.items()
    }
    caption = "A signal's order is the first with under 5% false, or the last before the share stops falling."
    return _curves("False nearest neighbours [%]", rows, _counting("Order", 15), caption)


def order_curves(grid: Grid, false: Mapping[Cell, float], chosen: Cell) -> Figure:
    curves = {
        name: {cell[axis]: 100 * share for cell, share in false.items() if _agrees(cell, chosen, but=(axis,))}
        for axis, name in enumerate(grid.axes)
    }
    title, caption = f"False nearest neighbours of {grid.axes[0]}", "Each order is varied with the others as chosen."
    return _curves(title, {"False [%]": curves}, _counting("Order", grid.highest), caption)


def heat_maps(grid: Grid, false: Mapping[Cell, float], chosen: Cell) -> list[Figure]:
    """The (m, n) table against each input, with the other inputs at their chosen orders."""
    figures, output = [], grid.axes[0]
    for axis, name in list(enumerate(grid.axes))[1 : MAX_PANELS + 1]:
        shares = np.full((grid.highest + 1, grid.highest), np.nan)
        for cell, share in false.items():
            if _agrees(cell, chosen, but=(0, axis)):
                shares[cell[0], cell[axis] - 1] = 100 * share
        trace = {"type": "heatmap", "z": shares, "x0": 1, "y0": 0, "zmin": 0, "zmax": 100, "texttemplate": "%{z:.1f}"}
        style = {"colorscale": [[0, "#eef4fb"], [1, "#1b4f8a"]], "colorbar": {"title": {"text": "False [%]"}}}
        m, n = chosen[0], chosen[axis]
        box = {"type": "rect", "x0": n - 0.5, "x1": n + 0.5, "y0": m - 0.5, "y1": m + 0.5}
        layout = {
            "xaxis": _counting(f"n: lags of {name}, from lag {grid.first_lags[name]}", grid.highest),
            "yaxis": _counting(f"m: lags of {output}", grid.highest),
            "margin": MARGIN,
            "shapes": [box | {"line": {"color": colour(1), "width": 3}}],
        }
        title = f"(m, n) table of {output} and {name}"
        figures.append(Figure(title=title, data=[trace | style], layout=layout, caption="The chosen cell is outlined."))
    return figures


def clusters(data: Recording, grid: Grid, chosen: Cell, labels: Indices) -> Figure:
    """The output against the lag that it follows most closely, in the data's units, coloured by cluster."""
    sample, terms = grid.sample, grid.terms(chosen)
    shown = slice(None, None, 1 + len(sample.rows) // MAX_POINTS)
    labels, x, y = labels[shown], sample.lagged(terms)[sample.rows[shown]], sample.y[sample.rows[shown]]
    closest = int(np.abs((y - y.mean()) @ x).argmax())
    across, up = data.signals[terms[closest].column], data.signals[sample.output]
    x, y = (v * np.nanstd(data[s.name]) + np.nanmean(data[s.name]) for v, s in ((x[:, closest], across), (y, up)))
    traces = [
        dots(x[labels == label], y[labels == label], f"Cluster {n + 1}", colour(n), {"size": 5, "symbol": n // 8 * 4})
        for n, label in enumerate(np.unique(labels))
    ]
    layout = {
        "xaxis": {"title": {"text": text(f"{across.label} at lag {terms[closest].lag}")}},
        "yaxis": {"title": {"text": text(up.label)}, "automargin": True},
        "margin": MARGIN,
    }
    caption = (
        f"Two of the {len(terms) + 1} coordinates of the chosen cell. Each cluster's slope sets its rows' threshold."
    )
    return Figure(title=f"Clusters of {up.name}", data=traces, layout=layout, caption=caption)


def _curves(
    title: str, rows: Mapping[str, Mapping[str, Mapping[int, float]]], xaxis: dict[str, Any], caption: str
) -> Figure:
    """A panel for each of `rows`, holding its named curves. A name has one colour throughout."""
    names = list(dict.fromkeys(name for curves in rows.values() for name in curves))

    def trace(name: str, curve: Mapping[int, float]) -> dict[str, Any]:
        points = {"x": list(curve), "y": list(curve.values()), "line": {"color": colour(names.index(name))}}
        return {"type": "scatter", "mode": "lines+markers", "name": text(name), "legendgroup": text(name)} | points

    stacked = [(label, [trace(*named) for named in curves.items()]) for label, curves in rows.items()]
    return panels(title, stacked[:MAX_PANELS], xaxis, caption)


def _counting(title: str, longest: int) -> dict[str, Any]:
    """An axis of whole numbers."""
    return {"title": {"text": text(title)}, "zeroline": False} | ({"dtick": 1} if longest <= 25 else {})


def _agrees(cell: Cell, other: Cell, but: tuple[int, ...]) -> bool:
    return all(cell[axis] == other[axis] for axis in range(len(cell)) if axis not in but)
