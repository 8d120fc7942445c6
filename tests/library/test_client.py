"""The client, against a real server and worker."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import modeshift
from modeshift.client import Client, ServerError
from modeshift.errors import Cancelled, InputError
from tests.servers import Server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def client(server):
    with Client(server.url, server.tokens["editor"]) as connected:
        yield connected


@pytest.fixture
def frame():
    """y[k] = 0.5 y[k-1] + 0.25 u[k-1], every 10 s."""
    u = np.random.default_rng(0).standard_normal(400)
    time = pd.date_range("2025-01-01", periods=400, freq="10s")
    return pd.DataFrame({"u": u, "y": lfilter([0, 0.25], [1, -0.5], u)}, index=time)


def test_a_frame_becomes_a_model_that_runs_here(client, frame, capsys):
    data = client.upload(frame, "Rig")
    result = client.run("arx", data, inputs="u", outputs="y", name="rig", seed=np.int64(1))

    assert result.run["version"] == "main/rig@1"
    assert "% " in capsys.readouterr().err
    step = client.load("main/rig@latest").predict({"u": [0, 1, 1, 1, 1]})
    assert_allclose(step.y.ravel(), [0, 0, 0.25, 0.375, 0.4375], atol=1e-6)

    simulated = client.run("simulate", client.dataset("Rig"), model="main/rig@1", progress=False)
    assert_allclose(simulated.prediction["y"], result.model.predict(frame).y.ravel(), atol=1e-9)
    assert simulated.prediction.to_frame()["time"].to_list() == list(frame.index)
    assert simulated.prediction.sample_time == 10


def test_a_recording_comes_back_as_it_went(client):
    columns = {"ramp": np.arange(40), "y": np.sin(np.arange(40))}
    data = modeshift.Recording.from_arrays(columns, sample_time=0.5, units={"y": "V"}, conditions={"Ma": 0.8})
    data = replace(data, breaks=np.array([17]), simulated=True)

    back = client.read(client.upload(data, "Whole"))
    assert_array_equal(back.values, data.values)
    assert (back.signals, back.sample_time, back.breaks.tolist()) == (data.signals, 0.5, [17])
    assert (back.conditions, back.simulated) == ({"Ma": 0.8}, True)


def test_a_local_model_is_published_to_a_mode_and_fetched_by_alias(server, client, frame):
    mode = client.add_mode("Cold", client.upload(frame), [(0, 100), (200, 250)], {"T": 5})
    model = modeshift.run("arx", frame, inputs="u", outputs="y").model
    version = client.publish(model, "local", mode="Cold")
    with pytest.raises(ServerError, match="admin"):
        client.set_alias(version, "Checked.")
    with Client(server.url, server.tokens["admin"]) as admin:
        admin.approve(client.request_alias(version, "Checked."))
        admin.share(version, "other")

    assert (mode.rows, len(client.read(mode).segments())) == (150, 2)
    assert_array_equal(client.load("main/local@production", mode="Cold").predict(frame).y, model.predict(frame).y)
    with Client(server.url, server.tokens["outsider"]) as other:
        assert other.version("main/local@production") == version
        with pytest.raises(ServerError, match="403"):
            other.load(version)


@pytest.mark.parametrize("clock", ["date", "seconds", "step"])
def test_a_stream_predicts_one_step_ahead_and_takes_each_row_once(client, frame, clock):
    data = {
        "date": modeshift.read(frame),
        "seconds": modeshift.Recording.from_arrays(dict(frame.items()), sample_time=10),
        "step": modeshift.Recording.from_arrays(dict(frame.items())),
    }[clock].take(np.r_[0:150, 160:400])
    model = modeshift.run("arx", data, inputs="u", outputs="y", order=1).model
    stream = client.start_stream(client.publish(model, clock))

    receipt, expected = stream.send(data), model.predict(data, 1)
    assert receipt.statuses == {"warm_up": 2 * model.history, "accepted": 390 - 2 * model.history}
    assert_allclose(receipt.predicted["y"][expected.predicted], expected["y"][expected.predicted], atol=1e-9)
    assert client.stream(stream.id).send(data).statuses == {"duplicate": 390}
    with pytest.raises(InputError, match="none was kept"):
        stream.send(replace(data, values=data.values + 1))
    assert stream.details["received"] == 390


def test_a_stream_s_learning_is_saved_as_a_version(client, frame):
    model = modeshift.run("arx", frame, inputs="u", outputs="y").model
    stream = client.start_stream(client.publish(model, "drifting"), following="refine")
    drifted = frame.assign(y=frame.y + 1)
    stream.send(drifted, first_step=1000)

    assert stream.details["last"] == {"step": 1399}
    assert client.load(stream.save()).predict(drifted)["y"][50:] == pytest.approx(drifted.y[50:], abs=0.2)


def test_failures_name_their_cause(server, client, frame):
    data = client.upload(frame, "Twice")
    client.upload(frame, "Twice")
    with pytest.raises(InputError, match="Several datasets are named 'Twice'"):
        client.dataset("Twice")
    with pytest.raises(InputError, match="'flow'"):
        client.run("arx", data, inputs="flow", outputs="y")
    with pytest.raises(InputError, match="not a DataFrame"):
        client.run("arx", frame, inputs="u", outputs="y")
    with pytest.raises(ServerError, match="rows"):
        client.run("arx", client.add_mode("Short", data, [(0, 3)]), inputs="u", outputs="y")
    with pytest.raises(ServerError, match="401"), Client(server.url, "wrong") as stranger:
        stranger.dataset("Twice")
    with pytest.raises(ServerError, match="editor role"), Client(server.url, server.tokens["viewer"]) as viewer:
        viewer.upload(frame)


def test_a_run_can_be_cancelled(client, frame):
    run = client.submit("narx-bp", client.upload(frame), inputs="u", outputs="y")
    client.cancel(run)
    with pytest.raises(Cancelled):
        client.wait(run)
