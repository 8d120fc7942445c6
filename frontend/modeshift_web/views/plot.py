"""The signal plot, which the browser fetches again for each zoom."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.gzip import gzip_page

from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Part
from modeshift_server.modes.stretches import to_mask
from modeshift_web.ids import whole_number
from modeshift_web.signal_plot import plot_height, signal_figure
from modeshift_web.views.lookup import marked_parts, visible_data

FIRST_SIGNALS, MOST_SIGNALS, MOST_MODES = 6, 24, 50


def plot_context(request: HttpRequest, version: DatasetVersion, highlight: Part | None = None) -> dict[str, Any]:
    """What "datasets/plot.html" needs."""
    shown = _shown(request, version)
    query = {"signal": shown, "part": [highlight.pk] if highlight else []}
    return {
        "shown": shown,
        "most_signals": MOST_SIGNALS,
        "plot_url": f"{reverse('dataset-plot', args=[version.pk])}?{urlencode(query, doseq=True)}",
        "plot_height": plot_height(len(shown), min(marked_parts(request, version).count(), MOST_MODES)),
    }


@gzip_page
def figure(request: HttpRequest, pk: int) -> JsonResponse:
    version = visible_data(request, pk)
    highlight = None
    if "part" in request.GET:
        parts = Part.objects.visible_to(request.user).filter(version=version)
        highlight = to_mask(get_object_or_404(parts, pk=whole_number(request.GET["part"])).stretches, version.rows)
    modes = [(part.mode.name, part.stretches) for part in marked_parts(request, version)[:MOST_MODES]]
    data = version.load([version.names[index] for index in _shown(request, version)])
    try:
        spec = signal_figure(data, request.GET.get("start", ""), request.GET.get("end", ""), modes, highlight)
    except InputError as refusal:
        return JsonResponse({"detail": str(refusal)}, status=400)
    return JsonResponse(spec)


def _shown(request: HttpRequest, version: DatasetVersion) -> list[int]:
    """The places of the signals that were asked for, or else of the first that vary."""
    places = range(len(version.signals))
    asked = set(request.GET.getlist("signal"))
    varying = [index for index, signal in enumerate(version.signals) if signal["min"] != signal["max"]]
    by_default = places if len(places) <= FIRST_SIGNALS or not varying else varying
    return [index for index in places if str(index) in asked][:MOST_SIGNALS] or list(by_default[:FIRST_SIGNALS])
