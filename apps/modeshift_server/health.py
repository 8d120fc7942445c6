"""Probes for launchers and load balancers."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from modeshift_server.middleware import Respond


def probes(respond: Respond) -> Respond:
    """Answer before the checks of host and scheme, since probes come by IP address and without TLS."""

    def middleware(request: HttpRequest) -> HttpResponse:
        return JsonResponse({"status": "ok"}) if request.path == "/healthz" else respond(request)

    return middleware
