from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import modeshift as ms
from modeshift.auto.candidates import States
from modeshift.cellmap.armax import Armax
from modeshift.cellmap.basins import map_basins
from modeshift.cellmap.choice import choose
from modeshift.cellmap.plane import Plane
from modeshift.core.context import Context
from modeshift.core.profile import Profile
from modeshift.core.task import Task
from modeshift.linear.model import ArxModel
from modeshift.narx.folds import Fold
from modeshift.plants.double_well import double_well
from modeshift.plants.three_outputs import three_outputs
from modeshift.testing import check_plugin
from tests.library.cellmap.systems import PLANTS, box, duffing, duffing_runs, first_order, linear
from tests.library.known import first_order as plant_model
from tests.library.known import minimal, plant_p, record, steps, white


def centres(attractors):
    return [value for attractor in attractors for value in attractor["centre"].values()]


def codes(result):
    return {notice.code for notice in result.warnings}


@cache
def well():
    return ms.run("c-gcm", double_well())


def test_the_double_well_has_two_attractors_and_needs_no_settings():
    result = well()
    assert centres(result.values["attractors"]) == pytest.approx([320, 380], abs=0.5)
    assert [(a["period"], a["share"]) for a in result.values["attractors"]] == [(1, pytest.approx(0.5, abs=0.03))] * 2
    assert result.values["held"] == {"heating": pytest.approx(50, abs=1)}
    assert result.grade == "good" and "2 attractors" in result.verdict
    assert {score.model for score in result.scores} == {"Cell function", "Linear ARMAX", "Repeat the last value"}


def test_twin_sensors_share_one_axis():
    u, y = double_well().values.T
    result = ms.run("c-gcm", {"u": u, "a": y, "b": y + white(len(y))}, inputs="u", outputs=["a", "b"])
    assert centres(result.values["attractors"]) == pytest.approx([320, 320, 380, 380], abs=0.5)
    assert sum(attractor["share"] for attractor in result.values["attractors"]) > 0.9


def test_the_sweep_shows_attractors_appear_and_vanish():
    sweep = well().values["sweep"]
    # The folds of x - x³ + u / 0.3 are at u = ±0.2 / √3.
    assert [len(found) for found in sweep["attractors"]] == [1 + (abs(v - 50) < 11.5) for v in sweep["values"]]


@pytest.mark.parametrize("name", PLANTS)
def test_each_plant_has_its_own_attractors_and_no_other(name):
    make, truth = PLANTS[name]
    result = ms.run("c-gcm", make(11), hold={"u": 0})
    assert centres(result.values["attractors"]) == pytest.approx(truth, abs=0.08)
    assert result.values["attractors"][0]["period"] == (33 if name == "van der Pol" else 1)  # 6.66 s at 0.2 s.


@pytest.mark.parametrize(("rate", "period"), [(3.2, 2), (3.9, None)])
def test_a_cycle_and_chaos_are_told_apart(rate, period):
    data = first_order(lambda y, u: (rate + u) * y * (1 - y) if y else 0.3, 0.05, sensor=0.002, rows=1500)(0)
    assert [a["period"] for a in ms.run("c-gcm", data).values["attractors"]] == [period]


def test_duffing_basins_from_a_fitted_map():
    data, points = duffing_runs(), box(2, 100, 100).centres()
    basins = map_basins(Plane(choose(data, Armax(), "auto", Context()).model, data), np.empty(0), Context())
    assert_allclose([a.orbit.centre for a in basins.accepted], [[-1, 0], [1, 0]], atol=0.02)
    likeliest = basins.fates.probability.argmax(axis=1)[basins.grid.locate(points)]
    assert np.mean(likeliest == (duffing(points, 60)[:, 0] > 0)) >= 0.97


def test_the_papers_second_case_has_one_attractor_and_honest_bands():
    result = ms.run("c-gcm", three_outputs(), test=three_outputs(4000, seed=1), hold={"u": 1})
    assert centres(result.values["attractors"]) == pytest.approx([2.4, 1.5 / 0.6, 1.9 / 0.5], abs=0.3)
    assert result.values["reduced"] and result.values["agreement"] == 1
    assert all(0.93 <= share <= 0.97 for share in result.values["band_coverage"].values())


@pytest.mark.parametrize("name", ["double well, process noise", "Duffing, sensor noise", "linear, slow"])
def test_the_band_covers_95_percent_of_new_rows(name):
    assert 0.93 <= ms.run("c-gcm", PLANTS[name][0](0)).values["band_coverage"]["y"] <= 0.97


def test_an_attractor_with_no_data_behind_it_is_not_the_plants():
    data = double_well()
    result = ms.run("c-gcm", data.take(data["temperature"] > 365), model=well().model, hold={"heating": 50})
    assert centres(result.values["attractors"]) == pytest.approx([380], abs=0.5)
    assert centres(result.values["unsupported_attractors"]) == pytest.approx([320], abs=0.5)
    assert "unsupported-attractor" in codes(result) and result.values["shares"]["no_data"] > 0.4
    assert result.model is None


def switched():
    u = np.repeat(np.where(np.arange(201) % 2, -1.0, 1.0), 10)
    return record(u, lfilter([0, 0.02], [1, -0.98], u) + 0.002 * white(len(u)))


def test_a_steady_state_beyond_the_data_is_not_reported():
    result = ms.run("c-gcm", switched(), hold={"u": -1})
    assert result.values["attractors"] == [] and result.grade == "poor"
    assert centres(result.values["unsupported_attractors"]) == pytest.approx([-1], abs=0.1)


def offered_map(data, **names):
    """After a map at the medians, where the plant never ran."""
    first = ms.run("c-gcm", data, **names)
    assert first.grade != "good" and "often ran" in first.verdict
    result = ms.run("c-gcm", data, **names, **first.next_steps[0].params)
    assert "unvisited" not in {notice.code for notice in result.warnings}
    return result


def test_inputs_are_held_at_their_medians():
    u = np.repeat(np.random.default_rng(0).exponential(size=100), 20)
    result = ms.run("c-gcm", record(u, plant_p(u) + 0.01 * white(len(u))))
    assert result.values["held"] == {"u": np.median(u)} and result.grade == "good"
    assert centres(result.values["attractors"]) == pytest.approx([np.median(u) / 2], abs=0.01)


def test_for_an_input_that_switches_quickly_it_offers_what_the_plant_feels():
    assert centres(offered_map(switched()).values["attractors"]) == pytest.approx([0], abs=0.05)


def test_it_offers_a_setting_that_occurred():
    # Each input's median is 0 and its mean 1/3, but the plant never ran at either.
    u = np.repeat(np.eye(3), 300, axis=0)
    columns = dict(zip("abc", u.T, strict=True)) | {"y": plant_p(u @ [2, 4, 8]) + 0.01 * white(900)}
    result = offered_map(columns, inputs=list("abc"), outputs="y")
    held = np.array(list(result.values["held"].values()))
    assert sorted(held) == pytest.approx([0, 0, 1])
    assert centres(result.values["attractors"]) == pytest.approx([held @ [1, 2, 4]], abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_has_no_attractor(seed):
    result = ms.run("c-gcm", record(steps(1500, 10), white(1500, seed + 1).cumsum()))
    assert result.values["attractors"] == [] and result.grade == "poor"


def test_an_error_code_does_not_move_the_attractor():
    u = steps(600, 10)
    y = 300 + plant_p(u) + 0.01 * white(600)
    y[200] = -9999
    result = ms.run("c-gcm", record(u, y), hold={"u": 0.4})
    assert centres(result.values["attractors"]) == pytest.approx([300.2], abs=0.01) and "spikes" in codes(result)


def test_the_band_widens_when_the_errors_grow():
    train, test = linear([0.8], sensor=0.02)(0), linear([0.8], sensor=0.08)(1)
    result = ms.run("c-gcm", train, test=test)
    assert 0.93 <= result.values["band_coverage"]["y"] <= 0.97 and "errors-grew" in codes(result)


@pytest.mark.slow
def test_a_state_space_model_shows_both_wells():
    data = double_well()
    fold = Fold.of(data, Profile.of(data), slice(2250, 3000), 10, len(data))
    model = States({"heating": [1]}, order=2, units=6, ramps=False).fit(fold, np.random.default_rng(0)).model
    result = ms.run("c-gcm", data, model=model)
    assert centres(result.values["attractors"]) == pytest.approx([320, 380], abs=2)
    assert [a["share"] for a in result.values["attractors"]] == pytest.approx([0.5, 0.5], abs=0.15)
    assert "reduction" not in codes(result)


def test_a_sensor_that_shifts_to_and_fro_is_not_a_second_attractor():
    data = linear([0.95], sensor=0.05)(1)
    shifted = np.cumsum(np.random.default_rng(1).random(len(data)) < 0.002) % 2
    result = ms.run("c-gcm", record(data["u"], data["y"] + 2 * shifted))
    assert len(result.values["attractors"]) == 1
    assert "only by jumps" in result.values["unsupported_attractors"][0]["reason"]


def test_an_integrator_has_no_attractor():
    u = steps(500, 10)
    result = ms.run("c-gcm", record(u, lfilter([0, 0.25], [1, -1], u)), model=plant_model(pole=1), hold={"u": 0})
    assert result.values["attractors"] == [] and "integrator" in result.verdict


@pytest.mark.parametrize("model", [plant_model, minimal])
def test_any_saved_model_is_a_cell_function(model):
    u = steps(300, 10)
    result = ms.run("c-gcm", record(u, plant_p(u) + 0.01 * white(300)), model=model(), hold={"u": 0.4})
    assert centres(result.values["attractors"]) == pytest.approx([0.2])


def test_a_saved_models_attractor_must_survive_a_better_fit():
    data = double_well()
    result = ms.run("c-gcm", data, model=Armax().build(data, Context()), cells=24)
    assert result.values["attractors"] == []  # A linear model rests between the wells, where the plant cannot.
    assert 330 < centres(result.values["unsupported_attractors"])[0] < 370


def test_a_reduction_that_loses_the_basins_is_called_out():
    # Three interleaved copies of a double well: the state cannot be told from its newest two values.
    rng = np.random.default_rng(0)
    data = first_order(lambda y, u: y + 0.3 * (y - y**3) + u, 0.3, process=0.05)(0)
    model = choose(data, Armax(), "polynomial", Context()).model
    factors = np.select([model.factors == 0], [2], model.factors + 2)
    deep = model.replace(order=3, factors=factors, gains=np.eye(3, 1))
    y = np.tile(rng.choice([-1.0, 1.0], (40, 1, 3)), (1, 10, 1)).ravel() + rng.normal(0, 0.02, 1200)
    result = ms.run("c-gcm", record(np.zeros(1200), y, breaks=np.arange(1, 40) * 30), model=deep)
    assert "reduction" in codes(result) and result.grade == "poor" and "Do not use the basins" in result.verdict


def test_the_risk_agrees_with_simulating_the_plant_itself():
    make = first_order(lambda y, u: y + 0.3 * (y - y**3) + u, 0.3, process=0.25, rows=16_000)
    result = ms.run("c-gcm", make(0), hold={"u": 0}, limits={"y": [None, 1]}, horizon=50)
    rng, x, left = np.random.default_rng(1), np.full(20_000, -1.0), np.zeros(20_000, bool)
    for _ in range(50):
        x = x.clip(-2.5, 2.5) + 0.3 * (x - x**3).clip(-4, 4) + rng.normal(0, 0.25, len(x))
        left |= x >= 1
    lower = result.values["attractors"][0]
    assert lower["risk"] == pytest.approx(left.mean(), abs=0.05)
    assert lower["mean_samples_to_limit"] == pytest.approx(169, rel=0.2)


def test_sensor_noise_is_not_taken_for_a_risk_of_drifting():
    u = steps(4000, 100)
    data = record(u, lfilter([0, 0.02], [1, -0.98], u) + 0.05 * white(4000, 1))
    # As process noise, 0.05 would spread the output by 0.25.
    [attractor] = ms.run("c-gcm", data, hold={"u": 0}, limits={"y": [-0.3, 0.3]}).values["attractors"]
    assert attractor["risk"] == 0 and attractor["mean_samples_to_limit"] is None


def two_levels():
    u = np.repeat([0.0, 10, 0], 300) + 0.5 * white(900)
    return record(u, plant_p(u) + 0.05 * white(900, 1))


@pytest.mark.parametrize("smoothing", [1, 5])
def test_classes_are_found_and_proposed_as_modes(smoothing):
    result = ms.run("c-gcm", two_levels(), smoothing=smoothing)
    assert centres(result.values["classes"]) == pytest.approx([0, 5], abs=0.1)
    assert [row[1 - i] for i, row in enumerate(result.values["class_moves"])] == [1, 1]
    assert result.values["class_prediction"]["right"] == 1
    ends = [end for mode in result.modes for stretch in mode.stretches for end in (stretch.start, stretch.stop)]
    assert ends == pytest.approx([0, 300, 600, 900, 300, 600], abs=12)


def test_modes_can_stand_in_for_classes():
    data = two_levels()
    parts = [replace(data.take(slice(a, a + 280)), name=name) for a, name in ((310, "High <b>"), (10, "Low"))]
    result = ms.run("c-gcm", parts, classes="modes")
    assert [c["name"] for c in result.values["classes"]] == ["High <b>", "Low"] and not result.modes
    assert centres(result.values["classes"]) == pytest.approx([5, 0], abs=0.1)
    assert "<b>" not in "".join(figure.model_dump_json() for figure in result.figures)


def test_the_time_to_settle_follows_the_pole():
    u = steps(2000, 200)
    data = record(u, lfilter([0, 0.02], [1, -0.98], u), sample_time=2.0)
    model = ArxModel(profile=Profile.of(data), columns=[1, 0], lags=[1, 1], coefficients=[[0.98, 0.02]], constants=[0])
    result = ms.run("c-gcm", data, model=model, hold={"u": 0})
    curve = next(figure for figure in result.figures if figure.title == "Time to settle").data[0]
    cell = curve["x"][1] - curve["x"][0]
    expected = 2.0 * np.log(cell / abs(curve["x"][0])) / np.log(0.98)
    assert curve["y"][0] == pytest.approx(expected, rel=0.3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hold": {"valve": 1}}, "given for 'valve', but the inputs are 'heating'"),
        ({"limits": {"heating": [0, 1]}}, "but the outputs are 'temperature'"),
        ({"limits": {"temperature": [390, 300]}}, "must be below"),
        ({"sweep": "temperature"}, "cannot be swept"),
        ({"cells": 2000}, "cells: .* 1024"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(ms.InputError, match=message):
        ms.run("c-gcm", double_well(100), **settings)


@pytest.mark.parametrize(
    ("y", "message"), [(np.ones(100), "constant"), (white(10), "Too few rows"), (np.full(50, np.nan), "no valid value")]
)
def test_bad_data_is_refused_by_name(y, message):
    with pytest.raises(ms.InputError, match=message):
        ms.run("c-gcm", record(white(len(y), 1), y))


def test_the_plugin_keeps_the_contract():
    data = double_well(600)
    check_plugin("c-gcm", Task((data,), data.inputs, data.outputs), {"limits": {"temperature": [None, 385]}})
    assert len(check_plugin("c-gcm").values["attractors"]) == 1
