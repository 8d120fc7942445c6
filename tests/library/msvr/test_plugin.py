from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose

import modeshift
from modeshift.core.export import export
from modeshift.core.task import Task
from modeshift.data.recording import Recording, Signal
from modeshift.errors import InputError
from modeshift.msvr.errors import field_errors
from modeshift.msvr.estimator import Msvr
from modeshift.msvr.judging import RIVAL
from modeshift.plants.reactor import INPUTS, OUTPUTS, POSITIONS, reactor
from modeshift.testing import check_plugin
from tests.library.known import plant_p, record, steps, white

METHODS = ["adaptive", "3d-omsvr-sgd"]


@pytest.fixture(scope="module")
def data():
    return reactor()


def run(data, inputs=INPUTS, test=(), **settings):
    return modeshift.run("msvr", data, inputs=inputs, outputs=OUTPUTS, test=test, **settings)


def altered(data, rows, columns, value):
    values = data.values.copy()
    values[rows, columns] = value
    return replace(data, values=values)


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.mark.parametrize("method", METHODS)
def test_it_keeps_the_contract(data, method):
    task = Task((data.take(slice(120)),), INPUTS, OUTPUTS)
    assert check_plugin("msvr", task, {"method": method}).model.contains_rows


def test_the_result_sets_the_replay_beside_its_rivals(data):
    result = run(data, positions=list(POSITIONS))
    rmse = {name: errors["rmse"] for name, errors in result.values["errors"].items()}
    assert_allclose(rmse["Repeat the last value"], np.sqrt(np.mean(np.diff(data.y, axis=0)[224:] ** 2)))
    assert_allclose(rmse["Learning online"], np.sqrt(np.mean((result.prediction.y - data.y[225:]) ** 2)))
    assert rmse["Learning online"] < rmse[RIVAL] < rmse["Repeat the last value"] < rmse["Frozen model"]
    assert (result.grade, result.scores[0].horizon, result.scores[0].count) == ("good", 1, 225)
    assert "one-step-only" in codes(result) and "free run is poor" in result.verdict
    assert len(result.figures[0].data[0]["z"]) > len(OUTPUTS) and result.figures[1].frames
    assert "jacket_1 is" in result.tables[-1].rows[1][1]


def test_a_good_free_run_draws_no_warning():
    assert not run(reactor(step=False, swing=0.3)).warnings


def test_the_replay_never_sees_ahead(data):
    changed = altered(data, slice(400, None), slice(3, None), 5.0)
    assert_allclose(run(changed).prediction.y[:176], run(data).prediction.y[:176], rtol=0)


def test_test_rows_are_replayed_but_not_kept(data):
    train, test = data.take(slice(200)), data.take(slice(200, None))
    result = run(train, test=test)
    assert (result.scores[0].rows, result.scores[0].count) == ("test", 249)
    assert_allclose(result.model.coefficients, run(train).model.coefficients, rtol=0)
    assert_allclose(result.prediction.y[1:], result.model.predict(test, learn=True).y[1:])


@pytest.mark.parametrize("method", METHODS)
def test_inputs_may_be_constant_or_absent(data, method):
    assert "poor-excitation" in codes(run(altered(data, slice(None), slice(3), 0.7), method=method))
    model = run(replace(data, inputs=()), inputs=(), method=method).model
    assert modeshift.load(model.to_bytes()).predict(data, learn=True).diverged_at is None


@pytest.mark.parametrize(("rows", "kept"), [(slice(None), 6), (slice(300), 7), (slice(100, None), 7)])
def test_a_dead_sensor_does_not_stop_the_fit(data, rows, kept):
    result = run(altered(data, rows, 5, np.nan), positions=list(POSITIONS))
    assert (result.grade, len(result.model.outputs), len(result.model.positions)) == ("good", kept, kept)
    assert codes(result) & {"dead-sensor", "missing-data"}


@pytest.mark.parametrize("first", [600, 900])
def test_an_outage_that_reads_zero_spoils_neither_the_model_nor_its_verdict(first):
    u = steps(1500, 5)
    y = 300 + plant_p(u) + 0.005 * white(1500)
    clean = modeshift.run("msvr", record(u, y)).scores[0].rmse
    y[first : first + 100] = 0
    result = modeshift.run("msvr", record(u, y))
    assert result.grade == "good" and ("spikes" in codes(result)) == (first > 750)
    assert np.sqrt(np.mean((result.prediction["y"][-300:] - y[-300:]) ** 2)) < 3 * clean


def test_rare_steps_are_not_taken_for_outages():
    u = steps(3000, 150)
    result = modeshift.run("msvr", record(u, plant_p(u) + 1e-4 * white(3000)))
    assert result.scores[0].count == 1500


@pytest.mark.parametrize(("y", "naive"), [(white(900, 1), "a constant"), (white(900, 1).cumsum(), "the last value")])
def test_noise_and_a_random_walk_are_not_well_predicted(y, naive):
    result = modeshift.run("msvr", record(white(900), y))
    assert result.grade == "fair" and naive in result.verdict and "inputs explain nothing" in result.verdict


def test_a_sensor_on_a_small_scale_is_not_hidden_by_the_others(data):
    result = run(altered(data, slice(None), 5, np.where(np.arange(len(data)) % 10, np.nan, 1e-6 * white(len(data)))))
    assert result.grade == "fair" and "except at 'bed_3'" in result.verdict


def test_a_stuck_sensor_and_an_empty_input_are_named(data):
    assert "dead-sensor" in codes(run(altered(data, slice(None), 5, 0.0)))
    with pytest.raises(InputError, match="'jacket_2' has no valid value"):
        run(altered(data, slice(None), 1, np.nan))


def test_sensors_in_different_units_are_pooled_in_deviations(data):
    mixed = replace(data, signals=(*data.signals[:-1], Signal("bed_7", "K")))
    assert "deviations" in run(mixed).verdict


def test_a_field_that_never_moves_proves_nothing(data):
    assert run(altered(data, slice(None), slice(None), 0.0)).grade == "unknown"


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [(15, {}, "Too few rows"), (99, {"positions": [0, 1]}, "Give 7 different"), (99, {"positions": [1] * 7}, "differ")],
)
def test_bad_requests_are_refused(data, rows, settings, message):
    with pytest.raises(InputError, match=message):
        run(data.take(slice(rows)), **settings)


def test_interpolation_is_exact_on_a_line_and_bridges_a_dead_sensor():
    columns = dict(zip("abc", np.random.default_rng(0).normal(size=(3, 20)), strict=True))
    model = Msvr(positions=[4, 0, 1]).fit(Recording.from_arrays(columns), outputs=list("abc")).model_
    field = model.interpolate([[9, 1, 3], [9, 1, np.nan]], [0.5, 3, 5])
    assert_allclose(field, [[2, 7, np.nan]] * 2)


def test_the_papers_measures():
    errors = field_errors(np.array([[3.0, 4], [6, 8]]), np.array([[3.0, 5], [3, np.nan]]))
    assert_allclose(errors.rmse, np.sqrt(10 / 3))
    assert_allclose(errors.tnae, [1.5, 1])
    assert_allclose(errors.rlne, [0.2, 0.5])
    assert_allclose(errors.re, [[0, 0.25], [0.5, np.nan]])


@pytest.mark.parametrize("inputs", [INPUTS, ()])
@pytest.mark.parametrize("method", METHODS)
def test_onnx_repeats_the_free_run(data, method, inputs):
    data = data.take(slice(120)).select(inputs, OUTPUTS)
    model = Msvr(method=method).fit(data).model_
    session = onnxruntime.InferenceSession(export(model)["model.onnx"])
    state = model.start(data.u[:9], data.y[:9])
    states, expected = model.run(state, data.u[9:30], trace=True)
    for u, y, after in zip(data.u[9:30], expected, states, strict=True):
        state, stepped = session.run(["next_state", "y"], {"state": state, "u": u})
        assert_allclose(np.r_[stepped, state], np.r_[y, after], atol=1e-9)
