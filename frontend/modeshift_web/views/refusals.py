"""Buttons that do one thing, and can be refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from modeshift.errors import InputError


@contextmanager
def refusal_shown(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Put a service's refusal, or else `success`, at the top of the next page, and carry on after the block."""
    try:
        yield
    except InputError as refusal:
        messages.error(request, str(refusal))
    else:
        if success:
            messages.success(request, success)


def cleaned(form: forms.Form) -> dict[str, Any]:
    """The values of a small form that goes with a button, and has no place of its own for errors."""
    for name, errors in form.errors.items():
        raise InputError(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data
