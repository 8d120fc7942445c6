from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from modeshift.orders.predictor import GAIN, NOISE, Predictor, _filter
from modeshift.orders.sample import Sample, standardise
from tests.known_lags import LINEAR, TUNING, simulate, true_lags


def start(system, **conditions):
    sample = Sample.draw(standardise(simulate(system, **conditions)), "y", 30)
    return Predictor.linear(sample, sample.terms(true_lags(system)))


def test_slopes_match_finite_differences():
    rng = np.random.default_rng(0)
    model = start(TUNING["bilinear"], noise=0.1, rows=100).grown(3, rng)
    spiked = replace(model.sample.data, labels={"y": np.arange(100) == 60})
    model = replace(model, sample=replace(model.sample, data=spiked))
    weights = np.r_[0.4, 0.5, 0.2, model.weights[NOISE:] + rng.normal(0, 0.02, len(model.weights) - NOISE)]

    def errors(change):
        return replace(model, weights=weights + change).run()[0]

    expected = np.column_stack([(errors(-step) - errors(step)) / 2e-6 for step in 1e-6 * np.eye(len(weights))])
    assert_allclose(_filter(weights, *model._arguments(), True)[2], expected, atol=1e-6)


def test_the_gain_tells_sensor_noise_from_a_disturbance():
    sensor = start(LINEAR["second order"], noise=0.2).fitted(40)
    assert sensor.weights[GAIN] < 0.1
    assert_allclose(sensor.layer[0, 2:4], [1.5, -0.7], atol=0.02)  # Least squares gives about 1.1 and -0.35.
    assert start(LINEAR["second order"], disturbance=0.2).fitted(40).weights[GAIN] > 0.9
