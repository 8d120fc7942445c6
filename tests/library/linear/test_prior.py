import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, lfilter

from modeshift.auto.auto import Auto
from modeshift.data.recording import Recording
from modeshift.linear.arx import Arx
from modeshift.linear.marquardt import minimise
from modeshift.linear.prior import VAGUE, Coordinates
from modeshift.narx.narx_bp import NarxBp
from modeshift.narx.poly_narx import PolyNarx
from tests.library.known import record, steps, white

METHODS = [Arx(), NarxBp(budget=0.03), PolyNarx(budget=0.03), Auto(budget=0.03)]


def step_response(model, rest, moved, rows=200):
    state = model.run(model.rest(rest, np.zeros(1)), np.tile(rest, (rows, 1)))[0]
    before, after = (model.run(state, np.tile(u, (rows, 1)))[1][:, 0] for u in (rest, moved))
    return after - before


@pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)
def test_smooth_training_inputs_give_no_burst_after_a_step(method):
    u = 4 * lfilter(*butter(6, 0.04), white(1000))
    y = lfilter([0, 0.1], [1, -0.9], u) + 0.02 * lfilter([1], [1, -0.9], white(1000, 1))
    response = step_response(method.fit(record(u, y)).model_, np.zeros(1), np.full(1, 0.5))
    assert_allclose(response, 0.5 * (1 - 0.9 ** np.arange(200)), atol=0.12)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)
def test_a_running_total_does_not_stand_in_for_its_flow(method):
    # The flow meter is noisy and the totaliser is not, so the total's changes are the better measure of the flow.
    flow = 1 + 0.5 * steps(1500, 4)
    total = np.cumsum(flow) / 1500
    y = lfilter([0.5], [1, -0.5], flow - 1) + total + 0.01 * white(1500, 1)
    data = Recording.from_arrays({"flow": flow + 0.05 * white(1500, 2), "total": total, "y": y})
    model, rest = method.fit(data, ["flow", "total"], "y").model_, np.array([1, 0.5])
    assert step_response(model, rest, np.array([1.2, 0.5]))[-1] == pytest.approx(0.2, rel=0.15)
    assert np.abs(step_response(model, rest, np.array([1, 0.7]))).max() < 0.5


def test_the_coordinates_keep_the_start_and_the_prior():
    rng, driven, reach, stiff = (
        np.random.default_rng(0),
        np.array([True, True, False]),
        np.array([0.3]),
        np.array([9.0]),
    )
    start, basis, other = rng.normal(size=(1, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)
    turned = Coordinates.around(start, basis, reach, driven, stiff)

    def surplus(weights):
        coefficients = turned.base[0] + reach * turned.basis @ weights
        penalty = stiff[0] * np.sum(coefficients[driven] ** 2) + VAGUE * np.sum((weights - turned.weights) ** 2)
        return penalty - turned.precision @ weights**2

    assert_allclose(turned.base + reach * turned.basis @ turned.weights, start)
    assert surplus(other) == pytest.approx(surplus(np.zeros(3)))


def test_levenberg_marquardt_follows_rosenbrocks_valley():
    def errors(x):
        return np.array([10 * (x[1] - x[0] ** 2), 1 - x[0]])

    found = minimise(errors, lambda x, _: np.array([[-20 * x[0], 10], [-1, 0]]), np.array([-1.2, 1]), 100, 0)
    assert_allclose(found, 1, atol=1e-8)
