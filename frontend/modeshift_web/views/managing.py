"""The buttons of "partials/retire.html" and "partials/sharing.html", for whatever they are shown with."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from modeshift_server.teams.access import caller
from modeshift_server.teams.sharing import share, unshare
from modeshift_web.ids import whole_number
from modeshift_web.views.refusals import refusal_shown

RETIRING = ("archive", "restore", "delete")
SHARING = ("share", "share-all", "unshare")


def retire(request: HttpRequest, row: Any, *, update: Callable, delete: Callable, then: Any) -> HttpResponse:
    """Archive, restore or delete with these services. `then` is where to go once the row is gone."""
    action = request.POST["action"]
    with refusal_shown(request, f"{action.capitalize()}d {row}."):
        if action == "delete":
            delete(row, by=caller(request))
            return redirect(then)
        update(row, by=caller(request), archived=action == "archive")
        return redirect(row)
    return redirect(request.path)


def change_shares(request: HttpRequest, row: Any, **terms: Any) -> HttpResponse:
    """A refusal is raised, so that the page can keep what was typed."""
    user, given = caller(request), request.POST
    if given["action"] == "unshare":
        unshare(get_object_or_404(row.shares, pk=whole_number(given.get("share", ""))), by=user)
    else:
        share(row, None if given["action"] == "share-all" else given.get("recipient", "").strip(), by=user, **terms)
    return redirect(request.path)
