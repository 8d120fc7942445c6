from enum import StrEnum
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from modeshift_web.forms.common import ConditionsField
from modeshift_web.forms.schema import SchemaForm


class Method(StrEnum):
    FAST = "fast"
    PAPER = "paper"


class Settings(BaseModel):
    order: int | None = Field(None, ge=1, description="Past samples.")
    rate: float = Field(0.5, gt=0)
    refit: bool = True
    method: Method = Method.FAST
    horizon: int | Literal["free"] = "free"
    hidden: list[int] | None = None
    limits: list[float] = []
    lags: dict[str, list[int]] = {}


def values(**typed):
    form = SchemaForm(Settings, typed)
    return form.values if form.is_valid() else dict(form.errors)


def test_an_untouched_form_changes_nothing():
    assert values() == values(order="", refit="True", method="fast", horizon="free", lags="") == {}
    assert SchemaForm(Settings).fields["order"].help_text == "Past samples."


def test_each_kind_of_setting():
    typed = {"order": "3", "rate": "1e-3", "refit": "False", "method": "paper", "horizon": "5", "hidden": "10, 5"}
    expected = {"order": 3, "rate": 0.001, "refit": False, "method": "paper", "horizon": 5, "hidden": [10, 5]}
    assert values(**typed, lags='{"u": [1]}') == expected | {"lags": {"u": [1]}}
    assert values(hidden="[]", limits="-1.5, 9") == {"hidden": [], "limits": [-1.5, 9]}
    assert "valid number" in values(limits="-999,9")["limits"][0]


def test_an_error_stands_at_its_field_which_keeps_what_was_typed():
    form = SchemaForm(Settings, {"rate": "0", "hidden": "ten, 5"})
    assert set(form.errors) == {"rate", "hidden"}
    assert (form["hidden"].value(), form["lags"].value()) == ("ten, 5", "")


@pytest.mark.parametrize("text", ["Mach = 0.85, Flow, inlet = -3", "Mach=.85;Flow, inlet=-3e0;"])
def test_conditions_are_read_as_typed(text):
    field = ConditionsField()
    assert field.clean(text) == field.clean(field.prepare_value(field.clean(text))) == {"Mach": 0.85, "Flow, inlet": -3}


@pytest.mark.parametrize("text", ["Mach = 0,85", "Mach = 0, 85, T = 3", "Mach", "T = 1, T = 2"])
def test_ambiguous_conditions_are_refused(text):
    with pytest.raises(Exception, match=r"decimal point|twice"):
        ConditionsField().clean(text)
