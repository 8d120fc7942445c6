import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import modeshift
from modeshift.errors import InputError
from modeshift.orders.outcome import spell
from modeshift.orders.verification import bat_search
from modeshift.testing import check_plugin, example_data
from tests.known_lags import simulate

METHODS = ["search", "per-variable-fnn", "fnn", "em-fnn", "ga-em-fnn"]
RAMP = np.arange(100.0)


def select(data, **settings):
    return modeshift.run("order-selection", data, inputs="u", outputs="y", **settings)


@pytest.mark.parametrize("method", METHODS)
def test_keeps_the_plugin_contract(method):
    result = check_plugin("order-selection", settings={"method": method, "max_order": 2})
    assert list(result.values["lags"]["y"]) == ["u", "y"]


def test_next_steps_fit_with_the_lags_found():
    steps = {step.plugin: step.params for step in select(example_data()).next_steps}
    assert list(steps) == ["narx-bp", "arx", "auto"]
    fitted = modeshift.run("arx", example_data(), inputs="u", outputs="y", **steps["arx"])
    assert fitted.values["lags"] == {"y": {"u": [2], "y": [1]}}


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"u": RAMP[:20], "y": RAMP[:20]}, {}, "Too few rows: 18"),
        ({"u": RAMP, "y": 0 * RAMP}, {}, "'y' is constant"),
        ({"u": np.nan * RAMP, "y": RAMP}, {}, "'u' has no valid value"),
        ({"u": np.sin(RAMP), "y": RAMP}, {"max_lag": 90}, "shorter lags"),
        ({"u": RAMP, "y": np.where(RAMP % 10, np.nan, RAMP)}, {}, "'y' is missing in 90% of the rows"),
        ({"u": RAMP, "y": RAMP}, {"method": "fnn", "first_lag": {"v": 1}}, "first lag is given for 'v'"),
        ({"u": RAMP, "y": RAMP}, {"first_lag": {"u": 1}}, "takes no first_lag"),
    ],
)
def test_refuses_by_naming_the_cause(columns, options, cause):
    with pytest.raises(InputError, match=cause):
        select(columns, **options)


SHAPES = {
    "noise": lambda rng, n: rng.standard_normal(n),
    "ramp": lambda rng, n: np.arange(n),
    "constant": lambda rng, n: np.ones(n),
    "pulse": lambda rng, n: np.arange(n) == rng.integers(n),
    "step": lambda rng, n: np.arange(n) > rng.integers(n),
    "toggle": lambda rng, n: np.arange(n) % 2,
    "growth": lambda rng, n: 1.2 ** np.arange(n),
    "gappy": lambda rng, n: np.where(rng.random(n) < 0.1, np.nan, rng.standard_normal(n)),
}


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(*[st.sampled_from(list(SHAPES))] * 2, st.integers(32, 200), st.sampled_from(METHODS[:4]))
def test_odd_data_gives_lags_or_a_named_cause(u, y, rows, method):
    rng = np.random.default_rng(rows)
    try:
        lags = select({"u": SHAPES[u](rng, rows), "y": SHAPES[y](rng, rows)}, method=method).values["lags"]["y"]
    except InputError:
        return
    assert all(steps == sorted(set(steps)) for steps in lags.values())
    assert 0 not in lags["y"]


def test_lags_are_spelt_as_ranges():
    assert [spell(lags) for lags in ([], [0], [1, 2, 3, 7])] == ["none", "0", "1–3, 7"]


def test_bats_find_the_bottom_of_a_bowl():
    bounds, rng = np.array([[-2.0, -2.0], [2.0, 2.0]]), np.random.default_rng(0)
    assert_allclose(bat_search(lambda x: np.square(x - [1, -0.5]).sum(), *bounds, rng, 60), [1, -0.5], atol=0.1)


@pytest.mark.slow
def test_every_fitted_model_needs_the_true_orders():
    data = simulate(("a", "0.6*y1 + tanh(a3) + 0.7*a4"), noise=0.02, rows=300)
    result = modeshift.run("order-selection", data, inputs="a", outputs="y", verify=True, max_order=2)
    errors = {tuple(row["orders"]): row["rmse"] for row in result.values["verification"]["y"]}
    assert list(errors[1, 2]) == ["RBF", "SVR", "BA-SVR", "ELM", "LM-BP"]
    for model, error in errors[1, 2].items():
        assert error < 0.7 * min(errors[0, 2][model], errors[1, 1][model])
