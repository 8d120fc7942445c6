"""Who is who, and the base of every row that a team owns."""

from __future__ import annotations

from typing import Self

from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"

    def and_above(self) -> list[Role]:
        roles = list(Role)
        return roles[roles.index(self) :]


class User(AbstractUser):
    """A person. Superusers are the site's operators; that alone lets them into no team."""

    def teams(self, role: Role = Role.VIEWER) -> models.QuerySet[Team]:
        """The teams in which this user has at least `role`."""
        return Team.objects.visible_to(self, role)


Visitor = User | AnonymousUser


def team_ids(user: Visitor, role: Role = Role.VIEWER) -> models.QuerySet:
    """A subquery for the ids of the teams in which `user` has at least `role`."""
    held = Membership.objects.filter(user=user.pk, role__in=role.and_above())
    return (held if user.is_active else held.none()).values("team")


class TeamQuerySet(models.QuerySet["Team"]):
    def visible_to(self, user: Visitor, role: Role = Role.VIEWER) -> Self:
        return self.filter(pk__in=team_ids(user, role))


class Team(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(unique=True, help_text="The team's name in addresses, as in team/model@production.")
    created = models.DateTimeField(default=timezone.now, editable=False)

    objects = TeamQuerySet.as_manager()

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name


class TeamOwnedQuerySet(models.QuerySet):
    def visible_to(self, user: Visitor) -> Self:
        """The rows of the user's teams. Fetch through this, so that an outsider gets 404."""
        return self.filter(team__in=team_ids(user))


class TeamOwned(models.Model):
    """A row that belongs to one team."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now, editable=False)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, editable=False, related_name="+")

    objects = TeamOwnedQuerySet.as_manager()

    class Meta:
        abstract = True


class Membership(TeamOwned):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        ordering = ["user__username", "id"]
        constraints = [models.UniqueConstraint(fields=["user", "team"], name="one_role_in_a_team")]

    def __str__(self) -> str:
        return str(self.user)


class Invitation(TeamOwned):
    """A link that lets one person join, once. Only its hash is kept."""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=100, blank=True, help_text="Who the link is for.")
    expires = models.DateTimeField(editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.note or f"a new {self.role}"


class Token(models.Model):
    """An API token. It acts as its user, at most, and only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    read_only = models.BooleanField(default=False)
    scope = models.CharField(max_length=100, blank=True, help_text="The one thing that it opens, such as stream:12.")
    created = models.DateTimeField(default=timezone.now, editable=False)
    expires = models.DateTimeField(editable=False)
    last_used = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def expired(self) -> bool:
        return self.expires <= timezone.now()


class AuditEntry(TeamOwned):
    """Who did what, and when. The target is kept as text, so the entry outlives it."""

    action = models.CharField(max_length=50)
    target = models.TextField()
    details = models.JSONField(default=dict)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["team", "-id"])]

    def __str__(self) -> str:
        return f"{self.action} {self.target}"
