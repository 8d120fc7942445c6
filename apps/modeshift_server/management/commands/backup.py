from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from modeshift_server.management.base import ServerCommand
from modeshift_server.upkeep.backup import back_up


class Command(ServerCommand):
    help = "Write the database and the stored files to one zip file. The site can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> str:
        if missing := back_up(file):
            raise CommandError(
                f"Wrote {file}, but without {len(missing)} files that the storage lacks, such as {missing[0]}. "
                "If they were deleted during the backup, take another."
            )
        return f"Wrote {file}."
