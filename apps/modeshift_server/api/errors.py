"""How the services' errors become responses."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.defaults import page_not_found
from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from modeshift.errors import InputError


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Answer bad input with 400 and `{"detail": message}`."""
    if isinstance(error, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        return Response({"detail": f"Files aside, a request may have {limit} MB. Upload the rows as a dataset."}, 413)
    return exception_handler(ParseError(str(error)) if isinstance(error, InputError) else error, context)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """An unknown address gets JSON in the API, and the usual page elsewhere."""
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"detail": "Not found."}, status=404)
    return page_not_found(request, exception)
