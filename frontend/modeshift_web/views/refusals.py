"""Buttons that do one thing, and can be refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from modeshift.errors import InputError


@contextmanager
def refusal_shown(request: HttpRequest) -> Iterator[None]:
    """Put a service's refusal at the top of the next page, and carry on after the block."""
    try:
        yield
    except InputError as refusal:
        messages.error(request, str(refusal))
