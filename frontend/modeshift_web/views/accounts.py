"""Signing in and out."""

from allauth.account import views as allauth
from django.urls import path

urlpatterns = [
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
]
