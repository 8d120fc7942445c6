"""What the calls for sharing datasets and models have in common."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets

from modeshift_server.teams import sharing
from modeshift_server.teams.access import caller


class ShareSerializer(serializers.ModelSerializer):
    recipient = serializers.CharField(
        source="recipient.slug", allow_null=True, help_text="A team's slug, or null for everyone on the server."
    )


class ShareViewSet(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    def get_queryset(self) -> QuerySet:
        shares: Any = super().get_queryset()
        return shares.visible_to(self.request.user).select_related("recipient")

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        given = dict(serializer.validated_data)
        serializer.instance = sharing.share(slug=given.pop("recipient")["slug"], by=caller(self.request), **given)

    def perform_destroy(self, share: sharing.Share) -> None:
        sharing.unshare(share, by=caller(self.request))
