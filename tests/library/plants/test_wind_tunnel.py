import numpy as np
import pytest

from modeshift.plants.wind_tunnel import wind_tunnel


@pytest.mark.parametrize(("mode", "mach", "rows"), [(1, 0.6, 1261), (5, 0.85, 2113), (8, 1.0, 965)])
def test_a_mode_has_the_papers_set_value_length_and_sweep(mode, mach, rows):
    data = wind_tunnel(mode)
    assert (len(data), data.conditions, data.simulated) == (rows, {"Ma": mach}, True)
    assert np.abs(data["Ma"] - mach).max() < 0.01
    assert data["Att"][[0, -1]] == pytest.approx([-4, 10], abs=0.03)
