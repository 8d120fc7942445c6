"""Small parts that the apps' views are made of."""

from typing import Any

from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.serializers import Serializer

NO_PUT = ["get", "post", "patch", "delete", "head", "options"]

gives_bytes = extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
gives_csv = extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})


def validated(serializer_class: type[Serializer], request: Request) -> dict[str, Any]:
    """The checked body of a request, or the query of one that has none."""
    given = request.query_params if request.method in ("GET", "HEAD") else request.data
    serializer = serializer_class(data=given, context={"request": request})
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def id_filter(field: str | None = None, **options: Any) -> filters.NumberFilter:
    return filters.NumberFilter(field, min_value=1, max_value=2**53, **options)


def attachment(name: str, file: Any, content_type: str = "application/octet-stream") -> FileResponse:
    name = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in name)
    return FileResponse(file, as_attachment=True, filename=name, content_type=content_type)
