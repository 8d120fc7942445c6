"""Labelled rows as proposed operating modes."""

from collections.abc import Sequence

import numpy as np

from modeshift.core.context import Context
from modeshift.core.result import Figure, ProposedMode, Result, Stretch, Table
from modeshift.core.task import Task
from modeshift.data.recording import Indices, Recording, quoted
from modeshift.data.regimes import MIN_STAY, find_regimes, stays
from modeshift.errors import InputError
from modeshift.evaluation.figures import MEASURED, colour, line, panels, time_axis

MOST_SIGNALS_SHOWN = 6
MOST_CONDITIONS = 3


def propose_modes(task: Task, ctx: Context, shortest: int | None) -> Result:
    """Look for modes in the task's named signals or, with none named, in all that its recordings share."""
    shared = [name for name in task.recordings[0].names if all(name in part.names for part in task.recordings)]
    if not (names := [*task.inputs, *task.outputs] or shared):
        raise InputError("The recordings have no signal in common.")
    data = Recording.concat([part.select((), names) for part in task.recordings])
    if len(data) < 2 * (shortest or MIN_STAY):
        raise InputError(f"Too few rows: two modes need {2 * (shortest or MIN_STAY)}, and there are {len(data)}.")
    labels, signals = find_regimes(data, shortest, lambda share: ctx.progress(share, "Looking for levels"))
    if not signals:
        return Result(
            verdict="This looks like one mode: no signal stays at clearly separate levels. Modes that differ only in "
            "their dynamics do not show here, so mark any that you know of by hand.",
            values={"count": 1, "signals": []},
            figures=[mode_figure(data, labels, ["All rows"], names)],
        )

    modes = as_modes(data, labels, signals[:MOST_CONDITIONS], [len(part) for part in task.recordings])
    rows = [[mode.name, int(np.sum(labels == i)), len(mode.stretches)] for i, mode in enumerate(modes)]
    return Result(
        verdict=f"Found {len(modes)} modes, told apart by {quoted(signals, MOST_CONDITIONS)}. "
        f"They cover {np.mean(labels >= 0):.0%} of the rows; check them against the plot before you accept them.",
        values={"count": len(modes), "signals": signals},
        modes=modes,
        figures=[mode_figure(data, labels, [mode.name for mode in modes], list(dict.fromkeys([*signals, *names])))],
        tables=[Table(title="Modes", columns=["Mode", "Rows", "Stretches"], rows=rows)],
    )


def as_modes(data: Recording, labels: Indices, signals: Sequence[str], lengths: Sequence[int]) -> list[ProposedMode]:
    """A mode for each label, with the medians of `signals` as its conditions.

    `data` is recordings of these `lengths`, joined.
    """
    stretches: list[list[Stretch]] = [[] for _ in range(labels.max() + 1)]
    for number, part in enumerate(np.split(labels, np.cumsum(lengths)[:-1])):
        for label, start, stop in stays(part):
            stretches[label].append(Stretch(recording=number, start=start, stop=stop))
    medians = np.array([np.nanmedian(data.columns(signals)[labels == i], axis=0) for i in range(len(stretches))])
    # As few digits as still tell the modes apart.
    options = [[[float(f"{value:.{digits}g}") for value in row] for row in medians] for digits in range(3, 16)]
    rounded = next((rows for rows in options if len({*map(tuple, rows)}) == len(rows)), options[0])
    modes = []
    for number, (levels, own) in enumerate(zip(rounded, stretches, strict=True), 1):
        conditions = dict(zip(signals, levels, strict=True))
        name = ", ".join(f"{signal} {level:.15g}" for signal, level in conditions.items())
        unique = rounded.count(levels) == 1 and len(name) <= 60
        modes.append(ProposedMode(name=name if unique else f"Mode {number}", conditions=conditions, stretches=own))
    return modes


def mode_figure(data: Recording, labels: Indices, modes: Sequence[str], signals: Sequence[str]) -> Figure:
    x, axis = time_axis(data)
    groups = [(labels == i, name, colour(i)) for i, name in enumerate(modes)] + [(labels < 0, "In no mode", MEASURED)]
    stack = [
        (
            data.signal(signal).label,
            [
                line(x, np.where(rows, data[signal], np.nan), name, shade, data.breaks)
                for rows, name, shade in groups
                if rows.any()
            ],
        )
        for signal in signals[:MOST_SIGNALS_SHOWN]
    ]
    return panels("The rows of each mode", stack, axis)
