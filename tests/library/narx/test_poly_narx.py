from dataclasses import replace

import pytest

import modeshift
from modeshift.core.prediction import free_run_error
from modeshift.errors import InputError
from modeshift.narx.poly_narx import PolyNarx
from modeshift.testing import check_plugin
from tests.library.narx.plants import bilinear, coupled

TRUE_TERMS = {"constant": 0, "y[k-1]": 0.5, "u[k-2]": 0.8, "u[k-1] * y[k-1]": -0.3, "u[k-2]^2": 0.2}


def test_it_keeps_the_plugin_contract():
    check_plugin("poly-narx", settings={"budget": 0.05})


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 1e-9), (0.01, 0.01)])
def test_it_recovers_the_plants_equation(noise, tolerance):
    result = modeshift.run("poly-narx", bilinear(600, noise=noise), budget=0.3)
    assert result.values["coefficients"]["y"] == pytest.approx(TRUE_TERMS, abs=tolerance)


def test_the_equation_shown_is_the_one_that_runs_also_far_from_zero():
    data = bilinear(300, noise=0.01)
    data = replace(data, values=data.values + [-40, 500])  # noqa: RUF005
    model = PolyNarx(budget=0.1).fit(data).model_
    assert "(y[k-1] - 500" in model.equation
    by_hand = eval(model.equation.partition("=")[2].replace("^", "**"), {"u": data["u"], "y": data["y"], "k": 100})
    assert by_hand == pytest.approx(model.predict(data, 1).y[100, 0], abs=1e-5)


def test_degree_and_terms_are_limits():
    model = PolyNarx(degree=2, terms=3, budget=0.05).fit(bilinear(300)).model_
    assert model.describe() == "Polynomial NARX of degree 2 with 4 terms"


def test_each_output_gets_its_own_equation():
    result = modeshift.run("poly-narx", coupled(300), budget=0.1)
    assert list(result.values["equations"]) == ["a", "b"]
    assert free_run_error(result.model, coupled(200, seed=1)) < 0.05
    with pytest.raises(InputError, match="another output"):
        PolyNarx(lags={"u": [0], "a": [1], "b": [1]}).fit(coupled(300))
