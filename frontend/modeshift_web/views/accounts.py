"""Signing in, passwords, and one's own account and tokens."""

from allauth.account import views as allauth
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from modeshift_server.teams import tokens
from modeshift_server.teams.access import caller
from modeshift_web.forms.teams import TokenForm


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, secret = caller(request), None
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        _, secret = tokens.create_token(user, **form.cleaned_data)
        form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": user.tokens.all()}
    return render(request, "account/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(caller(request).tokens, pk=pk)
    tokens.revoke_token(token, by=caller(request))
    messages.success(request, f"The token “{token}” is revoked.")
    return redirect("account")


@login_not_required
def password_chosen(request: HttpRequest) -> HttpResponse:
    return redirect("account_login")


urlpatterns = [
    path("account/", account, name="account"),
    path("account/tokens/<int:pk>/revoke/", revoke_token, name="token-revoke"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/reset/key/done/", password_chosen, name="account_reset_password_from_key_done"),
    re_path(
        r"^accounts/password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
]
if settings.SENDS_MAIL:
    urlpatterns += [
        path("accounts/password/reset/", allauth.password_reset, name="account_reset_password"),
        path(
            "accounts/password/reset/done/",
            login_not_required(allauth.password_reset_done),
            name="account_reset_password_done",
        ),
    ]
