"""Whether the server can do its work: /healthz for launchers and load balancers, and the same for operators."""

import logging
from collections.abc import Callable, Iterable

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, JsonResponse

from modeshift_server.jobs import broker, queue
from modeshift_server.middleware import Respond
from modeshift_server.teams.models import Team

logger = logging.getLogger(__name__)


def _require_worker() -> None:
    if not queue.workers_alive():
        raise RuntimeError("No worker has reported in.")


CHECKS: dict[str, Callable[[], object]] = {
    "database": lambda: Team.objects.exists(),
    "broker": broker.count_messages,
    "storage": lambda: default_storage.exists("healthz"),
    "workers": _require_worker,
}


def check(parts: Iterable[str] = CHECKS) -> dict[str, bool]:
    """Which parts answer. Causes go to the log alone, since they can name hosts."""
    answers = dict.fromkeys(parts, True)
    for part in answers:
        try:
            CHECKS[part]()
        except Exception as error:
            logger.warning("Not ready (%s): %s", part, error)
            answers[part] = False
    return answers


def probes(respond: Respond) -> Respond:
    """Answer /healthz before the checks of host and scheme, since probes come by IP address and without TLS."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return respond(request)
        answers = check() if "all" in request.GET else check(["database"])
        ready = all(answers.values())
        return JsonResponse({"ready": ready, **answers}, status=200 if ready else 503)

    return middleware
