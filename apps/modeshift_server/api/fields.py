"""Serializer fields: ids among the rows that the caller may see, and collections of limited size."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.fields import empty

from modeshift_server.teams.models import Role, Team


class _Scoped(serializers.RelatedField):
    """Another team's row gets the same 404 as one that does not exist."""

    def get_queryset(self) -> QuerySet:
        rows: Any = super().get_queryset()
        return rows.visible_to(self.context["request"].user)

    def fail(self, key: str, **kwargs: Any) -> Any:
        if key == "does_not_exist":
            raise NotFound(f"Not found: {self.field_name or self.parent.field_name}.")
        super().fail(key, **kwargs)


class ScopedField(_Scoped, serializers.PrimaryKeyRelatedField):
    """The id of a row whose queryset has `visible_to(user)`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(pk_field=serializers.IntegerField(), **kwargs)


class TeamField(_Scoped, serializers.SlugRelatedField):
    """A team, by its slug. A caller who can edit in only one team may leave it out."""

    def __init__(self, **kwargs: Any) -> None:
        if not kwargs.get("read_only"):
            kwargs = {"queryset": Team.objects.all(), "required": False, **kwargs}
        super().__init__(slug_field="slug", **kwargs)

    def run_validation(self, data: Any = empty) -> Any:
        if data not in (empty, None, "") or self.root.partial:
            return super().run_validation(data)
        user = self.context["request"].user
        teams = list(user.teams(Role.EDITOR)) or list(user.teams())
        if len(teams) != 1:
            raise serializers.ValidationError(f"Name one of your teams: {', '.join(t.slug for t in teams) or 'none'}.")
        return teams[0]

    def to_internal_value(self, data: Any) -> Team:
        return super().to_internal_value(serializers.SlugField().run_validation(data))


class _Bounded(serializers.Field):
    """Counts before it checks each item. DRF's own `max_length` does so after, at a query an id."""

    def __init__(self, *, most: int, **kwargs: Any) -> None:
        self.most = most
        super().__init__(**kwargs)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list | dict) and len(data) > self.most:
            raise serializers.ValidationError(f"Give at most {self.most:,}; got {len(data):,}.")
        return super().to_internal_value(data)


class BoundedList(_Bounded, serializers.ListField):
    def __init__(self, *, most: int, **kwargs: Any) -> None:
        super().__init__(most=most, max_length=most, **kwargs)  # For the schema.


class BoundedDict(_Bounded, serializers.DictField):
    pass


def name_of(source: str | None = None) -> serializers.CharField:
    """A related row as its name, or null."""
    return serializers.CharField(source=source, read_only=True, allow_null=True)
