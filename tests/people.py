"""Fixtures for the apps' and pages' tests: a team with one user in each role, and an outsider."""

import pytest

PASSWORD = "correct-horse-battery"


@pytest.fixture
def _own_files(settings, tmp_path_factory):
    from django.core.cache import cache

    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
    cache.clear()


@pytest.fixture
def team(db, _own_files):
    from modeshift_server.teams.models import Team

    return Team.objects.create(name="Process", slug="process")


@pytest.fixture
def other_team(db, _own_files):
    from modeshift_server.teams.models import Team

    return Team.objects.create(name="Utilities", slug="utilities")


def member(name, team, role):
    """Make a user with a role in a team."""
    from modeshift_server.teams.models import User

    user = User.objects.create_user(name, password=PASSWORD)
    user.memberships.create(team=team, role=role)
    return user


@pytest.fixture
def admin(team):
    return member("admin", team, "admin")


@pytest.fixture
def editor(team):
    return member("editor", team, "editor")


@pytest.fixture
def viewer(team):
    return member("viewer", team, "viewer")


@pytest.fixture
def outsider(other_team):
    """The admin of another team."""
    return member("outsider", other_team, "admin")


@pytest.fixture
def api(db):
    """`api(user)` is an API client with that user's token; `api(user, read_only=True)` limits the token."""
    from rest_framework.test import APIClient

    from modeshift_server.teams.tokens import create_token

    def connect(user=None, **limits):
        client = APIClient()
        if user:
            client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_token(user, 'test', **limits)[1]}")
        return client

    return connect


@pytest.fixture
def browse(db):
    """`browse(user)` is a client for the pages, signed in as that user."""
    from django.test import Client

    def connect(user=None):
        client = Client()
        if user:
            client.force_login(user)
        return client

    return connect


@pytest.fixture
def work(db):
    """`work()` runs every waiting job now, each in a real child process."""
    from modeshift_server.jobs.supervisor import work_off

    return work_off
