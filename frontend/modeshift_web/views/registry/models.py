"""The list of models, a model's page, and uploading, sharing and deleting one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from modeshift_server.paging import IdPaginator
from modeshift_server.registry import publishing, services
from modeshift_server.registry.family import family
from modeshift_server.registry.models import AliasRequest, ModelVersion, RegisteredModel, Tag
from modeshift_server.registry.search import ModelFilter
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role
from modeshift_server.teams.sharing import require_owner
from modeshift_web.forms.common import refusals
from modeshift_web.forms.registry import DetailsForm, ShareForm, UploadForm
from modeshift_web.views.lookup import visible_model
from modeshift_web.views.managing import RETIRING, SHARING, change_shares, retire
from modeshift_web.views.rights import can_create, rights, teams_to_create_in

MOST_CHOICES = 300


def models(request: HttpRequest) -> HttpResponse:
    visible = RegisteredModel.objects.visible_to(request.user)
    versions = ModelVersion.objects.visible_to(request.user)
    query = request.GET.dict() | {"archived": "archived" in request.GET}
    search = ModelFilter(query, visible)
    found = search.qs if search.is_valid() else visible.none()
    choices = {
        "mode": versions.exclude(mode=None).order_by("mode__name").values_list("mode", "mode__name"),
        "kind": versions.order_by("kind").values_list("kind", "kind"),
        "tag": Tag.objects.filter(model__in=visible).values_list("name", "name"),
    }
    context = {
        "page": IdPaginator(found.for_list(), 50).get_page(request.GET.get("page")),
        "filters": [(name, request.GET.get(name), rows.distinct()[:MOST_CHOICES]) for name, rows in choices.items()],
        "filtered": any(request.GET.values()),
        "can_create": can_create(request),
    }
    return render(request, "registry/list.html", context)


def model(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_model(request, pk)
    versions = model.versions.filter(archived="archived" in request.GET).for_list()
    requests = AliasRequest.objects.visible_to(request.user).filter(state=AliasRequest.State.OPEN, version__model=model)
    tree = family(model, request.user)
    context = {
        "model": model,
        "page": IdPaginator(versions, 50).get_page(request.GET.get("page")),
        "has_archived": model.versions.filter(archived=True).exists(),
        "aliases": model.history.in_use().select_related("mode", "version", "created_by", "fallback__version"),
        "family": tree if any(relative.version.parent_snapshot for relative in tree) else [],
        "requests": requests.select_related("version__model", "mode", "created_by"),
    }
    return render(request, "registry/model.html", context | rights(request, model.team))


def upload(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    teams_to_create_in(request, "Uploading")
    form = UploadForm(user, request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals(form):
            return redirect(publishing.upload(by=user, **form.cleaned_data))
    return render(request, "registry/upload.html", {"form": form})


def settings(request: HttpRequest, pk: int) -> HttpResponse:
    model, user = visible_model(request, pk), caller(request)
    require_owner(model, user, Role.EDITOR)
    action = request.POST.get("action", "")
    initial = vars(model) | {"tags": ", ".join(map(str, model.tags.all()))}
    details = DetailsForm(request.POST if action == "save" else None, initial=initial)
    sharing = ShareForm(request.POST if action in SHARING else None)
    if details.is_valid():
        with refusals(details):
            services.update_model(model, by=user, **details.cleaned_data)
            return redirect(model)
    if action in RETIRING:
        return retire(request, model, update=services.update_model, delete=services.delete_model, then="models")
    if sharing.is_valid():
        with refusals(sharing):
            return change_shares(request, model, **sharing.cleaned_data)
    context = {
        "model": visible_model(request, pk),
        "details": details,
        "sharing": sharing,
        "holds_rows": model.versions.filter(contains_rows=True).first(),
    }
    return render(request, "registry/settings.html", context | rights(request, model.team))
