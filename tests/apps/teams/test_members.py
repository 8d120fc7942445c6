from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection
from django.http import Http404

from modeshift.errors import InputError
from modeshift_server.teams import operators, services
from modeshift_server.teams.models import Invitation, Role, User
from tests.people import member

TEAM = "/api/v1/teams/process/"


def url_of(user):
    return f"{TEAM}members/{user.memberships.get().pk}/"


def test_removing_a_member_ends_their_access_at_once(api, browse, admin, editor):
    token, session = api(editor), browse(editor)
    assert token.get(TEAM).status_code == session.get("/teams/process/").status_code == 200
    assert api(admin).delete(url_of(editor)).status_code == 204
    assert token.get(TEAM).status_code == session.get("/teams/process/").status_code == 404


def test_a_team_cannot_lose_its_last_admin(api, admin, editor):
    client, operator = api(admin), User.objects.create_superuser("operator")
    for refused in (client.delete(url_of(admin)), client.patch(url_of(admin), {"role": "editor"})):
        assert refused.status_code == 400
        assert "last admin" in refused.json()["detail"]
    with pytest.raises(InputError, match="last admin"):
        operators.set_active(admin, False, by=operator)
    assert client.patch(url_of(editor), {"role": "admin"}).json()["role"] == "admin"
    assert client.delete(url_of(admin)).status_code == 204


@pytest.mark.django_db(transaction=True)
def test_admins_who_all_leave_at_once_leave_one_behind(team):
    def leave(user):
        with suppress(InputError):
            services.remove_member(user.memberships.get(), by=user)
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(leave, [member(f"admin{n}", team, "admin") for n in range(6)]))
    assert services.members(team).count() == 1


def test_a_member_cannot_promote_themselves_but_can_leave(api, admin, editor):
    assert api(editor).patch(url_of(editor), {"role": "admin"}).status_code == 403
    assert api(editor).delete(url_of(editor)).status_code == 204


def test_a_removed_admin_cannot_return_by_their_own_invitation(team, admin):
    leaver = member("leaver", team, "admin")
    _, key = services.invite(team, Role.ADMIN, by=leaver)
    services.remove_member(leaver.memberships.get(), by=admin)
    with pytest.raises(Http404):
        services.find_invitation(key)


def test_an_invitation_never_lowers_a_role(team, admin):
    services.accept_invitation(services.invite(team, Role.VIEWER, by=admin)[0], admin)
    assert admin.memberships.get().role == "admin"
    assert not Invitation.objects.exists()


def test_only_operators_make_teams_and_that_opens_no_other_team(api, admin):
    operator = api(User.objects.create_superuser("operator"))
    assert api(admin).post("/api/v1/teams/", {"name": "Kiln"}).status_code == 403
    assert operator.post("/api/v1/teams/", {"name": "Kiln Line 2"}).json()["slug"] == "kiln-line-2"
    assert "is taken" in operator.post("/api/v1/teams/", {"name": "PROCESS"}).json()["detail"]
    assert "short name" in operator.post("/api/v1/teams/", {"name": "窑"}).json()["detail"]
    assert operator.get(TEAM).status_code == 404


def test_the_audit_trail_says_who_did_what(api, admin, viewer):
    client = api(admin)
    client.patch(url_of(viewer), {"role": "editor"})
    link = client.post(f"{TEAM}invitations/", {"role": "viewer"}).json()["link"]
    trail = client.get(f"{TEAM}audit/")
    entry = trail.json()["results"][1]
    assert (entry["created_by"], entry["action"], entry["target"]) == ("admin", "member.role", "viewer")
    assert entry["details"] == {"role": "editor", "was": "viewer"}
    assert link.split("/")[-2] not in trail.text + client.get(f"{TEAM}invitations/").text
