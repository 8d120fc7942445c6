"""Reading the samples that a sender posts. Any fault refuses them all, before anything is kept."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

from modeshift.data.recording import Array, quoted
from modeshift.errors import InputError
from modeshift_server.streams.clock import Clock
from modeshift_server.streams.models import Stream

MAX_SAMPLES, MAX_VALUES = 5000, 200_000
EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
Name = Annotated[str, Field(max_length=1000)]  # With a limit, pydantic also checks that it is valid Unicode.


class PostedSample(BaseModel):
    """Give either `step` or `time`: it is what makes a retry harmless."""

    model_config = ConfigDict(extra="forbid")

    step: int | None = Field(None, ge=0, le=2**50, description="The sample's number, rising by 1.")
    time: AwareDatetime | Annotated[float, Field(strict=True, ge=-1e11, le=1e11)] | None = Field(
        None, description="When it was measured: seconds, or an ISO date with its offset."
    )
    values: dict[Name, float | None] = Field(description="By signal name. Null is a missing value.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.step is None) == (self.time is None):
            raise ValueError("give either 'step' or 'time', so that a retry can be recognised")
        if isinstance(self.time, datetime) and not EARLIEST <= self.time <= datetime.now(UTC) + timedelta(hours=1):
            raise ValueError(f"the time {self.time.isoformat()} lies in the future, or before 1970")
        return self

    @property
    def moment(self) -> tuple[Clock, float]:
        if isinstance(self.time, datetime):
            return Clock.DATE, self.time.timestamp()
        return (Clock.STEP, float(self.step or 0)) if self.time is None else (Clock.SECONDS, self.time)


class PostedBatch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    samples: list[PostedSample] = Field(min_length=1, max_length=MAX_SAMPLES)


class Posted(NamedTuple):
    clock: Clock
    times: Array
    values: Array
    """Inputs, then outputs."""
    ignored: tuple[str, ...] = ()
    """Names that the model does not use."""


def read(body: Any, stream: Stream) -> Posted:
    """`body` is one sample, a list of them, or `{"samples": […]}`."""
    if not (isinstance(body, dict) and "samples" in body):
        body = {"samples": body if isinstance(body, list) else [body]}
    inputs, names = stream.input_names, stream.input_names + stream.output_names
    most = min(MAX_SAMPLES, MAX_VALUES // len(names))
    if isinstance(body["samples"], list) and len(body["samples"]) > most:
        raise InputError(f"Send at most {most:,} samples at a time; got {len(body['samples']):,}.")
    try:
        samples = PostedBatch.model_validate(body).samples
    except ValidationError as refusal:
        raise InputError(_explain(refusal)) from None

    clocks, times = zip(*(sample.moment for sample in samples), strict=True)
    if len(kinds := sorted(set(clocks))) > 1:
        raise InputError(f"Some samples have {kinds[0].words} and some {kinds[1].words}. Keep to one.")
    if clocks[0] != Clock.STEP and not stream.sample_time:
        raise InputError("This model has no sample time, so number the samples with 'step' in place of 'time'.")

    ignored: set[str] = set()
    for given in dict.fromkeys(frozenset(sample.values) for sample in samples):
        unknown, absent = given.difference(names), [name for name in names if name not in given]
        if unknown and absent:
            raise InputError(f"The model has no signal {quoted(sorted(unknown))}, and needs {quoted(absent)}.")
        if needed := [name for name in inputs if name not in given]:
            raise InputError(f"Every sample needs the input {quoted(needed)}. Send null if its value is missing.")
        ignored |= unknown
    values = np.array([[sample.values.get(name) for name in names] for sample in samples], float)
    values[~np.isfinite(values)] = np.nan
    return Posted(clocks[0], np.array(times), values, tuple(sorted(ignored)))


def _explain(refusal: ValidationError) -> str:
    fault = refusal.errors()[0]
    message = fault["msg"].removeprefix("Value error, ")
    match fault["loc"]:
        case ("samples", int(index), "time", *_):
            place = f"Sample {index + 1}, 'time'"
            message = "give a number of seconds, or an ISO date with its offset, such as 2026-03-01T12:00:00Z"
        case ("samples", int(index), *fields):
            place = f"Sample {index + 1}" + "".join(f", {name!r}" for name in fields[-1:])
        case fields:
            place = "".join(map(repr, fields[-1:])) or "The body"
    return f"{place}: {message[0].lower()}{message[1:]}."
