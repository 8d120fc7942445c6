"""Every kind that the searches return: its contract, its export and its defence against a damaged file."""

import json
from functools import cache

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from modeshift.auto.candidates import States
from modeshift.core.composite import Committee
from modeshift.core.export import export
from modeshift.narx.candidates import Network, Sum
from modeshift.narx.narx_bp import NarxBp
from modeshift.narx.panel import Panel
from modeshift.narx.tracking import Tracked, tracked
from modeshift.testing import check_model
from tests.library.known import record, white
from tests.library.narx.plants import bilinear, coupled, saturating, whole

LAGS = {"u": [0, 1, 2], "y": [1, 2]}
CANDIDATES = {
    "tanh": Network(LAGS, 3),
    "ramps": Network({"u": [0], "a": [1], "b": [1]}, 3, ramps=True),
    "linear": Network(LAGS),
    "polynomial": Sum(LAGS, 3, 6),
    "states": States({"u": [0]}, 2, 3),
}
KINDS = [*CANDIDATES, "paper", "tracked", "panel"]


@cache
def fitted(kind):
    data = coupled(200) if kind in ("ramps", "states", "tracked") else bilinear(200, noise=0.01)
    if kind == "paper":
        return NarxBp(method="paper", lags=LAGS, epochs=20).fit(data).model_, data
    if kind == "panel":
        members = [member(each) for each in ("tanh", "ramps", "linear", "paper", "states", "polynomial")]
        return Panel(profile=members[0].profile, members=members), data
    if kind == "tracked":
        drifting = whole(data.take(slice(100)))
        model = tracked(
            States({"u": [0]}, 1).fit(drifting, None).model, [np.cumsum(white(400).reshape(-1, 2), 0)], drifting
        )
        assert isinstance(model, Tracked)
        return model, data
    return CANDIDATES[kind].fit(whole(data), np.random.default_rng(0)).model, data


@cache
def member(kind):
    """Fitted to one plant, whatever the kind."""
    own = {"ramps": Network({"u": [1, 7], "y": [1]}, 5, ramps=True), "states": States({"u": [1]}, 2, 3, ramps=False)}
    if kind not in own:
        return fitted(kind)[0]
    return own[kind].fit(whole(fitted("tanh")[1]), np.random.default_rng(0)).model


@pytest.mark.parametrize("kind", KINDS)
def test_it_keeps_the_contract(kind):
    check_model(*fitted(kind))


@pytest.mark.parametrize("kind", KINDS)
def test_onnxruntime_gives_the_same_run(kind):
    files = export(fitted(kind)[0])
    check, session = json.loads(files["check.json"]), onnxruntime.InferenceSession(files["model.onnx"])
    state, run = np.array(check["state"]), []
    for u in check["u"]:
        state, y = session.run(["next_state", "y"], {"state": state, "u": np.array(u)})
        run.append(y)
    assert len(run) == 200
    assert_allclose(run, check["y"], rtol=0, atol=1e-9)


@pytest.mark.parametrize("kind", ["tanh", "polynomial", "states"])
def test_any_array_cut_short_is_refused(kind):
    model = fitted(kind)[0]
    for name, value in dict(model).items():
        if isinstance(value, np.ndarray) and name in type(model).model_fields:
            with pytest.raises(ValidationError):
                model.replace(**{name: value[..., :-1]})


@pytest.mark.parametrize(("kind", "name"), [("polynomial", "factors"), ("states", "columns"), ("states", "lags")])
@pytest.mark.parametrize("shift", [-5000, 5000])
def test_an_index_out_of_range_is_refused(kind, name, shift):
    model = fitted(kind)[0]
    with pytest.raises(ValidationError, match="out of range"):
        model.replace(**{name: getattr(model, name) + shift})


def test_a_plain_network_is_its_equation():
    model, data = fitted("paper")
    scaled = (data.values - model.centre) / model.scale
    r = [*scaled[[50, 49, 48], 0], *scaled[[49, 48], 1], 1]
    expected = (model.output[0] @ [1, *np.tanh(model.hidden @ r)]) * model.scale[1] + model.centre[1]
    assert model.predict(data, 1).y[50, 0] == pytest.approx(expected, abs=1e-10)


def test_a_population_runs_as_its_members_do():
    model, data = fitted("paper")
    population = model.weights() * np.random.default_rng(0).uniform(0.9, 1.1, (3, len(model.weights())))
    state = model.start(data.u[:2], data.y[:2])
    for measured in (None, data.y[2:]):
        each = [model.with_weights(weights).run(state, data.u[2:], measured)[1] for weights in population]
        assert_allclose(model.run_population(population, state, data.u[2:], measured), each, atol=1e-12)


@pytest.mark.parametrize(
    "kinds",
    [
        ["linear", "linear"],
        ["tanh", "paper", "states"],
        ["ramps", "ramps"],
        ["polynomial", "ramps", "tanh", "states"],
        ["tanh", "ramps", "linear", "states", "paper"] * 2,
    ],
    ids=["no units", "tanh", "ramps", "mixed", "more than the lanes"],
)
@pytest.mark.parametrize("rows", [0, 1, 900])
def test_a_panel_gives_the_median_of_its_members_own_runs(kinds, rows):
    rng, data = np.random.default_rng(0), bilinear(920, seed=1)
    members = [member(kind) for kind in kinds]
    members = [m.with_weights(m.weights() * rng.uniform(0.99, 1.01, len(m.weights()))) for m in members]
    panel, (u, y), later = Panel(profile=members[0].profile, members=members), (data.u[:20], data.y[:20]), data.u[20:]
    states, runs = zip(*(m.run(m.start(u, y), later[:rows]) for m in members), strict=True)
    state, run = panel.run(panel.start(u, y), later[:rows])
    assert_allclose(run, np.median(runs, axis=0), atol=1e-10)
    assert_allclose(state, np.concatenate(states), atol=1e-10)


@pytest.mark.parametrize("kind", [Panel, Committee])
@pytest.mark.parametrize("seat", range(3))
def test_a_member_that_overflows_is_outvoted(kind, seat):
    sound, data = member("tanh"), bilinear(500, seed=1)
    members = [sound, sound]
    members.insert(seat, sound.replace(bypass=np.full(sound.bypass.shape, -1e3)))
    assert_allclose(kind(profile=sound.profile, members=members).predict(data).y, sound.predict(data).y, atol=1e-10)


def test_tracking_leaves_a_free_run_alone():
    model, data = fitted("tracked")
    assert_array_equal(model.predict(data).y, model.plant.predict(data).y)


def test_a_runaway_is_reported_and_not_clamped():
    model = Sum(LAGS, 3, 6).fit(whole(bilinear(200)), None).model
    assert model.predict(record(np.full(500, -9.0), np.zeros(500))).diverged_at is not None


def test_hidden_states_are_estimated_from_the_warm_up():
    model = States({"u": [1]}, 2, 4, ramps=False).fit(whole(saturating(400)), np.random.default_rng(0)).model
    midway = saturating(200, seed=1).take(slice(100, None))
    gappy = midway.y
    gappy[3:6] = np.nan
    assert_allclose(model.run(model.start(midway.u[:9], gappy[:9]), midway.u[9:12])[1], midway.y[9:12], atol=0.005)
