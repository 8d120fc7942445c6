from typing import Any

from django.core.management.base import CommandError

from modeshift_server.jobs.queue import live_workers
from modeshift_server.jobs.worker import HOST
from modeshift_server.management.base import ServerCommand


class Command(ServerCommand):
    help = "Fail unless a worker on this host has reported in lately. For a container's health check."

    def handle(self, **options: Any) -> None:
        if not live_workers().filter(name__startswith=f"{HOST}/").exists():
            raise CommandError(f"No worker on {HOST} has reported in.")
