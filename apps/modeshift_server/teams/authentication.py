"""API sign-in by token, and the limits that a token carries."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from modeshift_server.teams.models import Token, User
from modeshift_server.teams.tokens import use_token


class TokenAuthentication(BaseAuthentication):
    """`Authorization: Bearer SECRET`.

    A token's limits are checked here, so that no view can drop them by choosing its own permission classes. A view
    lists in `read_only_actions` those of its POST actions that change nothing, and admits the tokens tied to one thing
    by returning that thing's scope from `token_scope()`.
    """

    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() not in ("bearer", "token"):
            return None
        token = use_token(secret.strip())
        if token is None:
            raise AuthenticationFailed("This token is unknown, revoked or expired.")

        view = (request.parser_context or {})["view"]
        reads = request.method in SAFE_METHODS or getattr(view, "action", "") in getattr(view, "read_only_actions", ())
        if token.read_only and not reads:
            raise PermissionDenied("This token is read-only.")
        if token.scope and not (hasattr(view, "token_scope") and view.token_scope() == token.scope):
            raise PermissionDenied(f"This token is only for {token.scope}.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
