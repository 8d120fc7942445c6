"""Step responses, gains, dead times and time constants of any model at an operating point."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modeshift.core.model import Model
from modeshift.core.prediction import steady_state
from modeshift.core.profile import stat
from modeshift.core.result import Figure, Table
from modeshift.data.recording import Array, Signal, quoted
from modeshift.errors import InputError
from modeshift.evaluation.figures import colour, line, panels

STEP = 0.1
"""A step's size, as a share of the input's training range."""
MAX_STEPS = 2**15


@dataclass(frozen=True, eq=False)
class Response:
    """One output's change after one input steps up by `size` at k = 0."""

    input: Signal
    output: Signal
    size: float
    change: Array
    settles: bool
    too_sudden: bool
    """Whether the input was so smooth in training that the response's first samples mean nothing."""

    @property
    def gain(self) -> float | None:
        return float(self.change[-1] / self.size) if self.settles else None

    @cached_property
    def first_lag(self) -> int | None:
        """The first sample at which the output clearly moves."""
        moves = np.abs(np.diff(self.change, prepend=0))
        return int((moves >= 0.1 * moves.max()).argmax()) if self.settles and moves.any() else None

    @property
    def dead_time(self) -> int | None:
        """In samples. A plant with none answers at lag 1, since an input acts over the interval that follows it."""
        return None if self.first_lag is None or self.too_sudden else max(self.first_lag - 1, 0)

    @property
    def time_constant(self) -> float | None:
        """Samples from the start of the move to 63% of the final change. None unless the move is mostly one way."""
        if self.first_lag is None or self.too_sudden or np.abs(self.change).max() > 3 * abs(self.change[-1]):
            return None
        share, target = np.r_[0, self.change / self.change[-1]], 1 - np.exp(-1)
        after = int((share >= target).argmax())
        return max(0.0, float(np.interp(target, share[after - 1 : after + 1], [after - 1, after])) - self.first_lag)


def operating_point(model: Model, at: Mapping[str, float] | None = None) -> Array:
    """The inputs at their training means, but for those named in `at`."""
    if unknown := set(at or {}) - set(model.inputs):
        raise InputError(f"The operating point names {quoted(unknown)}, but the inputs are {quoted(model.inputs)}.")
    return np.array([(at or {}).get(channel.name, channel.mean) for channel in model.profile.inputs])


def step_responses(model: Model, at: Mapping[str, float] | None = None) -> list[Response]:
    """A response for each output and each input that moved in training."""
    u = operating_point(model, at)
    steady = steady_state(model, u)
    state = steady[0] if steady else model.rest(u, stat(model.profile.outputs, "mean"))
    responses = []
    for i, channel in enumerate(model.profile.inputs):
        if not (size := STEP * (channel.high - channel.low)):
            continue
        rows = 4 * model.history + 128
        while True:
            with np.errstate(all="ignore"):
                held, stepped = (
                    model.run(state, np.tile(v, (rows, 1)))[1] for v in (u, u + size * (np.arange(len(u)) == i))
                )
                change = np.nan_to_num(stepped - held, nan=0.0, posinf=0.0, neginf=0.0).clip(-1e100, 1e100)
            calm = np.ptp(change[rows // 2 :], axis=0) <= 1e-4 * np.abs(change).max(axis=0)
            settles = calm & np.isfinite(stepped[-1])
            if settles.all() or rows >= (MAX_STEPS if steady else 1000):
                break
            rows *= 2
        for output, column, done in zip(model.profile.outputs, change.T, settles, strict=True):
            responses.append(
                Response(channel.signal, output.signal, size, column, bool(done), channel.too_sudden(size))
            )
    return responses


def response_values(responses: list[Response]) -> dict[str, dict[str, dict[str, float | None]]]:
    values: dict[str, dict[str, dict[str, float | None]]] = {}
    for r in responses:
        entry = {
            "gain": r.gain,
            "first_lag": None if r.too_sudden else r.first_lag,
            "dead_time": r.dead_time,
            "time_constant": r.time_constant,
        }
        values.setdefault(r.output.name, {})[r.input.name] = entry
    return values


def response_table(responses: Mapping[str, list[Response]], sample_time: float | None, point: str) -> Table:
    def span(samples: float | None) -> str | None:
        if samples is None:
            return None
        return f"{samples:.3g} samples" + (f" ({duration(samples * sample_time)})" if sample_time else "")

    return Table(
        title="Gains and speeds",
        columns=["Model", "Output", "Input", "Gain", "Dead time", "Time constant"],
        rows=[
            [
                name,
                r.output.label,
                r.input.label,
                r.gain if r.settles else "does not settle",
                span(r.dead_time),
                span(r.time_constant),
            ]
            for name, group in responses.items()
            for r in group
        ],
        caption=f"For a step up of {STEP:.0%} of each input's training range, from {point}. "
        "The gain is in output units for each input unit. The output first moves one sample after the dead time."
        + _caveat(responses),
    )


def response_figure(responses: Mapping[str, list[Response]], sample_time: float | None) -> Figure:
    shown = max(_length_to_show(r) for group in responses.values() for r in group)
    rows: dict[str, list[dict]] = {}
    names: dict[str, int] = {}
    for model, group in responses.items():
        for r in group:
            name = f"{r.input.name} +{r.size:.3g} {r.input.unit or ''}".strip() + (
                f" ({model})" if len(responses) > 1 else ""
            )
            y = np.r_[0, r.change[:shown]]
            x = np.arange(-1, len(y) - 1, dtype=float) * (sample_time or 1.0)
            trace = line(x, y, name, colour(names.setdefault(name, len(names))))
            rows.setdefault(f"Δ {r.output.label}", []).append(trace)
    axis = {"title": {"text": "Time after the step [s]" if sample_time else "Samples after the step"}}
    return panels("Step responses", list(rows.items()), axis, _caveat(responses).strip())


def _caveat(responses: Mapping[str, list[Response]]) -> str:
    smooth = dict.fromkeys(r.input.name for group in responses.values() for r in group if r.too_sudden)
    remark = (
        f" {quoted(smooth)} never moved as fast as this step in training, so only the slow part of its response holds."
    )
    return remark if smooth else ""


def duration(seconds: float) -> str:
    size, unit = next(((s, u) for s, u in ((3600, "h"), (60, "min"), (1, "s")) if seconds >= 2 * s), (1, "s"))
    return f"{seconds / size:.3g} {unit}"


def _length_to_show(response: Response) -> int:
    if not response.settles:
        return 200
    unsettled = np.abs(response.change - response.change[-1]) > 0.01 * np.abs(response.change).max()
    return int(1.3 * np.flatnonzero(unsettled).max(initial=0)) + 10
