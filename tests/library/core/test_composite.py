import json

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose

from modeshift import InputError, Recording
from modeshift.core.composite import Committee, PerOutput
from modeshift.core.export import export
from modeshift.core.profile import Profile
from modeshift.linear.arx import Arx
from modeshift.testing import check_model
from tests.library.known import first_order, minimal, plant_p, white

U = white(100)
CASCADE = Recording.from_arrays({"u": U, "z": plant_p(plant_p(U)), "y": plant_p(U)}).select(["u"], ["z", "y"])


def committee(*poles):
    return Committee(profile=first_order().profile, members=[first_order(pole) for pole in poles])


def chain():
    second = Arx(lags={"z": [1], "y": [1]}).fit(CASCADE, ["y"], ["z"]).model_
    return PerOutput(profile=Profile.of(CASCADE), members=[first_order(), second])


def test_a_committee_outvotes_a_member_that_diverges():
    u = white(5000)
    run = committee(0.5, 3.0, 0.5).predict({"u": u, "y": plant_p(u)})
    assert_allclose(run["y"], plant_p(u), atol=1e-12)


def test_one_output_can_feed_the_next():
    assert_allclose(chain().predict(CASCADE).y, CASCADE.y, atol=1e-9)


def test_a_member_cannot_read_a_later_output():
    model = chain()
    with pytest.raises(ValueError, match="earlier member"):
        model.replace(members=model.members[::-1])


def test_lagged_outputs_give_a_state():
    model = committee(0.5, 0.5)
    states = model.state_from_lags(np.array([[[2.0]], [[4.0]]]), np.array([1.0]))
    assert_allclose(model.step(states, np.ones((2, 1)))[1], [[1.25], [2.25]])


@pytest.mark.parametrize("make", [first_order, chain, lambda: committee(0.2, 0.9, 0.5), lambda: committee(0.2, 0.9)])
def test_it_keeps_the_interface_and_onnxruntime_agrees(make):
    model = make()
    check_model(model, CASCADE)
    files = export(model)
    session, check = onnxruntime.InferenceSession(files["model.onnx"]), json.loads(files["check.json"])
    state = np.array(check["state"])
    assert len(check["u"]) == 200
    for u, expected in zip(check["u"], check["y"], strict=True):
        state, y = session.run(["next_state", "y"], {"state": state, "u": np.array(u)})
        assert_allclose(y, expected, atol=1e-12)


def test_a_kind_that_cannot_be_exported_says_so():
    model = Committee(profile=minimal().profile, members=[first_order(), minimal()])
    assert not model.can("onnx_step")
    with pytest.raises(InputError, match="'tests/minimal' cannot be exported"):
        export(model)


def test_the_probe_resembles_the_training_input_without_repeating_it():
    u = np.column_stack([np.convolve(white(4000), np.ones(30), "same"), np.exp(white(4000, 1))])
    profile = Profile.of(Recording.from_arrays({"a": u[:, 0], "b": u[:, 1], "y": u[:, 0]}).select(["a", "b"], ["y"]))
    probe = profile.probe(4000)
    assert_allclose(
        np.percentile(probe, [0, 10, 50, 100], axis=0), np.percentile(u, [0, 10, 50, 100], axis=0), atol=0.02
    )
    slow, fast = (np.corrcoef(column[1:], column[:-1])[0, 1] for column in probe.T)
    assert slow > 0.9 > 0.2 > fast
    assert abs(np.corrcoef(probe[:, 0], u[:, 0])[0, 1]) < 0.3
