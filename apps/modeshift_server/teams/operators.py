"""What the site's operators do with accounts. `by` is None on the command line, whose user owns the database."""

import secrets

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.db import transaction
from django.urls import reverse

from modeshift.errors import InputError
from modeshift_server.teams.access import audit, require_operator
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.services import admit, step_down


@transaction.atomic
def create_first_admin(password: str | None = None) -> str | None:
    """On a site with no users, make the operator `admin` and the team `main`, and return the password."""
    if User.objects.exists():
        return None
    password = password or secrets.token_urlsafe(15)
    admin = User.objects.create_superuser("admin", password=password)
    team, _ = Team.objects.get_or_create(slug="main", defaults={"name": "Main"})
    admit(admin, team, Role.ADMIN, by=None)
    return password


def password_reset_path(user: User, *, by: User | None) -> str:
    """The path of a page on which the user chooses a password. It works once, for three days.

    A team's admin cannot ask for it, since the user may belong to other teams too.
    """
    if by:
        require_operator(by)
    for team in user.teams():
        audit(team, by, "password.reset_link", user)
    return reverse(
        "account_reset_password_from_key",
        kwargs={"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)},
    )


@transaction.atomic
def set_active(user: User, active: bool, *, by: User) -> None:
    """Close or reopen an account. Accounts are never deleted, so that history keeps its names."""
    require_operator(by)
    if user == by:
        raise InputError("You cannot close your own account; ask another operator.")
    for member in user.memberships.order_by("team"):
        if not active:
            step_down(member)
        audit(member.team, by, "account.reopen" if active else "account.close", user)
    if not active:
        user.tokens.all().delete()
    user.is_active = active
    user.save(update_fields=["is_active"])
