from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose

from modeshift.core.context import Context
from modeshift.core.export import export
from modeshift.core.modelfile import reference_run
from modeshift.core.prediction import steady_state
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.linear.arx import Arx
from modeshift.migration import evolution
from modeshift.migration.migrator import SEARCHES, Migrator
from modeshift.migration.pretuning import Steered, _profile, pretune
from modeshift.migration.refinement import refine
from modeshift.migration.samples import Samples
from modeshift.migration.tuning import one_step_loss
from modeshift.narx.narx_bp import NarxBp
from modeshift.testing import check_model

MODE = {"gain": 2.6, "offset": 11.0}


def assert_exports(model):
    session = onnxruntime.InferenceSession(export(model)["model.onnx"])
    state, u, expected = reference_run(model, 30)
    for row, y in zip(u, expected, strict=True):
        state, got = session.run(["next_state", "y"], {"state": state, "u": row})
        assert_allclose(got, y, rtol=1e-9)


@pytest.mark.parametrize("method", ["default", "slope-bias", "fine-tune", "sequential", "parallel"])
def test_each_choice_gives_a_better_ordinary_model(base, plant, rmse, method):
    model, test = Migrator(method=method).migrate(base, plant(200, seed=1, **MODE)), plant(300, seed=2, **MODE)
    assert rmse(model, test) < 0.1 * rmse(base, test)
    check_model(model, test)
    assert_exports(model)
    again = Migrator(method=method).migrate(model, plant(100, seed=3, **MODE))
    assert again.describe() == model.describe()


def test_a_migrated_model_rests_at_its_own_steady_state(base, plant):
    model = Migrator().migrate(base, plant(200, seed=1, time_constant=5.0, **MODE))
    u = np.array([0.5])
    y = steady_state(model, u)[1]
    assert_allclose(model.step(model.state_from_lags(y[None, None], u), u[None])[1], [y])


def test_the_schedule_is_the_papers():
    assert evolution.schedule(1, 80) == (pytest.approx(0.6), 0)
    assert evolution.schedule(41, 80) == pytest.approx((0.3 * 2 ** np.exp(-1), 0.25))
    assert evolution.schedule(80, 80) == pytest.approx((0.3, (79 / 80) ** 2))


@pytest.mark.parametrize("search", SEARCHES.values())
def test_each_search_finds_a_known_minimum_on_the_same_budget(search):
    centre, scored, rng = np.array([0.3, -0.7, 0.0, 2.0]), [], np.random.default_rng(0)

    def loss(members):
        scored.append(len(members))
        return ((members - centre) ** 2).sum(axis=1)

    assert_allclose(search(loss, rng.uniform(-1, 1, (80, 4)), 80, rng), [0.3, -0.7, 0, 1], atol=0.02)
    assert sum(scored) == 80 * 81


def test_iosbc_lowers_the_one_step_error_within_its_bounds(plant, rmse):
    network = NarxBp(method="paper", lags={"y": [1, 2], "u": [5]}, epochs=30).build(plant(400), Context())
    data = plant(60, seed=1, gain=2.3, offset=10.3)
    members = np.random.default_rng(0).uniform(-1, 1, (2, 2 * len(network.weights())))
    slopes, biases = np.split(0.05 * members[1], 2)
    by_hand = network.with_weights((1 + slopes) * network.weights() + biases).predict(data, 1)
    expected = np.mean(((by_hand.y - data.y)[by_hand.predicted] / network.profile.outputs[0].std) ** 2)
    assert one_step_loss(network, Samples.of(network, data), 0.05)(members)[1] == pytest.approx(expected)

    model = Migrator(method="iosbc-de", bound=0.05).migrate(network, data)
    assert rmse(model, data, 1) < 0.7 * rmse(network, data, 1)
    assert (np.abs(model.base.weights() - network.weights()) <= 0.05 * (1 + np.abs(network.weights())) + 1e-12).all()


def test_methods_that_need_weights_say_so(outsider_model, bent_plant):
    with pytest.raises(InputError, match=r"kind 'tests/migration-outsider' lacks"):
        Migrator(method="iosbc-de").migrate(outsider_model, bent_plant(50))


@pytest.mark.parametrize("sequential", [False, True])
def test_refinement_learns_online_in_any_chunks(outsider_model, bent_plant, rmse, sequential):
    model, data = refine(outsider_model, sequential=sequential), bent_plant(400, seed=1, gain=1.5, offset=0.4)
    assert model.can("learn")
    assert_allclose(model.predict(data, 1).y, outsider_model.predict(data, 1).y)
    u, y = data.u, data.y
    y[200] = np.nan
    state = model.start(u[:1], y[:1])
    whole, first = model.learn(state, u[1:], y[1:]), model.learn(state, u[1:99], y[1:99])
    second = first.model.learn(first.state, u[99:], y[99:])
    assert_allclose(np.vstack([first.y, second.y]), whole.y)
    assert not model.gains.any()
    test = bent_plant(200, seed=2, gain=1.5, offset=0.4)
    assert rmse(whole.model, test) < 0.15 * rmse(outsider_model, test)


def test_forgetting_follows_a_plant_that_changes_again(base, plant, rmse):
    model = refine(base, memory=50)
    for seed, offset in enumerate([11.0, 8.0]):
        model = model.predict(plant(500, seed=seed, offset=offset), learn=True).model
        assert rmse(model, plant(200, seed=5, offset=offset)) < 0.1


def test_a_steered_model_interpolates_levels_and_knows_its_hull(plant):

    data = plant(300, offset=0.0)
    columns = {"u": data["u"], "p": np.zeros(300), "q": np.zeros(300), "y": data["y"]}
    inner = Arx(lags={"y": [1], "u": [5]}).build(Recording.from_arrays(columns).select("upq", "y"), Context())
    modes = np.array([[0.0, 0], [1, 0], [0, 1]])
    profile = _profile(inner.profile, 1, np.zeros(2), {"p": 0, "q": 0})
    model = Steered(profile=profile, base=inner, names=("p", "q"), modes=modes, levels=[[0, 0], [5, 100], [0, 40]])
    inside = model.at({"p": 0.4, "q": 0.5})
    assert steady_state(inside, np.array([2.0]))[1] == pytest.approx(60, abs=0.02)
    assert (inside.extrapolates, model.at({"p": 0.8, "q": 0.8}).extrapolates) == (False, True)
    check_model(inside, plant(60, level=2.0, offset=60.0))
    assert_exports(inside)
    with pytest.raises(InputError, match="Give a value for 'q'"):
        model.at({"p": 1})


def test_pretuning_needs_conditions_that_differ(plant):
    with pytest.raises(InputError, match="two or more modes whose conditions differ"):
        pretune([plant(50), plant(50)], Context())
    modes = [replace(plant(50), conditions={"load": load}) for load in (1.0, 2.0)]
    with pytest.raises(InputError, match="'odd' has no value for the condition 'load'"):
        pretune([*modes, replace(plant(50), name="odd")], Context())


@pytest.mark.slow
@pytest.mark.parametrize("method", ["default", "iosbc-de", "iosbc-ga", "iosbc-pso", "fine-tune"])
def test_the_default_network_migrates_by_every_method(committee, bent_plant, rmse, method):
    model = Migrator(method=method, generations=10).migrate(committee, bent_plant(80, seed=1, gain=1.3, offset=0.2))
    test = bent_plant(200, seed=2, gain=1.3, offset=0.2)
    assert rmse(model, test) < rmse(committee, test)
    check_model(model, test)
    assert_exports(model)


@pytest.fixture(scope="module")
def committee(bent_plant):
    return NarxBp().build(bent_plant(400), Context())
