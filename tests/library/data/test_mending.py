import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from modeshift.data.mending import bridge_gaps
from modeshift.data.spikes import blank_wild
from tests.library.known import record, white


def test_only_short_gaps_within_a_segment_are_bridged():
    y = np.arange(1000.0)
    y[[0, 2, 3, 5, 6, 7, 9, 999]] = np.nan
    bridged = bridge_gaps(record(np.ones(1000), y, breaks=np.array([10])))
    assert np.flatnonzero(np.isnan(bridged["y"])).tolist() == [0, 5, 6, 7, 9, 999]
    assert_allclose(bridged["y"][2:4], [2, 3], atol=1e-3)
    assert_array_equal(bridged.labels["y"], np.isnan(y))


def test_a_gap_in_white_noise_gets_the_mean():
    u = 5 + white(5000)
    u[100:103] = 9, np.nan, 9
    assert_allclose(bridge_gaps(record(u, white(5000, 1)))["u"][101], 5, atol=0.3)


def test_error_codes_are_blanked_but_pulses_and_excursions_are_kept():
    u, y = np.zeros(2000), white(2000)
    u[700], y[[0, 300, 301]], y[900:910] = 1, -9999, 50
    mended, counts = blank_wild(record(u, y))
    assert counts == {"y": 3} and np.flatnonzero(~mended.complete()).tolist() == [0, 300, 301]
