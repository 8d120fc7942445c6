"""Teams: members, invitations and the audit trail."""

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from modeshift.errors import InputError
from modeshift_server.teams import services, storage
from modeshift_server.teams.access import caller, has_role
from modeshift_server.teams.models import Role, Team
from modeshift_web.forms.teams import InvitationForm, JoinForm, NewTeamForm, RoleForm, TeamNameForm
from modeshift_web.views.refusals import cleaned, refusal_shown


def _team(request: HttpRequest, slug: str) -> Team:
    return get_object_or_404(caller(request).teams(), slug=slug)


def teams(request: HttpRequest) -> HttpResponse:
    form = NewTeamForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect("team", services.create_team(**form.cleaned_data, by=caller(request)).slug)
        except InputError as error:
            form.add_error("slug", str(error))
    memberships = caller(request).memberships.select_related("team").order_by("team__name")
    return render(request, "teams/list.html", {"memberships": memberships, "form": form})


@never_cache
def team(request: HttpRequest, slug: str) -> HttpResponse:
    """The team's page. Posting to it makes an invitation, whose link is shown in this response alone."""
    user, team, link = caller(request), _team(request, slug), None
    form = InvitationForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        _, key = services.invite(team, **form.cleaned_data, by=user)
        link, form = request.build_absolute_uri(reverse("invitation", args=[key])), InvitationForm()
    manages = has_role(user, team, Role.ADMIN)
    context = {
        "team": team,
        "members": services.members(team),
        "roles": Role,
        "manages": manages,
        "invitations": services.open_invitations(team, by=user) if manages else (),
        "invitation_form": form,
        "link": link,
        "used": storage.used(team),
        "room": settings.TEAM_STORAGE_BYTES,
        "days": services.INVITATION_DAYS,
        "name_form": TeamNameForm(initial={"name": team.name}),
    }
    return render(request, "teams/team.html", context)


@require_POST
def rename(request: HttpRequest, slug: str) -> HttpResponse:
    team, form = _team(request, slug), TeamNameForm(request.POST)
    with refusal_shown(request, "The team is renamed."):
        services.rename_team(team, cleaned(form)["name"], by=caller(request))
    return redirect("team", slug)


@require_POST
def set_role(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    member, form = get_object_or_404(services.members(_team(request, slug)), pk=pk), RoleForm(request.POST)
    with refusal_shown(request, f"The role of {member} is changed."):
        services.set_role(member, cleaned(form)["role"], by=caller(request))
    return redirect("team", slug)


@require_POST
def remove(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    member = get_object_or_404(services.members(_team(request, slug)), pk=pk)
    with refusal_shown(request, f"{member} is no longer in {member.team}."):
        services.remove_member(member, by=caller(request))
    return redirect("team", slug) if has_role(request.user, member.team, Role.VIEWER) else redirect("teams")


@require_POST
def withdraw(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    invitation = get_object_or_404(services.open_invitations(_team(request, slug), by=caller(request)), pk=pk)
    with refusal_shown(request, "The link no longer works."):
        services.withdraw_invitation(invitation, by=caller(request))
    return redirect("team", slug)


def audit(request: HttpRequest, slug: str) -> HttpResponse:
    team = _team(request, slug)
    entries = services.audit_trail(team, by=caller(request))
    if words := request.GET.get("search", "").strip():
        entries = entries.filter(
            Q(action__icontains=words) | Q(target__icontains=words) | Q(created_by__username__iexact=words)
        )
    page = Paginator(entries, 100).get_page(request.GET.get("page"))
    return render(request, "teams/audit.html", {"team": team, "page": page})


@never_cache
@login_not_required
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    """Join with the account that is signed in, or with a new one. The link is the only way to sign up."""
    try:
        invitation = services.find_invitation(key)
    except Http404:
        return render(request, "teams/join.html", status=404)
    form = JoinForm(request.POST if request.method == "POST" else None)
    if request.method == "POST" and request.user.is_authenticated:
        services.accept_invitation(invitation, caller(request))
        return redirect("team", invitation.team.slug)
    if form.is_valid():
        with transaction.atomic():
            services.accept_invitation(invitation, user := form.save())
        return perform_login(request, user)
    return render(request, "teams/join.html", {"invitation": invitation, "form": form})


urlpatterns = [
    path("teams/", teams, name="teams"),
    path("teams/<slug:slug>/", team, name="team"),
    path("teams/<slug:slug>/rename/", rename, name="team-rename"),
    path("teams/<slug:slug>/audit/", audit, name="team-audit"),
    path("teams/<slug:slug>/members/<int:pk>/role/", set_role, name="member-role"),
    path("teams/<slug:slug>/members/<int:pk>/remove/", remove, name="member-remove"),
    path("teams/<slug:slug>/invitations/<int:pk>/withdraw/", withdraw, name="invitation-withdraw"),
    path("join/<str:key>/", invitation, name="invitation"),
]
