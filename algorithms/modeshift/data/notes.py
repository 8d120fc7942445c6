"""What the user is told about their data, and where in it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeAlias

from modeshift.data.recording import Indices, Recording

Kind: TypeAlias = Literal["assumed", "dropped", "missing", "gap", "constant", "flat", "spike"]


@dataclass(frozen=True)
class Note:
    kind: Kind
    message: str
    signal: str | None = None
    """The signal that it is about, if it is about just one."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def moment(recording: Recording, row: int) -> str | float:
    """A row's time: ISO text, or a number if the recording has no origin."""
    seconds = float(recording.time[row])
    return (recording.origin + timedelta(seconds=seconds)).isoformat() if recording.origin else seconds


def when(recording: Recording, row: int) -> str:
    time = moment(recording, row)
    if isinstance(time, str):
        return time.replace("T", " ")
    return f"{time:.10g} s" if recording.sample_time else f"step {time:.10g}"


def longest_of(recording: Recording, runs: Indices) -> str:
    """Where the longest of these [first, last] rows lies."""
    first, last = runs[(runs[:, 1] - runs[:, 0]).argmax()]
    return f"the longest for {last - first + 1:,} rows from {when(recording, first)}"
