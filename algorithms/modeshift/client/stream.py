"""A model on the server that follows live samples."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import numpy as np

from modeshift.client.connection import Connection
from modeshift.client.records import Version
from modeshift.core.result import plain
from modeshift.core.task import as_recording
from modeshift.data.recording import Recording, Signal
from modeshift.errors import InputError

BATCH_VALUES = 5000


@dataclass(frozen=True)
class Receipt:
    statuses: Counter[str]
    """How many samples were accepted, late, duplicates and so on."""
    predicted: Recording
    """For each row, what was predicted before its outputs were seen."""
    next: dict[str, float | None] | None
    alarm: dict[str, Any] | None
    warnings: list[str]


@dataclass(frozen=True)
class Stream:
    id: int
    name: str
    server: Connection = field(repr=False)

    @property
    def details(self) -> dict[str, Any]:
        """Its signals, its counts, its `last` sample and its `next` prediction, as they are now."""
        return self.server.get(f"streams/{self.id}/")

    def send(self, data: Any, first_step: int | None = None) -> Receipt:
        """Post the rows of a file, frame, recording or dict of columns. Sending them again does no harm.

        Rows go by their own time or step, unless they are to be numbered from `first_step`.
        """
        details = self.details
        inputs, outputs = ([Signal(**signal) for signal in details[role]] for role in ("inputs", "outputs"))
        names = [signal.name for signal in (*inputs, *outputs)]
        rows = as_recording(data, names).select((), names)
        if not len(rows):
            raise InputError("There are no rows to send.")
        rows.check_matches([*inputs, *outputs], details["sample_time"], of="the stream")
        stamps = _stamps(rows, first_step, timed=bool(details["sample_time"]))
        samples = [
            stamp | {"values": dict(zip(names, row, strict=True))}
            for stamp, row in zip(stamps, plain(rows.values), strict=True)
        ]
        replies = [self._post(samples[:1])]
        if replies[0]["samples"][0]["status"] == "conflict":
            ((clock, last),) = self.details["last"].items()
            raise InputError(
                "The stream already has other values for this data's first row, so none was kept. Its last sample is "
                f"at {clock} {last}: give the rows later times, or a first step."
            )
        size = max(BATCH_VALUES // len(names), 1)
        replies += [self._post(samples[first : first + size]) for first in range(1, len(samples), size)]
        outcomes = [outcome for reply in replies for outcome in reply["samples"]]
        predicted = np.array([[each["predicted"][signal.name] for signal in outputs] for each in outcomes], float)
        return Receipt(
            Counter(outcome["status"] for outcome in outcomes),
            replace(rows, signals=tuple(outputs), values=predicted, outputs=(), labels={}, notes=()),
            replies[-1]["next"],
            replies[-1]["alarm"],
            list(dict.fromkeys(warning for reply in replies for warning in reply["warnings"])),
        )

    def save(self, name: str = "", note: str = "") -> Version:
        """Freeze what it has learned as a model version. The stream carries on."""
        reply = self.server.request("POST", f"streams/{self.id}/save/", json={"name": name, "note": note})
        return Version.of(reply.json())

    def _post(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        return self.server.request("POST", f"streams/{self.id}/samples/", json=samples).json()


def _stamps(rows: Recording, first_step: int | None, *, timed: bool) -> list[dict[str, Any]]:
    if first_step is None and timed and rows.origin:
        start = rows.origin.astimezone()  # A time with no zone is this machine's.
        return [{"time": (start + timedelta(seconds=time)).isoformat()} for time in rows.time.tolist()]
    if first_step is None and timed and rows.sample_time:
        return [{"time": time} for time in rows.time.tolist()]
    period = rows.sample_time or 1.0
    if first_step is None:
        first_step = round((rows.time[0] + (rows.origin.timestamp() if rows.origin else 0)) / period)
    moves = np.ones(len(rows), int)
    moves[0] = first_step
    moves[rows.breaks] = np.maximum(np.round(np.diff(rows.time)[rows.breaks - 1] / period), 2)
    return [{"step": step} for step in moves.cumsum().tolist()]
