from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError
from scipy.signal import lfilter

import modeshift
from modeshift.core.context import Context
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.msvr.estimator import Msvr
from modeshift.plants import wafer as plant
from modeshift.plants.reactor import reactor

START = plant.OFFLINE
NOISE = 0.2


def rms(error):
    return np.sqrt(np.nanmean(error**2))


def follow(model, u, y):
    """Learn the online rows. Row 0 of the result is row START of the data."""
    return model.learn(model.start(u[START - 20 : START], y[START - 20 : START]), u[START:], y[START:])


def test_it_follows_a_step_in_the_wafer_almost_at_the_noise(wafer_model):
    data = plant.wafer()  # Its offline rows are the fixture's.
    assert rms(follow(wafer_model, data.u, data.y).y - data.y[START:]) < 1.25 * NOISE


def test_rules_capture_what_a_linear_model_cannot():
    data = reactor(step=False, swing=0.8)
    model = Msvr().fit(data.take(slice(200))).model_
    linear = type(model).blank(model.profile, 0).predict(data, learn=True).y[200:]
    fuzzy = model.predict(data.take(slice(199, None)), learn=True).y[1:]
    assert rms(fuzzy - data.y[200:]) < 0.75 * rms(linear - data.y[200:])
    assert model.tally["rules"] == 64


def test_it_recovers_a_noise_free_plant():
    u, y = np.random.default_rng(0).normal(size=300), np.zeros(300)
    for k in range(1, 300):
        y[k] = 0.5 * y[k - 1] + 0.25 * u[k - 1]
    model = Msvr().fit({"u": u, "y": y}, "u", "y").model_
    step = model.run(model.rest(np.zeros(1), np.zeros(1)), np.ones((5, 1)))[1]
    assert_allclose(step.ravel(), [0, 0.25, 0.375, 0.4375, 0.46875], atol=1e-3)


def test_it_finds_a_long_dead_time():
    rng = np.random.default_rng(0)
    u = rng.normal(size=600)
    y = lfilter([0] * 20 + [1], [1, -0.5], u) + 0.05 * rng.normal(size=600)
    model = Msvr().fit({"u": u[:400], "y": y[:400]}, "u", "y").model_
    assert rms((model.predict({"u": u, "y": y}, 1)["y"] - y)[400:]) < 0.1


def test_frozen_it_stays_near_the_readings_of_a_plant_that_has_changed(wafer_model):
    data = plant.wafer()  # 26 K hotter by the end.
    assert rms((wafer_model.predict(data, 1).y - data.y)[-200:]) < 5


def test_inputs_far_beyond_any_seen_are_not_extrapolated_from():
    rng = np.random.default_rng(0)
    u = np.r_[np.zeros(300), np.ones(50)] + 1e-4 * rng.normal(size=350)  # At first, the input only shows its noise.
    data = {"u": u, "y": lfilter([0, 0.1], [1, -0.9], u) + 0.01 * rng.normal(size=350)}
    model = Msvr().fit({name: column[:290] for name, column in data.items()}, "u", "y").model_
    error = model.predict({name: column[290:] for name, column in data.items()}, learn=True)["y"] - data["y"][290:]
    assert np.abs(error).max() < 0.2  # The last value's worst is 0.1.


@pytest.mark.parametrize(
    ("sensors", "change"),
    [(4, 50), (4, 8), ([2, 7], 15), (4, -1e30), (slice(None), -1000)],
    ids=["50 K", "8 K", "two", "code", "row of 0"],
)
def test_a_spike_leaves_no_trace(wafer, wafer_model, sensors, change):
    y = wafer.y
    y[START + 100, sensors] += change
    error = (follow(wafer_model, wafer.u, y).y - wafer.y[START:])[101:]
    assert np.abs(error).max() < 5 * NOISE
    assert rms(error) < 1.15 * NOISE


def test_a_spike_in_an_input_is_not_learned(wafer, wafer_model):
    u = wafer.u
    u[START + 100, 0] = -9999
    assert rms((follow(wafer_model, u, wafer.y).y - wafer.y[START:])[130:]) < 1.2 * NOISE


@pytest.mark.parametrize("reading", [np.nan, 0.0, -9999.0, 999.0], ids=["missing", "zero", "code", "stuck"])
def test_a_dead_sensor_does_not_stop_the_rest(wafer_model, reading):
    data = plant.wafer()
    y = data.y
    y[START + 20 : START + 250, 3] = reading
    error = follow(wafer_model, data.u, y).y - data.y[START:]
    assert rms(np.delete(error, 3, axis=1)) < 1.5 * NOISE
    assert rms(error[300:, 3]) < 2 * NOISE


def test_a_recalibrated_sensor_is_followed_within_two_rows(wafer, wafer_model):
    y = wafer.y
    y[START + 100 :, 2] += 20
    assert rms((follow(wafer_model, wafer.u, y).y - y[START:])[102:]) < 1.15 * NOISE


def test_scattered_missing_readings_cost_little(wafer, wafer_model):
    y = np.where(np.random.default_rng(0).random(wafer.y.shape) < 0.3, np.nan, wafer.y)
    assert rms(follow(wafer_model, wafer.u, y).y - wafer.y[START:]) < 1.2 * NOISE


@pytest.mark.parametrize("row", [0, 10, 500])
@pytest.mark.parametrize("column", [0, 5], ids=["input", "sensor"])
def test_an_error_code_in_the_training_rows_does_no_harm(wafer, row, column):
    values = wafer.values[:START].copy()
    values[row, column] = -9999
    model = Msvr().build(replace(wafer.take(slice(START)), values=values), Context())
    assert rms(follow(model, wafer.u, wafer.y).y - wafer.y[START:]) < 1.15 * NOISE


@pytest.mark.parametrize(("sensors", "every"), [(5, 10), (slice(3, None), 2), (slice(3, None), 5)])
def test_sensors_that_are_read_slowly_are_no_worse_than_held(sensors, every):
    wafer = plant.wafer()
    values, unread = wafer.values.copy(), np.arange(len(wafer)) % every
    values[unread > 0, sensors] = np.nan
    data = replace(wafer, values=values)
    error = Msvr().fit(data.take(slice(START))).model_.predict(data.take(slice(START, None)), learn=True).y
    error = (error - wafer.y[START:])[1:, 2]
    held = wafer.y[np.arange(len(wafer)) - unread, 2][START:-1] - wafer.y[START + 1 :, 2]
    assert rms(error) < 1.1 * rms(held)


def test_a_long_quiet_stretch_winds_nothing_up(wafer, wafer_model):
    u = np.vstack([np.tile(plant.NOMINAL, (20_000, 1)), wafer.u[:200]])
    y = plant.respond(u[-201:])
    y = np.vstack([np.tile(y[0], (len(u) - 201, 1)), y]) + np.random.default_rng(0).normal(0, NOISE, (len(u), 11))
    predicted = wafer_model.learn(wafer_model.start(u[:1], y[:1]), u, y).y
    assert rms((predicted - y)[-200:]) < 0.25


@pytest.mark.parametrize("method", ["adaptive", "3d-omsvr-sgd"])
class TestLearning:
    @pytest.fixture
    def model(self, method, wafer):
        return Msvr(method=method, rules=40).fit(wafer.take(slice(START - 100, START))).model_

    def test_predicting_and_learning_change_nothing_in_place(self, model, wafer):
        before, state = model.checksum, model.start(wafer.u[:5], wafer.y[:5])
        kept = state.copy()
        ahead = model.learn(state, wafer.u[5:6], np.full((1, 11), np.nan)).y
        learned = model.learn(state, wafer.u[5:50], wafer.y[5:50])
        assert model.checksum == before != learned.model.checksum
        assert_array_equal(state, kept)
        assert_array_equal(learned.y[:1], ahead)

    def test_a_row_of_nan_is_skipped_and_counted(self, model, wafer):
        state = model.start(wafer.u[:5], wafer.y[:5])
        after, state, predicted = model.learn(state, np.full((1, 3), np.nan), np.full((1, 11), np.nan))
        assert after.tally == model.tally | {"skipped": model.tally["skipped"] + 1}
        assert_array_equal(after.rules().effect, model.rules().effect)
        assert np.isfinite(state).all() and np.isfinite(predicted).all()

    def test_saving_midway_changes_no_later_prediction(self, model, wafer):
        u, y = wafer.u[START:], wafer.y[START:]
        y[149, 2] += 50
        whole = model.learn(model.start(u[:1], y[:1]), u, y)
        part, state, _ = model.learn(model.start(u[:1], y[:1]), u[:150], y[:150])
        rest = modeshift.load(part.to_bytes()).learn(state, u[150:], y[150:])
        assert_array_equal(rest.y, whole.y[150:])
        assert rest.model.checksum == whole.model.checksum
        assert rest.model.tally["rules"] <= 40

    def test_wrong_shapes_are_refused(self, model, wafer):
        state = model.start(wafer.u[:1], wafer.y[:1])
        with pytest.raises(InputError, match="3 inputs and 11 outputs"):
            model.learn(state, wafer.u[:5], wafer.y[:4])
        with pytest.raises(ValidationError, match="centres"):
            model.replace(centres=model.centres[:, :-1])


def test_units_do_not_matter(wafer):
    data = wafer.take(slice(300))
    scaled = Recording.from_arrays({name: 1e5 * data[name] - 7 for name in data.names})
    ours, theirs = (Msvr().fit(d, data.inputs, data.outputs).predict(d, 1).y for d in (data, scaled))
    assert_allclose((theirs + 7) / 1e5, ours, atol=1e-4)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 59), st.integers(0, 13), st.floats()), max_size=30))
def test_no_bad_cells_can_break_the_model(wafer, wafer_model, faults):
    values = wafer.values[START : START + 60].copy()
    for row, column, value in faults:
        values[row, column] = value
    state = wafer_model.start(wafer.u[START - 1 : START], wafer.y[START - 1 : START])
    model, state, predicted = wafer_model.learn(state, values[:, :3], values[:, 3:])
    assert np.isfinite(predicted).all() and np.isfinite(state).all()
    clean = wafer.take(slice(START + 60, None))
    assert rms((model.learn(state, clean.u, clean.y).y - clean.y)[-100:]) < 0.9  # The last value's error.
