from argparse import ArgumentParser
from typing import Any

from modeshift_server.management.base import ServerCommand, find_user
from modeshift_server.teams.tokens import DEFAULT_DAYS, create_token


class Command(ServerCommand):
    help = "Make an API token for a user, and print it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="command line", help="What the token is for.")
        parser.add_argument("--days", type=int, default=DEFAULT_DAYS, help="How long it lasts.")
        parser.add_argument("--read-only", action="store_true")
        parser.add_argument("--scope", default="", help="The one thing that it opens, such as stream:12.")

    def handle(self, user: str, name: str, days: int, read_only: bool, scope: str, **options: Any) -> str:
        return create_token(find_user(user), name, days=days, read_only=read_only, scope=scope)[1]
