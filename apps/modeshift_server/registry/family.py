"""A model's family tree."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Q

from modeshift_server.registry.models import ModelVersion, RegisteredModel
from modeshift_server.teams.models import Visitor

MAX_RELATIVES = 300


class Relative(NamedTuple):
    version: ModelVersion
    depth: int
    """Generations below the oldest ancestor in the tree."""


def family(model: RegisteredModel, user: Visitor) -> list[Relative]:
    """The newest of a model's versions, and of their parents and children that the user may see; parents first."""
    related = Q(model=model) | Q(parent__model=model) | Q(pk__in=model.versions.values("parent"))
    newest = ModelVersion.objects.visible_to(user).filter(related).select_related("model", "mode", "team")
    versions = {version.pk: version for version in newest[:MAX_RELATIVES]}
    children = defaultdict(list)
    for version in versions.values():
        children[version.parent_id if version.parent_id in versions else None].append(version)
    tree, waiting = [], [Relative(version, 0) for version in children[None]]
    while waiting:
        tree.append(relative := waiting.pop())
        waiting += [Relative(child, relative.depth + 1) for child in children[relative.version.pk]]
    return tree
