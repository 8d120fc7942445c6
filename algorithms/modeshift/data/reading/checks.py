"""What a user should look at before modelling. Nothing here changes the data."""

from datetime import timedelta
from functools import partial
from itertools import chain

import numpy as np

from modeshift.data.notes import Note, counted
from modeshift.data.reading.table import each_column
from modeshift.data.recording import Array, Recording
from modeshift.data.spikes import usual_limit

FLAT_ROWS = 20
_SAMPLE_SIZE = 5000


def check(recording: Recording) -> list[Note]:
    by_signal = each_column(partial(_check_signal, recording), recording.names, recording.values.T)
    return [*_gaps(recording), *chain(*by_signal)]


def _check_signal(recording: Recording, name: str, values: Array) -> list[Note]:
    missing = np.isnan(values)
    count = int(np.count_nonzero(missing))
    if count == len(values):
        return [Note("missing", f"'{name}' has no values.", name)]
    notes = []
    if count:
        where = f"{count:,} of {len(values):,} rows, first at {when(recording, int(missing.argmax()))}"
        notes.append(Note("missing", f"'{name}' is missing in {where}.", name))
    changes = np.diff(values)
    changes[recording.breaks - 1] = np.nan
    sizes = np.abs(changes)
    if np.fmax.reduce(sizes, initial=0) or (low := np.nanmin(values)) != np.nanmax(values):
        return notes + _flat_lines(recording, name, sizes) + _spikes(recording, name, changes, sizes)
    if len(values) - count > 1:
        notes.append(Note("constant", f"'{name}' is constant, at {low:g}.", name))
    return notes


def moment(recording: Recording, row: int) -> str | float:
    """A row's time: ISO text, or a number if the recording has no origin."""
    seconds = float(recording.time[row])
    return (recording.origin + timedelta(seconds=seconds)).isoformat() if recording.origin else seconds


def when(recording: Recording, row: int) -> str:
    time = moment(recording, row)
    if isinstance(time, str):
        return time.replace("T", " ")
    return f"{time:.10g} s" if recording.sample_time else f"step {time:.10g}"


def _gaps(recording: Recording) -> list[Note]:
    if not len(recording.breaks):
        return []
    lengths = recording.time[recording.breaks] - recording.time[recording.breaks - 1]
    longest = f"{lengths.max():g} {'s' if recording.sample_time else 'steps'}"
    after = when(recording, recording.breaks[lengths.argmax()] - 1)
    message = f"Gaps or uneven steps split the data into {len(lengths) + 1:,} segments. The longest is {longest}"
    return [Note("gap", f"{message}, after {after}.")]


def _flat_lines(recording: Recording, name: str, sizes: Array) -> list[Note]:
    """Runs of one value that are too long to be chance, in a signal that otherwise keeps moving."""
    still = sizes == 0
    if np.count_nonzero(still) < FLAT_ROWS:
        return []
    edges = np.flatnonzero(np.diff(np.r_[False, still, False]))
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    moving = int(np.count_nonzero(sizes > 0))
    # Set values and valves rest after nearly every move; a live sensor seldom does.
    resting = len(starts) / max(moving, 1)
    ordinary = np.median(lengths) if len(lengths) > 4 else 1
    flat = lengths >= FLAT_ROWS * ordinary
    if resting > 0.5 or moving < FLAT_ROWS or not flat.any():
        return []
    longest = int(lengths.argmax())
    where = f"the longest for {lengths[longest] + 1:,} rows from {when(recording, starts[longest])}"
    return [Note("flat", f"'{name}' has {counted(int(flat.sum()), 'flat line')}, {where}.", name)]


def _spikes(recording: Recording, name: str, changes: Array, sizes: Array) -> list[Note]:
    """Single samples that jump far out and straight back."""
    jumps = np.flatnonzero(sizes[:-1] > usual_limit(sizes[:: max(1, len(sizes) // _SAMPLE_SIZE)]))
    rows = jumps[np.abs(changes[jumps] + changes[jumps + 1]) < sizes[jumps] / 2] + 1
    if not len(rows):
        return []
    worst = int(rows[sizes[rows - 1].argmax()])
    where = f"the largest to {recording[name][worst]:g} at {when(recording, worst)}"
    return [Note("spike", f"'{name}' has {counted(len(rows), 'spike')}, {where}.", name)]
