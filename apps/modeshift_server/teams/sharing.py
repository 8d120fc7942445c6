"""Opening a dataset or a model to other teams."""

from typing import Any, Self

from django.core.exceptions import PermissionDenied
from django.db import models, transaction
from django.db.models import Q

from modeshift.errors import InputError
from modeshift_server.teams.access import audit, require_role, role_in
from modeshift_server.teams.models import Role, Team, TeamOwned, TeamOwnedQuerySet, User, Visitor, team_ids
from modeshift_server.teams.rows import lock

Teams = models.QuerySet | list[Any]


class ShareQuerySet(TeamOwnedQuerySet):
    def held_by(self, teams: Teams) -> Self:
        return self.filter(Q(recipient__in=teams) | Q(recipient=None))


class Share(TeamOwned):
    """Opens its subject to another team or, with no recipient, to everyone."""

    subject: Any
    """A foreign key, named `shares` from the other side."""
    recipient = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")

    objects = ShareQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        abstract = True
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["subject", "recipient"], name="one_%(class)s_a_team"),
            models.UniqueConstraint(fields=["subject"], condition=Q(recipient=None), name="one_public_%(class)s"),
        ]

    def __str__(self) -> str:
        return self.recipient.name if self.recipient else "everyone"

    def settle_terms(self) -> dict[str, Any]:
        """Check what the share allows beyond looking, and return that for the record."""
        return {}


class SharedQuerySet(TeamOwnedQuerySet):
    """Rows that shares can open."""

    def shared_with(self, teams: Teams, **terms: Any) -> Q:
        raise NotImplementedError

    def visible_to(self, user: Visitor, **terms: Any) -> Self:
        return self._open_to(team_ids(user), terms) if user.is_active else self.none()

    def usable_by(self, team: Team, **terms: Any) -> Self:
        """What `team` may build on. A user who is in two teams may not carry one's things into the other."""
        return self._open_to([team.pk], terms)

    def _open_to(self, teams: Teams, terms: dict[str, Any]) -> Self:
        return self.filter(Q(team__in=teams) | self.shared_with(teams, **terms))


@transaction.atomic
def share(subject: Any, slug: str | None, *, by: User, **terms: Any) -> Share:
    """Share with the team of that slug, or with everyone if it is None, in place of any earlier terms."""
    require_owner(subject, by, Role.ADMIN)
    recipient = _find_recipient(slug, subject.team)
    earlier = lock(subject).shares.filter(recipient=recipient).values_list("pk", flat=True).first()
    granted = subject.shares.model(pk=earlier, subject=subject, recipient=recipient, **terms)
    granted.team, granted.created_by = subject.team, by
    _record("share", granted, by, **granted.settle_terms())
    granted.save()
    return granted


@transaction.atomic
def unshare(granted: Share, *, by: User) -> None:
    require_owner(granted.subject, by, Role.ADMIN)
    _record("unshare", granted, by)
    granted.delete()


def require_owner(subject: Any, user: Visitor, role: Role) -> None:
    """Like `require_role`, but someone who can see the subject through a share is told why not."""
    if role_in(user, subject.team) is None and type(subject).objects.visible_to(user).filter(pk=subject.pk).exists():
        raise PermissionDenied(f"This {subject._meta.verbose_name} is only shared with you; {subject.team} owns it.")
    require_role(user, subject.team, role)


def require_usable(row: Any, team: Team) -> None:
    if not type(row).objects.usable_by(team).filter(pk=row.pk).exists():
        raise InputError(f"'{row}' belongs to {row.team}, and is not shared with {team}.")


def _find_recipient(slug: str | None, owner: Team) -> Team | None:
    if slug is None:
        return None
    recipient = Team.objects.filter(slug=slug.lower()).first()
    if recipient is None:
        raise InputError(f"There is no team '{slug}'. Ask that team for the short name on its team page.")
    if recipient == owner:
        raise InputError(f"{owner} owns this already.")
    return recipient


def _record(action: str, granted: Share, by: User, **terms: Any) -> None:
    subject = granted.subject
    audit(granted.team, by, f"{subject._meta.verbose_name}.{action}", subject, recipient=str(granted), **terms)
