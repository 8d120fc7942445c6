import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import modeshift as ms
from modeshift.core.composite import Committee
from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.core.execution import execute
from modeshift.core.result import Table
from modeshift.core.task import Task
from modeshift.evaluation.figures import peak_rows
from modeshift.evaluation.fitting import FitPlugin
from modeshift.evaluation.report import render_report
from modeshift.evaluation.responses import step_responses
from tests.exports import two_grades
from tests.library.known import first_order, minimal, plant_p, record, steps, white


def warnings(result, code):
    return [warning.message for warning in result.warnings if warning.code == code]


def test_scores_match_their_definitions():
    # From y = 0 under a unit step the model gives 0.25, 0.375, 0.4375.
    data = record(np.ones(4), [0, 0.35, 0.375, 0.1375], conditions={"y": 1.0})
    free, one_step, last = ms.run("evaluate", data, model=first_order()).scores
    assert (free.horizon, free.rows, free.count) == ("free", "test", 3)
    assert [free.rmse, free.md, free.a] == pytest.approx([np.sqrt(0.1 / 3), 0.3, 1 - 1.0625 / 3])
    assert one_step.rmse == pytest.approx(np.sqrt((0.1**2 + 0.05**2 + 0.3**2) / 3))
    assert (last.model, last.horizon) == ("Repeat the last value", 1)
    assert last.rmse == pytest.approx(np.sqrt((0.35**2 + 0.025**2 + 0.2375**2) / 3))


def test_held_out_rows_do_not_reach_the_model_that_is_judged():
    u = white(400)
    y = np.where(np.arange(400) < 300, 1, -1) * plant_p(u)
    result = ms.run("arx", record(u, y))
    assert (result.scores[0].rows, result.scores[0].count, result.grade) == ("held-out", 100, "poor")
    assert result.scores[0].rmse == pytest.approx(2 * np.sqrt(np.mean(y[300:] ** 2)))


def test_a_verdict_says_when_the_held_out_rows_are_new_ground():
    u = white(400) / 3 + 3 * (np.arange(400) >= 300)
    assert "'u' is beyond the earlier rows' range" in ms.run("arx", record(u, plant_p(np.tanh(u)))).verdict


def test_test_data_never_changes_the_model():
    train = record(white(200), plant_p(white(200)) + 0.05 * white(200, 1))
    models = [ms.run("arx", train, test=test).model for test in (None, record(white(99, 2), white(99, 3)))]
    assert models[0].checksum == models[1].checksum


def test_a_model_checked_on_its_own_rows_is_not_called_good():
    data = record(white(200), plant_p(white(200)))
    result = ms.run("evaluate", data, model=ms.run("arx", data).model)
    assert (result.grade, result.scores[0].rows) == ("unknown", "training")


@pytest.mark.parametrize("seed", range(8))
def test_a_random_walk_is_explained_by_nothing(seed):
    result = ms.run("arx", record(white(800, seed), white(800, seed + 100).cumsum()))
    assert result.grade == "poor"
    assert "inputs explain nothing" in result.verdict


def test_divergence_is_a_verdict_with_a_step_and_no_nan():
    result = ms.run("evaluate", record(white(2000), plant_p(white(2000))), model=first_order(1.05, 1.0))
    assert f"diverged at step {result.scores[0].diverged_at}" in result.verdict
    assert result.scores[0].rmse is None and warnings(result, "diverged")
    json.loads(result.model_dump_json(), parse_constant=pytest.fail)


@pytest.mark.parametrize("chosen", [{}, {"order": 1}])
def test_one_sine_is_poor_excitation(chosen):
    u = np.sin(np.arange(600) / 7) + 0.01 * white(600)
    result = ms.run("arx", record(u, plant_p(u)), **chosen)
    assert "'u'" in warnings(result, "poor-excitation")[0]
    assert result.grade != "good"


def test_a_constant_input_is_named():
    columns = {"u": white(200), "idle": np.full(200, 0.1), "y": plant_p(white(200))}
    (message,) = warnings(ms.run("arx", columns, inputs=["u", "idle"], outputs="y"), "poor-excitation")
    assert "'idle' is constant" in message


@pytest.mark.parametrize(
    ("other", "remark"), [(lambda u: 2 * u + 1, "move together"), (np.cumsum, "gains of 'u' and 'v' apart")]
)
def test_an_input_that_follows_from_another_is_named_in_the_verdict(other, remark):
    u = white(400)
    assert remark in ms.run("arx", {"u": u, "v": other(u), "y": plant_p(u)}, inputs=["u", "v"], outputs="y").verdict


def closed_loop(delay, dither, integral=0.0, sign=1, rows=1500):
    disturbance, target = lfilter([0.1], [1, -0.9], white(rows)), dither * steps(rows, 30)
    u, y, total = np.zeros(rows), np.zeros(rows), 0.0
    for k in range(2, rows):
        y[k] = 0.8 * y[k - 1] + sign * 0.25 * u[k - 1] + disturbance[k]
        total += (error := target[k] - y[k - delay])
        u[k] = sign * (1.5 * error + integral * total)
    return record(u, y + 0.002 * white(rows, 1))


@pytest.mark.parametrize("loop", [{"delay": 0}, {"delay": 1}, {"delay": 0, "sign": -1}, {"delay": 0, "integral": 0.3}])
def test_control_with_a_still_set_point_is_feedback(loop):
    result = ms.run("arx", closed_loop(dither=0.02, **loop))
    assert warnings(result, "feedback")
    assert result.grade == "poor" and "Its gain may be wrong" in result.verdict


def test_control_with_set_point_steps_is_usable():
    result = ms.run("arx", closed_loop(delay=0, dither=8))
    assert not warnings(result, "feedback") and result.grade != "poor"
    assert result.values["responses"]["y"]["u"]["gain"] == pytest.approx(1.25, rel=0.1)


@pytest.mark.parametrize("u", [white(800), steps(800, 20), lfilter([1], [1, -0.95], white(800))])
@pytest.mark.parametrize("plant", [([0, 0.25], [1, -0.5]), ([-1], [1, -0.6]), ([0, 0, 0, 1], [1, -1.5, 0.7])])
def test_an_open_loop_test_raises_no_alarm(u, plant):
    y = lfilter(*plant, u)
    result = ms.run("arx", record(u, y + 0.03 * y.std() * white(800, 5)))
    assert result.grade == "good"
    assert not warnings(result, "feedback") + warnings(result, "poor-excitation")


def test_bands_cover_what_they_claim():
    u = white(6000)
    band = ms.run("evaluate", record(u, plant_p(u) + 0.1 * white(6000, 1)), model=first_order()).values["bands"]["y"]
    assert band == {"half_width": pytest.approx(0.196, abs=0.01), "coverage": pytest.approx(0.95, abs=0.015)}


def test_gain_and_time_constant_of_a_first_order_plant():
    (response,) = step_responses(first_order(np.exp(-1 / 20), 2 * (1 - np.exp(-1 / 20))))
    assert [response.gain, response.dead_time, response.time_constant] == pytest.approx([2, 0, 20], rel=1e-3)
    assert step_responses(first_order(1.0))[0].gain is None


def test_a_model_of_a_smooth_input_does_not_vouch_for_steps():
    u = lfilter([1], np.poly([0.97] * 3), white(3000))
    result = ms.run("arx", record(u, plant_p(u)))
    assert result.values["responses"]["y"]["u"]["gain"] == pytest.approx(0.5)
    assert result.values["responses"]["y"]["u"]["dead_time"] is None
    stepped = result.model.predict({"u": np.repeat(np.quantile(u, [0.3, 0.7]), 5)})
    assert "'u' jumps by" in warnings(stepped, "extrapolation")[0]
    parts = ms.Recording.concat([record(u, plant_p(u)).take(rows) for rows in (slice(0, 500), slice(1500, 2000))])
    assert not result.model.predict(parts).warnings


def test_several_models_are_ranked_on_the_same_rows():
    parts = [record(white(90, seed), plant_p(white(90, seed)), name=name) for seed, name in [(1, "a"), (2, "b")]]
    result = ms.run("evaluate", parts, model=[first_order(0.2), minimal()])
    assert result.verdict.startswith("'model 2' is the best of 2")
    assert result.values["matrix"]["model 2"]["b"]["fit"] == pytest.approx(100)
    assert result.values["matrix"]["model 1"]["a"]["fit"] < 80


def test_a_model_of_another_kind_stands_beside_a_linear_one():
    scores = ms.run("evaluate", record(white(90, 1), plant_p(white(90, 1))), model=minimal()).scores
    assert [s.rows for s in scores if s.baseline and "Linear" in s.model] == ["training"]


def test_names_stay_text_in_the_report():
    name = "</script><a href='x'>"
    data = ms.Recording.from_arrays({name: white(200), "y": plant_p(white(200))}, units={"y": name})
    result = ms.run("arx", replace(data, name=name), inputs=[name], outputs="y")
    assert "<a href='x'>" not in render_report(result)
    assert "<a href" not in json.dumps([figure.plotly for figure in result.figures])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(3, 30_000), st.integers(0, 99))
def test_a_reduced_plot_keeps_its_peaks_and_gaps(rows, seed):
    values = white(rows, seed)
    values[rows // 2] = np.nan
    kept = peak_rows(values, 500)
    assert {np.nanargmin(values), np.nanargmax(values), rows // 2} <= set(kept)
    assert len(kept) <= 504


def test_a_fit_over_two_grades_says_that_it_blends_them():
    data = ms.read(two_grades())
    signals = {"inputs": ["Steam", "Speed"], "outputs": "Moisture"}
    assert "'A', 'B' of 'Grade'" in warnings(ms.run("arx", data, **signals), "mixed-modes")[0]
    assert not warnings(ms.run("arx", data.where("Grade", "A"), **signals), "mixed-modes")


def test_a_table_s_text_stays_text():
    shown = Table(title="<a>", columns=["<b>"], rows=[["<i>"]], caption="<u>")._repr_html_()
    assert all(f"&lt;{tag}&gt;" in shown and f"<{tag}>" not in shown for tag in "abiu")


def test_rows_that_two_files_share_prove_nothing():
    year = record(white(400), plant_p(white(400)))
    month, other = year.take(slice(200, 300)), record(white(100, 1), plant_p(white(100, 1)))
    for result in (ms.run("arx", year, test=month), ms.run("arx", [year, month])):
        assert (result.scores[0].rows, result.grade) == ("partly training", "unknown")
    assert ms.run("arx", year, test=other).grade == ms.run("arx", [year, other]).grade == "good"


def test_a_verdict_names_an_offset():
    result = ms.run("evaluate", record(white(400), plant_p(white(400)) + 3), model=first_order())
    assert result.grade == "poor" and "reads 3 too low" in result.verdict


@pytest.mark.parametrize("joined", [False, True])
def test_a_verdict_says_when_the_saved_model_is_of_wholly_another_kind(joined):
    class Fickle(Estimator):
        def build(self, data, ctx):
            return first_order()

        def rebuild(self, model, data, ctx):
            return Committee(profile=model.profile, members=(model, minimal())) if joined else minimal()

    class FitFickle(FitPlugin):
        id, title, params = "fickle", "Fickle", Fickle

    data = record(white(400), plant_p(white(400)))
    result = execute(FitFickle(), Task((data,), ("u",), ("y",)), {}, Context())
    assert result.values["refitted"] and ("another kind won" in result.verdict) != joined
    assert "another kind" not in ms.run("arx", data).verdict
