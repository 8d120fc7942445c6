"""Starting jobs: from the form, again, or as a result's next step."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from modeshift.core.discovery import catalogue, find_plugin
from modeshift.core.plugin import Plugin
from modeshift.core.plugin import Role as PluginRole
from modeshift.errors import InputError
from modeshift_server.jobs.models import Job
from modeshift_server.runs import batches, services
from modeshift_server.runs.models import Run
from modeshift_server.runs.plugins import first_plugin
from modeshift_server.teams.access import caller, require_role
from modeshift_server.teams.models import Role, User
from modeshift_web.forms.common import refusals
from modeshift_web.forms.runs import RunForm, form_url
from modeshift_web.ids import whole_number
from modeshift_web.views.refusals import refusal_shown
from modeshift_web.views.rights import teams_to_create_in


def new(request: HttpRequest) -> HttpResponse:
    user, posted = caller(request), request.method == "POST"
    given = request.POST if posted else request.GET
    teams_to_create_in(request, "Starting a job")
    try:
        plugin = _plugin(given)
    except InputError as refusal:  # Such as one that failed to load.
        messages.error(request, str(refusal))
        return redirect("runs")
    form = RunForm(user, plugin, given, posted=posted)
    if all([form.is_valid(), form.settings.is_valid()]):
        with refusals(form):
            try:
                return redirect("run", _start(form, user))
            except PermissionDenied as refusal:  # Such as a shared model that may not be migrated.
                form.add_error(None, str(refusal))
                return _form_page(request, form, status=403)
    return _form_page(request, form)


@require_POST
def again(request: HttpRequest, pk: int) -> HttpResponse:
    """Repeat a run, or what did not succeed of a batch. With `edit`, open a run's form instead."""
    job = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    require_role(request.user, job.team, Role.EDITOR)
    with refusal_shown(request):
        if job.is_batch:
            return redirect("run", batches.retry(job, by=caller(request)).pk)
        run = get_object_or_404(Run, pk=pk)
        if "edit" in request.POST:
            return redirect(form_url(services.order_of(run)))
        return redirect(services.run_again(run, by=caller(request)))
    return redirect("run", pk)


@require_POST
def next_step(request: HttpRequest, pk: int) -> HttpResponse:
    """Start a next step at once if it has all that it needs, or else open its form."""
    run = get_object_or_404(Run.objects.visible_to(request.user), pk=pk)
    require_role(request.user, run.team, Role.EDITOR)
    steps = run.result.next_steps if run.result else []
    if (number := whole_number(request.POST.get("step", ""))) >= len(steps):
        raise Http404("There is no such step.")
    with refusal_shown(request):
        order = services.next_order(run, steps[number])
        if steps[number].same_data:
            with refusal_shown(request):
                return redirect(services.start_run(order, team=run.team, by=caller(request)))
        return redirect(form_url(order))
    return redirect(run)


def _plugin(given: QueryDict) -> Plugin:
    if chosen := given.get("plugin"):
        return find_plugin(chosen)
    return first_plugin(given.get("role") or (PluginRole.JUDGE if given.get("model") else PluginRole.FIT))


def _start(form: RunForm, user: User) -> int:
    given = form.cleaned_data
    orders = batches.expand(form.order(), each=given["each"], grid=given["grid"])
    if len(orders) > 1:
        return batches.start_batch(orders, team=given["team"], by=user).pk
    return services.start_run(orders[0], team=given["team"], by=user).pk


def _form_page(request: HttpRequest, form: RunForm, status: int = 200) -> HttpResponse:
    return render(request, "runs/new.html", {"form": form, "unavailable": catalogue().unavailable}, status=status)
