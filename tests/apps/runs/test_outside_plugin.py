"""A package that Modeshift has never heard of, installed in a folder on the path."""

import subprocess
import sys

import pytest

from modeshift.core import discovery
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.models import Run
from modeshift_server.teams import sharing
from tests.fitted import add_data, add_version, plant

SOURCE = '''
from pydantic import Field
from modeshift.core.params import Params
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.result import NextStep, Result, Table


class PeakParams(Params):
    factor: float = Field(1.0, gt=0, description="What to multiply the peak by.")


class Peak(Plugin):
    """Find the highest value of an output."""

    id = "acme.peak"
    title = "Acme peak finder"
    role = Role.ANALYSE
    params = PeakParams
    needs = Needs(inputs=False, max_models=1)

    def run(self, params, ctx, task):
        peak = params.factor * task.data.y.max()
        return Result(
            verdict=f"The <b>peak</b> is {peak:.3f}. It is in '{task.data.name}'.",
            tables=[Table(title="Peaks", columns=["Signal", "Peak"], rows=[["<i>y</i>", peak]])],
            next_steps=[NextStep(label="Triple it", plugin=self.id, params={"factor": 3})],
            model=task.models[0] if task.models else None,
        )
'''


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "acme.py").write_text(SOURCE)
    (info := tmp_path / "acme-1.2.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[modeshift.plugins]\nacme.peak = acme:Peak\nacme.broken = acme:Missing\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    caches = (discovery._entries, discovery.find_plugin, discovery.catalogue)
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


def test_it_is_in_the_command_line():
    command = [sys.executable, "-m", "modeshift_cli", "plugins", "acme.peak"]

    assert "What to multiply the peak by." in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_it_is_in_the_api_and_a_broken_one_says_why_it_is_not(api, viewer):
    plugins = {plugin["id"]: plugin for plugin in api(viewer).get("/api/v1/plugins/").json()}

    assert plugins["acme.peak"] == api(viewer).get("/api/v1/plugins/acme.peak/").json()
    assert plugins["acme.peak"]["params"]["properties"]["factor"]["exclusiveMinimum"] == 0
    assert plugins["acme.peak"]["package"] == {"acme": "1.2"}
    assert not plugins["acme.broken"]["available"] and "Missing" in plugins["acme.broken"]["reason"]
    assert plugins["arx"]["available"]


def test_it_is_in_the_form_and_its_result_has_a_page_with_a_next_step(browse, editor, work):
    pages, given = browse(editor), {"plugin": "acme.peak", "dataset": add_data(editor).pk}
    form = pages.get("/jobs/new/", given).text
    assert all(text in form for text in ("Acme peak finder", "What to multiply", "Inputs (optional)", "acme.broken"))

    url = pages.post("/jobs/new/", given | {"outputs": "y", "p-factor": 2, "team": editor.teams().get().pk}).url
    work()
    result = pages.get(url).text
    assert f"The &lt;b&gt;peak&lt;/b&gt; is {2 * plant().y.max():.3f}." in result
    assert "&lt;i&gt;y" in result and "acme 1.2" in result and "Triple it" in result

    pages.post(f"{url}next/", {"step": 0})
    following, first = Run.objects.all()
    assert (following.params, following.data, following.outputs) == ({"factor": 3}, first.data, ["y"])


def test_it_cannot_hand_over_a_model_that_is_shared_only_to_run(api, admin, outsider, work):
    version = add_version(admin)
    sharing.share(version.model, "utilities", by=admin)
    body = {"plugin": "acme.peak", "datasets": [add_data(outsider).pk], "models": [version.pk]}
    api(outsider).post("/api/v1/runs/", body)
    work()

    assert [warning.code for warning in Run.objects.get().result.warnings] == ["not-kept"]
    assert ModelVersion.objects.count() == 1


def test_a_dataset_that_its_verdict_names_is_left_out_of_the_model_card(api, editor, work):
    body = {"plugin": "acme.peak", "datasets": [add_data(editor).pk], "models": [add_version(editor).pk]}
    api(editor).post("/api/v1/runs/", body)
    work()

    run = Run.objects.get()
    assert run.verdict.endswith("It is in 'Secret campaign'.") and run.version.verdict.endswith("It is in the data.")
