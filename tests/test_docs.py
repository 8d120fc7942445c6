"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from modeshift import Recording, load, run
from modeshift.client import Client
from modeshift.data.storage import to_csv
from modeshift.linear.arx import Arx
from modeshift.plants.double_well import double_well
from modeshift.testing import example_data
from tests.exports import two_grades
from tests.servers import MODESHIFT, Server

ROOT = Path(__file__).parents[1]
PAGES = [path.relative_to(ROOT).as_posix() for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))]
TESTED_APART = [
    f"docs/{page}.md" for page in ("tutorial", "formats", "plugins", "api", "streams", "client", "command-line")
]
POLL = "until call runs/1/ | grep -q '\"done\":true'; do sleep 0.2; done"


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


WITH_EXAMPLES = [page for page in PAGES if "benchmarks" not in page and blocks(page, "(?:sh|python)")]


def run_python(page):
    names = {"__name__": __name__}
    exec("\n".join(blocks(page, "python")), names)
    return names


def run_shell(script):
    path = f"{Path(MODESHIFT).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def example_files():
    """The files that the examples name: one simulated plant, under each page's names for its signals."""
    for seed, name in enumerate(["train", "test", "new_mode", "export", "plant", "bed", "later"]):
        data, other, well = example_data(seed=seed), example_data(seed=99), double_well(400, seed)
        columns = dict.fromkeys(["u", "valve", "FV101", "jacket"], data["u"]) | {"FT102": other["u"]}
        columns |= dict.fromkeys(["y", "level", "TT103"], data["y"]) | {f"t{k}": k * data["y"] for k in (1, 2, 3)}
        columns |= {signal: well[signal] for signal in well.names}
        Path(f"{name}.csv").write_bytes(to_csv(Recording.from_arrays(columns, sample_time=10)))
    Arx().fit("train.csv", inputs=["u"], outputs=["y"]).model_.save("base/model.msm")


@pytest.fixture
def server(tmp_path, monkeypatch):
    with Server(tmp_path / "home") as running:
        monkeypatch.setenv("MODESHIFT_URL", running.url)
        monkeypatch.setenv("MODESHIFT_TOKEN", running.tokens["admin"])
        Path("dryer.csv").write_bytes(two_grades())
        yield running


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_pages_and_headings(page):
    page = ROOT / page
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_example_plugin_keeps_the_contract(capsys):
    run_python("docs/plugins.md")
    assert "held-out rows" in capsys.readouterr().out


@pytest.mark.slow
def test_the_tutorial_runs_from_data_to_onnx():
    assert run_python("docs/tutorial.md")["result"].grade == "good"
    run_shell(*blocks("docs/tutorial.md", "sh"))
    assert len(run_python("docs/formats.md")["check"]["y"]) == 200


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in WITH_EXAMPLES if page not in TESTED_APART])
def test_examples_run_without_error(page, example_files):
    for script in blocks(page, "sh"):
        if "pip install uv" not in script:
            run_shell(script)
    run_python(page)


@pytest.mark.slow
def test_the_api_s_examples_fit_predict_and_stream(server, example_files):
    def curl(page):
        script = "\n".join(blocks(page, "sh")).replace("http://127.0.0.1:8000", server.url)
        return f"TOKEN=$MODESHIFT_TOKEN\n{script}".replace("call runs/1/ ", f"{POLL}\ncall runs/1/ ")

    assert '"outputs":{"y":[' in run_shell(curl("docs/api.md"))
    assert load("model.msm").outputs == ("y",)
    with Client() as client:
        client.start_stream(client.publish(run("arx", "train.csv", inputs="valve", outputs="level").model, "stream"))
    assert json.loads(run_shell(curl("docs/streams.md")))["samples"][0]["step"] == 41


@pytest.mark.slow
def test_the_client_s_page_runs_as_a_notebook(server):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, blocks("docs/client.md", "python"))))
    NotebookClient(notebook, timeout=600, startup_timeout=300).execute()

    shown = [output["data"] for output in notebook.cells[0].outputs if "data" in output]
    assert any("A good model" in each.get("text/html", "") for each in shown)
    assert any("application/vnd.plotly.v1+json" in each for each in shown)
    assert "accepted" in "".join(output.get("text", "") for output in notebook.cells[-1].outputs)


@pytest.mark.slow
def test_the_remote_commands_lead_from_an_export_to_a_shared_model_and_a_stream(server):
    assert "accepted" in run_shell(*blocks("docs/command-line.md", "sh"))
    shared = server.client("outsider").get("versions/resolve/", params={"reference": "main/dryer@production"}).json()
    assert (shared["mode_name"], shared["checksum"]) == ("Grade B", load("dryer.msm").checksum)
