"""What can be run."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from modeshift.core.discovery import catalogue, package_of
from modeshift.core.plugin import Plugin


class PluginSerializer(serializers.Serializer):
    id = serializers.CharField()
    available = serializers.BooleanField()
    reason = serializers.CharField(required=False, help_text="Why it is unavailable.")
    package = serializers.DictField(child=serializers.CharField())
    title = serializers.CharField(required=False)
    description = serializers.CharField(required=False)
    role = serializers.CharField(required=False)
    needs = serializers.DictField(required=False)
    params = serializers.DictField(required=False, help_text="The JSON Schema of its parameters.")


class PluginViewSet(ViewSet):
    lookup_value_regex = "[^/]+"

    @extend_schema(responses=PluginSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Every installed plugin, best choice first, and then those that failed to load."""
        found = catalogue()
        return Response([_describe(id) for id in (*found.available, *found.unavailable)])

    @extend_schema(responses=PluginSerializer, parameters=[OpenApiParameter("id", str, "path")])
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(_describe(pk))


def _describe(id: str) -> dict[str, Any]:
    available, unavailable = catalogue()
    if id not in available and id not in unavailable:
        raise NotFound(f"There is no plugin '{id}'.")
    details = _details(available[id]) if id in available else {"reason": unavailable[id]}
    return {"id": id, "available": id in available, "package": package_of(id), **details}


def _details(plugin: Plugin) -> dict[str, Any]:
    schema = plugin.params.model_json_schema()
    schema["properties"] = {name: schema["properties"][name] for name in plugin.params.settings()}
    return {
        "title": plugin.title,
        "description": plugin.description,
        "role": plugin.role,
        "needs": asdict(plugin.needs),
        "params": schema,
    }
