"""Forms for teams, invitations, new accounts and tokens."""

from django import forms
from django.contrib.auth.forms import UserCreationForm

from modeshift_server.teams.models import Role, User
from modeshift_server.teams.tokens import DEFAULT_DAYS, MAX_DAYS


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What it is for, such as “notebook”.")
    days = forms.IntegerField(label="Lasts (days)", min_value=1, max_value=MAX_DAYS, initial=DEFAULT_DAYS)
    read_only = forms.BooleanField(
        label="Read-only: can look, download and predict, but change nothing", required=False
    )


class TeamNameForm(forms.Form):
    name = forms.CharField(max_length=100)


class NewTeamForm(TeamNameForm):
    slug = forms.SlugField(
        label="Short name", max_length=50, required=False, help_text="As in team/model@production. It cannot change."
    )


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.EDITOR)


class InvitationForm(RoleForm):
    note = forms.CharField(label="Who is it for?", max_length=100, required=False)


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ("username", "email")
        labels = {"email": "Email (optional)"}
        help_texts = {"username": ""}
