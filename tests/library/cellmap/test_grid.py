import numpy as np
import pytest
from numpy.testing import assert_allclose

from modeshift.cellmap.chain import TRANSIENT, absorb, find_groups
from modeshift.cellmap.grid import Grid, transitions
from modeshift.errors import InputError
from tests.library.cellmap.systems import box, duffing


def attractors(grid, matrix):
    """(period, cell centres) of each persistent group but the sink."""
    labels, periods = find_groups(matrix)
    return [(period, grid.centres(np.flatnonzero(labels == g))) for g, period in enumerate(periods[:-1])]


@pytest.mark.parametrize("cells", [1000, 2000, 10_000])
def test_the_logistic_map_has_period_three(cells):
    grid = Grid(np.zeros(1), np.ones(1), (cells,))
    [(period, x)] = attractors(grid, transitions(grid, lambda x: 3.83 * x * (1 - x), points=10))
    distances = np.abs(x - [0.156, 0.505, 0.957])
    assert period == 3 and distances.min(axis=1).max() < 0.02 and distances.min(axis=0).max() < 0.002


def test_duffing_basins_from_the_true_map():
    grid = box(2, 100, 100)
    matrix = transitions(grid, lambda points: duffing(points, 2), points=4)
    assert_allclose([x.mean(axis=0) for _, x in attractors(grid, matrix)], [[-1, 0], [1, 0]], atol=0.03)
    fates = absorb(matrix, find_groups(matrix).labels)
    right = fates.probability[:-1, :2].argmax(axis=1) == (duffing(grid.centres(), 60)[:, 0] > 0)
    stays = fates.probability[:-1, 2] < 0.5
    assert right[stays].mean() >= 0.99 and stays.mean() > 0.9
    assert right[stays & ~fates.boundary[:-1]].all()


@pytest.mark.parametrize("cells", [100, 101])
@pytest.mark.parametrize("pole", [0.99, 0.99999])
def test_a_slow_plant_has_one_attractor(pole, cells):
    grid = box(1, cells)
    [(period, x)] = attractors(grid, transitions(grid, lambda x: pole * x, points=4))
    assert period == 1 and np.abs(x).max() < 0.02


def test_the_papers_third_order_model_has_one_attractor():
    grid, companion = box(1, 13, 13, 13), np.array([[0, 1, 0], [0, 0, 1], [0.1420, 0.2381, 0.5362]])
    [(period, x)] = attractors(grid, transitions(grid, lambda x: x @ companion.T))
    assert period == 1
    assert_allclose(x.mean(axis=0), 0, atol=grid.widths[0])


def test_the_passage_time_of_a_noisy_double_well():
    grid, rng = box(2.5, 100), np.random.default_rng(0)
    matrix = transitions(grid, lambda x: x + 0.3 * (x - x**3) + rng.normal(0, 0.25, x.shape), points=20_000)
    targets = np.r_[np.where(grid.centres()[:, 0] >= 1, 0, TRANSIENT), 1]
    # 169 steps is the mean of direct simulations.
    assert absorb(matrix, targets).steps[grid.locate(np.array([[-1.0]]))] == pytest.approx(169, rel=0.05)


def test_the_stationary_spread_of_a_noisy_lag():
    grid, rng = box(3, 120), np.random.default_rng(0)
    matrix = transitions(grid, lambda x: 0.8 * x + rng.normal(0, 0.3, x.shape), points=2000)
    assert_allclose(matrix.sum(axis=1), 1)
    shares = np.linalg.matrix_power(matrix.toarray(), 100)[60, :-1]
    assert np.sqrt(shares @ grid.centres()[:, 0] ** 2) == pytest.approx(0.3 / np.sqrt(1 - 0.8**2), rel=0.02)


def test_points_outside_or_not_finite_are_in_the_sink():
    points = np.array([[-1, -1], [1, 1], [-0.5, 0.5], [1.01, 0], [np.nan, 0], [0, np.inf]])
    assert box(1, 2, 2).locate(points).tolist() == [0, 3, 1, 4, 4, 4]


def test_a_grid_past_the_limit_is_refused_before_any_work():
    with pytest.raises(InputError, match="1,000,000,000,000 cells is past the limit"):
        box(1, *[100] * 6)
    with pytest.raises(InputError, match="past the limit"):
        transitions(box(1, 1000, 1000), pytest.fail, points=10)
