from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from modeshift.auto.realisation import realise
from modeshift.core.lags import flatten
from modeshift.data.recording import Recording
from modeshift.linear.regression import correlation_time
from modeshift.narx import kernels
from modeshift.narx.neural import linear_start
from modeshift.narx.terms import choose_terms, select
from modeshift.narx.training import WHOLE, Shooting, refine
from tests.library.known import plant_p, record, steps, white
from tests.library.narx.plants import bilinear, coupled, whole

RNG = np.random.default_rng(0)


def network(fold, lags, ramps=False):
    start = linear_start(fold, *flatten(lags, fold.train.names), light=True)
    return replace(start, ramps=ramps).widened(3, 1.0, RNG, spread=0.1)


STARTS = {
    "tanh": (bilinear, lambda fold: network(fold, {"u": [0, 2], "y": [1, 3]})),
    "two outputs": (coupled, lambda fold: network(fold, {"u": [0], "a": [1], "b": [2]}, ramps=True)),
    "states": (coupled, lambda fold: realise(fold, np.array([0]), np.array([1]), 3).widened(2, 1.0, RNG, 0.1)),
    "polynomial": (
        bilinear,
        lambda fold: choose_terms(fold, *flatten({"u": [1], "y": [1, 2]}, "uy"), degree=3, most=9, all_linear=True),
    ),
}


@pytest.mark.parametrize("horizon", [1, 7, WHOLE])
@pytest.mark.parametrize("name", STARTS)
def test_the_normal_equations_match_finite_differences(name, horizon):
    plant, begin = STARTS[name]
    fold = whole(Recording.concat([plant(45), plant(30, seed=1)]))
    dynamics = begin(fold)
    shooting = Shooting(dynamics, fold, WHOLE if dynamics.states else horizon)
    unknowns = np.r_[dynamics.weights, np.full(len(shooting.precision) - len(dynamics.weights), 0.1)]
    point, trust = shooting.at(unknowns), np.ones(len(fold.profile.outputs))

    nudges = 1e-6 * np.eye(len(unknowns))
    slopes = np.array([(shooting.at(unknowns + h).errors - shooting.at(unknowns - h).errors).ravel() for h in nudges])
    slopes /= 2e-6
    curvature, gradient = shooting.normal_equations(point, trust)

    close = {"rtol": 1e-5, "atol": 1e-6 * curvature.max()}
    assert_allclose(curvature, slopes @ slopes.T + np.diag(shooting.precision), **close)
    assert_allclose(gradient, slopes @ point.errors.ravel() + shooting.precision * unknowns, **close)


def test_training_on_free_run_removes_the_bias_that_sensor_noise_gives_least_squares():
    u = steps(3000, 5)
    fold = whole(record(u, plant_p(u) + 0.1 * white(3000, seed=1)))
    start = linear_start(fold, np.array([1, 0]), np.array([1, 1]), light=True)
    assert start.model().bypass[0, 0] < 0.42
    assert refine(start, fold, [WHOLE], steps=20).model.bypass[0, 0] == pytest.approx(0.5, abs=0.02)


def test_the_quick_tanh_is_tanh():
    x = np.linspace(-kernels.SATURATED, kernels.SATURATED, 2001)
    assert_allclose(kernels.tanh(x), np.tanh(x), rtol=0, atol=1e-12)


def test_selection_drops_a_term_that_only_looked_best_at_first():
    a, b, c = np.random.default_rng(0).standard_normal((3, 500))
    values = np.array([np.ones(500), a + b + 0.3 * c, a, b])
    assert select(values, a + b, forced=1, most=3) == [0, 2, 3]


def test_correlation_time_of_a_first_order_noise():
    # For a pole of 0.5 it is (1 + 0.5) / (1 - 0.5), less the tail below 0.05.
    assert correlation_time(plant_p(white(16000))) == pytest.approx(2.9, abs=0.2)
