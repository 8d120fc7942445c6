"""Opening a model to other teams."""

from django.db import transaction

from modeshift.errors import InputError
from modeshift_server.datasets.services import find_recipient
from modeshift_server.registry.access import require_owner
from modeshift_server.registry.models import ModelShare, RegisteredModel
from modeshift_server.teams.access import audit
from modeshift_server.teams.models import Role, User


@transaction.atomic
def share(
    model: RegisteredModel, slug: str | None, *, by: User, download: bool = False, include_rows: bool = False
) -> ModelShare:
    """Share with the team of that slug, or with everyone if it is None, in place of any earlier terms.

    Without `include_rows`, a later version that holds training rows can be run but not downloaded.
    """
    require_owner(model, by, Role.ADMIN)
    recipient = find_recipient(slug, model.team)
    if download and not include_rows and (holder := model.versions.filter(contains_rows=True).first()):
        raise InputError(
            f"The file of '{holder}' holds rows of its training data, which a download would give away. "
            "Confirm that they may be included, or share the model to view and run only."
        )
    terms = {"download": download, "include_rows": download and include_rows}
    granted, _ = model.shares.update_or_create(
        recipient=recipient, defaults={"team": model.team, "created_by": by, **terms}
    )
    audit(model.team, by, "model.share", model, recipient=str(granted), **terms)
    return granted


@transaction.atomic
def unshare(granted: ModelShare, *, by: User) -> None:
    require_owner(granted.model, by, Role.ADMIN)
    audit(granted.team, by, "model.unshare", granted.model, recipient=str(granted))
    granted.delete()
