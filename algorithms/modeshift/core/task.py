"""The data and models that a plugin is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from modeshift.core.model import Model
from modeshift.data.recording import Recording


@dataclass(frozen=True)
class Task:
    recordings: tuple[Recording, ...]
    """One for each file or mode, with its name, conditions and all of its signals."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    models: tuple[Model, ...] = ()
    tests: tuple[Recording, ...] = ()
    """Data for judging alone: nothing may be fitted to it or chosen by it."""
    model_names: tuple[str, ...] = ()
    """What to call each model in the result."""

    @cached_property
    def data(self) -> Recording:
        """The inputs and outputs of all the recordings, as one."""
        return self._join(self.recordings)

    @cached_property
    def test(self) -> Recording | None:
        return self._join(self.tests) if self.tests else None

    @property
    def named_models(self) -> dict[str, Model]:
        names = self.model_names
        if not len(set(names)) == len(names) == len(self.models):
            names = tuple(f"model {number}" for number in range(1, len(self.models) + 1))
        return dict(zip(names, self.models, strict=True))

    def _join(self, recordings: tuple[Recording, ...]) -> Recording:
        return Recording.concat([recording.select(self.inputs, self.outputs) for recording in recordings])


def as_recording(source: Any, signals: Sequence[str] = ()) -> Recording:
    """From a recording, a dict of columns, a path or a frame. Columns named in `signals` are never taken for time."""
    if isinstance(source, Recording):
        return source
    if isinstance(source, dict):
        return Recording.from_arrays(source)
    from modeshift.data.reading import read

    return read(source, signals=signals)
