"""Plant P's gain is 0.25 in the mode "low", 0.26 in "near" and 0.5 in "high"."""

from dataclasses import replace

import pytest

from modeshift_server.datasets.uploads import store_recording
from modeshift_server.modes.models import Part
from modeshift_server.runs.matrix import Cell
from modeshift_server.runs.migrating import best_base
from modeshift_server.runs.models import Run
from modeshift_server.teams.sharing import share
from tests.fitted import add_data, add_mode, add_version, plant

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def modes(editor):
    gains = {"low": 0.25, "near": 0.26, "high": 0.5}
    return {
        name: add_mode(editor, name, add_data(editor, name, gain=gain, seed=seed, rows=120))
        for seed, (name, gain) in enumerate(gains.items())
    }


def cells(client, address):
    reply = client.get(f"/api/v1/{address}").json()
    return {(cell["version"], cell["mode"]): cell for cell in reply["cells"]}, reply["best_bases"]


def test_a_batch_fills_the_matrix_and_names_the_best_base(api, browse, editor, modes, work):
    modes.pop("near").delete()
    weak, strong = add_version(editor, gain=0.25), add_version(editor, gain=0.48)
    client, address = api(editor), f"models/{weak.model_id}/matrix/"
    assert {cell["state"] for cell in cells(client, address)[0].values()} == {"empty"}
    assert len(client.post(f"/api/v1/{address}").json()["runs"]) == 2
    assert {cell["state"] for cell in cells(client, address)[0].values()} == {"waiting"}
    assert client.post(f"/api/v1/{address}").status_code == 400
    work()

    found, bases = cells(client, address)
    low, high = modes["low"].pk, modes["high"].pk
    assert found[weak.pk, low]["fit"] == pytest.approx(100)
    # With half of the true gain, the error is half of the output.
    y = plant(gain=0.5, seed=2, rows=120)["y"][1:]
    assert found[weak.pk, high]["scores"][0]["rmse"] == pytest.approx((y**2).mean() ** 0.5 / 2)
    assert {base["mode"]: base["version"] for base in bases} == {low: weak.pk, high: strong.pk}
    assert cells(client, f"modes/{high}/bases/")[1] == [{"mode": high, "version": strong.pk}]

    page = browse(editor).get(f"/models/{weak.model_id}/modes/").text
    assert "Migrate reactor v1 to high" in page
    assert "Migrate reactor v1 to low" not in page
    assert "The best base is" in browse(editor).get(f"/modes/{high}/bases/").text

    Part.objects.filter(mode=high).update(stretches=[[0, 50]])
    assert cells(client, address)[0][weak.pk, high]["state"] == "empty"


def test_modes_that_do_not_suit_are_left_out(api, editor, team, modes):
    slower = store_recording(replace(plant(), sample_time=300.0), team=team, by=editor, name="slower")
    add_mode(editor, "slower", slower)
    found = cells(api(editor), f"models/{add_version(editor).model_id}/matrix/")[0]
    assert {mode for _, mode in found} == {mode.pk for mode in modes.values()}


def test_far_from_home_the_best_base_is_the_nearest_modes_best_version(editor, modes):
    def cell(mode, at_home, here):
        version = add_version(editor, mode=modes[mode])
        version.scores = [{"model": "m", "horizon": "free", "rows": "held-out", "fit": at_home}]
        return Cell(version, modes["high"], "scored", [{"fit": here, "diverged_at": None}])

    column = [cell("low", 99, -900), cell("near", 50, -300), cell("near", 90, -400)]
    assert best_base(column) is column[2]
    assert best_base([*column, usable := cell("low", 60, 55)]) is usable


def test_migrating_to_all_modes_queues_each_once(api, editor, viewer, modes):
    version = add_version(editor, mode=modes["low"])
    address = f"/api/v1/versions/{version.pk}/migrate/"
    assert api(viewer).post(address).status_code == 403
    assert api(editor).post(address, {"modes": [modes["near"].pk]}).status_code == 202
    assert [run["label"] for run in api(editor).post(address).json()["runs"]] == ["high"]
    assert "already" in api(editor).post(address).json()["detail"]
    assert "no setting 'speed'" in api(editor).post(address, {"params": {"speed": 1}}).json()["detail"]
    assert Run.objects.count() == 2


def test_a_share_holder_sees_only_their_own_modes_and_needs_the_download_right(api, admin, editor, outsider, modes):
    version = add_version(editor)
    theirs = add_mode(outsider, "theirs")
    address = f"/api/v1/versions/{version.pk}/migrate/"
    assert api(outsider).post(address).status_code == 404
    share(version.model, theirs.team.slug, by=admin)
    assert list(cells(api(outsider), f"models/{version.model_id}/matrix/")[0]) == [(version.pk, theirs.pk)]
    assert (
        api(outsider).get(f"/api/v1/models/{version.model_id}/matrix/?team={editor.teams().get().slug}").status_code
        == 404
    )
    assert api(outsider).post(address).status_code == 403
    assert cells(api(outsider), f"modes/{theirs.pk}/bases/")[0] == {}


def test_the_family_tree_hides_other_teams_children(api, browse, admin, editor, outsider):
    root = add_version(editor)
    child = add_version(editor, parent=root)
    add_version(editor)
    add_version(editor, "spin-off", parent=child)
    share(root.model, outsider.teams().get().slug, by=admin, download=True)
    add_version(outsider, "secret", parent=root)

    def tree(user):
        return [(r["name"], r["depth"]) for r in api(user).get(f"/api/v1/models/{root.model_id}/family/").json()]

    assert tree(editor) == [("reactor v1", 0), ("reactor v2", 1), ("spin-off v1", 2), ("reactor v3", 0)]
    assert tree(outsider) == [("reactor v1", 0), ("reactor v2", 1), ("secret v1", 1), ("reactor v3", 0)]
    page = browse(editor).get(root.model.get_absolute_url()).text
    assert "spin-off v1" in page
    assert "secret" not in page
