import numpy as np
import pytest
from scipy.signal import lfilter

import modeshift as ms
from modeshift.core.screening import screen
from modeshift.data.recording import Recording
from modeshift.evaluation.responses import step_responses
from modeshift.linear.arx import Arx
from tests.library.known import codes, plant_p, record, steps, white


def slow(seed, dead_time=3):
    """(u, y) of a plant with a gain of 2, and a little sensor noise."""
    u = steps(2000, 30, seed)
    return u, lfilter([0] * (dead_time + 1) + [0.1], [1, -0.95], u) + 0.005 * white(2000, seed)


def glitched(y, seed=0, size=2):
    rng = np.random.default_rng(seed)
    rows = 10 + 5 * rng.choice(len(y) // 5 - 4, 20, replace=False)
    y = y.copy()
    y[rows] += rng.choice([-size, size], 20)
    return y


def test_an_error_code_in_the_output_does_not_reach_the_fit():
    y = plant_p(white(400))
    y[100] = 500
    result = ms.run("arx", record(white(400), y))
    assert result.values["responses"]["y"]["u"]["gain"] == pytest.approx(0.5)
    assert result.grade == "good" and "spikes" in codes(result)
    with pytest.warns(UserWarning, match="1 spike"):
        assert step_responses(Arx().fit(record(white(400), y)).model_)[0].gain == pytest.approx(0.5)


def test_the_answer_to_a_pulse_is_not_taken_for_a_spike():
    u = np.zeros(400)
    u[[100, 350]] = 1
    result = ms.run("arx", record(u, 2 * np.roll(u, 1) + 0.001 * white(400)))
    assert result.values["responses"]["y"]["u"]["gain"] == pytest.approx(2, abs=0.02)


def test_glitches_hide_neither_a_long_dead_time_nor_the_gain():
    u, y = slow(0, dead_time=70)
    result = ms.run("arx", record(u, glitched(y)))
    assert result.grade == "good" and "spikes" in codes(result)
    assert result.values["lags"]["y"]["u"][0] == 71
    assert result.values["responses"]["y"]["u"]["gain"] == pytest.approx(2, rel=0.01)


def test_most_records_lose_their_glitches_and_none_loses_anything_else():
    mended = 0
    for seed in range(20):
        u, y = slow(seed)
        measured = glitched(y, seed)
        screened = screen(record(u, measured))[0]["y"]
        assert np.array_equal(screened[measured == y], y[measured == y])
        mended += np.abs(screened - y).max() < 0.3
    assert mended >= 17


@pytest.mark.parametrize("seed", range(5))
def test_spikes_that_the_inputs_cause_are_kept(seed):
    u, y = slow(seed)
    kicked = y + 1.5 * np.roll(np.diff(u, prepend=u[0]), 9)
    rough = white(2000, seed)
    peaked = np.roll(np.tanh(3 * np.maximum(rough - 2, 0)), 4) + 0.005 * white(2000, seed + 9)
    for data in (record(u, kicked), record(rough, peaked)):
        assert np.array_equal(screen(data)[0].y, data.y)


def test_the_start_of_a_segment_is_no_spike():
    u, y = slow(0)
    runs = Recording.concat([record(u, y), record(u, y + 2 * (np.arange(2000) == 0))])
    assert np.array_equal(screen(runs)[0].y, runs.y)


def test_spikes_in_test_data_are_scored_and_named():
    u, y = slow(1)
    measured = glitched(y, size=6)
    result = ms.run("arx", record(*slow(0)), test=record(u, measured))
    assert result.scores[0].rmse == pytest.approx(0.6, rel=0.1)
    assert result.grade == "unknown" and "Spikes in the measurements" in result.verdict


def test_a_stuck_sensor_is_named_with_its_place():
    u, y = slow(0)
    for sound in (y, np.minimum(y, 0.5), y.round(1)):
        assert "stuck-output" not in codes(ms.run("arx", record(u, sound)))
    y[600:700] = -4
    (message,) = (each.message for each in ms.run("arx", record(u, y)).warnings if each.code == "stuck-output")
    assert "100 rows from step 600" in message
