from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from modeshift.data.recipe import Recipe
from modeshift.errors import InputError
from modeshift_server.datasets import services as datasets
from modeshift_server.datasets import uploads
from modeshift_server.modes import drafts, services
from modeshift_server.modes.frozen import freeze, frozen_recording, locate, mode_recording
from modeshift_server.modes.models import Mode
from modeshift_server.modes.statistics import differences, spreads
from modeshift_server.modes.stretches import from_mask, to_mask, without_short
from modeshift_server.teams import sharing
from tests.exports import START, as_upload, small_log


@pytest.fixture
def upload(team, editor):
    return lambda **how: uploads.upload([as_upload(small_log(**how))], team=team, by=editor)[0].latest


@pytest.fixture
def version(upload):
    return upload()


@pytest.fixture
def make(team, editor):
    def mode(version, stretches=None, name="Run", **options):
        draft = drafts.from_stretches(version, name, stretches)
        return services.create_modes([draft], **{"team": team, "by": editor, **options})[0]

    return mode


@settings(deadline=None, derandomize=True)
@given(st.lists(st.booleans(), min_size=1), st.integers(1, 4))
def test_stretches_and_masks_agree(flags, least):
    mask = np.array(flags)
    stretches = from_mask(mask)
    assert_array_equal(to_mask(stretches, len(mask)), mask)
    assert from_mask(without_short(mask, least)) == [
        [start, stop] for start, stop in stretches if stop - start >= least
    ]


def test_a_mode_holds_its_stretches_as_segments(version, api, editor):
    body = {"name": "Run", "conditions": {"Mach": 0.85}, "parts": [{"version": version.pk, "stretches": [[0, 10]]}]}
    client = api(editor)
    url = f"/api/v1/modes/{client.post('/api/v1/modes/', body).json()['id']}/"
    client.post(f"{url}add/", {"version": version.pk, "stretches": [[8, 12], [20, 23]]})
    answer = client.post(f"{url}cut/", {"version": version.pk, "stretches": [[2, 9]]}).json()

    assert answer["parts"] == [{"version": version.pk, "stretches": [[0, 2], [9, 12], [20, 23]]}]
    data = mode_recording(Mode.objects.get())
    assert_array_equal(data["Flow"], np.array([0, 1, 9, 10, 11, 20, 21, 22]) ** 2)
    assert (data.segments(), data.conditions) == ([slice(0, 2), slice(2, 5), slice(5, 8)], {"Mach": 0.85})
    assert "60 rows" in client.post(f"{url}add/", {"version": version.pk, "stretches": [[50, 61]]}).json()["detail"]


def test_later_edits_never_change_frozen_data(version, make, team, editor):
    mode = make(version, [[0, 30]])
    frozen = freeze(mode, team)
    services.cut_rows([mode], version, to_mask([[5, 25]], 60), by=editor)
    services.update(mode, by=editor, name="Other", conditions={"Load": 2})
    uploads.reread(version.dataset, Recipe(drop=["Flow"]), by=editor)

    data = frozen_recording(frozen, team)
    assert (data.name, data.conditions) == ("Run", {})
    assert_array_equal(data["Flow"], np.arange(30) ** 2)


def test_modes_from_a_text_column_and_from_a_set_value(version, api, editor):
    def modes(column):
        found = api(editor).post("/api/v1/modes/from-column/", {"version": version.pk, "column": column}).json()
        return [(m["name"], m["conditions"], m["parts"][0]["stretches"]) for m in found] if column != "Flow" else found

    assert modes("Grade") == [("Grade A", {}, [[0, 30]]), ("Grade B", {}, [[30, 60]])]
    assert modes("Level") == [("Level 1", {"Level": 1}, [[0, 30]]), ("Level 3", {"Level": 3}, [[30, 60]])]
    assert "60 different values" in modes("Flow")["detail"]


def test_a_rule_includes_its_lower_limit_and_not_its_upper(version, api, editor):
    body = {"version": version.pk, "name": "Mid", "signal": "Flow", "at_least": 100, "below": 400}
    assert "11 or more" in api(editor).post("/api/v1/modes/from-rule/", body | {"min_rows": 11}).json()["detail"]
    assert api(editor).post("/api/v1/modes/from-rule/", body).json()["parts"][0]["stretches"] == [[10, 20]]


def test_a_name_in_use_refuses_every_draft_unless_asked_to_extend(version, make, team, editor):
    make(version, [[0, 5]], "Grade B")
    found = drafts.from_column(version, "Grade")
    with pytest.raises(InputError, match="already has a mode named 'Grade B'"):
        services.create_modes(found, team=team, by=editor)
    assert Mode.objects.count() == 1
    assert [mode.rows for mode in services.create_modes(found, team=team, by=editor, extend=True)] == [30, 35]


def test_files_join_earliest_first_and_trace_back(version, upload, make, team):
    earlier = upload(start=START - timedelta(days=1))
    make(version, [[10, 13]])
    mode = make(earlier, [[1, 2], [4, 6]], extend=True)

    data = mode_recording(mode)
    assert_array_equal(data["Flow"], np.array([1, 4, 5, 10, 11, 12]) ** 2)
    assert data.breaks.tolist() == [1, 3]
    located = locate(freeze(mode, team), team, [[2, 5]])
    assert {v: from_mask(rows) for v, rows in located.items()} == {earlier: [[5, 6]], version: [[10, 12]]}
    assert_allclose(spreads(mode)["Flow"], [6, data["Flow"].mean(), data["Flow"].std(), 1, 144])


@pytest.mark.parametrize(
    ("how", "cause"), [({"unit": "t/h"}, "t/h.*kg/h"), ({"step": 300}, "300 s.*60 s"), ({}, "already holds this file")]
)
def test_data_that_does_not_fit_a_mode_is_refused(version, upload, make, how, cause):
    make(version)
    with pytest.raises(InputError, match=cause):
        make(upload(**how), extend=True)


def test_where_exports_overlap_a_row_is_held_once_unless_its_values_differ(make, team, editor):
    head, *lines = small_log().splitlines()
    twin = [line.replace(b",1,A", b",2,A") for line in lines[:10]]
    files = [as_upload(b"\n".join([head, *rows])) for rows in (lines[:40], lines[25:], twin)]
    first, second, other_unit = (dataset.latest for dataset in uploads.upload(files, team=team, by=editor))

    make(first, [[0, 35]])
    assert_array_equal(mode_recording(make(second, extend=True))["Flow"], np.arange(60) ** 2)
    assert make(other_unit, extend=True).rows == 70


def test_how_two_modes_differ(version, make):
    level, flow = differences(make(version, [[0, 3]]), make(version, [[30, 33]], "Late"))
    assert (level.signal, level.shift, level.covered) == ("Level", -np.inf, 0)
    low, high = np.array([0, 1, 4]), np.array([900, 961, 1024])
    assert flow.shift == pytest.approx((low.mean() - high.mean()) / np.sqrt((low.var() + high.var()) / 2))


def test_a_mode_moves_to_a_coarser_reading_without_taking_in_other_rows(version, make, editor, work):
    mode = make(version, [[8, 27]])
    uploads.reread(version.dataset, Recipe(grid=300), by=editor)
    work()
    services.move_modes([mode], version.dataset.latest, by=editor)

    # Of the five-minute means, only those over rows 11-15, 16-20 and 21-25 lie wholly within rows 8-26.
    assert_allclose(mode_recording(mode)["Flow"], (np.arange(11, 26) ** 2).reshape(3, 5).mean(axis=1))


def test_a_mode_does_not_move_to_a_reading_with_other_times(version, make, editor):
    mode = make(version, [[8, 27]])
    with pytest.raises(InputError, match="marked anew"):
        services.move_modes([mode], uploads.reread(version.dataset, Recipe(time_columns=[]), by=editor), by=editor)


def test_a_mode_on_shared_data_follows_the_share(version, make, admin, other_team, outsider, api):
    share = sharing.share(version.dataset, other_team.slug, by=admin)
    mode = make(version, team=other_team, by=outsider)
    frozen = freeze(mode, other_team)

    sharing.unshare(share, by=admin)
    answer = api(outsider).get(f"/api/v1/modes/{mode.pk}/").json()
    assert (answer["parts"], answer["signals"]) == ([], [])
    assert api(outsider).get(f"/api/v1/modes/{mode.pk}/csv/").status_code == 400
    with pytest.raises(InputError, match="no longer shared"):
        frozen_recording(frozen, other_team)

    datasets.delete(version.dataset, by=admin)  # Another team's mode protects nothing.
    assert not mode.parts.exists()


def test_a_member_of_two_teams_cannot_carry_data_between_them(version, make, editor, other_team):
    editor.memberships.create(team=other_team, role="admin")
    with pytest.raises(InputError, match="not shared with Utilities"):
        make(version, team=other_team)
    with pytest.raises(InputError, match="not shared with Utilities"):
        freeze(version, other_team)


def test_foreign_ids_in_bodies_are_not_found(version, api, outsider, viewer):
    body = {"name": "Run", "parts": [{"version": version.pk}]}
    assert api(outsider).post("/api/v1/modes/", body).status_code == 404
    assert api(viewer).post("/api/v1/modes/", body).status_code == 403
