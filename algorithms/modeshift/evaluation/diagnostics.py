"""The figures that show how a model errs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from modeshift.core.cautions import outside
from modeshift.core.prediction import Prediction, predict
from modeshift.core.profile import autocorrelation
from modeshift.core.result import Figure, horizon_name
from modeshift.data.recording import Array
from modeshift.evaluation.figures import MEASURED, colour, line, panels, peak_rows, text, time_axis
from modeshift.evaluation.scores import LAST_VALUE, last_value, score

HORIZONS = (1, 2, 5, 10, 20, 50)
HORIZON_ROWS = 4000
HORIZON_VALUES = 2_000_000
"""Every row's state is stepped ahead, so models with large states get fewer rows, down to an eighth."""
CORRELATION_LAGS = 25
MIN_BAND_ROWS = 80
MOST_INPUTS_SHOWN = 8


class Band(NamedTuple):
    half_width: float
    coverage: float


def bands(run: Prediction) -> dict[str, Band]:
    """A band that holds 95% of the errors in the first half of the rows, and the share it holds in the second."""
    found = {}
    for name, errors in zip(run.data.outputs, np.abs(run.y - run.data.y)[run.predicted].T, strict=True):
        early, late = np.array_split(errors[np.isfinite(errors)], 2)
        if run.diverged_at is None and 2 * len(late) >= MIN_BAND_ROWS:
            width = float(np.quantile(early, 0.95, method="higher"))
            found[name] = Band(width, float(np.mean(late <= width)))
    return found


def run_figure(runs: Mapping[str, Prediction], outputs: tuple[str, ...], rows: str) -> Figure:
    """Measured against simulated, with the first run's band, above that run's inputs."""
    first = next(iter(runs.values()))
    x, axis = time_axis(first.data)
    found, breaks = bands(first), first.data.breaks
    stack = []
    for name in outputs:
        having = [(i, model, run) for i, (model, run) in enumerate(runs.items()) if name in run.data.outputs]
        data = having[0][2].data
        traces = (
            _band(x, np.where(first.predicted, first[name], np.nan), found[name].half_width) if name in found else []
        )
        traces.append(line(x, data[name], "Measured", MEASURED, breaks))
        traces += [  # The best is drawn last, on top.
            line(x, np.where(run.predicted, run[name], np.nan), model, colour(i), breaks, legendrank=i + 1)
            for i, model, run in reversed(having)
        ]
        stack.append((data.signal(name).label, traces))
    for channel in first.model.profile.inputs[:MOST_INPUTS_SHOWN]:
        values = first.data[channel.name]
        traces = [line(x, values, "Measured", MEASURED, breaks)]
        if (beyond := outside(channel, values)).any():
            marks: dict[str, Any] = {"mode": "markers", "marker": {"size": 4}}
            traces.append(line(x, np.where(beyond, values, np.nan), "Outside the training range", colour(4), **marks))
        stack.append((channel.signal.label, traces))
    held = ", ".join(f"{band.coverage:.0%} for {name} (±{band.half_width:.3g})" for name, band in found.items())
    free = first.horizon == "free"
    caption = "After its first rows, a free run sees only the inputs." if free else ""
    if held:
        caption += f" The band is wide enough for 95% of the first half's rows. Of the second half's, it holds {held}."
    if any(band.coverage < 0.8 for band in found.values()):
        caption += " So the error grows or changes with time: do not rely on the band."
    return panels(
        f"{horizon_name(first.horizon).capitalize()}{'' if free else ' ahead'} on the {rows} rows",
        stack,
        axis,
        caption.strip(),
    )


def _band(x: Array, y: Array, half_width: float) -> list[dict[str, Any]]:
    rows = peak_rows(y)
    pieces = [piece[np.isfinite(y[piece])] for piece in np.split(rows, np.flatnonzero(np.isnan(y[rows])))]
    outlines = [
        np.c_[np.r_[x[p], x[p[::-1]], np.nan], np.r_[y[p] + half_width, y[p[::-1]] - half_width, np.nan]]
        for p in pieces
    ]
    xs, ys = np.concatenate(outlines).T
    style = {"fill": "toself", "fillcolor": "rgba(47,126,216,0.15)", "line": {"width": 0}, "hoverinfo": "skip"}
    return [{"type": "scatter", "mode": "lines", "name": "95% band", "legendgroup": "band", "x": xs, "y": ys} | style]


def horizon_figure(runs: Mapping[str, Prediction], warmup: int) -> Figure:
    """RMSE against how far ahead the prediction is."""
    curves: dict[str, dict[str, list[float | None]]] = {}
    largest = max(run.model.state_size for run in runs.values())
    rows = int(np.clip(HORIZON_VALUES // max(largest, 1), HORIZON_ROWS // 8, HORIZON_ROWS))
    for number, (name, run) in enumerate(runs.items()):
        data = run.data.take(slice(int(run.predicted.argmax()) + rows))
        for horizon in (*HORIZONS, "free"):
            ahead = predict(run.model, data, horizon, warmup)
            for s in score(ahead, name, "") + ([] if number else score(last_value(ahead), LAST_VALUE, "")):
                curves.setdefault(data.signal(s.output).label, {}).setdefault(s.model, []).append(s.rmse)
    colours = {name: colour(i) for i, name in enumerate(runs)} | {LAST_VALUE: MEASURED}
    style = {"type": "scatter", "mode": "lines+markers", "x": [*map(str, HORIZONS), "free run"]}
    stack = [
        (
            f"RMSE of {label}",
            [style | {"name": text(m), "y": y, "line": {"color": colours[m]}} for m, y in lines.items()],
        )
        for label, lines in curves.items()
    ]
    axis = {"title": {"text": "Steps ahead"}, "type": "category"}
    caption = (
        f"On up to the first {rows:,} of the same rows. The grey line is the error of assuming that the output "
        "stays at its last measurement: in a free run, the one at the start."
    )
    return panels("Error by horizon", stack, axis, caption)


def residual_figure(one_step: Prediction) -> Figure | None:
    """Correlations of the one-step errors, within the longest segment."""
    data = one_step.data
    errors = np.where(one_step.predicted[:, None], data.y - one_step.y, np.nan)
    segments = data.take(np.isfinite(errors).all(axis=1))
    if (rows := max(segments.segments(), key=lambda s: s.stop - s.start, default=None)) is None:
        return None
    errors, u = errors[np.isfinite(errors).all(axis=1)][rows], segments.u[rows]
    count = len(errors)
    if count <= 2 * CORRELATION_LAGS:
        return None
    lags = np.arange(CORRELATION_LAGS + 1)
    stack = []
    for output, e in zip(data.outputs, errors.T, strict=True):
        own = autocorrelation(e)[lags]
        traces = _correlation(lags[1:], own[1:], "The error's own past", MEASURED, 1.96 / np.sqrt(count))
        for i, name in enumerate(data.inputs[:MOST_INPUTS_SHOWN]):
            if np.ptp(u[:, i]) and np.ptp(e):
                a, b = (e - e.mean()) / e.std(), (u[:, i] - u[:, i].mean()) / u[:, i].std()
                cross = np.array([a[lag:] @ b[: count - lag] for lag in lags]) / count
                # Bartlett's formula: signals that are each correlated in time correlate more by chance.
                spread = max(2 * float(own @ autocorrelation(b)[lags]) - 1, 1e-2) / count
                traces += _correlation(lags, cross, name, colour(i), 1.96 * np.sqrt(spread))
        stack.append((f"Correlation, {output}", traces))
    caption = (
        "Dotted lines bound 95% of chance. An input outside its lines has an effect that the model misses. The error's "
        "own past outside them means unmodelled noise or disturbances, which is usual for a model fitted for free runs."
    )
    return panels("What the one-step errors still correlate with", stack, {"title": {"text": "Lag [samples]"}}, caption)


def _correlation(lags: np.ndarray, values: Array, name: str, shade: str, bound: float) -> list[dict[str, Any]]:
    ends = np.array([0, lags[-1], 0, lags[-1]])
    dotted = {"line": {"color": shade, "width": 1, "dash": "dot"}, "hoverinfo": "skip", "showlegend": False}
    limits = line(ends, bound * np.array([1, 1, -1, -1]), name, shade, [2], **dotted)
    return [line(lags, values, name, shade, mode="lines+markers", marker={"size": 4}), limits]
