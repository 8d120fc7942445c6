"""What a plugin returns. All of it but the model and the prediction is JSON."""

from __future__ import annotations

from html import escape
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
PARTLY_TRAINING = "partly training"
"""What a score calls its rows if the model was fitted to some of them."""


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

    def __html__(self) -> str:
        head = "".join(f'<th scope="col">{escape(column)}</th>' for column in self.columns)
        rows = ["".join(f"<td>{escape(show_cell(cell))}</td>" for cell in row) for row in self.rows]
        body = "".join(f"<tr>{row}</tr>" for row in (head, *rows))
        return (
            f'<div class="scroll" tabindex="0"><table><caption>{escape(self.title)}</caption>{body}</table></div>'
            f'<p class="quiet">{escape(self.caption)}</p>'
        )

    _repr_html_ = __html__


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

    def _ipython_display_(self) -> None:
        import plotly.io
        from IPython.display import display_html

        display_html(f"<h4>{escape(self.title)}</h4><p>{escape(self.caption)}</p>", raw=True)
        plotly.io.show(self.plotly, validate=False)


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

    @property
    def score_table(self) -> Table:
        return score_table(self.scores)

    def _ipython_display_(self) -> None:
        """In a notebook, all that the report shows."""
        from IPython.display import display, display_html

        warnings = "".join(f"<li>{escape(warning.message)}</li>" for warning in self.warnings)
        display_html(f"<p><b>{escape(self.verdict)}</b></p><ul>{warnings}</ul>", raw=True)
        display(*([self.score_table] if self.scores else []), *self.figures, *self.tables)

    def __repr__(self) -> str:
        return f"<Result ({self.grade}): {self.verdict}>"

    def __str__(self) -> str:
        return self.verdict


def show_cell(value: Any) -> str:
    """A table's cell as text."""
    return "–" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value)


def horizon_name(horizon: int | str) -> str:
    return "free run" if horizon == "free" else f"{horizon} step{'s' * (horizon != 1)}"


def score_table(scores: list[Score]) -> Table:
    def figures(s: Score) -> list[str | float | None]:
        if s.diverged_at is not None:
            return [f"diverged at step {s.diverged_at}", None, None, None]
        rmse, md, a = (value and float(f"{value:.3g}") for value in (s.rmse, s.md, s.a))
        return [rmse, s.fit and round(s.fit, 1), md, a]

    return Table(
        title="Scores",
        columns=["Model", "Output", "Horizon", "Rows", "RMSE", "Fit %", "Largest error (MD)", "From set value (A)"],
        rows=[
            [
                s.model,
                s.output + (f" [{s.unit}]" if s.unit else ""),
                horizon_name(s.horizon),
                f"{s.count:,} {s.rows}",
                *figures(s),
            ]
            for s in scores
        ],
        caption=(
            "RMSE is the typical error. Fit is 100% for a perfect model and 0% for the measured mean. A is how "
            "far the mean prediction lies from the set value or, with none, from the measured mean."
        ),
    )
