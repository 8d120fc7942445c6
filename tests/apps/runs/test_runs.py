import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from modeshift.core.modelfile import load
from modeshift.errors import InputError
from modeshift_server.datasets import services as datasets
from modeshift_server.jobs.models import Job
from modeshift_server.modes import services as modes
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams import sharing
from tests.fitted import add_data, add_mode, add_version, plant

FIT = {"plugin": "arx", "inputs": ["u"], "outputs": ["y"]}


@pytest.fixture
def finish(api, editor, work):
    """Post to a path, do the work, and return the run or batch as it ended."""

    def post(path="runs/", body=None):
        reply = api(editor).post(f"/api/v1/{path}", body)
        assert reply.status_code == 202, reply.json()
        work()
        kind = "batches" if "runs" in reply.json() else "runs"
        return api(editor).get(f"/api/v1/{kind}/{reply.json()['id']}/").json()

    return post


def test_a_fit_becomes_a_version_that_can_be_checked_downloaded_and_reproduced(api, editor, finish):
    client, data = api(editor), add_data(editor)
    mode = add_mode(editor, "Grade A", data)
    fit = finish(body=FIT | {"modes": [mode.pk], "seed": 3})
    assert (fit["state"], fit["grade"], fit["params"]["order"]) == ("succeeded", "good", None), fit["error"]
    card = client.get(f"/api/v1/versions/{fit['version']}/").json()
    assert (card["mode_name"], card["origin"]["seed"], card["verdict"]) == ("Grade A", 3, fit["verdict"])
    assert "numpy" in card["origin"]["software"]
    with pytest.raises(InputError, match="model version 'y from u v1'"):
        datasets.delete(data.dataset, by=editor)

    other = add_data(editor, "Other", seed=1, noise=0.01)
    check = finish(body={"plugin": "evaluate", "models": [card["id"]], "datasets": [other.pk]})
    assert check["scores"][0]["rmse"] == pytest.approx(0.01, rel=0.2)  # The sensor's noise.
    served = pl.read_csv(client.get(f"/api/v1/runs/{check['id']}/prediction/").getvalue())["y"]
    model = load(client.get(f"/api/v1/versions/{card['id']}/file/").getvalue())
    assert_allclose(served, model.predict(plant(seed=1, noise=0.01))["y"], atol=1e-9)
    assert json.loads(client.get(f"/api/v1/runs/{check['id']}/result/").getvalue())["verdict"] == check["verdict"]
    assert b"A good model" in client.get(f"/api/v1/runs/{check['id']}/report/").getvalue()

    modes.cut_rows([mode], data, np.arange(data.rows) >= 50, by=editor)  # Later edits change no finished job.
    again = finish(f"versions/{card['id']}/reproduce/")
    assert (again["reproduced"], again["version"], ModelVersion.objects.count()) == (True, None, 1)

    seen = finish(body={"plugin": "evaluate", "models": [card["id"]], "modes": [mode.pk]})
    warnings = json.loads(client.get(f"/api/v1/runs/{seen['id']}/result/").getvalue())["warnings"]
    assert warnings[0]["code"] == "seen-data"


def test_a_share_shows_nothing_of_the_training_data(api, browse, admin, outsider, finish):
    data = add_data(admin, "Secret campaign")
    fit = finish(body=FIT | {"datasets": [data.pk]})
    version = ModelVersion.objects.get()
    sharing.share(version.model, "utilities", by=admin, download=True)
    client, pages = api(outsider), browse(outsider)

    for path in ("", "result/", "report/", "prediction/"):
        assert client.get(f"/api/v1/runs/{fit['id']}/{path}").status_code == 404
    assert pages.get(f"/jobs/{fit['id']}/").status_code == 404
    assert client.get(f"/api/v1/runs/?version={version.pk}").json()["count"] == 0
    shown = [client.get(f"/api/v1/{path}/") for path in ("models", "versions")]
    shown += [pages.get(url) for url in (version.get_absolute_url(), version.model.get_absolute_url(), "/", "/models/")]
    for reply in shown:
        assert reply.status_code == 200 and b"Secret" not in reply.content
    model = load(client.get(f"/api/v1/versions/{version.pk}/file/").getvalue())
    assert "Secret" not in repr(model.profile)


def test_too_few_rows_fail_the_job_by_name_and_leave_no_version(api, editor, finish):
    run = finish(body=FIT | {"datasets": [add_data(editor, rows=3).pk]})

    assert run["state"] == "failed" and "rows" in run["error"]
    assert not ModelVersion.objects.exists()
    assert api(editor).get(f"/api/v1/runs/{run['id']}/result/").status_code == 404


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"plugin": "nope"}, "There is no plugin 'nope'"),
        ({"inputs": ["valve"]}, "There is no signal 'valve' in Secret campaign. It has 'u', 'y'."),
        ({"inputs": ["y"]}, "'y' cannot be both"),
        ({"outputs": []}, "at least one output"),
        ({"params": {"order": 0}}, "order: "),
        ({"params": {"oder": 1}}, "There is no setting 'oder'"),
        ({"params": {"dead_time": {"u\0": 1}}}, "not text"),
        ({"params": {"dead_time": {"u" * 300_000: 1}}}, "256,000 characters"),
        ({"datasets": []}, "Choose the data"),
        ({"plugin": "evaluate"}, "needs a model"),
    ],
)
def test_a_bad_order_is_refused_before_it_is_queued(api, editor, change, cause):
    reply = api(editor).post("/api/v1/runs/", FIT | {"datasets": [add_data(editor).pk]} | change)

    assert reply.status_code == 400 and cause in reply.json()["detail"]
    assert not Job.objects.exists()


def test_test_data_may_touch_the_training_rows_but_not_share_them(api, editor):
    data = add_data(editor)
    early, late = add_mode(editor, "Early", data, [[0, 200]]), add_mode(editor, "Late", data, [[200, 300]])

    def post(**test):
        return api(editor).post("/api/v1/runs/", FIT | {"modes": [early.pk]} | test)

    assert post(test_modes=[late.pk]).status_code == 202
    assert post(modes=[early.pk, late.pk]).status_code == 202
    assert "shares rows" in post(test_datasets=[data.pk]).json()["detail"]
    assert "share rows" in post(datasets=[data.pk]).json()["detail"]


def test_only_editors_start_runs_and_only_on_what_they_can_see(api, editor, viewer, outsider):
    mine, theirs = add_data(editor), add_data(outsider)

    assert api(viewer).post("/api/v1/runs/", FIT | {"datasets": [mine.pk]}).status_code == 403
    for foreign in ({"datasets": [theirs.pk]}, {"models": [add_version(outsider).pk]}, {"team": "utilities"}):
        assert api(editor).post("/api/v1/runs/", FIT | {"datasets": [mine.pk]} | foreign).status_code == 404


def test_a_batch_covers_modes_and_a_grid_and_is_queued_whole_or_not_at_all(api, editor):
    body = FIT | {"modes": [add_mode(editor, name).pk for name in "AB"], "each": True}

    refusal = api(editor).post("/api/v1/batches/", body | {"grid": {"order": [1, 99]}})
    assert refusal.json()["detail"].startswith("A, order = 99: order") and not Job.objects.exists()
    assert "500 jobs" in api(editor).post("/api/v1/batches/", body | {"grid": {"order": [1] * 251}}).json()["detail"]

    batch = api(editor).post("/api/v1/batches/", body | {"grid": {"order": [1, 2]}}).json()
    assert [(run["label"], run["params"]["order"]) for run in batch["runs"]] == [
        ("A, order = 1", 1),
        ("A, order = 2", 2),
        ("B, order = 1", 1),
        ("B, order = 2", 2),
    ]
    api(editor).post(f"/api/v1/jobs/{batch['id']}/cancel/")
    again = api(editor).post(f"/api/v1/batches/{batch['id']}/retry/").json()
    assert [run["label"] for run in again["runs"]] == [run["label"] for run in batch["runs"]]


def test_a_batch_keeps_the_results_of_the_jobs_that_succeed(editor, finish):
    data = add_data(editor)
    ids = [add_mode(editor, "Long", data, [[0, 297]]).pk, add_mode(editor, "Short", data, [[297, 300]]).pk]
    batch = finish("batches/", FIT | {"modes": ids, "each": True, "name": "tank"})

    assert (batch["error"], [run["state"] for run in batch["runs"]]) == ("1 of 2 jobs failed.", ["succeeded", "failed"])
    assert [(str(version), version.mode.name) for version in ModelVersion.objects.all()] == [("tank v1", "Long")]
