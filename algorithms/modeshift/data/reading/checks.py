"""What a user should look at before modelling. Nothing here changes the data."""

from functools import partial
from itertools import chain

import numpy as np

from modeshift.data.flats import flat_lines
from modeshift.data.notes import Note, counted, longest_of, when
from modeshift.data.reading.table import each_column
from modeshift.data.recording import Array, Recording
from modeshift.data.spikes import usual_limit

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
    changes = recording.changes(name)
    sizes = np.abs(changes)
    if np.fmax.reduce(sizes, initial=0) or (low := np.nanmin(values)) != np.nanmax(values):
        return notes + _flat_lines(recording, name, sizes) + _spikes(recording, name, changes, sizes)
    if len(values) - count > 1:
        notes.append(Note("constant", f"'{name}' is constant, at {low:g}.", name))
    return notes


def _gaps(recording: Recording) -> list[Note]:
    if not len(recording.breaks):
        return []
    lengths = recording.time[recording.breaks] - recording.time[recording.breaks - 1]
    longest = f"{lengths.max():g} {'s' if recording.sample_time else 'steps'}"
    after = when(recording, recording.breaks[lengths.argmax()] - 1)
    message = f"Gaps or uneven steps split the data into {len(lengths) + 1:,} segments. The longest is {longest}"
    return [Note("gap", f"{message}, after {after}.")]


def _flat_lines(recording: Recording, name: str, sizes: Array) -> list[Note]:
    if not len(runs := flat_lines(sizes)):
        return []
    return [Note("flat", f"'{name}' has {counted(len(runs), 'flat line')}, {longest_of(recording, runs)}.", name)]


def _spikes(recording: Recording, name: str, changes: Array, sizes: Array) -> list[Note]:
    """Single samples that jump far out and straight back."""
    jumps = np.flatnonzero(sizes[:-1] > usual_limit(sizes[:: max(1, len(sizes) // _SAMPLE_SIZE)]))
    rows = jumps[np.abs(changes[jumps] + changes[jumps + 1]) < sizes[jumps] / 2] + 1
    if not len(rows):
        return []
    worst = int(rows[sizes[rows - 1].argmax()])
    where = f"the largest to {recording[name][worst]:g} at {when(recording, worst)}"
    return [Note("spike", f"'{name}' has {counted(len(rows), 'spike')}, {where}.", name)]
