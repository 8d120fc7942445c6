import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import modeshift as ms
from modeshift.linear.arx import Arx
from modeshift.linear.structure import find_lags
from modeshift.plants.wind_tunnel import wind_tunnel
from tests.library.known import plant_p, record, steps, white


@pytest.mark.parametrize("chosen", [{}, {"order": 1}, {"lags": {"y": [1], "u": [1]}}])
def test_no_lag_reaches_from_one_run_into_the_next(chosen):
    runs = [record(white(30, seed), plant_p(white(30, seed), start)) for seed, start in [(1, 0), (2, 100)]]
    result = ms.run("arx", runs, **chosen)
    assert result.values["coefficients"]["y"] == pytest.approx({"y[k-1]": 0.5, "u[k-1]": 0.25, "constant": 0}, abs=1e-9)
    assert result.values["rows_used"] == 58


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.floats(0.1, 0.95), st.integers(0, 40), st.sampled_from([1e-4, 1, 1e5]), st.floats(-100, 100))
def test_it_finds_the_dead_time_and_offset_at_any_scale(pole, delay, scale, offset):
    u = white(400)
    y = scale * (offset + lfilter([0] * delay + [1], [1, -pole], u))
    model = Arx().fit(record(u, y)).model_
    assert model.lag_table == {"y": {"u": [delay], "y": [1]}}
    assert_allclose(model.predict({"u": [2, 2]})["y"], scale * (offset + 2 / (1 - pole)), atol=1e-6 * scale)


@pytest.mark.parametrize("seed", range(3))
def test_sensor_noise_biases_neither_gain_nor_speed(seed):
    # Least squares alone would put the pole near 0.89, for a time constant of 9 samples rather than 15.
    pole, u = np.exp(-1 / 15), steps(2000, 25, seed)
    y = lfilter([0] * 6 + [3 * (1 - pole)], [1, -pole], u) + 0.2 * white(2000, seed + 10)
    response = ms.run("arx", record(u, y)).values["responses"]["y"]["u"]
    assert response == pytest.approx({"first_lag": 6, "dead_time": 5, "gain": 3, "time_constant": 15}, rel=0.04)


def test_each_output_gets_its_own_inputs():
    a, b, idle = white(500, 1), white(500, 2), white(500, 3)
    y, z = lfilter([0, 0, 1, 0.5], [1, -1.5, 0.7], a), 2 * b
    data = ms.Recording.from_arrays({"a": a, "b": b, "idle": idle, "y": y, "z": z}).select(
        ["a", "b", "idle"], ["y", "z"]
    )
    assert find_lags(data) == {
        "y": {"a": [2, 3], "b": [], "idle": [], "y": [1, 2]},
        "z": {"a": [], "b": [0], "idle": [], "z": []},
    }
    assert_allclose(Arx().fit(data).predict(data).y, data.y, atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_a_ramp_is_given_no_dead_time(seed):
    assert find_lags(wind_tunnel(2, seed))["Ma"]["Att"][:1] in ([], [0])


@pytest.mark.parametrize(("start", "delay"), [(31, 2), (10, 6), (5, 25)])
def test_a_single_early_step_shows_the_dead_time(start, delay):
    u = 1.0 * (np.arange(360) >= start)
    y = lfilter([0] * delay + [0.05], [1, -0.95], u) + 0.003 * white(360)
    assert Arx().fit(record(u, y)).model_.lag_table["y"]["u"][0] == delay


def test_scattered_gaps_do_not_hide_a_short_dead_time():
    u = steps(800, 6)
    y = lfilter([0, 0, 0, 0.2], [1, -0.8], u) + 0.003 * white(800, 1)
    y[np.random.default_rng(0).random(800) < 0.2] = np.nan
    assert Arx().fit(record(u, y)).model_.lag_table["y"]["u"][0] == 3


def test_one_step_is_plain_least_squares():
    u = steps(200, 5)
    y = plant_p(u) + 0.1 * white(200)
    model = Arx(lags={"u": [1], "y": [1]}, objective="one-step").fit(record(u, y)).model_
    expected = np.linalg.lstsq(np.column_stack([u[:-1], y[:-1], np.ones(199)]), y[1:])[0]
    assert_allclose(np.append(model.coefficients, model.constants), expected, atol=1e-10)


def test_a_given_dead_time_is_kept():
    model = Arx(order=2, dead_time={"u": 2}).fit(record(white(200), plant_p(white(200)))).model_
    assert model.lag_table == {"y": {"u": [3, 4], "y": [1, 2]}}


def test_many_short_segments_are_enough():
    runs = [record(white(5, seed), plant_p(white(5, seed), seed)) for seed in range(30)]
    assert ms.run("arx", runs).values["responses"]["y"]["u"]["gain"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("data", "chosen", "message"),
    [
        (record(white(5), white(5, 1)), {}, "Too few rows: 5"),
        (record(np.ones(50), white(50)), {}, "Every input is constant"),
        (record(white(50), np.ones(50)), {}, "'y' is constant"),
        (record(white(50), np.full(50, np.nan)), {}, "'y' has no valid value"),
        (record(white(50), white(50, 1)), {"lags": {"u": [60]}}, "Too few rows"),
        (record(white(50), white(50, 1)), {"lags": {"y": [0]}}, "'y' must be from 1"),
        (record(white(50), white(50, 1)), {"dead_time": {"v": 1}}, "given for 'v'"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_name(data, chosen, message):
    with pytest.raises(ms.InputError, match=message):
        ms.run("arx", data, **chosen)
