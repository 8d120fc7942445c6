import numpy as np
import pytest
from scipy.signal import lfilter

import modeshift
from modeshift.data.recording import Recording
from modeshift.orders.search import propose_lags
from tests.known_lags import CONDITIONS, FRESH, LINEAR, TUNING, excite, is_exact, simulate
from tests.library.known import codes


def first_order(u, lag, pole=0.7):
    return lfilter([0] * lag + [1 - pole], [1, -pole], u)


def select(data, inputs="u", outputs="y", **settings):
    return modeshift.run("order-selection", data, inputs=inputs, outputs=outputs, **settings)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "condition"),
    [
        ("saturating", "coloured, 5% noise, tracking input"),
        ("product", "white, 5% noise"),
        ("no memory", "coloured, 30-level sensor"),
        ("direct", "binary, 2% noise"),
        ("long delay", "coloured, 5% disturbance"),
        ("slow", "steps, 2% noise"),
        ("second order", "white, 5% noise"),
        ("dead time 60", "white, no noise"),
    ],
)
def test_finds_the_lags_of_the_equation(name, condition):
    system = (TUNING | LINEAR)[name]
    assert is_exact(propose_lags(simulate(system, **CONDITIONS[condition]))["y"], system)


@pytest.mark.slow
def test_most_systems_are_exactly_right():
    cases = [(system, settings) for system in FRESH.values() for settings in list(CONDITIONS.values())[1::2]]
    exact = [
        is_exact(select(data := simulate(system, **settings), data.inputs).values["lags"]["y"], system)
        for system, settings in cases
    ]
    assert np.mean(exact) >= 0.85


def test_tells_dead_times_in_samples_and_time(rng):
    u, idle = rng.standard_normal((2, 500))
    columns = {"u": u, "idle": idle, "y": first_order(u, 5) + 0.01 * rng.standard_normal(500)}
    result = select(Recording.from_arrays(columns, sample_time=60), ["u", "idle"])

    assert result.values["lags"] == {"y": {"u": [5], "idle": [], "y": [1]}}
    assert result.values["dead_times"] == {"y": {"u": 4, "idle": None}}
    assert result.values["dead_times_s"] == {"y": {"u": 240, "idle": None}}
    assert result.grade == "good"
    assert "dead time 4 min" in result.verdict
    assert "'idle' adds nothing" in result.verdict


def test_units_and_offsets_do_not_matter():
    data = simulate(TUNING["bilinear"], noise=0.02, rows=600)
    rescaled = {"a": 1e-6 * data["a"], "b": 1e5 * data["b"], "y": 1e6 - 30 * data["y"]}
    assert propose_lags(Recording.from_arrays(rescaled).select(["a", "b"], ["y"])) == propose_lags(data)


def test_no_lag_reaches_across_segments(rng):
    runs = [{"u": u, "y": first_order(u, 3) + 100 * 0.7 ** np.arange(30)} for u in rng.standard_normal((10, 30))]
    assert select(runs).values["lags"] == {"y": {"u": [3], "y": [1]}}


def test_an_output_may_feed_another(rng):
    a, b = excite("coloured", 800, rng), excite("steps", 800, rng)
    y = first_order(np.tanh(2 * a), 3)
    z = first_order(y, 2, 0.5) + first_order(b, 1, 0.5)
    noise = 0.01 * rng.standard_normal((2, 800))
    result = select({"a": a, "b": b, "y": y + noise[0], "z": z + noise[1]}, ["a", "b"], ["y", "z"])
    assert result.values["lags"] == {
        "y": {"a": [3], "b": [], "y": [1], "z": []},
        "z": {"a": [], "b": [1], "y": [2], "z": [1]},
    }


@pytest.mark.parametrize(("lags", "certainty"), [((3, 3), "sure"), ((3, 5), "varies")])
def test_modes_with_their_own_dynamics_add_no_lags(rng, lags, certainty):
    modes = [
        {"u": u, "y": 10 * pole + first_order(u, lag, pole) + 0.005 * rng.standard_normal(400)}
        for u, lag, pole in zip(rng.standard_normal((2, 400)), lags, (0.5, 0.85), strict=True)
    ]
    result = select(modes)
    assert result.values["lags"] == {"y": {"u": sorted(set(lags)), "y": [1]}}
    assert result.values["certainty"]["y"]["u"] == certainty
    assert [mode["y"]["u"] for mode in result.values["lags_by_mode"].values()] == [[lag] for lag in lags]


def test_one_early_step_is_enough(rng):
    u = np.r_[np.zeros(10), np.ones(140)]
    y = first_order(u, 6, 0.9) + 0.005 * rng.standard_normal(150)
    assert select({"u": u, "y": y}).values["lags"] == {"y": {"u": [6], "y": [1]}}


def test_a_long_record_is_sampled_where_it_moves(rng):
    u = np.zeros(100_000)
    u[61_000:62_000] = excite("steps", 1000, rng)
    result = select({"u": u, "y": first_order(u, 9) + 0.005 * rng.standard_normal(len(u))})
    assert result.values["lags"] == {"y": {"u": [9], "y": [1]}}
    assert result.values["searched"]["y"]["rows"] <= 4000


def test_spikes_and_drift_call_for_no_lags(rng):
    u = rng.standard_normal(800)
    y = first_order(u, 4) + 0.01 * rng.standard_normal(800) + 0.005 * rng.standard_normal(800).cumsum()
    y[[300, 520]] += 5
    result = select({"u": u, "y": y})
    assert result.values["lags"] == {"y": {"u": [4], "y": [1]}}
    assert "spikes" in codes(result)


@pytest.mark.parametrize("method", ["search", "per-variable-fnn", "fnn", "em-fnn"])
def test_a_coarse_flat_sensor_gets_a_low_order_or_undecided(rng, method):
    u = np.repeat(rng.uniform(-1, 1, 6), 150)
    result = select({"u": u, "y": np.round(4 * first_order(u, 7, 0.97))}, method=method)
    assert len(result.values["lags"]["y"]["y"]) <= 2 or "undecided" in result.verdict
    assert result.grade != "good"
    assert "null" not in str(result.model_dump_json(include={"values": {"false_shares", "free_run_error"}}))


def test_a_random_walk_has_no_input(rng):
    result = select({"u": rng.standard_normal(600), "y": rng.standard_normal(600).cumsum()})
    assert result.values["lags"] == {"y": {"u": [], "y": [1]}}
    assert result.grade == "poor"
    assert "no-input" in codes(result) and "The inputs explain nothing" in result.verdict


def test_twin_inputs_are_not_told_apart(rng):
    u = rng.standard_normal(400)
    result = select({"u": u, "twin": 2 * u, "y": first_order(u, 2) + 0.01 * rng.standard_normal(400)}, ["u", "twin"])
    assert result.values["certainty"]["y"] == {"u": "unsure", "twin": "unsure", "y": "sure"}


def test_a_lag_at_the_limit_is_reported(rng):
    u = excite("coloured", 500, rng)
    result = select({"u": u, "y": first_order(u, 8)}, max_lag=6)
    assert max(result.values["lags"]["y"]["u"]) == 6
    assert "lag-limit" in codes(result)


@pytest.mark.parametrize("kind", ["steps", "white", "coloured"])
def test_scattered_missing_cells_do_not_hide_a_dead_time(rng, kind):
    u, idle = excite(kind, 1500, rng), excite("steps", 1500, rng)
    columns = {"u": u, "idle": idle, "y": first_order(u, 9) + 0.02 * rng.standard_normal(1500)}
    gappy = {name: np.where(rng.random(1500) < 0.04, np.nan, column) for name, column in columns.items()}
    result = select(gappy, ["u", "idle"])
    assert result.values["lags"] == {"y": {"u": [9], "idle": [], "y": [1]}}
    assert "gaps" in codes(result)


def test_one_sine_wave_gives_no_sure_dead_time(rng):
    u = np.sin(np.arange(1500) / 9)
    result = select({"u": u, "y": first_order(u, 4) + 0.01 * rng.standard_normal(1500)})
    assert result.values["dead_time_certainty"]["y"]["u"] == "unsure"


def test_an_input_that_never_moves_is_not_said_to_explain_nothing(rng):
    result = select({"u": np.ones(300), "y": first_order(np.ones(300), 1, 0.98) + 0.01 * rng.standard_normal(300)})
    assert "no-input" not in codes(result) and "undecided" in result.verdict
