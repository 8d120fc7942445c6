import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import modeshift as ms
from modeshift.data.clustering import Projection, choose_eps, count_classes
from modeshift.data.dbscan import dbscan
from modeshift.plants.wind_tunnel import MODES, wind_tunnel
from modeshift.testing import check_plugin
from tests.library.known import plant_p, steps, white


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 3), st.floats(0.02, 3), st.integers(1, 15), st.integers(0, 99))
def test_dbscan_agrees_with_scikit_learn(dimensions, eps, min_points, seed):
    points = make_blobs(400, dimensions, centers=4, random_state=seed)[0].round(seed % 4 + 1)
    eps += 1e-7 * np.pi  # Off the lattice of rounded points, where rounding error would decide.
    theirs, ours = DBSCAN(eps, min_samples=min_points).fit(points), dbscan(points, eps, min_points)
    core = theirs.core_sample_indices_
    assert ((ours < 0) == (theirs.labels_ < 0)).all()
    assert adjusted_rand_score(ours[core], theirs.labels_[core]) == 1


NINE = [(x, y) for x in (0, 10, 20) for y in (0, 10, 20)]


@pytest.mark.parametrize(
    ("points", "truth"),
    [
        make_blobs(2000, centers=NINE, random_state=0),
        make_blobs(20_000, centers=NINE, random_state=1),
        make_moons(2000, noise=0.05, random_state=0),
        make_blobs([1500, 400, 100], centers=[(0, 0), (12, 0), (0, 12)], cluster_std=[1.5, 1, 0.5], random_state=0),
        make_blobs(2000, centers=1, random_state=0),
    ],
)
def test_the_automatic_eps_finds_the_classes(points, truth):
    labels = dbscan(scale(points), choose_eps(scale(points)))
    assert count_classes(labels) == truth.max() + 1
    assert adjusted_rand_score(labels, truth) > 0.95


def test_the_projection_agrees_with_scikit_learn():
    values = white(600).reshape(200, 3) @ white(15, 1).reshape(3, 5)
    ours, theirs = Projection.fit(values), PCA(0.95).fit(scale(values))
    assert ours.explained == pytest.approx(theirs.explained_variance_ratio_.sum())
    assert np.abs(ours(values)) == pytest.approx(np.abs(theirs.transform(scale(values))))


def test_the_tunnels_set_values_are_found_end_to_end():
    result = ms.run("propose-modes", [wind_tunnel(mode) for mode in MODES], outputs=["P0", "Att", "Ma"])
    assert [mode.conditions["Ma"] for mode in result.modes] == pytest.approx([m for m, _ in MODES.values()], abs=0.002)
    found = [[(s.recording, s.start, s.stop) for s in mode.stretches] for mode in result.modes]
    assert found == [[(mode - 1, 0, rows)] for mode, (_, rows) in MODES.items()]


def test_a_grade_that_returns_is_one_mode_and_change_overs_are_left_out():
    feed = np.interp(np.arange(3000), [1000, 1060, 2000, 2060], [50, 80, 80, 50]) + 2 * steps(3000, 25)
    feed[500], feed[1500] = np.nan, 200
    low, high = ms.run("propose-modes", {"valve": steps(3000, 20, 1), "feed": feed, "noise": white(3000)}).modes
    assert [low.conditions, high.conditions] == [{"feed": pytest.approx(level, abs=1)} for level in (50, 80)]
    ends = [end for mode in (low, high) for s in mode.stretches for end in (s.start, s.stop)]
    assert ends == pytest.approx([0, 1000, 2060, 3000, 1060, 2000], abs=20)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "make",
    [lambda s: steps(3000, 25, s), lambda s: np.sign(steps(3000, 10, s)), lambda s: np.arange(3000) + white(3000, s)],
)
def test_test_signals_and_drifts_are_one_mode(make, seed):
    result = ms.run("propose-modes", {"u": make(seed), "y": plant_p(make(seed))})
    assert result.modes == [] and "one mode" in result.verdict


def test_a_drift_on_a_coarse_sensor_is_one_mode():
    warming = np.interp(np.arange(8000), [0, 1500, 8000], [22, 26, 26]) + np.sin(np.arange(8000) / 300) * (
        np.arange(8000) > 1500
    )
    assert ms.run("propose-modes", {"cell": 0.2 * np.round(warming / 0.2)}).modes == []


def test_the_plugin_keeps_the_contract():
    assert check_plugin("propose-modes").values["count"] == 1
