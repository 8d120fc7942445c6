from argparse import ArgumentParser
from typing import Any

from django.core.files.storage import default_storage
from django.core.management import call_command

from modeshift.errors import InputError
from modeshift_server.management.base import ServerCommand
from modeshift_server.teams.models import User
from modeshift_server.upkeep.files import orphans


class Command(ServerCommand):
    help = "List the stored files, over a day old, that nothing uses. With --delete, remove them and expired sessions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--delete", action="store_true")

    def handle(self, delete: bool, **options: Any) -> str:
        if not User.objects.exists():
            raise InputError("The database is empty, so every file would count as unused.")
        keys = orphans()
        for key in keys:
            self.stdout.write(key)
            if delete:
                default_storage.delete(key)
        if not delete:
            return f"Unused files: {len(keys)}. Add --delete to remove them."
        call_command("clearsessions")
        return f"Deleted files: {len(keys)}."
