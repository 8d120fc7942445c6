"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.servers import MODESHIFT

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def run_python(page):
    names = {"__name__": __name__}
    exec("\n".join(blocks(page, "python")), names)
    return names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_pages_and_headings(page):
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
def test_the_tutorial_runs_from_data_to_onnx(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python("docs/tutorial.md")["result"].grade == "good"
    for line in blocks("docs/tutorial.md", "sh")[0].splitlines():
        subprocess.run([MODESHIFT, *shlex.split(line)[1:]], check=True)
    assert len(run_python("docs/formats.md")["check"]["y"]) == 200
