"""Fetching what the registry's pages show, among what the user may see."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from modeshift_server.registry.models import ModelVersion, RegisteredModel
from modeshift_server.teams.access import caller, role_in
from modeshift_server.teams.models import Role, Team


def visible_model(request: HttpRequest, pk: int) -> RegisteredModel:
    return get_object_or_404(RegisteredModel.objects.visible_to(request.user).select_related("team"), pk=pk)


def visible_version(request: HttpRequest, pk: int) -> ModelVersion:
    return get_object_or_404(ModelVersion.objects.visible_to(request.user).for_list(), pk=pk)


def rights(request: HttpRequest, team: Team) -> dict[str, Any]:
    """What a page offers. The services decide what is allowed."""
    role = role_in(request.user, team)
    return {
        "is_member": role is not None,
        "can_edit": role in Role.EDITOR.and_above(),
        "is_admin": role == Role.ADMIN,
        "can_run": caller(request).teams(Role.EDITOR).exists(),
    }
