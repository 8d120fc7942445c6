import numpy as np
import pytest
from scipy.signal import butter, lfilter

import modeshift
from modeshift.auto.auto import Auto
from modeshift.core.prediction import free_run_error
from modeshift.data.recording import Recording
from modeshift.linear.arx import Arx
from modeshift.testing import check_plugin
from tests.library.known import plant_p, record, steps, white
from tests.library.narx.plants import bilinear, coupled, saturating


def test_it_keeps_the_plugin_contract():
    check_plugin("auto", settings={"budget": 0.03})


@pytest.mark.parametrize("noise", [0, 0.05])
def test_arx_wins_on_a_linear_plant(noise):
    u = steps(600, 3)
    result = modeshift.run("auto", record(u, plant_p(u) + noise * white(600, 1)), budget=0.1)
    assert result.model.describe().startswith("Linear ARX")
    assert [row["model"] for row in result.values["leaderboard"] if row["kept"]] == ["Linear ARX"]
    assert free_run_error(result.model, record(white(200, 2), plant_p(white(200, 2)))) < noise + 1e-9


def test_a_polynomial_plant_comes_out_exact():
    model = Auto(budget=0.2).fit(bilinear(400)).model_
    assert "Polynomial" in model.describe()
    assert free_run_error(model, bilinear(200, seed=1)) < 1e-8


@pytest.mark.parametrize("rows", [14, 25, 60])
def test_few_rows_give_a_model_about_as_good_as_arx(rows):
    train, test = saturating(rows, noise=0.02), saturating(300, seed=1)
    ours = modeshift.run("auto", train, budget=0.05).model
    assert free_run_error(ours, test) < 1.3 * free_run_error(Arx().fit(train).model_, test)


def test_constant_and_irrelevant_inputs_and_missing_cells_do_no_harm():
    def plant(seed, noise):
        data = saturating(500, seed, noise)
        columns = {"u": data["u"], "idle": np.ones(500), "other": white(500, seed + 7), "y": data["y"].copy()}
        columns["y"][[100, 301]] = np.nan
        return Recording.from_arrays(columns).select(["u", "idle", "other"], ["y"])

    assert free_run_error(Auto(budget=0.2).fit(plant(0, 0.03)).model_, plant(1, 0)) < 0.04


def test_several_outputs():
    result = modeshift.run("auto", coupled(400), budget=0.15)
    assert {tuple(row["outputs"]) for row in result.values["leaderboard"]} == {("a",), ("b",), ("a", "b")}
    kept = [row["kept"] for row in result.values["leaderboard"]]
    assert kept[0]
    assert kept == sorted(kept, reverse=True)
    assert free_run_error(result.model, coupled(200, seed=1)) < 0.02


def test_a_position_with_dry_friction_does_not_drift_on_a_new_motion():
    def axis(force):
        speed, position = 0.0, [0.0]
        for push in force[:-1]:
            speed += 0.05 * (push - 0.5 * speed - 0.3 * np.tanh(40 * speed))
            position.append(position[-1] + speed)
        return record(force, np.round(position, 4))

    model = Auto(budget=0.3).fit(axis(np.tile(np.repeat([1, 0.5, -0.6, -0.9], 150), 4))).model_
    assert free_run_error(model, axis(1.2 * np.sin(np.arange(1500) / 70))) < 0.01


@pytest.mark.slow
def test_a_limit_between_two_filters_is_learned_to_below_the_noise():
    def plant(seed):
        u = white(3000, seed)
        return u, lfilter(*butter(2, 0.15), np.minimum(lfilter(*butter(2, 0.3), u), 0.2))

    u, y = plant(0)
    model = Auto().fit(record(u, y + 0.05 * y.std() * white(3000, 5))).model_
    assert free_run_error(model, record(*plant(1))) < 0.03
