"""Load the simulated plants."""

import pkgutil
from importlib import import_module
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from modeshift.errors import InputError
from modeshift_server import demo
from modeshift_server.teams.access import audit
from modeshift_server.teams.models import AuditEntry, Role, User

LOADED = "demo.load"


class Command(BaseCommand):
    help = "Load the simulated plants into the first operator's team, and queue their first jobs. Each loads once."

    def handle(self, *args: Any, **options: Any) -> None:
        by = User.objects.filter(is_superuser=True, is_active=True).order_by("id").first()
        team = by.teams(Role.ADMIN).order_by("id").first() if by else None
        if by is None or team is None:
            raise CommandError("The demo needs an operator who is the admin of a team. Run `modeshift serve` first.")
        loaded = set(AuditEntry.objects.filter(action=LOADED).values_list("target", flat=True))
        names = [f"{demo.__name__}.{module.name}" for module in pkgutil.iter_modules(demo.__path__)]
        plants = [import_module(name) for name in names if name.rpartition(".")[2] not in loaded]
        for plant in sorted(plants, key=lambda plant: not hasattr(plant, "FIRST")):
            name = plant.__name__.rpartition(".")[2]
            try:
                with transaction.atomic():
                    plant.load(team, by)
                    audit(team, by, LOADED, name)
            except InputError as error:  # Such as a name that the team has used already. The site can start anyway.
                self.stderr.write(f"The demo's {name} was not loaded: {error}")
