"""What a plugin returns. All of it but the model and the prediction is JSON."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf

from modeshift.core.model import Model
from modeshift.data.recording import Recording


def plain(value: Any) -> Any:
    """NumPy values as JSON values, with None for NaN and infinity."""
    match value:
        case np.ndarray() if value.dtype.kind == "f":
            return np.where(np.isfinite(value), value, None).tolist()  # type: ignore[call-overload]
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case float():
            return value if np.isfinite(value) else None
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
    return value


Json = Annotated[dict[str, Any], BeforeValidator(plain)]
Grade = Literal["good", "fair", "poor", "unknown"]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_assignment=True, defer_build=True)


class Notice(Record):
    """A warning."""

    code: str
    message: str


class Score(Record):
    """How well one model predicted one output. After a divergence, every figure is None."""

    model: str
    output: str
    unit: str | None = None
    horizon: int | Literal["free"]
    rows: str
    """Which rows, such as "held-out"."""
    count: int
    rmse: float | None = None
    fit: float | None = None
    """100 (1 - RMSE / deviation of the measured output). None if that is constant."""
    md: float | None = None
    """The largest error."""
    a: float | None = None
    """The mean prediction's distance from the set value: the condition of this name, or the measured mean."""
    diverged_at: int | None = None
    baseline: bool = False
    """Whether this only stands beside the models being judged."""


class Table(Record):
    title: str
    columns: list[str]
    rows: Annotated[list[list[Any]], BeforeValidator(plain)]
    caption: str = ""


class Figure(Record):
    """Plotly's JSON, in which users' text must pass through `evaluation.figures.text`. Title and caption are plain."""

    title: str
    data: list[Json]
    layout: Json = {}
    frames: list[Json] = []
    caption: str = ""

    @property
    def plotly(self) -> dict[str, Any]:
        """For `plotly.io.show` or `Plotly.newPlot`."""
        return self.model_dump(include={"data", "layout", "frames"})


class Stretch(Record):
    """Rows `start` up to, but not including, `stop` of one of the task's recordings."""

    recording: int = 0
    start: int
    stop: int


class ProposedMode(Record):
    name: str
    conditions: dict[str, float] = {}
    stretches: list[Stretch]


class NextStep(Record):
    """A plugin to run next, with these settings, on the same signals."""

    label: str
    plugin: str
    params: Json = {}
    same_data: bool = True
    with_model: bool = False
    """Whether it takes this result's model or, if there is none, the task's."""


class Result(Record):
    verdict: str
    """A sentence or two in plain words."""
    grade: Grade = "unknown"
    values: Json = {}
    scores: list[Score] = []
    """The headline comes first."""
    warnings: list[Notice] = []
    tables: list[Table] = []
    figures: list[Figure] = []
    modes: list[ProposedMode] = []
    next_steps: list[NextStep] = []
    run: Json = {}
    """How this was made: plugin, settings, seed, data and software. Filled in by `execute`."""
    model: InstanceOf[Model] | None = Field(None, exclude=True)
    prediction: InstanceOf[Recording] | None = Field(None, exclude=True)

    def __repr__(self) -> str:
        return f"<Result ({self.grade}): {self.verdict}>"

    def __str__(self) -> str:
        return self.verdict
