import polars as pl
import pytest
from numpy.testing import assert_allclose

from modeshift_server.registry import aliases
from modeshift_server.runs import predictions
from tests.exports import as_upload
from tests.fits import STEP_RESPONSE
from tests.fitted import add_mode, add_version

STEP = {"u": [0, 1, 1, 1, 1, 1]}


@pytest.fixture
def predict(api, viewer, editor):
    url, client = f"/api/v1/versions/{add_version(editor).pk}/predict/", api(viewer, read_only=True)
    return lambda format="json", **body: client.post(url, body, format=format)


def test_integer_inputs_alone_give_the_step_response(predict):
    reply = predict(columns=STEP | {"spare": [7] * 6}, units={"u": "kg/h"}, sample_time_s=60).json()

    assert_allclose(reply["outputs"]["y"], [0, *STEP_RESPONSE], atol=1e-9)
    assert (reply["reference"], reply["units"]) == ("process/reactor@1", {"y": "m"})
    assert [warning["code"] for warning in reply["warnings"]] == ["steady-start"]


def test_a_file_gives_the_same_numbers(predict):
    file = as_upload(b"u\n0\n1\n1\n1\n1\n1\n")

    assert predict("multipart", file=file).json()["outputs"] == predict(columns=STEP).json()["outputs"]


def test_measurements_start_the_run_and_feed_a_horizon(predict):
    columns = {"y": [1, 0.75, None, None], "u": [0, 0, 0, 0]}

    free = predict(columns=columns).json()
    assert_allclose(free["outputs"]["y"], [1, 0.5, 0.25, 0.125], atol=1e-9)
    assert free["predicted"] == [False, True, True, True]
    assert_allclose(predict(columns=columns, horizon=1).json()["outputs"]["y"], [1, 0.5, 0.375, 0.1875], atol=1e-9)


@pytest.mark.parametrize(
    ("body", "causes"),
    [
        ({"units": {"u": "t/h"}}, ["t/h", "kg/h"]),
        ({"sample_time_s": 300}, ["300 s", "60 s"]),
        ({"sample_time": 300}, ["no field 'sample_time'"]),
        ({"units": {"U": "t/h"}}, ["unit for 'U'"]),
        ({"columns": {"valve": [1]}}, ["no signal 'u'"]),
        ({"columns": {"u": [1, 2], "y": [1]}}, ["equal length"]),
        ({"columns": {"u": ["open"]}}, ["list of numbers"]),
        ({"columns": {"u": [[1]]}}, ["list of numbers"]),
        ({"columns": {}}, ["either"]),
        ({"horizon": 0}, ["horizon"]),
    ],
)
def test_bad_rows_are_refused_by_name(predict, body, causes):
    reply = predict(**{"columns": STEP} | body)

    assert reply.status_code == 400 and all(cause in reply.text for cause in causes)


def test_an_alias_predicts_with_the_version_of_its_mode(api, admin):
    for name, gain in {"A": 0.25, "B": 0.5}.items():
        version = add_version(admin, gain=gain, mode=add_mode(admin, name))
        aliases.set_alias(version, "production", by=admin, reason="Checked")
    body = {"reference": "process/reactor@production", "columns": STEP}
    reply = api(admin, read_only=True).post("/api/v1/predict/", body | {"mode": "B"}).json()

    assert (reply["reference"], reply["mode"]) == ("process/reactor@2", "B")
    assert_allclose(reply["outputs"]["y"][1:], [2 * y for y in STEP_RESPONSE], atol=1e-9)
    assert api(admin).post("/api/v1/predict/", body).status_code == 400


def test_a_large_request_becomes_a_job_with_the_same_answer(api, viewer, predict, work, monkeypatch):
    monkeypatch.setattr(predictions, "CELLS_AT_ONCE", 5)
    assert predict(columns=STEP, sample_time_s=1).status_code == 400
    reply = predict(columns=STEP)
    work()

    assert reply.status_code == 202
    served = pl.read_csv(api(viewer).get(f"/api/v1/runs/{reply.json()['id']}/prediction/").getvalue())
    assert_allclose(served["y"], [0, *STEP_RESPONSE], atol=1e-9)
