"""A model's response to input steps that the user edits."""

from typing import Any

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeshift.core.model import Model
from modeshift.core.prediction import predict
from modeshift.data.recording import Recording
from modeshift.evaluation.figures import colour, line, panels
from modeshift_server.registry.files import load_model
from modeshift_web.forms.whatif import PlanForm
from modeshift_web.views.lookup import visible_version
from modeshift_web.views.refusals import refusal_shown

MOST_PANELS = 4


def what_if(request: HttpRequest, pk: int) -> HttpResponse:
    version = visible_version(request, pk)
    context: dict[str, Any] = {"version": version}
    if version.inputs:
        with refusal_shown(request):  # Its plugin may have been removed.
            model = load_model(version)
            context["form"] = form = PlanForm(model, request.GET)
            if (plan := form.plan()) is not None:
                context |= _response(model, plan, form.time_unit)
                context["warnings"] += [w for w in version.warnings if w["code"] != "extrapolation"]
    return render(request, "registry/whatif.html", context)


def _response(model: Model, plan: Recording, time_unit: str) -> dict[str, Any]:
    run = predict(model, plan)
    outputs = model.profile.outputs
    rows: dict[str, list[dict[str, Any]]] = {}
    for number, (channel, y) in enumerate(zip(outputs, run.y.T, strict=True)):
        label = channel.signal.label if len(outputs) <= MOST_PANELS else f"Outputs [{channel.unit or 'no unit'}]"
        rows.setdefault(label, []).append(line(plan.time, y, channel.name, colour(number)))
    for number, channel in enumerate(model.profile.inputs, len(outputs)):
        if np.ptp(plan[channel.name]):
            trace = line(plan.time, plan[channel.name], channel.name, colour(number))
            trace["line"]["shape"] = "hv"
            rows[channel.signal.label] = [trace]
    return {
        "figure": panels("Response", list(rows.items()), {"title": {"text": f"Time [{time_unit}]"}}).plotly,
        "ends": [(c.signal.label, y[0], y[-1], y[-1] - y[0]) for c, y in zip(outputs, run.y.T, strict=True)],
        "warnings": [warning for warning in run.warnings if warning.code != "steady-start"],
    }
