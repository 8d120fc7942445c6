"""Making, checking and revoking API tokens."""

from datetime import timedelta

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from modeshift.errors import InputError
from modeshift_server.teams.access import audit
from modeshift_server.teams.keys import digest, new_key
from modeshift_server.teams.models import Token, User

DEFAULT_DAYS = 90
MAX_DAYS = 3 * 365


@transaction.atomic
def create_token(
    user: User, name: str, *, days: int = DEFAULT_DAYS, read_only: bool = False, scope: str = ""
) -> tuple[Token, str]:
    """Return the token and its secret, which cannot be recovered later."""
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"A token lasts from 1 to {MAX_DAYS} days; got {days}.")
    secret = f"ms_{new_key()}"
    expires = timezone.now() + timedelta(days=days)
    token = user.tokens.create(
        name=name[:100], digest=digest(secret), expires=expires, read_only=read_only, scope=scope
    )
    for team in user.teams():
        audit(team, user, "token.create", token, read_only=read_only, days=days)
    return token, secret


@transaction.atomic
def revoke_token(token: Token, *, by: User) -> None:
    if token.user_id != by.pk:
        raise Http404("Not found.")
    for team in by.teams():
        audit(team, by, "token.revoke", token)
    token.delete()


def use_token(secret: str) -> Token | None:
    """The live token with this secret, if any."""
    now = timezone.now()
    live = Token.objects.filter(digest=digest(secret), expires__gt=now, user__is_active=True)
    token = live.select_related("user").first()
    if token and (not token.last_used or now - token.last_used > timedelta(minutes=5)):  # Spare most calls a write.
        Token.objects.filter(pk=token.pk).update(last_used=now)
    return token
