"""The interface that every kind of model implements."""

from __future__ import annotations

import hashlib
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, NoReturn, Self

import numpy as np
from pydantic import PlainValidator

from modeshift.core.profile import Frozen, Profile, stat
from modeshift.data.recording import Array, Indices
from modeshift.errors import InputError

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor
    from modeshift.core.prediction import Horizon, Prediction

Floats = Annotated[Array, PlainValidator(lambda value: np.array(value, np.float64, order="C"))]
Ints = Annotated[Indices, PlainValidator(lambda value: np.array(value, np.intp, order="C"))]
Ability = Literal["learn", "weights", "state_from_lags", "onnx_step"]

KINDS: dict[str, type[Model]] = {}


class Learned(NamedTuple):
    model: Model
    state: Array
    y: Array
    """Each row's prediction, made before that row was learned."""


class Model(Frozen):
    """A dynamic model, in the data's units. It never changes, and its state is one flat float64 vector.

    A kind declares its fields and writes `history`, `rest`, `step` and `observe`. Fields may be `Floats`, `Ints`,
    JSON values, pydantic models and other models; the model file stores exactly these. They may come from a
    damaged file, so a validator must check every shape and index that compiled code relies on.
    """

    kind: ClassVar[str]
    """The id of the plugin that brings this kind, optionally followed by "/" and a name."""
    holds_rows: ClassVar[bool] = False
    """Whether the fields contain training rows, as support vectors do."""

    profile: Profile

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @property
    @abstractmethod
    def history(self) -> int:
        """How many measured rows `start` needs."""

    @abstractmethod
    def rest(self, u: Array, y: Array) -> Array:
        """The state after a long time at inputs `u` (n_u,) and measured outputs `y` (n_y,)."""

    @abstractmethod
    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        """(state, u[k]) -> (next state, y[k]), for a batch: one row of each for every member. Pure."""

    @abstractmethod
    def observe(self, state: Array, y: Array) -> Array:
        """Take the measured y[k] into the batch of states that `step` has just returned. NaN is no reading. Pure."""

    def start(self, u: Array, y: Array) -> Array:
        """The state after one or more measured rows, as if the first had held for ever. `y` may hold NaN."""
        first = y[np.isfinite(y).argmax(axis=0), np.arange(y.shape[1])]
        first = np.where(np.isfinite(first), first, stat(self.profile.outputs, "mean"))
        return self.run(self.rest(u[0], first), u, y)[0]

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        """`step` one state through the rows of `u`, observing each row of `y`, if given, after predicting it.

        Returns the last state (with `trace`, the state after each row) and the predictions.
        Override it with a compiled loop for speed.
        """
        states = np.empty((len(u) if trace else 0, len(state)))
        predicted = np.empty((len(u), len(self.outputs)))
        batch = state[None]
        for k in range(len(u)):
            batch, predicted[k : k + 1] = self.step(batch, u[k : k + 1])
            if y is not None:
                batch = self.observe(batch, y[k : k + 1])
            if trace:
                states[k] = batch[0]
        return states if trace else batch[0], predicted

    # Optional abilities

    def can(self, ability: Ability) -> bool:
        return getattr(type(self), ability) is not getattr(Model, ability)

    def learn(self, state: Array, u: Array, y: Array) -> Learned:
        """Like `run` with measurements, but learning from each row once it is predicted. Pure."""
        self._lacks("learn online")

    def weights(self) -> Array:
        """Every tunable number, as one vector."""
        self._lacks("have its weights tuned")

    def with_weights(self, weights: Array) -> Self:
        self._lacks("have its weights tuned")

    def output_depths(self) -> Indices:
        """How many past values of each output `state_from_lags` reads."""
        self._lacks("start from past outputs alone")

    def state_from_lags(self, y: Array, u: Array) -> Array:
        """A batch of states from past outputs `y` (batch, lag, n_y), newest first, with inputs held at `u` (n_u,)."""
        self._lacks("start from past outputs alone")

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        """`step` for a single state, as ONNX operations."""
        self._lacks("be exported to ONNX")

    def _lacks(self, ability: str) -> NoReturn:
        raise InputError(f"A model of kind '{self.kind}' cannot {ability}.")

    # The same for every kind

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.profile.inputs)

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.profile.outputs)

    @cached_property
    def state_size(self) -> int:
        return len(self.rest(stat(self.profile.inputs, "mean"), stat(self.profile.outputs, "mean")))

    @property
    def parts(self) -> tuple[Model, ...]:
        """The models nested directly in this one."""
        values = [getattr(self, name) for name in type(self).model_fields]
        flat = [item for value in values for item in (value if isinstance(value, tuple) else [value])]
        return tuple(item for item in flat if isinstance(item, Model))

    @property
    def contains_rows(self) -> bool:
        """Whether this model's file gives away training rows."""
        return self.holds_rows or any(part.contains_rows for part in self.parts)

    @property
    def checksum(self) -> str:
        """SHA-256 of the model file."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def describe(self) -> str:
        """The structure in a few words, such as "ARX with 5 coefficients"."""
        return self.kind

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    def predict(
        self, data: Any, horizon: Horizon = "free", warmup: int | None = None, *, learn: bool = False
    ) -> Prediction:
        """Predict a recording, file or frame. See `modeshift.core.prediction.predict`."""
        from modeshift.core.prediction import predict
        from modeshift.core.task import as_recording

        return predict(self, as_recording(data, (*self.inputs, *self.outputs)), horizon, warmup, learn=learn)

    def to_bytes(self) -> bytes:
        from modeshift.core.modelfile import dump

        return dump(self)

    def save(self, path: str | Path) -> None:
        from modeshift.core.files import write_whole

        write_whole(Path(path), self.to_bytes())

    def export(self, folder: str | Path) -> list[Path]:
        """Write one step of it as `model.onnx`, and `check.json` with a run to check it by; list them."""
        from modeshift.core.export import export
        from modeshift.core.files import write_all

        return write_all(Path(folder), export(self))

    def __repr__(self) -> str:
        return f"<{self.describe()}: {', '.join(self.inputs)} -> {', '.join(self.outputs)}>"

    __str__ = __repr__


def check_shapes(**arrays: tuple[np.ndarray, tuple[int, ...]]) -> None:
    """For validators: `check_shapes(bias=(self.bias, (n_y,)))`."""
    for name, (array, shape) in arrays.items():
        if array.shape != shape:
            raise ValueError(f"{name} has shape {array.shape}, not {shape}")
