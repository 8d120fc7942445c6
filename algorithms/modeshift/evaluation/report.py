"""A result as files: JSON, a self-contained HTML report, the model and the prediction."""

from importlib.util import find_spec
from pathlib import Path

from modeshift.core.files import write_all
from modeshift.core.result import Result


def save_result(result: Result, folder: str | Path, *, report: bool = True) -> list[Path]:
    """Write `result.json` and whichever of `report.html`, `model.msm` and `prediction.csv` it has; list them."""
    from modeshift.data.storage import to_csv

    files = {
        "model.msm": None if result.model is None else result.model.to_bytes(),
        "prediction.csv": None if result.prediction is None else to_csv(result.prediction),
        "report.html": render_report(result).encode() if report else None,
        "result.json": result.model_dump_json().encode(),
    }
    return write_all(Path(folder), {name: content for name, content in files.items() if content is not None})


def render_report(result: Result) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("modeshift.evaluation", "."), autoescape=True)
    plotly = find_spec("plotly")  # Found, not imported: only its script is needed.
    assert plotly and plotly.origin
    script = Path(plotly.origin).with_name("package_data").joinpath("plotly.min.js").read_text(encoding="utf-8")
    return environment.get_template("report.html").render(result=result, plotly=script)
