import json
from functools import cache

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from modeshift.cellmap.armax import Armax
from modeshift.cellmap.choice import choose
from modeshift.core.context import Context
from modeshift.core.export import export
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.plants.three_outputs import three_outputs
from modeshift.testing import check_model
from tests.library.cellmap.systems import PLANTS, armax_data, armax_errors

KINDS = ["c-gcm/armax", "c-gcm/polynomial"]


@cache
def fitted(kind):
    data = armax_data(0, 1000) if kind == "c-gcm/armax" else three_outputs(600)
    model = choose(data, Armax(), "auto", Context()).model
    assert model.kind == kind
    return model, data


@pytest.mark.parametrize("seed", range(10))
def test_the_armax_and_its_orders_are_recovered(seed):
    model = Armax().build(armax_data(seed), Context())
    assert (model.order, model.input_depths, model.noise_order) == (1, (1,), 1)
    assert np.abs(armax_errors(model)).max() < 0.04  # Three standard errors of a noise coefficient.


def test_aic_keeps_at_least_what_bic_does():
    sizes = [Armax(criterion=name).build(armax_data(0), Context()).coefficients.size for name in ("aic", "bic")]
    assert sizes[0] >= sizes[1] == 12


def test_the_equation_is_in_the_datas_units():
    data = armax_data(1, 500)
    u, a, b = (data.values * [10, 0.1, 500] + [40, -3, 1e4]).T
    moved = Recording.from_arrays({"u": u, "a": a, "b": b}).select(["u"], ["a", "b"])
    model = Armax(orders=[1, 1, 1]).build(moved, Context())
    predicted = model.predict(moved, 1).y
    e = moved.y - predicted
    values = {"a[k-1]": a, "b[k-1]": b, "u[k-1]": u, "e(a)[k-1]": e[:, 0], "e(b)[k-1]": e[:, 1], "constant": u**0}
    assert_allclose(sum(np.outer(values[term][:-1], row) for term, row in model.equation.items()), predicted[1:])


def test_a_dead_time_is_found():
    model = Armax().build(PLANTS["linear, dead time"][0](0), Context())
    assert [term for term in model.equation if term.startswith("u")] == ["u[k-31]"]


def test_orders_out_of_range_are_refused():
    with pytest.raises(InputError, match="from 1 to 20"):
        Armax(orders=[0, 1, 1]).build(armax_data(0, 100), Context())


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_keeps_the_contract(kind):
    check_model(*fitted(kind))


@pytest.mark.parametrize("kind", KINDS)
def test_onnxruntime_gives_the_same_run(kind):
    model, data = fitted(kind)
    files = export(model)
    check, session = json.loads(files["check.json"]), onnxruntime.InferenceSession(files["model.onnx"])
    state = model.start(data.u[:50], data.y[:50])  # With residuals in it.
    expected = model.run(state, np.array(check["u"]))[1]
    for u, truth in zip(check["u"], expected, strict=True):
        state, y = session.run(["next_state", "y"], {"state": state, "u": np.array(u)})
        assert_allclose(y, truth, rtol=0, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_model_is_refused(kind):
    model = fitted(kind)[0]
    damages = {
        "factors": model.factors + 1,
        "coefficients": model.coefficients[:-1],
        "gains": model.gains[:-1],
        "order": model.order + 1,
        "input_depths": (),
    }
    for name, value in damages.items():
        with pytest.raises(ValidationError):
            model.replace(**{name: value})
