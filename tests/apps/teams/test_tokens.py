import io

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from rest_framework.test import APIClient

from modeshift_server.teams.models import Token
from modeshift_server.teams.tokens import create_token


def status_with(secret):
    return APIClient(HTTP_AUTHORIZATION=f"Bearer {secret}").get("/api/v1/me/").status_code


def test_only_a_hash_is_stored_and_it_is_no_token(editor):
    token, secret = create_token(editor, "notebook")
    assert secret[3:] not in str(Token.objects.values().get())
    assert [status_with(key) for key in (secret, token.digest, "", "naïve")] == [200, 401, 401, 401]


def test_an_expired_token_is_refused(editor):
    _, secret = create_token(editor, "old")
    Token.objects.update(expires=timezone.now())
    assert status_with(secret) == 401


def test_only_its_user_revokes_a_token(api, editor, admin):
    token, secret = create_token(editor, "notebook")
    assert api(admin).delete(f"/api/v1/tokens/{token.pk}/").status_code == 404
    assert api(editor).delete(f"/api/v1/tokens/{token.pk}/").status_code == 204
    assert status_with(secret) == 401


def test_a_read_only_token_changes_nothing(api, admin):
    client = api(admin, read_only=True)
    assert client.get("/api/v1/teams/process/").status_code == 200
    assert client.patch("/api/v1/teams/process/", {"name": "X"}).json() == {"detail": "This token is read-only."}


def test_a_token_for_one_stream_opens_nothing_else(api, admin):
    assert api(admin, scope="stream:1").get("/api/v1/teams/").json() == {"detail": "This token is only for stream:1."}


def test_a_token_opens_no_page(api, admin):
    assert api(admin).get("/account/").status_code == 302


def test_a_session_needs_the_csrf_token_in_the_api(admin):
    client = APIClient(enforce_csrf_checks=True)
    client.force_login(admin)
    assert client.patch("/api/v1/teams/process/", {"name": "X"}).status_code == 403


def test_the_command_makes_a_token(editor):
    assert status_with(call_command("create_token", "editor", stdout=io.StringIO())) == 200
    with pytest.raises(CommandError, match="no open account named 'nobody'"):
        call_command("create_token", "nobody")
    with pytest.raises(CommandError, match="from 1 to 1095 days"):
        call_command("create_token", "editor", days=0)
