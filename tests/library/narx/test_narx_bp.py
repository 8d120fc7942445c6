import numpy as np
import pytest

import modeshift
from modeshift.core.prediction import free_run_error
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.narx.backprop import hidden_size
from modeshift.narx.kernels import backpropagate
from modeshift.narx.narx_bp import NarxBp
from modeshift.plants.wind_tunnel import wind_tunnel
from modeshift.testing import check_plugin
from tests.library.known import plant_p, record, steps, white
from tests.library.narx.plants import coupled, respond, saturating


@pytest.mark.parametrize("settings", [{"budget": 0.03}, {"method": "paper", "epochs": 5}])
def test_it_keeps_the_plugin_contract(settings):
    check_plugin("narx-bp", settings=settings)


def test_it_finds_a_long_dead_time_through_noise():
    model = NarxBp(budget=0.2).fit(saturating(800, noise=0.05, delay=30)).model_
    assert free_run_error(model, saturating(400, seed=1, delay=30)) < 0.04


def test_it_finds_the_dead_time_of_an_input_that_acts_through_its_square():
    def plant(seed):
        u = np.random.default_rng(seed).uniform(-1, 1, 600)
        return record(u, respond(lambda y, u, k: 0.5 * y[k - 1] + u[k - 25] ** 2, u, 25))

    assert free_run_error(NarxBp(budget=0.1).fit(plant(0)).model_, plant(1), 30) < 0.05


def test_a_noise_free_linear_plant_comes_out_exact_far_outside_its_training_range():
    model = NarxBp(budget=0.05).fit(record(white(200), plant_p(white(200)))).model_
    assert free_run_error(model, record(50 * white(100, 1), plant_p(50 * white(100, 1)))) < 1e-8


def test_given_lags_may_make_outputs_feed_each_other():
    model = NarxBp(lags={"u": [0], "a": [1], "b": [1]}, hidden=3, budget=0.05).fit(coupled(300)).model_
    assert "3-3-2 NARX network" in model.describe()
    assert free_run_error(model, coupled(200, seed=1)) < 0.01


def test_many_short_segments_are_enough():
    runs = [saturating(40, seed).take(slice(25, None)) for seed in range(40)]
    model = NarxBp(budget=0.1).fit(Recording.concat(runs)).model_
    assert free_run_error(model, saturating(200, seed=99)) < 0.05


def test_lags_longer_than_the_data_are_refused():
    for method in ("simulation", "paper"):
        with pytest.raises(InputError, match="Too few rows"):
            modeshift.run("narx-bp", saturating(60), lags={"u": [80]}, method=method)


@pytest.mark.slow
def test_one_step_ahead_it_beats_the_last_value_on_the_wind_tunnel():
    data = wind_tunnel(5)
    train, test = data.split_in_time(0.7)
    errors = (NarxBp().fit(train).predict(test, 1, 50).y - test.y)[50:]
    assert np.sqrt(np.mean(errors**2)) < np.diff(test["Ma"]).std()


def test_the_papers_hidden_size():
    assert hidden_size(20, 1) == 10


def test_back_propagation_steps_down_the_gradient_of_the_papers_error():
    rng = np.random.default_rng(0)
    r, y, weights = np.r_[rng.normal(size=3), 1], rng.normal(size=2), rng.normal(size=16 + 10)

    def error(w):
        return np.sum((y - w[16:].reshape(2, 5) @ np.r_[1, np.tanh(w[:16].reshape(4, 4) @ r)]) ** 2) / (2 * 2)

    gradient = np.array([error(weights + h) - error(weights - h) for h in 1e-6 * np.eye(26)]) / 2e-6
    after = weights.copy()
    backpropagate(r[None], y[None], after[:16].reshape(4, 4), after[16:].reshape(2, 5), 0.1)
    np.testing.assert_allclose(after, weights - 0.1 * gradient, atol=1e-8)


def test_the_papers_method_stops_at_its_goal():
    data = record(steps(200, 3), plant_p(steps(200, 3)))
    once, stopped, longer = (
        NarxBp(method="paper", **settings).fit(data).model_.checksum
        for settings in ({"epochs": 1}, {"epochs": 50, "goal": 10}, {"epochs": 50})
    )
    assert once == stopped != longer


@pytest.mark.slow
def test_a_model_that_integrates_a_ramp_does_not_win_by_being_simple():
    # The tunnel's blockage is curved in its slowly rising angle, which an unstable linear model can mimic.
    model = NarxBp(random_state=8).fit(wind_tunnel(5, seed=8)).model_
    held = {"P0": np.full(5000, 100), "Sp": np.full(5000, 44), "Att": np.full(5000, 3)}
    assert model.predict(held)["Ma"] == pytest.approx(0.85, abs=0.001)
