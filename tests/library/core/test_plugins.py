import contextlib
from importlib.metadata import EntryPoint
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import modeshift as ms
from modeshift.core import discovery
from modeshift.core.plugin import Plugin, Role
from modeshift.core.result import Result
from modeshift.errors import Cancelled
from modeshift.linear.arx import Arx
from modeshift.testing import check_model, check_plugin, example_data
from tests.library.known import Minimal, first_order, minimal, plant_p, white


@pytest.mark.parametrize("id", ["arx", "evaluate", "simulate"])
def test_the_plugin_keeps_the_contract(id):
    assert check_plugin(id).run["plugin"] == id


def test_every_built_in_plugin_loads():
    assert discovery.catalogue().unavailable == {}


def test_a_broken_plugin_is_listed_with_its_reason_and_the_rest_work(monkeypatch):
    entries = {
        "arx": discovery._entries()["arx"],
        "gone": [EntryPoint("gone", "no_such_module:Plugin", discovery.GROUP)],
    }
    monkeypatch.setattr(discovery, "_entries", lambda: entries)
    available, unavailable = discovery.catalogue.__wrapped__()
    assert list(available) == ["arx"]
    assert "No module named 'no_such_module'" in unavailable["gone"]


class Faulty(Plugin):
    """Does whatever a test hands it."""

    id, title, role, quick = "faulty", "Faulty", Role.ANALYSE, True

    def __init__(self, fault):
        self.fault = fault

    def run(self, params, ctx, task):
        return Result(verdict=f"Done: {self.fault(ctx, task)}")


def ignore_cancel(ctx, task):
    with contextlib.suppress(Cancelled):
        ctx.progress(0.5, "Working")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda ctx, task: uuid4(), "same seed"),
        (lambda ctx, task: task.recordings[0].time.fill(0), "changed its data"),
        (ignore_cancel, "cancelled"),
    ],
)
def test_the_check_catches_a_plugin_that_breaks_the_contract(fault, message):
    with pytest.raises(AssertionError, match=message):
        check_plugin(Faulty(fault))


def test_the_check_catches_a_model_that_peeks():
    class Peeking(Minimal):
        def run(self, state, u, y=None, *, trace=False):
            states, predicted = super().run(state, u, y, trace=trace)
            return states, predicted if y is None else y

    check_model(minimal(), example_data())
    with pytest.raises(AssertionError):
        check_model(Peeking(**dict(minimal())), example_data())


@pytest.mark.parametrize(
    ("plugin", "options", "message"),
    [
        ("nope", {}, "no plugin 'nope'"),
        ("arx", {"ordr": 2}, "no setting 'ordr'"),
        ("arx", {"order": 0}, "order: Input should be greater"),
        ("arx", {"inputs": ["u"]}, "at least one output.*'u', 'y'"),
        ("arx", {"model": first_order()}, "takes no model"),
        ("evaluate", {}, "needs a model"),
        ("evaluate", {"model": first_order(), "inputs": ["y"]}, "model's inputs are 'u'"),
    ],
)
def test_a_bad_request_names_its_cause(plugin, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.run(plugin, example_data(), **options)


def test_a_model_records_how_it_was_made():
    (origin,) = ms.load(ms.run("arx", example_data(), order=2, seed=7).model.to_bytes()).profile.lineage
    assert (origin.plugin, origin.seed, origin.params["order"]) == ("arx", 7, 2)


def test_estimators_follow_scikit_learn():
    estimator = Arx(order=1, random_state=3)
    assert estimator.fit(example_data()) is estimator
    copy = clone(estimator).set_params(order=2)
    assert (copy.order, copy.random_state, estimator.get_params()["order"]) == (2, 3, 1)
    assert hasattr(estimator, "model_") and not hasattr(copy, "model_")


def test_signals_can_be_named_by_a_frame_s_columns():
    frame = pd.DataFrame(np.c_[white(100), plant_p(white(100))])
    model = ms.run("arx", frame, inputs=frame.columns[:1], outputs=1).model
    assert (model.inputs, model.outputs) == (("0",), ("1",))
