"""A result as files: JSON, a self-contained HTML report, the model and the prediction."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from modeshift.core.files import write_whole
from modeshift.core.result import Result
from modeshift.evaluation.scores import score_table

__all__ = ["render_report", "save_result", "score_table", "show_cell"]


def save_result(result: Result, folder: str | Path, *, report: bool = True) -> None:
    """Write `result.json` and whichever of `report.html`, `model.msm` and `prediction.csv` it has."""
    from modeshift.data.storage import to_csv

    files = {
        "model.msm": None if result.model is None else result.model.to_bytes(),
        "prediction.csv": None if result.prediction is None else to_csv(result.prediction),
        "report.html": render_report(result).encode() if report else None,
        "result.json": result.model_dump_json().encode(),
    }
    for name, content in files.items():
        if content is not None:
            write_whole(Path(folder, name), content)


def render_report(result: Result) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("modeshift.evaluation", "."), autoescape=True)
    environment.filters["cell"] = show_cell
    plotly = find_spec("plotly")  # Found, not imported: only its script is needed.
    assert plotly and plotly.origin
    script = Path(plotly.origin).with_name("package_data").joinpath("plotly.min.js").read_text(encoding="utf-8")
    scores = score_table(result.scores) if result.scores else None
    return environment.get_template("report.html").render(result=result, scores=scores, plotly=script)


def show_cell(value: Any) -> str:
    """A table's cell as text."""
    return "–" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value)
