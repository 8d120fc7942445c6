from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from modeshift.core.context import Context
from modeshift.core.profile import Profile
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.evaluation.responses import step_responses
from modeshift.linear.arx import Arx
from modeshift.migration import bank
from modeshift.migration.migrator import Migrator
from modeshift.migration.model import Migrated
from modeshift.narx.network import NarxNetwork
from modeshift.testing import check_model

migrate = Migrator().migrate
FASTER = {"gain": 3.0, "offset": 14.0, "time_constant": 5.0, "dead_time": 1}
SLOWER = {"gain": 1.2, "offset": 9.0, "time_constant": 18.0, "dead_time": 9}


def test_the_bank_holds_a_delayed_second_order_response():
    poles = np.r_[np.zeros(8), np.exp(-1 / np.geomspace(1, 100, 16))]
    system = [0, 0, 0, 0.02], [1, -1.78, 0.8]
    times = np.arange(400.0)
    weights = lfilter(*system, np.ones(400)) @ bank.projection(poles, times)
    u = np.random.default_rng(0).standard_normal((300, 1))
    assert_allclose(bank.run(poles, np.zeros(24), u, weights[None])[1], lfilter(*system, u, axis=0), atol=2e-3)


def test_the_empty_correction_is_the_base_at_every_horizon(base, plant):
    data = plant(60, seed=3)
    for horizon in ("free", 1, 4):
        assert_allclose(Migrated.around(base).predict(data, horizon).y, base.predict(data, horizon).y)


@pytest.mark.parametrize("mode", [FASTER, SLOWER])
def test_it_finds_gain_speed_and_dead_time(base, plant, rmse, mode):
    model = migrate(base, plant(200, seed=1, **mode))
    (response,) = step_responses(model)
    assert response.gain == pytest.approx(mode["gain"], rel=0.05)
    assert response.time_constant + response.dead_time == pytest.approx(
        mode["time_constant"] + mode["dead_time"], rel=0.08
    )
    assert abs(response.dead_time - mode["dead_time"]) <= 1
    assert rmse(model, plant(500, seed=2, **mode)) < 0.04  # Twice the sensor noise.


@pytest.mark.parametrize("rows", [3, 10, 30, 200])
@pytest.mark.parametrize("seed", range(3))
def test_it_does_no_harm_where_nothing_changed(base, plant, rmse, rows, seed):
    test = plant(400, seed=9)
    assert rmse(migrate(base, plant(rows, seed=seed + 1)), test) < 1.3 * rmse(base, test)


def test_it_follows_a_mode_at_other_levels(base, plant, rmse):
    far = {"level": 50.0, "offset": 400.0}
    model = migrate(base, replace(plant(30, seed=1, **far), conditions={"load": 2.0}))
    test = plant(400, seed=2, **far)
    assert rmse(model, test) < 0.1
    assert model.profile.conditions == {"load": 2.0}
    assert (model.profile.rows, model.profile.outputs[0].unit) == (30, "°C")
    assert_allclose([model.profile.probe().mean(), model.profile.outputs[0].mean], [50, 400], atol=1)
    assert model.profile.probe().std() == pytest.approx(base.profile.probe().std(), rel=0.1)


def test_it_works_on_a_kind_with_only_the_required_methods(outsider_model, bent_plant, rmse):
    mode = {"gain": 1.7, "offset": 0.5, "pole": 0.7}
    model = migrate(outsider_model, bent_plant(150, seed=1, **mode))
    test = bent_plant(300, seed=2, **mode)
    assert rmse(model, test) < 0.03 < 0.5 < rmse(outsider_model, test)
    assert rmse(model, test, 1) < 0.02
    assert not model.can("onnx_step")
    check_model(model, test)


def test_outputs_migrate_separately(plant, rmse):
    def both(rows, seed, **mode):
        one, other = plant(rows, seed=seed, **mode), plant(rows, seed=seed, gain=-1.0, dead_time=0)
        return Recording.from_arrays({"u": one["u"], "y": one["y"], "z": other["y"]}).select(["u"], ["y", "z"])

    model = migrate(Arx().build(both(800, 0), Context()), both(150, 1, **FASTER))
    assert [r.gain for r in step_responses(model)] == pytest.approx([3, -1], rel=0.05)
    check_model(model, data := both(80, 2, **FASTER))

    values = data.values.copy()
    values[1:, 2] = np.nan
    with pytest.raises(InputError, match="measured values of 'z'"):
        migrate(model, replace(data, values=values))


def test_an_integrator_gets_its_new_gain(plant, rmse):
    def tank(rows, seed, gain):
        u = plant(rows, seed=seed)["u"]
        return Recording.from_arrays({"u": u, "y": gain * (np.cumsum(u) - u)}).select(["u"], ["y"])

    base = Arx(lags={"y": [1], "u": [1]}).build(tank(400, 0, 0.1), Context())
    test = tank(200, 2, 0.16)
    assert rmse(migrate(base, tank(120, 1, 0.16)), test) < 0.2 * rmse(base, test)


def test_a_base_that_reads_one_input_from_the_rate_of_another_is_not_misled_by_steps(plant, rmse):
    def cell(rows, seed, resistance):
        current = plant(rows, seed=seed)["u"] - 1
        charge = np.cumsum(current) / 3000
        y = charge + lfilter([0.2 * resistance], [1, -0.8], current) + np.random.default_rng(seed).normal(0, 2e-3, rows)
        return Recording.from_arrays({"i": current, "q": charge, "y": y}).select(["i", "q"], ["y"])

    # Nearly exact on real inputs, but with a current of the wrong sign, and twice the rate of charge to make up for it.
    base = NarxNetwork(
        profile=Profile.of(cell(3000, 0, 0.1)),
        columns=[0, 1, 1, 2],
        lags=[0, 0, 1, 1],
        centre=np.zeros(3),
        scale=np.ones(3),
        hidden=[[0, 30.8, -30.8, 0, 0]],
        output=[[0, 4]],
        bypass=[[-0.021, 0.2, 0, 0.8]],
    )
    assert rmse(base, cell(3000, 1, 0.1)) < 0.01
    cold = cell(3000, 1, 0.25)
    model = migrate(base, cold.take(slice(200)))
    assert rmse(model, cold) < 0.3 * rmse(base, cold)
    # The correction owes nothing to what the base makes of a jump in charge.
    jump = {"i": np.full(60, -1.0), "q": np.repeat([-0.3, -0.6], 30)}
    assert np.ptp(base.predict(jump).y) > 3
    assert np.ptp(model.predict(jump).y - base.predict(jump).y) < 1e-3


def test_migrating_again_does_not_grow_and_keeps_what_was_learned(base, plant, rmse):
    once = migrate(base, plant(200, seed=1, **FASTER))
    twice = migrate(once, plant(12, seed=3, **FASTER))
    onward = migrate(twice, plant(200, seed=4, **SLOWER))
    assert twice.base is onward.base is base
    assert len(onward.to_bytes()) < 1.1 * len(once.to_bytes())
    assert rmse(twice, plant(400, seed=2, **FASTER)) < 0.04
    assert rmse(onward, plant(400, seed=2, **SLOWER)) < 0.04


def test_gaps_and_rare_measurements_are_used(base, plant, rmse):
    data = plant(600, seed=1, **FASTER)
    values = data.values.copy()
    values[np.arange(600) % 5 > 0, 1] = np.nan
    values[[151, 402], 0] = np.nan
    assert rmse(migrate(base, replace(data, values=values)), plant(400, seed=2, **FASTER)) < 0.06


def test_stretches_too_short_to_start_the_base_are_not_taken_for_a_change(base, plant, rmse):
    data, test = plant(400, seed=1), plant(400, seed=9)
    values = data.values.copy()
    values[100::5, 0] = np.nan
    assert rmse(migrate(base, replace(data, values=values)), test) < 1.1 * rmse(base, test)


def test_an_error_code_among_few_rows_is_left_out(base, plant, rmse):
    data, test = plant(40, seed=1, **FASTER), plant(400, seed=2, **FASTER)
    values = data.values.copy()
    values[20, 1] = -9999
    assert rmse(migrate(base, replace(data, values=values)), test) < 1.2 * rmse(migrate(base, data), test)


def test_a_steady_record_moves_only_the_level(base):
    still = Recording.from_arrays({"u": np.zeros(50), "y": np.full(50, 13.0)})
    model = migrate(base, still)
    assert model.predict({"u": np.zeros(200)}).y[-1, 0] == pytest.approx(13, abs=0.1)
    assert step_responses(model)[0].gain == pytest.approx(2, rel=0.02)


def test_rows_that_teach_nothing_are_refused(base, plant):
    with pytest.raises(InputError, match="Too few rows"):
        migrate(base, plant(2))
    with pytest.raises(InputError, match="measured values of 'y'"):
        migrate(base, plant(30).select(["u"], []))
