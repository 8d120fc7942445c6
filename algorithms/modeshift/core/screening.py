"""Keeping a logger's glitches out of a fit."""

from dataclasses import replace

import numpy as np

from modeshift.core.result import Notice
from modeshift.data.mending import WILD, blank_wild
from modeshift.data.recording import Array, Recording, quoted


def screen(data: Recording) -> tuple[Recording, list[Notice]]:
    """Take wild spikes out of the outputs, unless an input has an extreme of its own that may have caused them."""
    if pulsed := [name for name in data.inputs if _has_extremes(data[name])]:
        message = (
            f"A few values of {quoted(pulsed)} dwarf all others. They are taken as real pulses; if they are faults, "
            "list them as missing values in the reading, or cut them out."
        )
        return data, [Notice(code="spikes", message=message)]
    outputs, counts = blank_wild(data.select((), data.outputs))
    notices = [
        Notice(code="spikes", message=f"{count:,} spike(s) that dwarf all else in '{name}' were left out.")
        for name, count in counts.items()
    ]
    return replace(data, values=np.hstack([data.u, outputs.y])) if counts else data, notices


def _has_extremes(x: Array) -> bool:
    x = x[np.isfinite(x)]
    return bool(len(x) and np.ptp(x) > WILD * np.ptp(np.quantile(x, [0.01, 0.99], method="nearest")))
