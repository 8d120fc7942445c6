"""Teams, their members, and invitations. Changes lock the team, so that two admins cannot remove each other at once."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.text import slugify

from modeshift.errors import InputError
from modeshift_server.teams.access import audit, require_operator, require_role
from modeshift_server.teams.keys import digest, new_key
from modeshift_server.teams.models import AuditEntry, Invitation, Membership, Role, Team, User
from modeshift_server.teams.rows import lock

INVITATION_DAYS = 7


@transaction.atomic
def create_team(name: str, *, by: User, slug: str = "") -> Team:
    """Only operators make teams: each team gets a share of the workers, and can invite people to the site."""
    require_operator(by)
    slug = (slug or slugify(name)[:50]).lower()
    if not slug:
        raise InputError("Give the team a short name of Latin letters or digits, for addresses.")
    team, created = Team.objects.get_or_create(slug=slug, defaults={"name": name})
    if not created:
        raise InputError(f"The short name {slug!r} is taken; choose another.")
    audit(team, by, "team.create", team)
    admit(by, team, Role.ADMIN, by=by)
    return team


@transaction.atomic
def rename_team(team: Team, name: str, *, by: User) -> None:
    require_role(by, team, Role.ADMIN)
    audit(team, by, "team.rename", team, name=name)
    team.name = name
    team.save(update_fields=["name"])


def members(team: Team) -> QuerySet[Membership]:
    return Membership.objects.filter(team=team).select_related("user")


def admit(user: User, team: Team, role: Role, *, by: User | None) -> None:
    """Make the user a member with at least this role. The caller has checked that they may be."""
    held, created = Membership.objects.get_or_create(user=user, team=team, defaults={"role": role, "created_by": by})
    if created or held.role not in role.and_above():
        Membership.objects.filter(pk=held.pk).update(role=role)
        audit(team, by, "member.add", user, role=role)


@transaction.atomic
def set_role(member: Membership, role: Role, *, by: User) -> None:
    lock(member.team)
    require_role(by, member.team, Role.ADMIN)
    if role != Role.ADMIN:
        step_down(member)
    audit(member.team, by, "member.role", member, role=role, was=member.role)
    Membership.objects.filter(pk=member.pk).update(role=role)
    member.role = role


@transaction.atomic
def remove_member(member: Membership, *, by: User) -> None:
    """End a membership, and with it all access: sessions and tokens hold no rights of their own. Anyone may leave."""
    lock(member.team)
    require_role(by, member.team, Role.VIEWER if member.user_id == by.pk else Role.ADMIN)
    step_down(member)
    audit(member.team, by, "member.remove", member)
    member.delete()


def step_down(member: Membership) -> None:
    """Refuse if this is the team's last admin. Otherwise withdraw their invitations, which could let them back in."""
    lock(member.team)
    admins = members(member.team).filter(role=Role.ADMIN, user__is_active=True)
    if list(admins) == [member]:
        raise InputError(f"{member.user} is the last admin of {member.team}. Make someone else an admin first.")
    Invitation.objects.filter(team=member.team, created_by=member.user).delete()


@transaction.atomic
def invite(team: Team, role: Role, *, by: User, note: str = "") -> tuple[Invitation, str]:
    """Return the invitation and the key for its link, which cannot be recovered later."""
    lock(team)
    require_role(by, team, Role.ADMIN)
    key = new_key()
    expires = timezone.now() + timedelta(days=INVITATION_DAYS)
    invitation = Invitation.objects.create(
        team=team, created_by=by, role=role, note=note, digest=digest(key), expires=expires
    )
    audit(team, by, "invitation.create", invitation, role=role)
    return invitation, key


def open_invitations(team: Team, *, by: User) -> QuerySet[Invitation]:
    require_role(by, team, Role.ADMIN)
    return Invitation.objects.filter(team=team, expires__gt=timezone.now()).select_related("created_by")


@transaction.atomic
def withdraw_invitation(invitation: Invitation, *, by: User) -> None:
    require_role(by, invitation.team, Role.ADMIN)
    audit(invitation.team, by, "invitation.withdraw", invitation)
    invitation.delete()


def find_invitation(key: str) -> Invitation:
    return get_object_or_404(Invitation, digest=digest(key), expires__gt=timezone.now())


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    used_up, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not used_up:  # Someone else was quicker.
        raise Http404("This invitation has been used.")
    admit(user, invitation.team, Role(invitation.role), by=invitation.created_by)


def audit_trail(team: Team, *, by: User) -> QuerySet[AuditEntry]:
    require_role(by, team, Role.ADMIN)
    return AuditEntry.objects.filter(team=team).prefetch_related("created_by")
