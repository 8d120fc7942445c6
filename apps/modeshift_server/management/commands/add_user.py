from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from modeshift.errors import InputError
from modeshift_server.management.base import ServerCommand
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.operators import password_reset_path
from modeshift_server.teams.services import admit


class Command(ServerCommand):
    help = "Make an account, or add to one. For a new account, print a link on which its user chooses a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--team", help="The short name of a team to join. It is made if need be.")
        parser.add_argument(
            "--role", choices=Role.values, default=Role.EDITOR, help="A new team's first member is admin."
        )
        parser.add_argument("--email", help="For password resets, if the site sends mail.")
        parser.add_argument("--operator", action="store_true", help="Let the user run the site.")

    @transaction.atomic
    def handle(self, name: str, team: str | None, role: str, email: str | None, operator: bool, **options: Any) -> str:
        known = User.objects.filter(username__iexact=name).first()
        user = known or User.objects.create_user(name)
        user.email = email or user.email
        user.is_superuser |= operator
        try:
            user.full_clean()
            user.save()
            if team:
                joined, founded = Team.objects.get_or_create(slug=team.lower(), defaults={"name": team})
                joined.full_clean()
                admit(user, joined, Role.ADMIN if founded else Role(role), by=None)
        except ValidationError as error:
            raise InputError(" ".join(error.messages)) from error
        return f"Updated {user}." if known else settings.SITE_URL + password_reset_path(user, by=None)
