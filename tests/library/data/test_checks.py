"""What is flagged, and corrections by recipe."""

import numpy as np
import polars as pl
import pytest

from modeshift.data.reading import inspect
from modeshift.data.recipe import Recipe
from modeshift.errors import InputError
from tests.library.data.samples import NAMES, reading, rows, text


def flags(**columns):
    return {(note.kind, note.signal) for note in inspect(pl.DataFrame(columns)).notes if note.kind != "assumed"}


def test_each_fault_is_flagged_on_its_own_signal():
    good, flat, spiky, holed = np.random.default_rng(0).normal(50, 1, (4, 800))
    flat[100:160], spiky[300], holed[400] = 50, 120, np.nan
    found = flags(time=np.r_[0:500, 600:900], good=good, flat=flat, spiky=spiky, holed=holed, fixed=np.ones(800))
    assert found == {("flat", "flat"), ("spike", "spiky"), ("missing", "holed"), ("constant", "fixed"), ("gap", None)}


def test_steps_and_coarse_rounding_are_not_faults():
    random = np.random.default_rng(0)
    steps = np.repeat(random.normal(size=40), 50)
    assert not flags(valve=steps, rounded=np.round(random.normal(0, 0.6, 2000)), noisy=99 * steps + random.random(2000))


def test_one_empty_cell_splits_only_the_jobs_that_use_its_signal():
    data = inspect(text(["u,y", *(["" if k == 400 else k % 7, k % 5] for k in range(800))]).encode()).recording
    assert data.segments(["u", "y"]) == [slice(0, 400), slice(401, 800)]
    assert data.segments(["y"]) == [slice(0, 800)]


def test_a_recipe_renames_sets_units_and_drops():
    result = reading(text([NAMES, *rows()]), rename={"Flow": "Feed"}, units={"Flow": "t/h"}, drop=["Temp"])
    assert [signal.label for signal in result.recording.signals] == ["Feed [t/h]"]
    assert result.columns == {"Feed": "Flow"}


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"rename": {"Flow": "Temp"}}, "two columns the name 'Temp'"),
        ({"time_columns": ["Clock"]}, "'Clock', but there are 'Time'"),
        ({"first_data_row": 99}, "cannot start in row 99"),
        ({"encoding": "klingon"}, "no text encoding 'klingon'"),
        ({"separator": "::"}, "one plain character"),
        ({"grid": 1e-9}, "the limit is"),
    ],
)
def test_a_recipe_that_does_not_fit_is_refused(recipe, cause):
    with pytest.raises(InputError, match=cause):
        reading(text([NAMES, *rows()]), **recipe)


def test_a_recipe_file_with_a_wrong_field_names_it(tmp_path):
    (tmp_path / "recipe.json").write_text('{"seperator": ";"}')
    with pytest.raises(InputError, match="seperator"):
        Recipe.load(tmp_path / "recipe.json")
