from dataclasses import replace

import pytest

import modeshift
from modeshift.core.discovery import find_plugin
from modeshift.errors import InputError
from modeshift.migration import proof
from modeshift.narx.narx_bp import NarxBp
from modeshift.testing import check_plugin
from tests.library.known import codes

MODE = {"gain": 3.0, "offset": 12.0, "time_constant": 6.0, "dead_time": 2}


@pytest.fixture
def quick_network(monkeypatch):
    """A small network in place of the full search, which takes seconds."""
    monkeypatch.setattr(proof, "NarxBp", lambda budget: NarxBp(method="paper", epochs=5))


@pytest.mark.slow
def test_it_keeps_the_plugin_contract():
    check_plugin("migration")


def test_a_whole_recording_gets_a_proof_and_a_curve(base, plant, quick_network):
    result = modeshift.run("migration", plant(400, seed=1, **MODE), model=base)
    assert result.verdict.startswith("Migrating helps. Its error is")
    assert (result.grade, result.values["helped"], result.values["rows_used"]) == ("good", True, 400)
    free = [s for s in result.scores if s.horizon == "free"]
    assert [s.model for s in free] == ["Migrated", "Unchanged", "Fresh linear fit", "Fresh network"]
    assert {(s.rows, s.count) for s in free} == {("held-out", 120)}
    curve = result.values["curve"]
    errors = curve["rmse"]["Migrated"]["y"]
    assert (curve["rows"][0], curve["rows"][-1]) == (10, 280)
    assert errors[-1] == pytest.approx(free[0].rmse)
    assert errors[0] > 5 * errors[-1]
    assert result.figures[1].title == "Error against rows used"
    assert result.model.profile.lineage[-1].parent == base.checksum


def test_it_says_when_migrating_does_not_help(base, plant, quick_network):
    result = modeshift.run("migration", plant(150, seed=1), model=base)
    assert result.verdict.startswith("Migrating does not help")
    assert result.values["helped"] is False


@pytest.mark.parametrize("rows", [3, 5, 30])
def test_too_few_rows_still_give_a_model_and_say_how_many_more(base, plant, quick_network, rows):
    result = modeshift.run("migration", plant(rows, seed=1, **MODE), model=base)
    assert result.model is not None
    assert (result.grade, result.values["helped"]) == ("unknown", None)
    assert "too-few-rows" in codes(result)
    more = result.values["more_rows"]
    assert f"about {more} more" in result.verdict
    assert modeshift.run("migration", plant(rows + more, seed=1, **MODE), model=base).values["helped"]


def test_test_rows_change_nothing_in_the_model(base, plant, quick_network):
    data = plant(200, seed=1, **MODE)
    first = modeshift.run("migration", data, model=base, rows=40)
    other = modeshift.run("migration", data.take(slice(40)), model=base, test=plant(90, seed=2))
    assert (first.model.new == other.model.new).all()
    assert (first.scores[0].count, other.scores[0].rows) == (160, "test")
    assert other.verdict.startswith("Migrating does not help: the unchanged model does better")


def test_test_data_that_holds_the_new_rows_proves_nothing(base, plant, quick_network):
    data = plant(200, seed=1, **MODE)
    result = modeshift.run("migration", data.take(slice(100)), model=base, test=data)
    assert (result.grade, result.values["helped"]) == ("unknown", None)
    assert "repeats rows" in result.verdict


def test_bad_settings_are_named(base, plant):
    with pytest.raises(InputError, match="leaves none of the 50 rows"):
        modeshift.run("migration", plant(50), model=base, rows=50)
    with pytest.raises(InputError, match="needs method = pretune"):
        modeshift.run("migration", plant(50), model=base, conditions={"load": 1})
    with pytest.raises(InputError, match="sample time"):
        modeshift.run("migration", replace(plant(50), sample_time=5.0), model=base)


def test_any_model_can_be_made_to_learn_online(base):
    assert find_plugin("migration").make_online(base).can("learn")


@pytest.mark.slow
def test_pretuning_gives_a_model_for_a_mode_with_no_data(base, plant, rmse):
    def mode(load, seed):
        data = plant(500, seed=seed, gain=1 + load, level=10 * load, offset=30 * load)
        return replace(data, conditions={"load": load}, name=f"load {load}")

    modes = [mode(load, seed) for seed, load in enumerate([1.0, 1.5, 2.5, 3.0])]
    result = modeshift.run("migration", modes, model=base, method="pretune", conditions={"load": 2.2})
    assert "training again without 'load 2.5'" in result.verdict
    assert not result.values["extrapolates"]
    assert rmse(result.model, mode(2.2, 9)) < 0.15

    beyond = modeshift.run("migration", modes[0], model=result.model, method="pretune", conditions={"load": 5})
    assert beyond.verdict.startswith("This is extrapolation")
    assert beyond.grade in ("unknown", "poor")
    assert beyond.model.base is result.model.base


def test_an_unstable_base_is_not_passed_off_as_usable(base, plant, quick_network):
    unstable = base.replace(coefficients=1.2 * base.coefficients)
    result = modeshift.run("migration", plant(150, seed=1), model=unstable)
    assert result.grade == "poor"
    assert result.model.profile.outputs[0].std < 3 * base.profile.outputs[0].std
