"""Starting a stream, following it, and keeping what it has learned."""

import json
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from modeshift.errors import InputError
from modeshift_server.registry.models import ModelVersion
from modeshift_server.streams import intake, services
from modeshift_server.streams.clock import Clock
from modeshift_server.streams.models import Alarm, Stream
from modeshift_server.teams.access import caller
from modeshift_web.forms.common import refusals
from modeshift_web.forms.streams import SaveForm, StreamForm
from modeshift_web.ids import whole_number
from modeshift_web.views.refusals import refusal_shown
from modeshift_web.views.rights import can_create, rights, teams_to_create_in
from modeshift_web.views.streams.recent import recent

SPEEDS = (0, 2, 20, 200)
"""Of a replay, in rows a second."""


@require_GET
def stream_list(request: HttpRequest) -> HttpResponse:
    raised = Exists(Alarm.objects.filter(stream=OuterRef("pk"), ended=None))
    streams = Stream.objects.visible_to(request.user).select_related("team").annotate(alarmed=raised)
    context = {
        "page": Paginator(streams, 50).get_page(request.GET.get("page")),
        "can_create": can_create(request),
    }
    return render(request, "streams/list.html", context)


@require_http_methods(["GET", "POST"])
def new_stream(request: HttpRequest) -> HttpResponse:
    user, posted = caller(request), request.method == "POST"
    teams_to_create_in(request, "Starting a stream")
    form = StreamForm(user, (request.POST if posted else request.GET).dict(), posted=posted)
    if form.is_valid():
        with refusals(form):
            return redirect(services.start_stream(by=user, **form.details()))
    return render(request, "streams/new.html", {"form": form})


@require_GET
def stream_page(request: HttpRequest, pk: int) -> HttpResponse:
    return _page(request, _visible(request, pk))


@require_http_methods(["GET", "POST"])
def live(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of the page that follows the stream. A POST first plays a replay's next rows."""
    stream, given, stopped = _visible(request, pk), request.POST or request.GET, ""
    if request.method == "POST":
        try:
            stream = services.play(stream, min(whole_number(given.get("speed", "0")), SPEEDS[-1]), by=caller(request))
        except InputError as refusal:
            stopped = str(refusal)
    output = min(whole_number(given.get("output", "0")), len(stream.outputs) - 1)
    if given.get("shown") == (shown := f"{stream.received} {output}") and not stopped:
        return HttpResponse(status=204)
    context = {"stream": stream, "shown": shown, "stopped": stopped} | recent(stream, output)
    return render(request, "streams/live.html", context)


@require_POST
def save(request: HttpRequest, pk: int) -> HttpResponse:
    stream, form = _visible(request, pk), SaveForm(request.POST)
    if form.is_valid():
        with refusals(form):
            version = services.save_as_version(stream, by=caller(request), **form.cleaned_data)
            messages.success(request, f"Saved as {version}. The stream carries on.")
            return redirect(version)
    return _page(request, stream, form=form)


@never_cache
@require_POST
def token(request: HttpRequest, pk: int) -> HttpResponse:
    stream = _visible(request, pk)
    return _page(request, stream, secret=services.make_token(stream, by=caller(request))[1])


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    stream = _visible(request, pk)
    services.delete_stream(stream, by=caller(request))
    messages.success(request, f"The stream “{stream}” is deleted.")
    return redirect("streams")


def _visible(request: HttpRequest, pk: int) -> Stream:
    return get_object_or_404(Stream.objects.visible_to(request.user).select_related("team", "parent"), pk=pk)


def _page(request: HttpRequest, stream: Stream, **more: Any) -> HttpResponse:
    with refusal_shown(request):
        intake.usable_parent(stream)
    moment = {"step": 0} if stream.last_time is None else Clock(stream.clock).stamp(stream.last_time + stream.period)
    context = {
        "stream": stream,
        "parent": ModelVersion.objects.visible_to(request.user).filter(pk=stream.parent_id or 0).first(),
        **rights(request, stream.team),
        "form": SaveForm(),
        "speeds": SPEEDS,
        "address": request.build_absolute_uri(reverse("api:stream-samples", args=[stream.pk])),
        "example": json.dumps(
            moment | {"values": dict.fromkeys(stream.input_names + stream.output_names)}, ensure_ascii=False
        ),
    }
    return render(request, "streams/stream.html", context | recent(stream, 0) | more)
