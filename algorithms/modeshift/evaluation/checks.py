"""Whether training data can show what its inputs do: excitation, feedback, gaps and mixed modes."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from modeshift.core.lags import flatten, regressors, usable_rows
from modeshift.core.result import Grade, Notice
from modeshift.data.flats import outages
from modeshift.data.notes import counted, longest_of
from modeshift.data.recording import Array, Recording, quoted
from modeshift.linear.regression import standardised
from modeshift.linear.structure import excerpt

MAX_ROWS = 8000
MAX_REGRESSORS = 200
MODE_ROWS = 50
"""A text column may name modes if it keeps its value for this many rows, on average."""


class Finding(NamedTuple):
    notice: Notice
    ceiling: Grade = "good"
    """The best grade that a model of such data can have."""
    verdict: str = ""


def check_data(data: Recording) -> list[Finding]:
    constant = [name for name in data.inputs if np.nanmin(data[name]) == np.nanmax(data[name])]
    findings = [_poor(f"'{name}' is constant, so the model knows nothing of what it does.") for name in constant]
    sample = standardised(excerpt(data, MAX_ROWS))[0]
    moving = [name for name in data.inputs if np.nanstd(sample[name]) > 0]
    return [*findings, *_excitation(sample, moving), *_dependence(sample, moving), *_feedback(sample, moving)]


def missing_data(data: Recording) -> list[Notice]:
    counts = {name: int(np.isnan(data[name]).sum()) for name in data.names}
    return [
        Notice(
            code="missing-data", message=f"'{name}' is missing in {count:,} of {len(data):,} rows. No lag crosses them."
        )
        for name, count in counts.items()
        if count
    ]


def stuck_outputs(data: Recording, outputs: Iterable[str]) -> Iterator[Notice]:
    for name in outputs:
        if len(runs := outages(np.abs(data.changes(name)))):
            message = (
                f"'{name}' has {counted(len(runs), 'flat line')} with a leap at an end, {longest_of(data, runs)}"
                f"{f' in {data.name}' if data.name else ''}. If its sensor was stuck or off, cut those rows out: "
                "the model has learned them."
            )
            yield Notice(code="stuck-output", message=message)


def mixed_modes(data: Recording) -> Iterator[Notice]:
    for name, column in data.labels.items():
        cells = column[column.astype(bool)]
        if 0 < np.count_nonzero(cells[1:] != cells[:-1]) < len(cells) / MODE_ROWS:
            message = (
                f"These rows mix {quoted(dict.fromkeys(cells), 5)} of '{name}'. If those are operating modes, the "
                "model's gains and dead times are a blend of theirs: fit each mode alone."
            )
            yield Notice(code="mixed-modes", message=message)


def _poor(message: str, verdict: str = "") -> Finding:
    return Finding(Notice(code="poor-excitation", message=message), "fair" if verdict else "good", verdict)


def _excitation(data: Recording, inputs: list[str]) -> Iterator[Finding]:
    longest = sorted(data.segments(), key=lambda segment: segment.start - segment.stop)[:5]
    for name in inputs:
        waves = [_best_sine(data[name][rows]) for rows in longest if np.ptp(data[name][rows])]
        if waves and all(share > 0.9 and cycles >= 1 for share, cycles in waves):
            message = f"'{name}' is one sine wave, which shows the plant at one speed only. Add steps."
            yield _poor(message, f"It holds only for inputs like this sine wave in '{name}'; its gain is not known.")
        elif waves and all(share > 0.99 for share, _ in waves):
            yield _poor(
                f"'{name}' only drifts slowly, so the model does not know how the plant answers a quick change."
            )


def _dependence(data: Recording, inputs: list[str]) -> Iterator[Finding]:
    """Look for an input that is a copy, or the running total, of another."""
    rows = usable_rows(data, 1)
    if len(rows) < 20 or len(inputs) < 2:
        return
    now, before = (data.columns(inputs)[rows - lag].T for lag in (0, 1))
    copies, totals = _each_explained(now, now), _each_explained(now - before, now, before)
    for (a, one), (b, other) in combinations(enumerate(inputs), 2):
        pair = f"'{one}' and '{other}'"
        if copies[a, b] > 0.99:
            message = f"{pair} move together, so their effects cannot be told apart."
            yield _poor(message, f"It holds only while {pair} move together.")
        elif max(totals[a, b], totals[b, a]) > 0.95:
            notice = _poor(f"Of {pair}, one is like the running total of the other, so their effects mix.").notice
            yield Finding(notice, "good", f"Do not read the gains of {pair} apart: one follows from the other.")


def _best_sine(x: Array) -> tuple[float, float]:
    """(the share of variance that one sine explains, its number of cycles)"""
    if len(x) < 20:
        return 0.0, 0.0
    peak = np.abs(np.fft.rfft(x - x.mean(), 4 * len(x))).argmax() / 4
    phase = 2 * np.pi * np.arange(len(x)) / len(x)
    tries = np.arange(max(peak - 0.5, 0.05), peak + 0.5, 0.05)
    return max((_explained(x, np.sin(cycles * phase), np.cos(cycles * phase)), cycles) for cycles in tries)


def _feedback(data: Recording, inputs: list[str]) -> Iterator[Finding]:
    """Look for an input that follows an output, as a controller's would."""
    usable = len(usable_rows(data, 1))
    depth = int(
        np.clip(
            min(usable / 10, MAX_REGRESSORS) // (len(inputs) + 1),
            2,
            min(20, max(2, usable // (5 * len(data.segments())))),
        )
    )
    rows = usable_rows(data, depth + 1)
    if len(rows) < 30 or not inputs:
        return

    def past(names: list[str]) -> Array:
        return regressors(data.values, rows, *flatten(dict.fromkeys(names, range(1, depth + 1)), data.names))

    now = data.columns(inputs)[rows]
    alone = _residual(now, past(inputs)).var(axis=0)
    for output in data.outputs:
        helped = _residual(now, np.hstack([past(inputs), past([output])])).var(axis=0)
        # Granger's test: the output's past predicts the input, beyond what the inputs' own past and chance do.
        leads = (helped + 1e-8) / (alone + 1e-8) < 0.75 * len(rows) ** (-depth / len(rows))
        for name, led in zip(inputs, leads, strict=True):
            u, y = data[name], data[output]
            move = u[rows] - u[rows - 1]
            # How well a P or PI law, acting after each delay, explains the input's moves.
            laws = [_explained(move, y[rows - delay], y[rows - delay - 1]) for delay in range(depth + 1)]
            if (led and max(laws[1:]) > 0.85) or _mirrors(u[rows], y[rows], move, y[rows] - y[rows - 1], laws[0]):
                message = (
                    f"'{name}' follows '{output}' as a controller's output would, with little movement of its own. A "
                    "fit to such data can describe the controller, not the plant. Record some set-point steps."
                )
                verdict = f"Its gain may be wrong, even in sign: '{name}' seems to be under feedback from '{output}'."
                yield Finding(Notice(code="feedback", message=message), "poor", verdict)
            elif led:
                message = (
                    f"'{name}' seems to react to '{output}', as under feedback. Confirm the gain with a step test."
                )
                yield Finding(Notice(code="feedback", message=message))


def _mirrors(u: Array, y: Array, u_move: Array, y_move: Array, law: float) -> bool:
    """Whether the input copies the output within the same sample, where no test of who leads can help.

    An instant plant looks the same, unless its input is plainly set from outside: held between steps, or white.
    Most plants have a positive gain and most controllers oppose it, so a positive slope must be a closer copy.
    """
    if law < 0.85 or np.mean(u_move == 0) > 0.5:
        return False
    opposed, white = u_move @ y_move < 0, u_move.var() > 1.6 * u.var()
    copy = _explained(u, y)
    return bool(copy > 0.85 or law > 0.98 if opposed else min(copy, law) > 0.97 and not white)


def _residual(target: Array, x: Array) -> Array:
    x = np.column_stack([x, np.ones(len(x))])
    return target - x @ np.linalg.lstsq(x, target)[0]


def _each_explained(targets: Array, *columns: Array) -> Array:
    """`_explained` for every pair at once: entry (a, b) explains row a of `targets` by row b of each of `columns`."""
    targets, x = targets - targets.mean(axis=1, keepdims=True), np.stack(columns, axis=1)
    x = x - x.mean(axis=2, keepdims=True)
    products = x @ targets.T
    explained = (products * (np.linalg.pinv(x @ x.transpose(0, 2, 1), hermitian=True) @ products)).sum(axis=1)
    return explained.T / ((targets**2).sum(axis=1, keepdims=True) + 1e-20)


def _explained(target: Array, *columns: Array) -> float:
    return float(1 - _residual(target, np.column_stack(columns)).var() / target.var()) if np.ptp(target) else 0.0
