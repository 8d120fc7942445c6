"""Who may call each operation of the API."""

from tests.web.access.rule import (
    ADMIN,
    ANY_EDITOR,
    ANYONE,
    DOWNLOADER,
    EDITOR,
    OPERATOR,
    READER,
    RUNNER,
    SIGNED_IN,
    VIEWER,
    Rule,
)

FIT = {"plugin": "arx", "inputs": ["u"], "outputs": ["y"]}
OURS = {"team": "{team}"}
ROWS = {"columns": {"u": [0, 1, 1]}}
WHY = {"reason": "Because"}
MOVE = {"version": "{version}", "mode": "{mode}", "alias": "trial", **WHY}
STRETCH = {"version": "{data}", "stretches": [[100, 160]]}


def api(method, path, allowed, body=None, **options):
    return Rule(f"{method} /api/v1/{path}", allowed, body or {}, **options)


def lists(path, *filters):
    """Anyone may list; what they get is checked for leaks."""
    return [api("GET", f"{path}?{query}", SIGNED_IN) for query in ("", *filters)]


RULES = [
    Rule("GET /api/schema/", ANYONE),
    Rule("GET /api/docs/", SIGNED_IN),
    # Teams
    api("GET", "me/", SIGNED_IN),
    *lists("tokens/"),
    api("DELETE", "tokens/{token}/", ADMIN),
    *lists("teams/"),
    api("POST", "teams/", OPERATOR, {"name": "New"}),
    api("GET", "teams/{team}/", VIEWER),
    api("PATCH", "teams/{team}/", ADMIN, {"name": "New"}),
    api("GET", "teams/{team}/members/", VIEWER),
    api("PATCH", "teams/{team}/members/{member}/", ADMIN, {"role": "admin"}),
    api("DELETE", "teams/{team}/members/{member}/", ADMIN),
    api("GET", "teams/{team}/invitations/", ADMIN),
    api("POST", "teams/{team}/invitations/", ADMIN, {"role": "admin"}),
    api("DELETE", "teams/{team}/invitations/{invitation}/", ADMIN),
    api("GET", "teams/{team}/audit/", ADMIN),
    # Jobs
    *lists("jobs/", "team={team}", "parent={batch}"),
    api("GET", "jobs/{fit}/", VIEWER),
    api("GET", "jobs/{fit}/log/", VIEWER),
    api("POST", "jobs/{waiting}/cancel/", EDITOR),
    *(api("DELETE", f"jobs/{{{job}}}/", EDITOR) for job in ("simulation", "batch")),
    # Datasets
    *lists("datasets/", "team={team}", "search=dataset"),
    api("POST", "datasets/", ANY_EDITOR, {"file": "log.csv"}),
    api("POST", "datasets/", EDITOR, {"file": "log.csv", **OURS}),
    api("GET", "datasets/{dataset}/", VIEWER | READER),
    api("PATCH", "datasets/{dataset}/", EDITOR, {"name": "New"}),
    api("DELETE", "datasets/{spare_dataset}/", EDITOR),
    api("GET", "datasets/{dataset}/original/", VIEWER | READER),
    api("POST", "datasets/{dataset}/reread/", EDITOR, {"recipe": {}}),
    *lists("dataset-versions/", "dataset={dataset}"),
    *(api("GET", f"dataset-versions/{{data}}/{part}", VIEWER | READER) for part in ("", "csv/", "parquet/")),
    *lists("dataset-shares/", "dataset={dataset}"),
    api("POST", "dataset-shares/", ADMIN, {"dataset": "{dataset}", "recipient": None}),
    api("DELETE", "dataset-shares/{dataset_share}/", ADMIN),
    # Modes
    *lists("modes/", "team={team}", "dataset={dataset}"),
    api("POST", "modes/", EDITOR | READER, {"name": "New", "parts": [STRETCH]}),
    api("POST", "modes/", EDITOR, {"name": "New", "parts": [STRETCH], **OURS}),
    api("POST", "modes/from-column/", EDITOR, {"version": "{log_data}", "column": "Grade", **OURS}),
    api("POST", "modes/from-rule/", EDITOR | READER, {"version": "{data}", "name": "New", "signal": "u", "below": 9}),
    *(api("GET", f"modes/{{mode}}/{part}", VIEWER) for part in ("", "csv/", "parquet/")),
    api("PATCH", "modes/{spare_mode}/", EDITOR, {"name": "New"}),
    api("PATCH", "modes/{mode}/", ADMIN, {"name": "New"}),  # It has aliases, so programs ask for it by name.
    api("DELETE", "modes/{spare_mode}/", EDITOR),
    api("POST", "modes/{mode}/add/", EDITOR, STRETCH),
    api("POST", "modes/{mode}/cut/", EDITOR, STRETCH),
    api("POST", "modes/{log_mode}/move/", EDITOR, {"version": "{log_data_2}"}),
    # Models
    *lists("models/", "team={team}", "mode={mode}", "search=model"),
    api("GET", "models/{model}/", VIEWER | RUNNER),
    api("PATCH", "models/{model}/", EDITOR, {"description": "New"}),
    api("PATCH", "models/{model}/", ADMIN, {"name": "New"}),  # It has aliases, so programs fetch it by name.
    api("DELETE", "models/{spare_model}/", EDITOR),
    *lists("versions/", "model={model}", "mode={mode}"),
    api("POST", "versions/", ANY_EDITOR, {"file": "model.msm"}),
    api("POST", "versions/", EDITOR | DOWNLOADER, {"file": "model.msm", "parent": "{version}"}),
    api("POST", "versions/", EDITOR, {"file": "model.msm", "mode": "{mode}", **OURS}),
    api("GET", "versions/resolve/?reference={team}/{name}@production", VIEWER | RUNNER),
    api("GET", "versions/{version}/", VIEWER | RUNNER),
    api("PATCH", "versions/{version}/", EDITOR, {"note": "New"}),
    api("DELETE", "versions/{spare_version}/", EDITOR),
    *(api("GET", f"versions/{{version}}/{part}/", VIEWER | DOWNLOADER) for part in ("file", "onnx")),
    api("POST", "versions/{version}/reproduce/", EDITOR),
    api("POST", "versions/{version}/predict/", VIEWER | RUNNER, ROWS, changes_nothing=True),
    api("POST", "predict/", VIEWER | RUNNER, {"reference": "{team}/{name}@production", **ROWS}, changes_nothing=True),
    *lists("model-shares/", "model={model}"),
    api("POST", "model-shares/", ADMIN, {"model": "{model}", "recipient": None}),
    api("DELETE", "model-shares/{model_share}/", ADMIN),
    *lists("aliases/", "model={model}", "version={version}", "mode={mode}"),
    api("POST", "aliases/", ADMIN, MOVE),
    api("GET", "aliases/{alias}/", VIEWER),
    *(api("POST", f"aliases/{{alias}}/{move}/", ADMIN, WHY) for move in ("retire", "rollback")),
    *lists("alias-requests/", "model={model}"),
    api("POST", "alias-requests/", EDITOR, MOVE),
    api("GET", "alias-requests/{alias_request}/", VIEWER),
    *(api("POST", f"alias-requests/{{alias_request}}/{answer}/", ADMIN) for answer in ("approve", "decline")),
    # Runs
    *lists("plugins/"),
    api("GET", "plugins/arx/", SIGNED_IN),
    *lists("runs/", "team={team}", "batch={batch}", "mode={mode}", "version={version}", "uses={version}"),
    api("POST", "runs/", EDITOR | READER, {**FIT, "datasets": ["{data}"]}),
    api("POST", "runs/", EDITOR, {**FIT, "modes": ["{mode}"], "test_modes": ["{spare_mode}"], "mode": "{log_mode}"}),
    api("POST", "runs/", EDITOR, {**FIT, "modes": ["{mode}"], "test_datasets": ["{late_data}"], **OURS}),
    api("POST", "runs/", EDITOR, {"plugin": "evaluate", "datasets": ["{data}"], "models": ["{version}"]}),
    api("POST", "runs/", EDITOR | RUNNER, {"plugin": "evaluate", "datasets": ["{own_data}"], "models": ["{version}"]}),
    api(
        "POST",
        "runs/",
        EDITOR | DOWNLOADER,
        {"plugin": "migration", "datasets": ["{own_data}"], "models": ["{version}"]},
    ),
    *(api("GET", f"runs/{{simulation}}/{part}", VIEWER) for part in ("", "result/", "report/", "prediction/")),
    api("POST", "runs/{fit}/again/", EDITOR),
    api("POST", "batches/", EDITOR, {**FIT, "modes": ["{mode}", "{spare_mode}"], "each": True, **OURS}),
    api("GET", "batches/{batch}/", VIEWER),
    api("POST", "batches/{batch}/retry/", EDITOR),
    # Models against modes
    *(api("GET", f"models/{{model}}/{part}/", VIEWER | RUNNER) for part in ("matrix", "family")),
    api("GET", "models/{model}/matrix/?team={team}", VIEWER),
    api("POST", "models/{model}/matrix/", EDITOR | RUNNER),
    api("POST", "models/{model}/matrix/", EDITOR, OURS),
    api("GET", "modes/{spare_mode}/bases/", VIEWER),
    api("POST", "modes/{spare_mode}/bases/", EDITOR),
    api("POST", "versions/{version}/migrate/", EDITOR | DOWNLOADER),
    api("POST", "versions/{version}/migrate/", EDITOR, {"modes": ["{spare_mode}"], **OURS}),
    # Streams
    *lists("streams/", "team={team}", "version={version}"),
    api("POST", "streams/", EDITOR | RUNNER, {"version": "{version}"}),
    api("POST", "streams/", EDITOR, {"version": "{version}", "dataset": "{data}"}),
    api("POST", "streams/", EDITOR, {"version": "{version}", "mode": "{mode}", **OURS}),
    *(api("GET", f"streams/{{stream}}/{part}", VIEWER, for_stream_token=True) for part in ("", "samples/", "alarms/")),
    api("POST", "streams/{stream}/samples/", EDITOR, {"step": 40, "values": {"u": 1, "y": 1}}, for_stream_token=True),
    api("GET", "streams/{replay}/samples/", VIEWER),
    api("POST", "streams/{replay}/play/", EDITOR, {"rows": 5}),
    *(api("POST", f"streams/{{stream}}/{act}/", EDITOR) for act in ("save", "token")),
    api("DELETE", "streams/{stream}/", EDITOR),
]
