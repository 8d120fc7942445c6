"""The parts of a recipe that apply to a finished recording: the sample time, a coarser grid, names and units."""

from dataclasses import replace

from modeshift.data.reading.table import Findings
from modeshift.data.recording import SAMPLE_TIME_TOLERANCE, Recording, Signal, quoted
from modeshift.data.resample import resample
from modeshift.errors import InputError


def corrected(recording: Recording, findings: Findings) -> tuple[Recording, dict[str, str]]:
    """Also returns each signal's and label's name in the file, by its new name."""
    recording = _retimed(recording, findings)
    recipe = findings.recipe
    rename, units, dropped = recipe.rename or {}, recipe.units or {}, recipe.drop or []
    present = [*recording.names, *recording.labels]
    if unknown := [name for name in rename | units if name not in (*present, *dropped)]:
        findings.note("assumed", f"The recipe names {quoted(unknown)}, which is not among this file's signals.")
    new = {name: rename.get(name, "").strip() or name for name in present if name not in dropped}
    columns = {name: old for old, name in new.items()}
    if twice := [name for old, name in new.items() if columns[name] != old]:
        raise InputError(f"The recipe gives two columns the name '{twice[0]}'.")
    findings.notes = [replace(note, signal=new.get(note.signal or "")) for note in findings.notes]

    kept = [signal for signal in recording.signals if signal.name in new]
    renamed = replace(
        recording,
        signals=tuple(Signal(new[signal.name], units.get(signal.name, signal.unit) or None) for signal in kept),
        values=recording.values if len(kept) == len(recording.signals) else recording.columns(s.name for s in kept),
        labels={new[name]: column for name, column in recording.labels.items() if name in new},
        inputs=tuple(new[name] for name in recording.inputs if name in new),
        outputs=tuple(new[name] for name in recording.outputs if name in new),
    )
    return renamed, columns


def _retimed(recording: Recording, findings: Findings) -> Recording:
    stated, grid, step = findings.recipe.sample_time, findings.recipe.grid, recording.sample_time
    if stated and not step:
        recording = replace(recording, time=recording.time * stated, sample_time=stated)
    elif stated and step and not grid and abs(stated / step - 1) > SAMPLE_TIME_TOLERANCE:
        raise InputError(
            f"The recipe's `sample_time` is {stated:g} s, but the file's clock steps by {step:g} s. "
            "To resample, set `grid` instead."
        )
    if grid and len(recording) > 1 and (coarse := resample(recording, grid)) is not recording:
        findings.note("assumed", f"Each row is the mean of the {grid:g} s up to its time.")
        recording = coarse
    if not len(recording):
        raise InputError(f"It is too short for a grid of {grid:g} s." if grid else "It has no rows.")
    return recording
