"""What the server's management commands share."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, ProgrammingError

from modeshift.errors import InputError
from modeshift_server.teams.models import User


class ServerCommand(BaseCommand):
    """Ends on bad input with a message and exit status 2, like the rest of the command line."""

    requires_system_checks = ()

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except (InputError, OSError) as error:
            raise CommandError(str(error), returncode=2) from error
        except (OperationalError, ProgrammingError) as error:
            hint = f"Has `modeshift serve` run with these settings? The home is {settings.HOME}."
            raise CommandError(f"Cannot use the database: {error}. {hint}", returncode=2) from error


def find_user(name: str) -> User:
    user = User.objects.filter(username__iexact=name, is_active=True).first()
    if user is None:
        raise InputError(f"There is no open account named {name!r}.")
    return user
