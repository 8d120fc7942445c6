"""A score on rows that a model has learned from is refused, or else marked."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording
from modeshift.data.storage import to_csv
from modeshift.errors import InputError
from modeshift_server.datasets import uploads
from modeshift_server.datasets.models import Dataset, DatasetVersion
from modeshift_server.jobs.models import Job
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.matrix import Matrix
from modeshift_server.runs.overlap import repeats_rows, shares_rows, was_made_from
from modeshift_server.runs.services import Order, start_run
from modeshift_server.streams import services as streams
from tests.exports import START, as_upload
from tests.fitted import add_data, add_mode, add_version, plant

stretch = st.tuples(st.sampled_from("ab"), st.integers(0, 12), st.integers(1, 5))


def marks(stretches):
    summary = {"recipe": {}, "signals": [{"name": "y", "column": "y"}]}
    return [
        (DatasetVersion(dataset=Dataset(checksum=file), rows=20, summary=summary), [[start, start + n]])
        for file, start, n in stretches
    ]


def rows(stretches):
    return [(file, row) for file, start, n in stretches for row in range(start, start + n)]


@settings(deadline=None, derandomize=True)
@given(st.lists(stretch, max_size=4), st.lists(stretch, max_size=4))
def test_shared_rows_agree_with_listing_every_row(one, other):
    assert shares_rows(marks(one), marks(other), ["y"]) == bool(set(rows(one)) & set(rows(other)))
    assert repeats_rows(marks(one), ["y"]) == (len(set(rows(one))) < len(rows(one)))


def test_another_reading_of_a_file_is_no_test_data_but_another_unit_in_it_is(team, editor):
    a, b = plant(seed=1), plant(seed=2)
    content = to_csv(Recording.from_arrays({"ua": a["u"], "ya": a["y"], "ub": b["u"], "yb": b["y"]}))

    def read(unit, **recipe):
        recipe = Recipe(rename={f"u{unit}": "u", f"y{unit}": "y"}, **recipe)
        return uploads.upload([as_upload(content)], team=team, by=editor, recipe=recipe)[0].latest

    def fit(test):
        return start_run(Order("arx", [read("a")], ["u"], ["y"], test=[test]), team=team, by=editor)

    with pytest.raises(InputError, match="shares rows"):
        fit(read("a", drop=["ub"]))
    assert fit(read("b")).job.state == "queued"


def test_what_a_stream_replayed_counts_for_its_version_and_their_children(team, editor):
    data = add_data(editor)
    early = add_mode(editor, "Early", data, [[0, 100]])
    stream = streams.start_stream(add_version(editor), team=team, by=editor, following="refine", replay=early)
    child = add_version(editor, parent=streams.save_as_version(streams.play(stream, 100, by=editor), by=editor))

    assert [was_made_from(child, [(data, [[start, 300]])]) for start in (99, 100)] == [True, False]


@pytest.mark.slow
def test_scores_on_training_rows_are_marked_and_the_matrix_survives_a_rename(team, editor, work):
    data = add_data(editor)
    early, late = add_mode(editor, "Early", data, [[0, 200]]), add_mode(editor, "Late", data, [[200, 300]])
    add_mode(editor, "Start", data, [[0, 50]])
    start_run(Order("arx", [early], ["u"], ["y"], test=[late]), team=team, by=editor)
    work()
    model = ModelVersion.objects.get().model
    Matrix.of_model(model, team).fill(by=editor)
    model.name = "Renamed while it waits"
    model.save()
    work()

    cells = {cell.mode.name: (cell.state, cell.seen) for cell in Matrix.of_model(model, team).cells}
    assert cells == {"Early": ("own", False), "Late": ("scored", False), "Start": ("scored", True)}

    migration = start_run(Order("migration", [early], models=[model.latest]), team=team, by=editor)
    work()
    migration.refresh_from_db()
    assert migration.version.warnings[0]["code"] == "seen-data"  # Its held-out rows are ones that its base has seen.


def test_overlapping_exports_are_refused_but_a_like_unit_at_the_same_times_is_not(team, editor, work):
    def export(name, data):
        timed = replace(data, origin=START)
        return uploads.upload([as_upload(to_csv(timed), f"{name}.csv")], team=team, by=editor)[0].latest

    year, month = export("year", plant(600)), export("month", plant(600).take(slice(450, None)))
    runs = [
        start_run(Order("arx", data, ["u"], ["y"], test=test), team=team, by=editor)
        for data, test in [([year], [month]), ([year, month], []), ([year], [export("twin", plant(600, seed=1))])]
    ]
    work()

    errors = [Job.objects.get(pk=run.pk).error for run in runs]
    assert [error.partition(",")[0] for error in errors] == ["'year' and 'month' hold some of the same rows"] * 2 + [""]
