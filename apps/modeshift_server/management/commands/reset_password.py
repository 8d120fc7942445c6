from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from modeshift_server.management.base import ServerCommand, find_user
from modeshift_server.teams.operators import password_reset_path


class Command(ServerCommand):
    help = "Print a link on which a user chooses a new password. It works once, for three days."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")

    def handle(self, user: str, **options: Any) -> str:
        return settings.SITE_URL + password_reset_path(find_user(user), by=None)
