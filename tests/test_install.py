"""Installed outside the checkout, Modeshift runs its main path, pages and static files included."""

import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from modeshift.data.storage import to_csv
from modeshift.testing import example_data
from tests.people import PASSWORD
from tests.servers import Server
from tests.services.programs import TOOLS, find_program

ROOT = Path(__file__).parents[1]


def uv(*arguments):
    subprocess.run([shutil.which("uv") or pytest.fail("uv is not on PATH"), *map(str, arguments)], check=True, cwd=ROOT)


@pytest.mark.slow
@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_path(source, python, tmp_path, monkeypatch):
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path)
    package = next(tmp_path.glob("*.whl"), f"modeshift @ git+{ROOT.as_uri()}")
    uv("venv", "--python", find_program(TOOLS.parent / python / "bin/python"), tmp_path / "venv")
    uv("pip", "install", "--no-compile-bytecode", "--python", tmp_path / "venv", package)
    program = str(tmp_path / "venv/bin/modeshift")
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_bytes(to_csv(example_data()))

    subprocess.run([program, "run", "arx", "train.csv", "--inputs", "u", "--outputs", "y", "--out", "fit"], check=True)
    assert "A good model" in Path("fit/report.html").read_text(encoding="utf-8")

    with (
        Server(tmp_path / "home", program=program) as server,
        httpx.Client(base_url=server.url, trust_env=False) as web,
    ):
        api = server.client()
        dataset = api.post("datasets/", files={"file": ("train.csv", Path("train.csv").read_bytes())}).json()
        order = {"plugin": "arx", "datasets": [dataset["latest"]["id"]], "inputs": ["u"], "outputs": ["y"]}
        job = server.finished(api.post("runs/", json=order).json()["id"])
        assert job["state"] == "succeeded", job

        form = web.get("/", follow_redirects=True)
        sign_in = {"login": "editor", "password": PASSWORD, "csrfmiddlewaretoken": web.cookies["csrftoken"]}
        web.post(str(form.url), data=sign_in)
        page = web.get(f"/jobs/{job['id']}/").raise_for_status().text
        assert "A good model" in page
        assets = set(re.findall(r'"(/static/[^"]+)"', page))
        assert any("plotly" in asset for asset in assets)
        assert all(web.get(asset).is_success for asset in assets)
