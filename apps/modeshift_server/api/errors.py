"""How the services' errors become responses."""

from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from modeshift.errors import InputError


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Answer bad input with 400 and `{"detail": message}`."""
    return exception_handler(ParseError(str(error)) if isinstance(error, InputError) else error, context)
