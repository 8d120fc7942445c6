import io
import re

from django.core.management import call_command
from django.utils import timezone

from modeshift_server.teams.models import Invitation, User
from tests.people import PASSWORD

NEW_PASSWORD = "a-brand-new-phrase"
NEW_PASSWORD_TWICE = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}


def secret_on(page):
    return re.search(r'id="secret" value="([^"]+)"', page.text)[1]


def signs_in(client, name, password):
    client.post("/accounts/login/", {"login": name, "password": password})
    return client.get("/account/").status_code == 200


def choose_password(client, link):
    form = client.get(link, follow=True)
    return client.post(form.request["PATH_INFO"], NEW_PASSWORD_TWICE, follow=True)


def test_sign_in_is_rate_limited(browse, editor):
    assert signs_in(browse(), "Editor", PASSWORD)
    for _ in range(5):
        assert not signs_in(browse(), "editor", "a guess")
    assert not signs_in(browse(), "editor", PASSWORD)


def test_changing_the_password_ends_other_sessions(browse, editor):
    here, elsewhere = browse(editor), browse(editor)
    assert here.get("/accounts/password/change/").status_code == 200
    here.post("/accounts/password/change/", {"oldpassword": PASSWORD, **NEW_PASSWORD_TWICE})
    assert (here.get("/account/").status_code, elsewhere.get("/account/").status_code) == (200, 302)
    assert signs_in(browse(), "editor", NEW_PASSWORD)


def test_a_reset_link_works_once(browse, editor):
    operator = browse(User.objects.create_superuser("operator"))
    link = secret_on(operator.post(f"/operations/people/{editor.pk}/reset-link/"))
    assert "Password successfully changed" in choose_password(browse(), link).text
    assert "no longer works" in browse().get(link, follow=True).text
    assert signs_in(browse(), "editor", NEW_PASSWORD)


def test_an_account_made_on_the_command_line(browse, team):
    link = call_command("add_user", "newcomer", team="process", role="viewer", stdout=io.StringIO())
    choose_password(browse(), link.replace("127.0.0.1:8000", "testserver"))
    assert signs_in(browse(), "newcomer", NEW_PASSWORD)
    assert User.objects.get().memberships.get(team=team).role == "viewer"


def test_a_closed_account_loses_sessions_tokens_and_sign_in(api, browse, editor):
    session, token = browse(editor), api(editor)
    browse(User.objects.create_superuser("operator")).post(f"/operations/people/{editor.pk}/close/")
    assert (session.get("/account/").status_code, token.get("/api/v1/me/").status_code) == (302, 401)
    assert not signs_in(browse(), "editor", PASSWORD)


def test_a_token_is_shown_once(browse, editor):
    client = browse(editor)
    secret = secret_on(client.post("/account/", {"name": "<b>notebook", "days": 7}))
    assert browse().get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"}).json()["username"] == "editor"
    page = client.get("/account/").text
    assert secret not in page
    assert "&lt;b&gt;notebook" in page


def test_an_invitation_makes_one_account(browse, admin):
    link = secret_on(browse(admin).post("/teams/process/", {"role": "viewer"}))
    newcomer = browse()
    assert "already exists" in newcomer.post(link, {"username": "ADMIN", **NEW_PASSWORD_TWICE}).text
    newcomer.post(link, {"username": "newcomer", **NEW_PASSWORD_TWICE})
    assert newcomer.get("/api/v1/me/").json()["memberships"][0]["role"] == "viewer"
    assert browse().post(link, {"username": "second", **NEW_PASSWORD_TWICE}).status_code == 404
    assert User.objects.count() == 2


def test_an_invitation_adds_a_team_to_an_account(browse, admin, outsider):
    link = secret_on(browse(admin).post("/teams/process/", {"role": "editor"}))
    browse(outsider).get(link)
    assert outsider.teams().count() == 1  # Opening a link, as a chat program's preview does, uses nothing up.
    browse(outsider).post(link)
    assert outsider.teams().count() == 2


def test_an_invitation_expires(browse, admin):
    link = secret_on(browse(admin).post("/teams/process/", {"role": "editor"}))
    Invitation.objects.update(expires=timezone.now())
    assert browse().get(link).status_code == 404
