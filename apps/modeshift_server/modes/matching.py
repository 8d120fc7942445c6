"""How two dataset versions relate: whether a mode can hold both, and which of their rows are the same."""

import numpy as np

from modeshift.data.recording import SAMPLE_TIME_TOLERANCE, Recording, quoted
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.modes.stretches import Mask, from_mask


def check_alike(new: DatasetVersion, held: DatasetVersion, mode: Mode) -> None:
    """Refuse data that could not be joined to what the mode holds, or that would put a sample in it twice."""
    if new.source == held.source:
        raise InputError(f"The mode '{mode}' already holds this file, as '{held}'. Mark it there, or move the mode.")
    units = {signal["name"]: signal["unit"] for signal in held.signals}
    common = [signal for signal in new.signals if signal["name"] in units]
    if not common:
        raise InputError(f"'{new}' has none of the signals of the mode '{mode}': {quoted(units)}.")
    for name, unit in ((signal["name"], signal["unit"]) for signal in common):
        if unit and units[name] and unit != units[name]:
            raise InputError(f"'{name}' is in {unit} in '{new}', but in {units[name]} in the mode '{mode}'.")
    if new.sample_time and held.sample_time and abs(new.sample_time / held.sample_time - 1) > SAMPLE_TIME_TOLERANCE:
        raise InputError(
            f"The sample time is {new.sample_time:g} s in '{new}', but {held.sample_time:g} s in the mode '{mode}'."
        )


def same_times(rows: Mask, old: Recording, new: Recording) -> Mask:
    """The rows of `new` that lie within the marked stretches of `old`."""
    shift = _clock_shift(new, old)
    time = new.time + (shift or 0.0)
    same_kind = shift is not None or not (old.origin or new.origin)
    if same_kind and np.array_equal(time, old.time):
        return rows
    step = max(old.sample_time or 1.0, new.sample_time or 1.0)
    if not same_kind or np.abs(time[[0, -1]] - old.time[[0, -1]]).max() > 2 * step:
        raise InputError(f"'{new.name}' has other times than '{old.name}', so its modes must be marked anew.")
    # A coarser row averages the step that ends at its time, so all of that step must have been marked.
    reach = max((new.sample_time or 1.0) - (old.sample_time or 1.0), 0.0)
    slack = 1e-6 * step
    kept = np.zeros(len(new), bool)
    for start, stop in from_mask(rows):
        first, last = np.searchsorted(time, [old.time[start] + reach - slack, old.time[stop - 1] + slack])
        kept[first:last] = True
    return kept


def repeated_rows(new: Recording, held: Recording, marked: Mask) -> Mask:
    """The rows of `new` that are among the `marked` ones of `held`, as where two exports overlap.

    They must agree in time and in every common signal: two like units may be logged at the same times.
    """
    repeated = np.zeros(len(new), bool)
    if (shift := _clock_shift(new, held)) is not None:
        _, ours, theirs = np.intersect1d((new.time + shift).round(6), held.time.round(6), return_indices=True)
        same = marked[theirs]
        for name in set(new.names) & set(held.names):
            same &= np.isclose(new[name][ours], held[name][theirs], rtol=1e-9, atol=0, equal_nan=True)
        repeated[ours[same]] = True
    return repeated


def may_overlap(one: DatasetVersion, other: DatasetVersion) -> bool:
    """Whether both have a clock and a time in common."""
    a, b = one.period, other.period
    return a is not None and b is not None and a[0] <= b[1] and b[0] <= a[1]


def _clock_shift(data: Recording, other: Recording) -> float | None:
    """What to add to `data`'s times to count them from `other`'s origin, if their clocks can be compared."""
    if data.origin and other.origin and (data.origin.tzinfo is None) == (other.origin.tzinfo is None):
        return (data.origin - other.origin).total_seconds()
    return None
