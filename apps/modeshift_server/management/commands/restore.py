from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from modeshift_server.management.base import ServerCommand
from modeshift_server.upkeep.backup import restore


class Command(ServerCommand):
    help = "Load a backup into an empty site, whatever database and storage it was taken from."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> str:
        restore(file)
        return f"Restored {file}."
