"""Pictures of a field in space and time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from modeshift.core.result import Figure
from modeshift.data.recording import Array, Recording
from modeshift.evaluation.figures import LEGEND, MEASURED, colour, dots, line, panels, text, time_axis
from modeshift.msvr.errors import FieldErrors
from modeshift.msvr.field import FieldModel

COLUMNS, POINTS, FRAMES = 400, 41, 60


@dataclass(frozen=True)
class Body:
    """Lays a model's sensors along an axis: by position if they have them, or else in order."""

    model: FieldModel

    @property
    def mixed_units(self) -> bool:
        return len({channel.unit for channel in self.model.profile.outputs}) > 1

    @property
    def unit(self) -> str:
        return "deviations" if self.mixed_units else self.model.profile.outputs[0].unit or ""

    @property
    def placed(self) -> bool:
        return len(self.model.positions or ()) > 1

    @property
    def sensors(self) -> list[Any]:
        return list(self.model.positions or ()) if self.placed else [text(name) for name in self.model.outputs]

    @property
    def points(self) -> list[Any]:
        return np.linspace(min(self.sensors), max(self.sensors), POINTS).tolist() if self.placed else self.sensors

    @property
    def axis(self) -> dict[str, Any]:
        return {"title": {"text": "Position"}} if self.placed else {"title": {"text": "Sensor"}, "type": "category"}

    def label(self, what: str) -> str:
        return text(f"{what} [{self.unit}]" if self.unit else what)

    def levels(self, y: Array) -> Array:
        """Sensors in different units are compared in training deviations."""
        return self.changes(y - self.model.centre[len(self.model.inputs) :]) if self.mixed_units else y

    def changes(self, y: Array) -> Array:
        return y / self.model.scale[len(self.model.inputs) :] if self.mixed_units else y

    def spread(self, values: Array) -> Array:
        """From `sensors` to `points`, rounded to what a plot can show."""
        field = self.model.interpolate(values, self.points) if self.placed else values
        finite = field[np.isfinite(field)]
        return field.round(4 - int(np.log10(np.ptp(finite) or 1))) if finite.size else field


def heat_maps(body: Body, data: Recording, predicted: Array) -> Figure:
    measured, predicted = body.levels(data.y), body.levels(predicted)
    error, (x, xaxis) = predicted - measured, time_axis(data)
    size = -(-len(data) // COLUMNS)
    worst = np.pad(np.nan_to_num(np.abs(error)).max(axis=1), (0, -len(data) % size)).reshape(-1, size)
    rows = worst.argmax(axis=1) + size * np.arange(len(worst))
    limit = np.nanquantile(np.abs(error[rows]), 0.995)
    maps = []
    for name, values in (("Measured", measured), ("Predicted", predicted), ("Error", error)):
        trace = {"type": "heatmap", "name": name, "x": x[rows], "y": body.points, "z": body.spread(values[rows]).T}
        maps.append((name, [trace | {"coloraxis": "coloraxis2" if name == "Error" else "coloraxis"}]))
    caption = "Each row was predicted one step ahead, before it was learned."
    caption += f" Of every {size} rows, the one with the largest error is drawn." * (size > 1)
    figure = panels("The field in space and time", maps, xaxis, caption)
    bar = {"thickness": 12, "title": {"text": text(body.unit), "side": "right"}}
    error_colours = {"colorscale": "RdBu", "cmin": -limit, "cmax": limit}
    layout = {
        "hovermode": "closest",
        "showlegend": False,
        "coloraxis": {"colorscale": "Viridis", "colorbar": bar | {"y": 0.67, "len": 0.66}},
        "coloraxis2": error_colours | {"colorbar": bar | {"y": 0.15, "len": 0.32}},
    }
    for key, (name, _) in zip(("yaxis", "yaxis2", "yaxis3"), maps, strict=True):
        title = {"text": f"{name}, by {body.axis['title']['text'].lower()}", "standoff": 10}
        layout[key] = body.axis | {"title": title, "automargin": True}
    figure.layout |= layout
    return figure


def profile(body: Body, data: Recording, predicted: Array) -> Figure:
    scored = np.flatnonzero(np.isfinite(predicted - data.y).any(axis=1))
    rows = scored[np.unique(np.linspace(0, len(scored) - 1, FRAMES).astype(int))]
    measured, curves = body.levels(data.y[rows]), body.spread(body.levels(predicted[rows]))
    x, xaxis = time_axis(data)
    dated = xaxis.get("type") == "date"
    names = [
        str(np.datetime64(round(x[row]), "ms")).removesuffix(".000") if dated else f"{x[row]:.10g}" for row in rows
    ]
    at_once = {"mode": "immediate", "frame": {"duration": 0, "redraw": False}, "transition": {"duration": 0}}
    steps = [{"label": name, "method": "animate", "args": [[name], at_once]} for name in names]
    low, high = np.nanmin(np.hstack([measured, curves])), np.nanmax(np.hstack([measured, curves]))
    margin = 0.05 * (high - low) or 1
    return Figure(
        title="The profile at one moment",
        data=[
            dots(body.sensors, measured[0], "Measured", MEASURED, {}),
            {"name": "Predicted", "mode": "lines", "x": body.points, "y": curves[0], "line": {"color": colour(0)}},
        ],
        frames=[{"name": n, "data": [{"y": m}, {"y": c}]} for n, m, c in zip(names, measured, curves, strict=True)],
        layout={
            "xaxis": body.axis,
            "yaxis": {"title": {"text": body.label("Reading")}, "range": [low - margin, high + margin]},
            "sliders": [{"steps": steps, "currentvalue": {"prefix": f"{xaxis['title']['text']}: "}, "pad": {"t": 50}}],
            "legend": LEGEND,
            "height": 440,
            "margin": {"t": 40},
        },
        caption="Move the slider through the replay.",
    )


def errors_in_time(body: Body, data: Recording, errors: Mapping[str, FieldErrors]) -> Figure:
    """RE is shown only if no sensor passes through zero, where it has no bound."""
    (x, xaxis), levels = time_axis(data), body.levels(data.y)
    curves = {"RLNE [%]": [e.rlne for e in errors.values()]}
    caption = "RLNE is the size of the whole error profile over that of the measured one."
    if not ((levels <= 0).any(axis=0) & (levels >= 0).any(axis=0)).any():
        curves["Largest RE [%]"] = [np.fmax.reduce(e.re, axis=1) for e in errors.values()]
        caption += " RE is the same for one reading."
    stack = [
        (label, [line(x, 100 * each[n], name, colour(n), data.breaks) for n, name in enumerate(errors)][::-1])
        for label, each in curves.items()
    ]
    figure = panels("Error in time", stack, xaxis, caption)
    axes = [key for key in figure.layout if key.startswith("yaxis")]
    figure.layout |= {key: figure.layout[key] | {"type": "log", "tickformat": "~g"} for key in axes}
    return figure


def along_body(body: Body, title: str, label: str, curves: Mapping[str, Array], caption: str) -> Figure:
    order = np.argsort(body.sensors) if body.placed else np.arange(len(body.sensors))
    x = [body.sensors[sensor] for sensor in order]
    return Figure(
        title=title,
        data=[
            {"name": text(name), "mode": "lines+markers", "x": x, "y": y[order], "line": {"color": colour(number)}}
            for number, (name, y) in enumerate(curves.items())
        ],
        layout={
            "xaxis": body.axis,
            "yaxis": {"title": {"text": body.label(label)}, "rangemode": "tozero"},
            "legend": LEGEND,
            "showlegend": True,
            "height": 340,
            "margin": {"t": 40},
        },
        caption=caption,
    )
