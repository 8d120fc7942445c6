import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVR

from modeshift.msvr.estimator import Msvr
from modeshift.msvr.published import schedule
from modeshift.plants.reactor import reactor


@pytest.fixture(scope="module")
def data():
    return reactor()


def fit(data, **settings):
    tuned = {"sensor_width": 100, "input_width": 10, "learning_rate": 1, "schedule_length": 250}
    return Msvr(method="3d-omsvr-sgd", **tuned, **settings).fit(data.take(slice(200))).model_


def kernel(a, b):
    gaps = (a[:, None] - b) ** 2
    return np.exp(-gaps[..., :3].sum(axis=-1) / 10**2) * np.exp(-gaps[..., 3:] / 100**2).mean(axis=-1)


def test_the_offline_fit_is_an_svr_on_the_spatial_kernel(data):
    mean, std = data.values[:200].mean(axis=0), data.values[:200].std(axis=0)
    z = (data.values - mean) / std
    svr = SVR(kernel=kernel, C=50, epsilon=0.00005).fit(z[:199], z[1:200, 5])
    predicted = fit(data).predict(data.take(slice(199, 240)), 1).y[1:, 2]
    assert_allclose(predicted, svr.predict(z[199:239]) * std[5] + mean[5], atol=1e-4)  # The solver stops at 1e-3.


def test_a_sample_becomes_a_rule_that_moves_towards_it(data):
    model, u, y = fit(data), data.u[200:201], data.y[200:201]
    after, _, predicted = model.learn(model.start(data.u[199:200], data.y[199:200]), u, y)
    assert_allclose(after.rules().y[-1], data.y[199])
    assert_allclose(after.consequents[-1], np.sign(y - predicted)[0])
    assert_allclose(after.bias - model.bias, after.consequents[-1])


def test_the_schedules():
    assert_allclose(schedule(60, 100), (75, 0.000025))
    assert_allclose(schedule(0, 100), (50, 0.00005), rtol=0.003)
    assert schedule(101, 100) == (100, 0)


@pytest.mark.parametrize("rules", [2000, 220])
def test_it_reaches_about_the_published_error_also_on_a_budget(data, rules):
    run = fit(data, rules=rules).predict(data.take(slice(199, None)), learn=True)
    assert np.sqrt(np.mean((run.y[1:] - data.y[200:]) ** 2)) < 1.2 * 0.0467
    assert run.model.tally["rules"] <= rules
