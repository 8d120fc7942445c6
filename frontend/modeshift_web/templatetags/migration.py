"""The family tree."""

from typing import Any

from django import template

from modeshift_server.registry.family import family
from modeshift_server.registry.models import RegisteredModel
from modeshift_server.teams.models import Visitor

register = template.Library()

DEEPEST = 12
"""Later generations are indented no further."""


@register.simple_tag
def family_tree(model: RegisteredModel, user: Visitor) -> list[dict[str, Any]]:
    """Empty unless some version has a parent."""
    tree = family(model, user)
    if not any(version.parent_snapshot for version, _ in tree):
        return []
    return [{"version": version, "depth": depth, "indent": min(depth, DEEPEST)} for version, depth in tree]
