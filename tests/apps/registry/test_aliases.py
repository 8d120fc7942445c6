import pytest
from django.utils import timezone

from tests.fitted import add_mode, add_version


@pytest.fixture
def approve(api, admin):
    def post(version, reason="Checked", **more):
        return api(admin).post("/api/v1/aliases/", {"version": version.pk, "reason": reason, **more})

    return post


@pytest.fixture
def resolve(api, viewer):
    def get(alias="production", **query):
        reply = api(viewer).get("/api/v1/versions/resolve/", {"reference": f"process/reactor@{alias}", **query})
        return reply.json()["number"] if reply.status_code == 200 else (reply.status_code, reply.json()["detail"])

    return get


def test_approve_twice_and_go_back_leaves_three_entries_that_answer_when(api, admin, approve, resolve):
    one, two = add_version(admin), add_version(admin)
    times = [timezone.now()]
    approve(one, "First")
    times.append(timezone.now())
    entry = approve(two, "Better").json()
    times.append(timezone.now())
    api(admin).post(f"/api/v1/aliases/{entry['id']}/rollback/", {"reason": "Drifts"})

    history = api(admin).get("/api/v1/aliases/").json()["results"]
    assert [(e["version"], e["created_by"], e["reason"]) for e in history] == [
        (one.pk, "admin", "Drifts"),
        (two.pk, "admin", "Better"),
        (one.pk, "admin", "First"),
    ]
    assert [resolve(at=time.isoformat()) for time in times[1:]] + [resolve()] == [1, 2, 1]
    assert resolve(at=times[0].isoformat())[0] == 404
    assert api(admin).patch(f"/api/v1/aliases/{entry['id']}/", {"reason": "x"}).status_code == 405


def test_rolling_back_again_goes_further_back_and_never_from_a_stale_entry(api, admin, approve, resolve):
    entries = [approve(add_version(admin)).json() for _ in range(3)]

    def back(entry):
        return api(admin).post(f"/api/v1/aliases/{entry['id']}/rollback/", {"reason": "Worse"}).json()

    assert "has moved" in back(entries[1])["detail"]
    last = back(back(entries[2]))
    assert resolve() == 1
    assert "no earlier version" in back(last)["detail"]


def test_each_mode_has_its_own_version_and_none_stands_in_for_another(api, admin, approve, resolve):
    a, b = add_mode(admin, "A"), add_mode(admin, "B")
    approve(add_version(admin, mode=a))
    assert resolve() == resolve(mode="A") == 1
    assert resolve(mode="B")[0] == 404

    entry = approve(add_version(admin, mode=b)).json()
    assert [resolve(mode="A"), resolve(mode="B"), resolve("latest", mode="A"), resolve("v2")] == [1, 2, 1, 2]
    assert resolve() == (400, "'process/reactor@production' has been set for each of the modes 'A', 'B'. Name one.")

    api(admin).post(f"/api/v1/aliases/{entry['id']}/retire/", {"reason": "Grade dropped"})
    assert resolve(mode="B")[0] == 404
    assert resolve()[0] == 400  # Whoever leaves the mode out is not handed over to the one that is left.


def test_an_editor_asks_and_an_admin_decides_once(api, admin, editor, viewer, resolve):
    body = {"version": add_version(editor).pk, "reason": "Fits well"}
    assert api(editor).post("/api/v1/aliases/", body).status_code == 403
    assert api(viewer).post("/api/v1/alias-requests/", body).status_code == 403
    url = f"/api/v1/alias-requests/{api(editor).post('/api/v1/alias-requests/', body).json()['id']}"

    assert api(editor).post(f"{url}/approve/").status_code == 403
    assert resolve()[0] == 404
    assert api(admin).post(f"{url}/approve/").json()["state"] == "approved"
    assert "already been approved" in api(editor).post(f"{url}/decline/").json()["detail"]
    [entry] = api(viewer).get("/api/v1/aliases/").json()["results"]
    assert (entry["created_by"], entry["requested_by"], entry["reason"], resolve()) == (
        "admin",
        "editor",
        "Fits well",
        1,
    )


@pytest.mark.parametrize("fields", [{"alias": "latest"}, {"alias": "v2"}, {"alias": "In use"}, {"reason": " "}])
def test_a_move_needs_a_plain_alias_and_a_reason(admin, approve, fields):
    assert approve(add_version(admin), **fields).status_code == 400


def test_renaming_a_mode_with_an_alias_in_use_takes_an_admin(api, approve, admin, editor):
    """Swapping two modes' names would swap the versions that programs get."""
    mode = add_mode(editor, "Grade A")
    approve(add_version(editor, mode=mode))
    replies = [api(user).patch(f"/api/v1/modes/{mode.pk}/", {"name": "Grade B"}) for user in (editor, admin)]
    assert [reply.status_code for reply in replies] == [403, 200]
