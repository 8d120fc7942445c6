"""Load the simulated plants."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from modeshift.errors import InputError
from modeshift_server.demo import double_well, fields, wind_tunnel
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
        for plant in (wind_tunnel, double_well, fields):
            if (name := plant.__name__.rpartition(".")[2]) in loaded:
                continue
            try:
                with transaction.atomic():
                    plant.load(team, by)
                    audit(team, by, LOADED, name)
            except InputError as error:  # Such as a name that the team has used already. The site can start anyway.
                self.stderr.write(f"The demo's {name} was not loaded: {error}")
