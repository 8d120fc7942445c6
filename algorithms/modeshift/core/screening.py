"""Keeping a logger's glitches out of a fit."""

from dataclasses import replace

import numpy as np

from modeshift.core.result import Notice
from modeshift.data.recording import Array, Recording, quoted
from modeshift.data.spikes import WILD, blank_wild, level_glitches


def screen(data: Recording) -> tuple[Recording, list[Notice]]:
    """Take spikes out of the outputs, unless an input has an extreme of its own that may have caused them."""
    if pulsed := [name for name in data.inputs if _has_extremes(data[name])]:
        message = (
            f"A few values of {quoted(pulsed)} dwarf all others. They are taken as real pulses; if they are faults, "
            "list them as missing values in the reading, or cut them out."
        )
        return data, [Notice(code="spikes", message=message)]
    outputs, wild = blank_wild(data.select((), data.outputs))
    data, glitches = level_glitches(replace(data, values=np.hstack([data.u, outputs.y])) if wild else data)
    messages = [f"{count:,} spike(s) that dwarf all else in '{name}' were left out." for name, count in wild.items()]
    messages += [
        f"{count:,} spike(s) in '{name}' follow no move of an input, and were replaced by their neighbours' median."
        for name, count in glitches.items()
    ]
    return data, [Notice(code="spikes", message=message) for message in messages]


def _has_extremes(x: Array) -> bool:
    x = x[np.isfinite(x)]
    return bool(len(x) and np.ptp(x) > WILD * np.ptp(np.quantile(x, [0.01, 0.99], method="nearest")))
