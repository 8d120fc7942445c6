"""Schemathesis on our own schema, against a real server: no request may end in a server error."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.fits import upload
from tests.servers import Server

pytestmark = pytest.mark.slow

EXAMPLES = 15

# Generated ids and names rarely exist, so most requests get these instead, and reach the code behind the look-up.
REAL = {
    **dict.fromkeys(["id", "job", "dataset", "version", "model", "mode", "parent"], 1),
    **dict.fromkeys(["team", "slug"], "main"),
    **dict.fromkeys(["column", "signal"], "u"),
    **dict.fromkeys(["modes", "models", "test_modes", "test_datasets"], ()),
    "recipient": "other",
    "reference": "main/plant@1",
    "plugin": "arx",
    "datasets": [1],
    "inputs": ["u"],
    "outputs": ["y"],
}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as running:
        client = running.client("admin")
        version = upload(client)
        order = {"plugin": "arx", "datasets": [version], "inputs": ["u"], "outputs": ["y"], "name": "plant"}
        running.finished(client.post("runs/", json=order).json()["id"])
        approval = {"version": 1, "alias": "production", "reason": "Checked."}
        for path, body in [
            ("modes/", {"name": "All", "parts": [{"version": version}]}),
            ("aliases/", approval),
            ("alias-requests/", approval | {"alias": "staging"}),
            ("streams/", {"name": "Live", "version": 1}),
        ]:
            assert (answer := client.post(path, json=body)).is_success, answer.text
        yield running


def make_real(values):
    if isinstance(values, dict):
        values.update({key: REAL[key] for key in values.keys() & REAL.keys()})


def server_errors(operation, token):
    errors = []
    modes = schemathesis.GenerationMode

    @settings(
        max_examples=EXAMPLES if operation.body or operation.query else 3,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in modes)), st.integers(0, 3))
    def send(case, spoilt):
        if spoilt != 3:
            make_real(case.path_parameters)
            make_real(case.body)
        answer = case.call(headers={"Authorization": f"Bearer {token}"}, timeout=120)
        if answer.status_code >= 500:
            errors.append(f"{operation.label}: {case.path_parameters} {case.query} {case.body!r:.500}")

    send()
    return errors[:2]


def test_no_generated_request_ends_in_a_server_error(server):
    schema = schemathesis.openapi.from_url(f"{server.url}/api/schema/")
    schema.validate()
    operations = [result.ok() for result in schema.get_all_operations()]
    # What removes rows goes late, and what can end the caller's own access last.
    operations.sort(key=lambda each: ("members" in each.path or "tokens" in each.path, each.method.lower() == "delete"))

    errors = [error for operation in operations for error in server_errors(operation, server.tokens["admin"])]
    assert not errors, "\n".join([*errors, server.log[-20_000:]])
