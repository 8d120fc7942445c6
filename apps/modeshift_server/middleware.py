"""What every request and response passes through."""

import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

logger = logging.getLogger(__name__)

Respond = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; frame-ancestors 'none'"
)


def content_security_policy(respond: Respond) -> Respond:
    """Let pages load nothing from other hosts, and run no inline script."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def refuse_bad_requests(respond: Respond) -> Respond:
    """Refuse, before reading it, a body past the upload limit; and a NUL in the address, which PostgreSQL rejects."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > settings.MAX_UPLOAD_BYTES:
            limit = settings.MAX_UPLOAD_BYTES // 2**20
            return JsonResponse({"detail": f"The request is larger than the limit of {limit:,} MB."}, status=413)
        if "%00" in request.get_full_path():
            return JsonResponse({"detail": "The address holds a NUL character."}, status=400)
        return respond(request)

    return middleware


def log_requests(respond: Respond) -> Respond:
    """Log each request by its route, not its path: the path of an invitation or a password reset is a secret."""

    def middleware(request: HttpRequest) -> HttpResponse:
        began = time.perf_counter()
        response = respond(request)
        if request.resolver_match and logger.isEnabledFor(logging.INFO):
            facts = {
                "method": request.method,
                "route": request.resolver_match.view_name,
                "status": response.status_code,
                "user": request.user.pk if response.status_code < 500 else None,
                "seconds": round(time.perf_counter() - began, 4),
            }
            logger.info("%(method)s %(route)s %(status)s", facts, extra=facts)
        return response

    return middleware
