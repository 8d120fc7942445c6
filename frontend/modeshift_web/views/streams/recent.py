"""What the live page shows of a stream's newest samples."""

from typing import Any

import numpy as np

from modeshift.core.result import plain
from modeshift.data.recording import Array, Signal
from modeshift.evaluation.figures import MEASURED, colour, line, panels, text
from modeshift_server.streams.clock import LATEST, Clock
from modeshift_server.streams.follower import Status
from modeshift_server.streams.models import Alarm, Stream, unpack

WINDOW, SCORED, ALARMS = 600, 100, 10
AXES: dict[str, dict[str, Any]] = {
    Clock.STEP: {"title": {"text": "Step"}},
    Clock.SECONDS: {"title": {"text": "Time [s]"}},
    Clock.DATE: {"title": {"text": "Time [UTC]"}, "type": "date"},
}


def recent(stream: Stream, output: int) -> dict[str, Any]:
    newest = stream.samples.exclude(status=Status.LATE).reverse().values_list("time", "values", "predicted")[:WINDOW]
    if not newest:
        return {}
    times, packed, predictions = zip(*reversed(newest), strict=True)
    signals, time = [Signal(**signal) for signal in stream.outputs], np.array(times)
    measured = unpack(packed, len(stream.inputs) + len(signals))[:, len(stream.inputs) :]
    predicted = unpack(predictions, len(signals))
    predicted[np.isinf(predicted)] = np.nan
    alarms = list(stream.alarms.all()[:ALARMS])
    raised = alarms[0].outputs if alarms and alarms[0].ended is None else []

    error, moves = (predicted - measured)[1:][-SCORED:], np.diff(measured, axis=0)[-SCORED:]
    both = np.isfinite(error) & np.isfinite(moves)
    columns = measured[-1], predicted[-1], stream.next or [None] * len(signals), _rms(error, both), _rms(moves, both)
    return {
        "rows": [
            {"label": signal.label, "alarmed": signal.name in raised, "figures": plain(figures)}
            for signal, *figures in zip(signals, *columns, strict=True)
        ],
        "scored": SCORED,
        "raised": raised,
        "alarms": [(_when(stream, alarm.began), _when(stream, alarm.ended), alarm.outputs) for alarm in alarms],
        "plot": _plot(stream, time, measured[:, output], predicted[:, output], signals[output], alarms),
    }


@np.errstate(all="ignore")
def _rms(values: Array, counted: np.ndarray) -> Array:
    return np.sqrt(np.where(counted, values**2, 0).sum(axis=0) / counted.sum(axis=0))


def _when(stream: Stream, time: float | None) -> str | None:
    if time is None:
        return None
    [(key, value)] = stream.stamp(time).items()
    return value[:19].replace("T", " ") + " UTC" if isinstance(value, str) else f"{key} {value:,}"


def _plot(
    stream: Stream, time: Array, measured: Array, predicted: Array, signal: Signal, alarms: list[Alarm]
) -> dict[str, Any]:
    ticks = 1000 if stream.clock == Clock.DATE else 1
    x, gaps = time * ticks, np.flatnonzero(np.diff(time) > LATEST * stream.period) + 1
    levels = [line(x, measured, "Measured", MEASURED, gaps), line(x, predicted, "Predicted", colour(0), gaps)]
    if stream.next:
        coming = {"x": [x[-1] + stream.period * ticks], "y": [stream.next[stream.output_names.index(signal.name)]]}
        levels.append({"name": "Next, inputs held", "mode": "markers", "marker": {"color": colour(1)}} | coming)
    errors = [line(x, predicted - measured, "Error", colour(4), gaps)]
    figure = panels("", [(signal.label, levels), (Signal("Error", signal.unit).label, errors)], AXES[stream.clock])
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": "#d6455022", "line": {"width": 0}}
    spans = [(max(alarm.began, time[0]), time[-1] if alarm.ended is None else alarm.ended) for alarm in alarms]
    shapes = [band | {"x0": began * ticks, "x1": ended * ticks} for began, ended in spans if ended >= time[0]]
    figure.layout |= {"shapes": shapes, "uirevision": text(signal.name)}
    return figure.plotly
