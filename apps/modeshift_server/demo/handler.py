"""The demo's runs that lead on to something else."""

from contextlib import suppress

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404

from modeshift.errors import InputError
from modeshift_server.demo import LEADING_RUN
from modeshift_server.jobs.handlers import register
from modeshift_server.jobs.models import Job
from modeshift_server.runs.handler import Outcome, RunPlugin
from modeshift_server.runs.models import Run


@register
class LeadingRun(RunPlugin):
    kind = LEADING_RUN

    def commit(self, job: Job, stored: Outcome) -> None:
        from modeshift_server.demo import fields, wind_tunnel

        super().commit(job, stored)
        run = Run.objects.get(job=job)
        # A user may have deleted or renamed what comes next. That does not fail this run.
        with suppress(InputError, PermissionDenied, Http404), transaction.atomic():
            (fields if run.plugin == fields.PLUGIN else wind_tunnel).lead_on(run)
