"""Walk every page and API operation in every role. A new route needs a rule in rules_api.py or rules_pages.py."""

import json
import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, resolve

from modeshift_server.registry.files import download
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams.models import Token, User
from tests.exports import as_upload, small_log
from tests.fitted import add_data, add_mode
from tests.people import member
from tests.web.access import rules_api, rules_pages
from tests.web.access.rule import ANYONE, OPERATOR, OTHERS, VIEWER
from tests.web.access.world import SECRETS, World, new_team

RULES = rules_api.RULES + rules_pages.RULES
MAY_READ = {
    **dict.fromkeys(VIEWER, SECRETS),
    **dict.fromkeys(("runner", "downloader"), ("team", "model", "mode")),
    "reader": ("team", "dataset"),
}
NO_SUCH_ID = 987_654


def routes(patterns):
    for pattern in patterns:
        yield from routes(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern]


def methods_of(view):
    """Of an API view. A page's rules say which of its buttons there are."""
    if not hasattr(view, "cls"):
        return set()
    offered = getattr(view, "actions", None) or [name for name in view.cls.http_method_names if hasattr(view.cls, name)]
    return {name.upper() for name in offered if name in view.cls.http_method_names} - {"HEAD", "OPTIONS"}


def test_every_route_has_a_rule():
    ruled = defaultdict(set)
    for rule in RULES:
        ruled[resolve(urlsplit(re.sub(r"{\w+}", "1", rule.address)).path).url_name, rule.in_api].add(rule.method)
    unruled = []
    for route in routes(get_resolver().url_patterns):
        known = ruled[route.name, bool(methods_of(route.callback)) and route.name not in ("schema", "api-docs")]
        if not known or methods_of(route.callback) - known:
            unruled.append(f"{route.name} {route.pattern} {methods_of(route.callback) - known}")
    assert unruled == []


def test_with_no_sign_in_only_the_sign_in_pages_static_files_the_probe_and_the_schema_answer(browse):
    assert {rule.address.split("/")[1] for rule in RULES if "stranger" in rule.allowed} == {"accounts", "join", "api"}
    assert [rule.address for rule in rules_api.RULES if "stranger" in rule.allowed] == ["/api/schema/"]
    for address in ("/accounts/login/", "/static/modeshift/site.css", "/static/plotly/plotly.min.js", "/healthz"):
        assert browse().head(address).status_code == 200
    for address in ("/accounts/signup/", "/accounts/password/reset/", "/join/guess/", "/admin/", "/media/"):
        assert browse().get(address).status_code == 404


class Answer(NamedTuple):
    status: int
    text: str
    wrote: bool
    location: str


class Walk:
    def __init__(self, api, browse):
        self.ours, self.theirs = World("ours"), World("theirs")
        self.ours.queue_job()
        self.theirs.queue_job()
        operator = member("operator", new_team("operators"), "admin")
        User.objects.filter(pk=operator.pk).update(is_superuser=True)
        users = self.ours.users | {"operator": operator, "outsider": self.theirs.users["admin"], "stranger": None}
        admin = users["admin"]
        modes = {role: add_mode(users[role], "Own", add_data(users[role], "Own")) for role in OTHERS}
        self.own_data = {role: mode.parts.get().version_id for role, mode in modes.items()}
        self.browsers = {role: browse(user) for role, user in users.items()}
        self.callers = {role: api(user) for role, user in users.items()}
        self.callers["read-only"] = api(admin, read_only=True)
        self.callers["stream"] = api(admin, scope=f"stream:{self.ours.ids['stream']}")
        Token.objects.update(last_used="2100-01-01T00:00Z")  # So that using one writes nothing.
        model_file = download(ModelVersion.objects.get(pk=self.ours.ids["version"]), by=admin)[1]
        self.files = {"log.csv": small_log(), "model.msm": model_file}

    def send(self, rule, role, **swapped):
        """Make the request, and undo what it did."""
        ids = self.ours.ids | {"own_data": self.own_data.get(role, self.ours.ids["data"])}
        ids |= {"invitation_key": self.ours.invitation_key, **swapped}
        address, body = json.loads(re.sub(r"{(\w+)}", lambda m: str(ids[m[1]]), json.dumps([rule.address, rule.body])))
        files = {key: as_upload(self.files[body[key]], body[key]) for key in body.keys() & {"file", "files"}}
        client = (self.callers if rule.in_api else self.browsers)[role]
        options = {"format": "multipart"} if files and rule.in_api else {}
        client.raise_request_exception = False
        client.cookies.pop("messages", None)
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            response = getattr(client, rule.method.lower())(address, body | files or None, **options)
            text = repr(response.exc_info) if response.exc_info else response.getvalue().decode(errors="replace")
            text = text.replace(f"{ids['team']}/{ids['name']}'", "") if "{name}" in str(rule) else text  # An echo.
            wrote = any(re.match(r'(INSERT INTO|UPDATE|DELETE FROM) "(?!django_)', query["sql"]) for query in queries)
            transaction.set_rollback(True)
        connection.queries_log.clear()
        return Answer(response.status_code, text, wrote, response.get("Location", ""))

    def faults_by_role(self, rule):
        for role in sorted(ANYONE):
            answer = self.send(rule, role)
            if role in rule.allowed:
                right = answer.status < 400 and "login/?next=" not in answer.location
                right &= answer.wrote or rule.method == "GET" or rule.changes_nothing
            else:
                right = is_refusal(answer, rule, role) and not answer.wrote
            if not right:
                yield f"{role} gets {answer.status}, {answer.wrote=}: {answer.text[:200]!r}"
            names_team = role in rule.allowed and (rule.allowed == OPERATOR or rule.address.startswith("/join/"))
            hidden = set(SECRETS) - set(MAY_READ.get(role, ["team"] if names_team else []))
            if leaked := self.ours.secrets_in(answer.text, hidden):
                yield f"{role} sees the name of our {leaked}"

    def faults_of_tokens(self, rule):
        opens = {"read-only": rule.method == "GET" or rule.changes_nothing, "stream": rule.for_stream_token}
        for token, should in opens.items():
            answer = self.send(rule, token)
            if (answer.status < 400) != (should and "admin" in rule.allowed) or (answer.wrote and not should):
                yield f"the {token} token gets {answer.status}"

    def faults_with_foreign_ids(self, rule):
        """Our admin swaps each id in turn for another team's, which must do as little as one that does not exist."""
        for key in set(re.findall(r"{(\w+)}", str(rule))) & self.theirs.ids.keys() - {"name"}:
            foreign = self.send(rule, "admin", **{key: self.theirs.ids[key]})
            unknown = self.send(rule, "admin", **{key: NO_SUCH_ID})
            if foreign.wrote or foreign.status >= 500 or self.theirs.secrets_in(foreign.text):
                yield f"a foreign {key} gets {foreign.status}, {foreign.wrote=}, {self.theirs.secrets_in(foreign.text)}"
            if foreign.status != unknown.status:
                yield f"a foreign {key} gets {foreign.status}, but an unknown one {unknown.status}"


def is_refusal(answer, rule, role):
    if role == "stranger":
        return answer.location.startswith("/accounts/login/") or answer.status == 401
    if role in VIEWER or rule.allowed == OPERATOR:
        return answer.status == 403 or (answer.status == 404 and "{token}" in rule.address)
    if not rule.in_api and answer.status == 200:  # A form shows a foreign id as an invalid choice.
        return rule.method == "POST" and "{team_id}" in str(rule.body)
    return answer.status in ((404,) if role in ("outsider", "operator") else (403, 404))


@pytest.mark.slow
@pytest.mark.usefixtures("_own_files")
def test_every_route_keeps_its_rule(api, browse):
    walk, faults = Walk(api, browse), []
    for rule in RULES:
        found = [*walk.faults_by_role(rule), *walk.faults_with_foreign_ids(rule)]
        faults += [f"{rule}: {fault}" for fault in (*found, *(walk.faults_of_tokens(rule) if rule.in_api else ()))]
    assert not faults, "\n".join(faults)
