"""Schemathesis on our own schema, against a real server: no request may end in a server error."""

from itertools import count

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.fits import plant_csv, upload
from tests.fitted import plant_model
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
STEPS = count()
NUMBERS = st.one_of(st.floats(-10, 10), st.floats(allow_nan=False, allow_infinity=False), st.none())
ROWS = st.lists(st.tuples(NUMBERS, NUMBERS), max_size=30).map(lambda rows: [(1.0, 0.5)] * 10 + rows)


def columns(rows):
    return {name: list(values) for name, values in zip("uy", zip(*rows, strict=True), strict=True)}


def csv(rows):
    return plant_csv(20) + "".join(f"\n{u or ''},{y or ''}" for u, y in rows).encode()


def predicting(rows):
    return {"columns": columns(rows), "file": None, "units": None}


def sampling(rows):
    samples = [{"step": next(STEPS), "values": {"u": u, "y": y}} for u, y in rows]
    return {"samples": samples, "step": None, "time": None, "values": None}


# Nor is a generated body ever a readable file, or rows with the model's names. None takes a field out.
PAYLOADS = {
    "POST /api/v1/datasets/": lambda rows: {"file": csv(rows), "recipe": None},
    "POST /api/v1/streams/{id}/samples/": sampling,
    "POST /api/v1/versions/": lambda rows: {"file": plant_model().to_bytes()},
    "POST /api/v1/versions/{id}/predict/": predicting,
    "POST /api/v1/predict/": lambda rows: predicting(rows) | {"reference": REAL["reference"], "mode": None},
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


def make_readable(case, payload):
    generated = case.body if isinstance(case.body, dict) else {}
    case.body = {key: value for key, value in (generated | payload).items() if payload.get(key, "") is not None}
    case.media_type = "multipart/form-data" if "file" in case.body else "application/json"


def walk(operation, token):
    """Each generated request, with the status of its answer."""
    answers = []
    modes = schemathesis.GenerationMode
    examples = 4 * EXAMPLES if operation.label in PAYLOADS else EXAMPLES if operation.body or operation.query else 3

    @settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in modes)), st.integers(0, 3), ROWS)
    def send(case, spoilt, rows):
        if spoilt != 3:
            make_real(case.path_parameters)
            make_real(case.body)
            if operation.label in PAYLOADS:
                make_readable(case, PAYLOADS[operation.label](rows))
        answer = case.call(headers={"Authorization": f"Bearer {token}"}, timeout=120)
        answers.append(
            (answer.status_code, f"{case.path_parameters} {case.query} {case.body!r:.500} {answer.content[:200]}")
        )

    send()
    return answers


def test_no_generated_request_ends_in_a_server_error(server):
    schema = schemathesis.openapi.from_url(f"{server.url}/api/schema/")
    schema.validate()
    operations = [result.ok() for result in schema.get_all_operations()]
    # What renames, archives or removes rows goes late, and what can end the caller's own access last.
    late = {"patch": 1, "delete": 2}
    operations.sort(
        key=lambda each: ("members" in each.path or "tokens" in each.path, late.get(each.method.lower(), 0))
    )

    answers = {operation.label: walk(operation, server.tokens["admin"]) for operation in operations}
    errors = [f"{label}: {sent}" for label in answers for status, sent in answers[label] if status >= 500]
    assert not errors, "\n".join([*errors[:20], server.log[-20_000:]])
    for label in PAYLOADS:
        assert min(answers[label])[0] < 300, (label, answers[label])
