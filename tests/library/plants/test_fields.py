import numpy as np
from numpy.testing import assert_allclose
from scipy.integrate import solve_bvp

from modeshift.plants import reactor, wafer


def test_the_reactor_settles_where_a_boundary_value_solver_does():
    def slopes(z, x):
        solid, flux, gas = x
        u = reactor.NOMINAL[np.minimum(3 * z, 2).astype(int)]
        loss = 0.003 * np.exp(21.14 * solid / (1 + solid)) + solid - gas + 15.62 * (solid - (1 - np.cos(np.pi * z)) * u)
        return flux, loss, 0.5 * (solid + u) - gas

    z = np.linspace(0, 1, 61)
    exact = solve_bvp(slopes, lambda a, b: [a[1], b[1], a[2]], z, np.full((3, 61), 0.4)).sol(z[::10])[0]
    assert_allclose(reactor.reactor(swing=0, noise=0).y[0], exact, atol=0.002)  # The plant's grid is coarse.


def test_the_wafer_rests_near_1000_k_and_answers_its_disturbances():
    radiation, heating = (wafer.wafer(disturbance=name, noise=0).y for name in ("radiation", "heating"))
    assert_allclose(radiation[0], 1000, atol=5)
    assert (radiation[: wafer.STEP_ROW] == heating[: wafer.STEP_ROW]).all()
    # Radiation goes with T⁴, so a tenth less of either term moves T by about a fortieth.
    assert_allclose([(y[-200:] - y[0]).mean() for y in (radiation, heating)], [26, -26], atol=2)
