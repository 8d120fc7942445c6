import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array, diags_array

from modeshift.cellmap.chain import TRANSIENT, absorb, find_groups
from modeshift.errors import InputError

TABLE_2 = [[2, 6], [4], [4], [5], [3], [3], [3, 8], [3, 5, 7], [2, 7]]
TABLE_4 = [[2, 5], [4], [5], [5], [6], [4], [3, 8, 12], [5, 7, 11], [5, 13], [4, 13], [14], [13], [12], [11, 13]]
TABLE_4 += [[13, 16], [15]]


def chain(images):
    """From each cell's equally likely images, numbered from 1."""
    dense = np.zeros((len(images), len(images)))
    for row, own in zip(dense, images, strict=True):
        row[np.array(own) - 1] = 1 / len(own)
    return csr_array(dense)


def analysed(matrix):
    groups = find_groups(matrix)
    return groups, absorb(matrix, groups.labels)


def cells(mask):
    return (np.flatnonzero(mask) + 1).tolist()


def fair_walk(size):
    half = np.r_[0, np.full(size - 1, 0.5)]
    matrix = diags_array([half[::-1], np.r_[1, np.zeros(size - 1), 1], half], offsets=[-1, 0, 1]).tocsr()
    matrix.eliminate_zeros()
    return matrix


def test_the_papers_table_2():
    groups, fates = analysed(chain(TABLE_2))
    assert cells(groups.labels == 0) == [3, 4, 5] and groups.periods.tolist() == [3]
    assert fates.distance.tolist() == [2, 1, 0, 0, 0, 1, 1, 1, 2]
    assert_allclose(fates.steps, [2, 1, 0, 0, 0, 1, 1.8, 1.6, 2.4])


def test_the_papers_table_4():
    groups, fates = analysed(chain(TABLE_4))
    assert [cells(groups.labels == g) for g in (0, 1)] == [[4, 5, 6], [12, 13]] and groups.periods.tolist() == [3, 2]
    assert fates.distance.tolist() == [1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 2, 0, 0, 1, 1, 2]
    domains = [cells(own & (groups.labels == TRANSIENT)) for own in fates.domiciles.T]
    assert domains == [[1, 2, 3, 7, 8, 9, 10], [7, 8, 9, 10, 11, 14, 15, 16]]
    assert cells(fates.boundary) == [7, 8, 9, 10]
    assert_allclose(fates.probability[fates.boundary], 0.5)
    assert_allclose(fates.steps, [1.5, 1, 1, 0, 0, 0, 2.375, 3.125, 1, 1, 4, 0, 0, 3, 3, 4])


@pytest.mark.parametrize(("size", "error"), [(20, 1e-12), (100_000, 1e-6)])
def test_a_fair_walk_is_one_large_transient_component(size, error):
    fates, i = analysed(fair_walk(size))[1], np.arange(size + 1)
    assert_allclose(fates.probability[:, 1], i / size, atol=error)
    assert_allclose(fates.steps, i * (size - i), rtol=error)


def test_a_long_cycle_with_a_small_leak():
    size, leak = 50_000, 1e-4
    rows, columns = np.r_[np.arange(size), 0, size], np.r_[np.arange(1, size), 0, size, size]
    fates = analysed(csr_array((np.r_[1 - leak, np.ones(size - 1), leak, 1], (rows, columns))))[1]
    assert_allclose(fates.probability, 1)
    assert fates.steps[0] == pytest.approx(1 + size * (1 - leak) / leak)


def test_a_large_component_that_mixes_is_solved_without_factors():
    # Every cell has the same two leaks, so the answers do not depend on how the cells are joined.
    size, rng = 20_000, np.random.default_rng(0)
    images = np.column_stack([rng.integers(size, size=(size, 3)), np.tile([size, size + 1], (size, 1))])
    shares = np.r_[np.tile([0.333, 0.333, 0.333, 0.00075, 0.00025], size), 1, 1]
    rows, columns = np.r_[np.repeat(np.arange(size), 5), size, size + 1], np.r_[images.ravel(), size, size + 1]
    fates = analysed(csr_array((shares, (rows.astype("i4"), columns.astype("i4")))))[1]
    assert_allclose(fates.probability[:size, 0], 0.75, rtol=1e-6)
    assert_allclose(fates.steps[:size], 1000, rtol=1e-6)


def test_a_cycle_that_is_seldom_left_by_two_exits():
    size, leaks = 5000, (1e-7, 3e-7)
    rows, columns = (
        np.r_[np.arange(size), 0, 7, size, size + 1],
        np.r_[np.arange(1, size), 0, size, size + 1, size, size + 1],
    )
    shares = np.r_[np.ones(size), leaks, 1, 1]
    shares[[0, 7]] -= leaks
    fates = analysed(csr_array((shares, (rows, columns))))[1]
    lap = 1 - (1 - leaks[0]) * (1 - leaks[1])
    assert fates.probability[0, 0] == pytest.approx(leaks[0] / lap, rel=1e-7)
    assert fates.steps[0] == pytest.approx(size / lap, rel=1e-5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sets(st.integers(1, 12), min_size=1, max_size=2), min_size=12, max_size=12))
def test_any_chain_agrees_with_dense_algebra(images):
    matrix = chain([list(own) for own in images])
    (groups, fates), dense = analysed(matrix), matrix.toarray()
    reach = np.linalg.matrix_power(np.eye(12) + dense, 12) > 0
    transient = (reach & ~reach.T).any(axis=1)
    assert ((groups.labels == TRANSIENT) == transient).all()

    member = groups.labels[:, None] == np.arange(len(groups.periods))
    assert (fates.domiciles == reach @ member).all()
    fundamental = np.linalg.inv(np.eye(transient.sum()) - dense[np.ix_(transient, transient)])
    assert_allclose(fates.probability[transient], fundamental @ dense[transient] @ member, atol=1e-9)
    assert_allclose(fates.steps[transient], fundamental.sum(axis=1), rtol=1e-8)
    for cell, period in zip(member.argmax(axis=0), groups.periods, strict=True):
        returns = [n for n in range(1, 40) if np.linalg.matrix_power(dense, n)[cell, cell]]
        assert np.gcd.reduce(returns) == period


def test_too_many_groups_are_refused():
    with pytest.raises(InputError, match="too many"):
        analysed(diags_array(np.ones(10_000)).tocsr())
