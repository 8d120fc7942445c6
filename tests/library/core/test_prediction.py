import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from modeshift import InputError, Recording
from modeshift.core import prediction
from modeshift.core.composite import Committee
from tests.library.known import STEP_OF_P, codes, first_order, minimal, plant_p, record, white

KINDS = {
    "compiled": first_order,
    "minimal": minimal,
    "committee": lambda: Committee(profile=minimal().profile, members=[first_order(), minimal(), first_order()]),
}


@pytest.fixture(params=KINDS)
def model(request):
    return KINDS[request.param]()


@pytest.mark.parametrize("horizon", [1, 2, 7, 59, 500, "free"])
def test_every_horizon_equals_a_recursion_by_hand(model, horizon, monkeypatch):
    monkeypatch.setattr(prediction, "CHUNK", 16)
    u, y = white(60, 1), white(60, 2)
    expected = [y[0]]
    for k in range(1, 60):
        origin = 0 if horizon == "free" else max(0, k - horizon)
        value = y[origin]
        for j in range(origin, k):
            value = 0.5 * value + 0.25 * u[j]
        expected.append(value)
    assert_allclose(model.predict(record(u, y), horizon)["y"], expected, atol=1e-12)


def test_inputs_alone_start_from_steady_state(model):
    run = model.predict({"u": [0, 1, 1, 1, 1, 1]})
    assert_allclose(run["y"], [0, *STEP_OF_P], atol=1e-9)
    assert codes(run) == ["steady-start"]
    assert_allclose(model.predict({"u": [2, 2]})["y"], [1, 1])


def test_a_free_run_reads_outputs_in_its_warm_up_only(model):
    u, y = white(40, 1), white(40, 2)
    blanked = np.where(np.arange(40) < 5, y, np.nan)
    run = model.predict(record(u, y), warmup=5)
    assert_array_equal(run.y, model.predict(record(u, blanked), warmup=5).y)
    assert_array_equal(run["y"][:5], y[:5])
    assert run.predicted.sum() == 35


def test_each_segment_starts_from_its_own_history(model):
    parts = [record(white(30, seed), plant_p(white(30, seed), start)) for seed, start in [(1, 0), (2, 100)]]
    data = Recording.concat(parts)
    run = model.predict(data)
    assert_allclose(run["y"], data["y"], atol=1e-12)
    assert run.diverged_at is None


def test_one_empty_input_cell_costs_one_row_and_is_reported(model):
    u = white(800)
    y = plant_p(u)
    u[400] = np.nan
    run = model.predict(record(u, y))
    assert np.flatnonzero(np.isnan(run["y"])).tolist() == [400]
    assert_allclose(run["y"][401:], y[401:], atol=1e-12)
    assert "'u' is missing at step 400" in run.warnings[0].message


def test_a_missing_measurement_is_bridged_by_the_prediction(model):
    u = white(20)
    y = plant_p(u)
    assert_allclose(model.predict(record(u, np.where(np.arange(20) == 9, np.nan, y)), 1)["y"], y, atol=1e-12)


def test_an_unstable_run_is_reported_as_diverged_with_its_step():
    run = first_order(1.05, 1.0).predict(record(np.ones(2000), np.zeros(2000)))
    step = run.diverged_at
    assert 20 < step < 200
    assert np.isfinite(run["y"][:step]).all() and np.isnan(run["y"][step:]).all()
    assert f"step {step}" in run.warnings[0].message


def test_large_inputs_are_extrapolation_not_divergence():
    run = first_order().predict({"u": np.full(50, 1e6)})
    assert run.diverged_at is None
    assert "extrapolation" in codes(run)


def test_an_integrator_says_that_it_has_no_steady_state():
    assert "no-steady-state" in codes(first_order(1.0).predict({"u": np.ones(5)}))


def test_signals_are_matched_by_name():
    u, y = white(20), white(20, 1)
    shuffled = {"extra": white(20, 2), "y": y, "u": u}
    assert_array_equal(first_order().predict(shuffled).y, first_order().predict(record(u, y)).y)


@pytest.mark.parametrize(
    ("details", "message"),
    [({"units": {"u": "t/h"}}, "t/h.*kg/h"), ({"sample_time": 300}, "300 s.*60 s")],
)
def test_another_unit_or_sample_time_is_refused_with_both_values(details, message):
    model = first_order(units={"u": "kg/h"}, sample_time=60)
    with pytest.raises(InputError, match=message):
        model.predict(record(white(9), white(9), **details))
    assert model.predict(record(white(9), white(9), sample_time=61)).predicted.sum() == 8


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"v": [1, 2]}, {}, "no signal 'u'"),
        ({"u": [1, 2]}, {"horizon": 1}, "measured values of 'y'"),
        ({"u": [1, 2], "y": [1, 2]}, {"horizon": 0}, "horizon"),
        ({"u": [1, 2], "y": [1, 2]}, {"warmup": 2}, "Too few rows"),
        ({"u": [1, 2], "y": [1, 2]}, {"learn": True}, "cannot learn online"),
    ],
)
def test_bad_requests_name_their_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        first_order().predict(data, **options)
