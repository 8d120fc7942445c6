"""Building blocks for Plotly figures, as plain JSON."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np

from modeshift.core.result import Figure
from modeshift.data.recording import Array, Indices, Recording

MAX_POINTS = 2000
MOST_PANELS = 20
COLOURS = ("#2f7ed8", "#e8710a", "#1a9e77", "#b455c8", "#d64550", "#b59a00", "#17a2b8", "#8c6d52")
MEASURED = "#8a939e"
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}


def text(value: str) -> str:
    """Users' text, safe from Plotly's markup and its %{…} templates."""
    return html.escape(value, quote=False).replace("%{", "%&#123;")


def peak_rows(values: Array, most: int = MAX_POINTS) -> Indices:
    """About `most` rows of one signal, keeping each bucket's lowest and highest value, and one of its gaps."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    buckets = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    missing = np.isnan(buckets)
    picks = [np.where(missing, np.inf, buckets).argmin(axis=1), np.where(missing, -np.inf, buckets).argmax(axis=1)]
    picks.append(np.where(missing.any(axis=1), missing.argmax(axis=1), picks[0]))
    rows = (np.array(picks) + size * np.arange(len(buckets))).ravel()
    return np.unique(np.r_[0, np.minimum(rows, len(values) - 1), len(values) - 1])


def time_axis(data: Recording) -> tuple[Array, dict[str, Any]]:
    """x for each row, and its Plotly axis. Recordings whose times overlap are plotted by row."""
    if not (np.diff(data.time) > 0).all():
        return np.arange(len(data), dtype=float), {"title": {"text": "Row"}}
    if data.origin:
        start = np.datetime64(data.origin.replace(tzinfo=None), "ms").astype(float)
        return start + 1000 * data.time, {"title": {"text": "Time"}, "type": "date"}
    return data.time, {"title": {"text": "Time [s]" if data.sample_time else "Step"}}


def line(
    x: Array, y: Array, name: str, colour: str, breaks: Sequence[int] | Indices = (), **more: Any
) -> dict[str, Any]:
    """A trace reduced to its peaks, with the pen lifted before each row in `breaks`."""
    rows = peak_rows(y)
    lifts = np.unique(np.searchsorted(rows, np.asarray(breaks, np.intp)))
    return {
        "type": "scatter",
        "mode": "lines",
        "name": text(name),
        "legendgroup": text(name),
        "x": np.insert(np.asarray(x, float)[rows], lifts, np.nan),
        "y": np.insert(y[rows], lifts, np.nan),
        "line": {"color": colour, "width": 1.4},
    } | more


def dots(x: Any, y: Any, name: str, colour: str, marker: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": text(name),
        "marker": {"color": colour} | marker,
    }


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def panels(
    title: str, rows: Sequence[tuple[str, list[dict[str, Any]]]], xaxis: dict[str, Any], caption: str = ""
) -> Figure:
    """(y-axis label, traces) pairs, stacked over one x-axis. Each name appears once in the legend."""
    if len(rows) > MOST_PANELS:
        rows, caption = rows[:MOST_PANELS], f"{caption} These are the first {MOST_PANELS} of {len(rows)} plots.".strip()
    layout: dict[str, Any] = {
        "grid": {"rows": len(rows), "columns": 1, "pattern": "coupled", "ygap": 0.12},
        "height": 170 + 170 * len(rows),
        "xaxis": xaxis,
        "hovermode": "x unified",
        "legend": LEGEND,
        "margin": {"t": 40, "r": 16},
    }
    data, listed = [], set()
    for number, (label, traces) in enumerate(rows, 1):
        suffix = str(number) if number > 1 else ""
        layout[f"yaxis{suffix}"] = {"title": {"text": text(label)}, "automargin": True}
        for trace in traces:
            data.append({"showlegend": trace["name"] not in listed, "yaxis": f"y{suffix}"} | trace)
            if data[-1]["showlegend"]:
                listed.add(trace["name"])
    return Figure(title=title, data=data, layout=layout, caption=caption)
