"""/api/v1/me/, tokens/ and teams/. Tokens are not made here, so that a stolen one cannot renew itself."""

from functools import cached_property

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins
from rest_framework.generics import RetrieveAPIView
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer
from rest_framework.viewsets import GenericViewSet, ReadOnlyModelViewSet

from modeshift.errors import InputError
from modeshift_server.api.views import NO_PUT
from modeshift_server.teams import serializers, services, tokens
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import AuditEntry, Invitation, Membership, Role, Team, Token, User


class MeView(RetrieveAPIView):
    """Who is calling, and their role in each team."""

    serializer_class = serializers.MeSerializer

    def get_object(self) -> User:
        return caller(self.request)


class TokenViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, GenericViewSet):
    """The caller's own tokens. Deleting one revokes it."""

    queryset = Token.objects.none()
    serializer_class = serializers.TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return caller(self.request).tokens.all()

    def perform_destroy(self, token: Token) -> None:
        tokens.revoke_token(token, by=caller(self.request))


class TeamViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, ReadOnlyModelViewSet):
    """The caller's teams. Operators make them, and admins rename them."""

    queryset = Team.objects.none()
    lookup_field = "slug"
    http_method_names = NO_PUT

    def get_queryset(self) -> QuerySet[Team]:
        return caller(self.request).teams()

    def get_serializer_class(self) -> type[BaseSerializer]:
        return serializers.TeamDetailSerializer if self.action == "retrieve" else serializers.TeamSerializer

    def perform_create(self, serializer: BaseSerializer) -> None:
        serializer.instance = services.create_team(**serializer.validated_data, by=caller(self.request))

    def perform_update(self, serializer: BaseSerializer) -> None:
        team = serializer.instance = self.get_object()
        if serializer.validated_data.get("slug", team.slug) != team.slug:
            raise InputError("A team's slug cannot change, since models are fetched by it.")
        services.rename_team(team, serializer.validated_data.get("name", team.name), by=caller(self.request))


@extend_schema(parameters=[OpenApiParameter("slug", str, "path")])
class WithinTeam(mixins.ListModelMixin, GenericViewSet):
    """A list below /teams/{slug}/."""

    http_method_names = NO_PUT

    @cached_property
    def team(self) -> Team:
        return get_object_or_404(caller(self.request).teams(), slug=self.kwargs["slug"])


class MemberViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, WithinTeam):
    """A team's members. Admins change roles and remove members; anyone but the last admin may leave."""

    queryset = Membership.objects.none()
    serializer_class = serializers.MemberSerializer

    def get_queryset(self) -> QuerySet[Membership]:
        return services.members(self.team).select_related("team")

    def perform_update(self, serializer: BaseSerializer) -> None:
        member = serializer.instance = self.get_object()
        services.set_role(member, Role(serializer.validated_data.get("role", member.role)), by=caller(self.request))

    def perform_destroy(self, member: Membership) -> None:
        services.remove_member(member, by=caller(self.request))


class InvitationViewSet(mixins.CreateModelMixin, mixins.DestroyModelMixin, WithinTeam):
    """A team's open invitations, for its admins."""

    queryset = Invitation.objects.none()

    def get_serializer_class(self) -> type[BaseSerializer]:
        return serializers.NewInvitationSerializer if self.action == "create" else serializers.InvitationSerializer

    def get_queryset(self) -> QuerySet[Invitation]:
        return services.open_invitations(self.team, by=caller(self.request))

    def perform_create(self, serializer: BaseSerializer) -> None:
        invitation, key = services.invite(self.team, **serializer.validated_data, by=caller(self.request))
        invitation.link = self.request.build_absolute_uri(reverse("invitation", args=[key]))  # type: ignore[attr-defined]
        serializer.instance = invitation

    def perform_destroy(self, invitation: Invitation) -> None:
        services.withdraw_invitation(invitation, by=caller(self.request))


class AuditViewSet(WithinTeam):
    """Who did what in a team, newest first, for its admins."""

    queryset = AuditEntry.objects.none()
    serializer_class = serializers.AuditEntrySerializer
    filterset_fields = ("action",)

    def get_queryset(self) -> QuerySet[AuditEntry]:
        return services.audit_trail(self.team, by=caller(self.request))


router = SimpleRouter()
router.register("tokens", TokenViewSet, basename="token")
router.register("teams", TeamViewSet, basename="team")
router.register(r"teams/(?P<slug>[^/.]+)/members", MemberViewSet, basename="member")
router.register(r"teams/(?P<slug>[^/.]+)/invitations", InvitationViewSet, basename="invitation")
router.register(r"teams/(?P<slug>[^/.]+)/audit", AuditViewSet, basename="audit")
urlpatterns = [path("me/", MeView.as_view(), name="me"), *router.urls]
