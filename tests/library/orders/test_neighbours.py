import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import modeshift
from modeshift.data.recording import Recording
from modeshift.orders.grid import first_below, knee
from modeshift.orders.mixture import Points, fit_em, fit_ga_em
from modeshift.orders.neighbours import false_neighbours, steepness
from modeshift.orders.sample import Sample, Term
from modeshift.plants import reactors
from modeshift.plants.difference_equation import difference_equation
from tests.known_lags import simulate


def select(data, **settings):
    return modeshift.run("order-selection", data, inputs=data.inputs, outputs=data.outputs, **settings)


@pytest.fixture(scope="module")
def blobs():
    rng = np.random.default_rng(0)
    return np.vstack([rng.normal(centre, 0.2, (200, 2)) for centre in ((-1, -1), (0, 1), (1, -0.5))])


def test_ga_em_finds_three_blobs(blobs):
    mixture = fit_ga_em(Points(blobs), np.random.default_rng(0))
    assert_allclose(sorted(mixture.means[mixture.on].tolist()), [(-1, -1), (0, 1), (1, -0.5)], atol=0.05)


def test_description_length_matches_its_formula(blobs):
    mixture = fit_em(Points(blobs), np.random.default_rng(0))
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    density = sum(weight * multivariate_normal(mean, covariance).pdf(blobs) for weight, mean, covariance in parts)
    assert mixture.length == pytest.approx(-np.log(density).sum() + mixture.size * (2 + 3 + 1) * np.log(600) / 2)


@pytest.mark.parametrize("slopes", ["eigenvector", "least-squares"])
def test_steepness_of_a_plane(slopes):
    x = np.random.default_rng(0).standard_normal((100, 2))
    assert_allclose(steepness(np.cov(np.column_stack([x, x @ [3, 4]]).T)[None], slopes), [5])


def test_false_share_matches_brute_force():
    u, y = np.random.default_rng(0).standard_normal((2, 81))
    sample = Sample.draw(Recording.from_arrays({"u": u, "y": y}).select(["u"], ["y"]), "y", 1)
    distances = np.hypot(u[:-1] - u[:-1, None], y[:-1] - y[:-1, None]) + np.diag([np.inf] * 80)
    expected = np.mean(np.abs(y[1:] - y[1:][distances.argmin(axis=1)]) > 3 * distances.min(axis=1))
    assert false_neighbours(sample, (Term(0, 1), Term(1, 1)), 3.0).false == expected


def test_rules_read_the_table_past_a_fluke():
    false = {(0, 1): 0.9, (0, 2): 0.8, (1, 1): 0.01, (1, 2): 0.5, (2, 1): 0.6, (2, 2): 0.08, (2, 3): 0.04}
    assert knee(false) == (2, 2)
    assert first_below(false) == (2, 3)


@pytest.mark.parametrize("method", ["em-fnn", "ga-em-fnn"])
@pytest.mark.parametrize(
    ("plant", "orders"),
    [(difference_equation, [2, 2]), (reactors.mma_reactor, [1, 2]), (reactors.van_der_vusse_reactor, [2, 2])],
)
def test_finds_the_orders_of_the_papers_plants(plant, orders, method):
    data = plant()
    result = select(data, method=method, max_order=3, first_lag={data.inputs[0]: 1})
    assert list(result.values["orders"][data.outputs[0]].values()) == orders
    assert {"heatmap", "scatter"} == {trace["type"] for figure in result.figures for trace in figure.data}


def test_the_table_starts_at_each_dead_time_and_leaves_out_idle_inputs():
    result = select(simulate(("abc", "0.6*y1 + tanh(a7) + 0.7*b2"), rows=800), method="fnn", max_order=3)
    assert result.values["lags"] == {"y": {"a": [7], "b": [2], "c": [], "y": [1]}}


def test_per_variable_takes_the_commonest_embedding_order():
    def mode(step, name):
        x = [0.1, 0.2]
        for _ in range(800):
            x.append(step(x[-1], x[-2]))
        return Recording.from_arrays({"u": np.ones(len(x)), "y": x}, name=name)

    henon, logistic = (lambda a, b: 1 - 1.4 * a * a + 0.3 * b), (lambda a, _: 3.9 * a * (1 - a))
    modes = [mode(henon, "one"), mode(logistic, "two"), mode(henon, "three")]
    result = modeshift.run("order-selection", modes, inputs="u", outputs="y", method="per-variable-fnn")
    assert result.values["orders"]["y"] == {"one": 2, "two": 1, "three": 2}
    assert result.values["lags"] == {"y": {"u": [], "y": [1, 2]}}


@pytest.mark.parametrize(
    ("rates", "rest", "u"),
    [
        (reactors.mma_rates, [5.506774, 0.132906, 0.0019752, 49.38182], 0.016783),
        (reactors.van_der_vusse_rates, [2.1402, 1.0903, 114.19], 14.19),
    ],
)
def test_reactors_settle_at_their_published_steady_states(rates, rest, u):
    states = reactors.integrate(rates, 0.9 * np.array(rest), np.full(60, u), hours=0.05, substeps=10)
    assert_allclose(states[-1], rest, rtol=3e-4)
