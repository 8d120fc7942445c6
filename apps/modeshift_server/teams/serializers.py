"""Teams, members, invitations, tokens and the audit trail, as JSON."""

from django.conf import settings
from rest_framework import serializers

from modeshift_server.teams import storage
from modeshift_server.teams.models import AuditEntry, Invitation, Membership, Team, Token, User


class TeamSerializer(serializers.ModelSerializer):
    slug = serializers.SlugField(max_length=50, required=False, help_text="Set once. Default: from the name.")

    class Meta:
        model = Team
        fields: tuple[str, ...] = ("slug", "name", "created")


class TeamDetailSerializer(TeamSerializer):
    storage_used = serializers.SerializerMethodField(help_text="In bytes.")
    storage_limit = serializers.SerializerMethodField()

    class Meta(TeamSerializer.Meta):
        fields = (*TeamSerializer.Meta.fields, "storage_used", "storage_limit")

    def get_storage_used(self, team: Team) -> int:
        return storage.used(team)

    def get_storage_limit(self, team: Team) -> int:
        return settings.TEAM_STORAGE_BYTES


class MemberSerializer(serializers.ModelSerializer):
    team = serializers.CharField(source="team.slug", read_only=True)
    user = serializers.CharField(read_only=True)

    class Meta:
        model = Membership
        fields = ("id", "team", "user", "role", "created")


class MeSerializer(serializers.ModelSerializer):
    operator = serializers.BooleanField(source="is_superuser")
    memberships = MemberSerializer(many=True)

    class Meta:
        model = User
        fields = ("username", "email", "operator", "memberships")


class InvitationSerializer(serializers.ModelSerializer):
    created_by = serializers.CharField(read_only=True)

    class Meta:
        model = Invitation
        fields: tuple[str, ...] = ("id", "role", "note", "created", "created_by", "expires")


class NewInvitationSerializer(InvitationSerializer):
    link = serializers.CharField(read_only=True, help_text="Shown only now.")

    class Meta(InvitationSerializer.Meta):
        fields = (*InvitationSerializer.Meta.fields, "link")


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = Token
        fields = ("id", "name", "read_only", "scope", "created", "expires", "last_used")


class AuditEntrySerializer(serializers.ModelSerializer):
    created_by = serializers.CharField(allow_null=True)

    class Meta:
        model = AuditEntry
        fields = ("id", "created", "created_by", "action", "target", "details")
