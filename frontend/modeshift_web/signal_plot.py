"""The plot of a dataset's signals: one panel each, below a strip that shows the modes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modeshift.core.result import plain
from modeshift.data.recording import Array, Recording
from modeshift.evaluation.figures import COLOURS, MAX_POINTS, MEASURED, colour, line, text
from modeshift_server.modes.stretches import Mask, Stretches
from modeshift_web.timeline import Timeline

PANEL, CAPTION, STRIP_ROW, TOP, BOTTOM = 84, 24, 18, 28, 50  # Pixels.


def plot_height(signals: int, modes: int) -> int:
    return TOP + STRIP_ROW * modes + (PANEL + CAPTION) * signals + BOTTOM


def signal_figure(
    data: Recording, start: str, end: str, modes: Sequence[tuple[str, Stretches]], highlight: Mask | None = None
) -> dict[str, Any]:
    """Plotly's JSON for the rows from `start` to `end`, reduced to their peaks. Rows outside `highlight` are grey."""
    timeline = Timeline(data)
    window = timeline.window(start, end)
    rows = slice(max(window.start - 1, 0), window.stop + 1)  # So that lines run to the plot's edges.
    x = timeline.x[rows]
    breaks = data.breaks[(data.breaks > rows.start) & (data.breaks < rows.stop)] - rows.start

    height = plot_height(len(data.signals), len(modes))
    inner = height - TOP - BOTTOM
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"height": height, "margin": {"t": TOP, "b": BOTTOM, "r": 8}, "showlegend": False}
    captions = []
    for number, signal in enumerate(data.signals, 1):
        axis = f"y{number if number > 1 else ''}"
        floor = (len(data.signals) - number) * (PANEL + CAPTION)
        layout[f"yaxis{axis[1:]}"] = {
            "domain": [floor / inner, (floor + PANEL) / inner],
            "title": {"text": text(signal.unit or ""), "standoff": 6, "font": {"size": 12}},
            "fixedrange": True,
            "nticks": 4,
            "zeroline": False,
        }
        place = {"xref": "paper", "x": 0, "yref": f"{axis} domain", "y": 1, "yanchor": "bottom", "xanchor": "left"}
        captions.append({"text": f"<b>{text(signal.name)}</b>", "showarrow": False, **place})
        y = data[signal.name][rows]
        if highlight is not None:
            traces.append(line(x, y, signal.name, MEASURED, breaks, yaxis=axis, opacity=0.5, hoverinfo="skip"))
            y = np.where(highlight[rows], y, np.nan)
        traces.append(line(x, y, signal.name, COLOURS[0], breaks, yaxis=axis, hoverinfo="x+y"))
    spike = {"showspikes": True, "spikemode": "across", "spikethickness": 1}
    layout["xaxis"] = timeline.axis | spike | {"anchor": axis, "range": timeline.x[[0, -1]]}

    if modes and len(x):
        strip = len(data.signals) + 1
        layout[f"yaxis{strip}"] = {
            "domain": [1 - STRIP_ROW * len(modes) / inner, 1],
            "range": [len(modes) - 0.5, -0.5],
            "tickvals": list(range(len(modes))),
            "ticktext": [text(name if len(name) <= 16 else f"{name[:15]}…") for name, _ in modes],
            "ticklabelstandoff": 4,
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        }
        for number, (name, stretches) in enumerate(modes):
            traces.append(_bars(timeline, x, stretches, number) | {"name": text(name), "yaxis": f"y{strip}"})
    layout |= {"annotations": captions, "barmode": "overlay", "hovermode": "x", "hoversubplots": "axis"}
    return plain({"data": traces, "layout": layout})


def _bars(timeline: Timeline, shown: Array, stretches: Stretches, number: int) -> dict[str, Any]:
    """A mode's stretches within the shown times. Those too close to tell apart are joined."""
    starts, stops = np.array(stretches).T
    visible = (timeline.x[stops - 1] >= shown[0]) & (timeline.x[starts] <= shown[-1])
    left, right = timeline.x[starts[visible]], timeline.x[stops[visible] - 1] + timeline.step
    apart = np.flatnonzero(left[1:] - right[:-1] > (shown[-1] - shown[0]) / MAX_POINTS)
    left, right = np.r_[left[:1], left[apart + 1]], np.r_[right[apart], right[-1:]]
    return {
        "type": "bar",
        "orientation": "h",
        "base": left,
        "x": right - left,
        "y": [number] * len(left),
        "width": 0.7,
        "marker": {"color": colour(number), "line": {"color": colour(number), "width": 1}},
        "unselected": {"marker": {"opacity": 1}},
        "hoverinfo": "skip",
    }
