"""Who may open each page, and press each button on it."""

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

FIT = {"plugin": "arx", "inputs": "u", "outputs": "y", "team": "{team_id}"}
WHY = {"reason": "Because"}
TRIAL = {"versions": "{version}", "alias": "trial", "mode": "{mode}", **WHY}


def buttons(address, allowed, *actions, **body):
    return [Rule(f"POST {address}", allowed, {"action": action, **body}) for action in actions]


RULES = [
    # Accounts. Those open to anyone need a password, or a secret in the address, to do anything.
    Rule("GET /accounts/login/", ANYONE),
    Rule("GET /accounts/logout/", SIGNED_IN),
    Rule("GET /accounts/password/change/", SIGNED_IN),
    Rule("GET /accounts/password/reset/key/1-not-the-key/", ANYONE),
    Rule("GET /accounts/password/reset/key/done/", ANYONE),
    Rule("GET /join/{invitation_key}/", ANYONE),
    Rule("GET /account/", SIGNED_IN),
    Rule("POST /account/", SIGNED_IN, {"name": "New", "days": 1}),
    Rule("POST /account/tokens/{token}/revoke/", ADMIN),
    # Teams
    Rule("GET /teams/", SIGNED_IN),
    Rule("POST /teams/", OPERATOR, {"name": "New"}),
    Rule("GET /teams/{team}/", VIEWER),
    Rule("POST /teams/{team}/", ADMIN, {"role": "admin"}),
    Rule("POST /teams/{team}/rename/", ADMIN, {"name": "New"}),
    Rule("GET /teams/{team}/audit/", ADMIN),
    Rule("POST /teams/{team}/members/{member}/role/", ADMIN, {"role": "admin"}),
    Rule("POST /teams/{team}/members/{member}/remove/", ADMIN),
    Rule("POST /teams/{team}/invitations/{invitation}/withdraw/", ADMIN),
    Rule("GET /operations/", OPERATOR),
    Rule("GET /operations/people/", OPERATOR),
    *(Rule(f"POST /operations/people/{{person}}/{act}/", OPERATOR) for act in ("reset-link", "close", "reopen")),
    # Datasets
    *(Rule(f"GET {address}", SIGNED_IN) for address in ("/", "/datasets/", "/modes/", "/models/", "/jobs/")),
    Rule("GET /datasets/upload/", ANY_EDITOR),
    Rule("POST /datasets/upload/", EDITOR, {"files": "log.csv", "team": "{team_id}"}),
    *(Rule(f"GET /datasets/{{dataset}}/{part}", VIEWER | READER) for part in ("", "progress/", "reading/")),
    Rule("POST /datasets/{dataset}/reading/", EDITOR, {"anything": "1"}),
    Rule("GET /datasets/{dataset}/settings/", EDITOR),
    *buttons("/datasets/{dataset}/settings/", EDITOR, "save", "archive", name="New"),
    *buttons("/datasets/{spare_dataset}/settings/", EDITOR, "delete"),
    *buttons("/datasets/{dataset}/settings/", ADMIN, "share-all"),
    *buttons("/datasets/{dataset}/settings/", ADMIN, "unshare", share="{dataset_share}"),
    Rule("GET /datasets/versions/{data}/plot/", VIEWER | READER),
    Rule("GET /datasets/versions/{data}/plot/?part={part}", VIEWER),
    # Modes
    Rule("GET /modes/{mode}/", VIEWER),
    Rule("GET /modes/{mode}/edit/", EDITOR),
    *buttons("/modes/{spare_mode}/edit/", EDITOR, "save", "archive", name="New"),
    *buttons("/modes/{mode}/edit/", EDITOR, "cut", part="{part}", stretch="0-10"),
    *buttons("/modes/{spare_mode}/edit/", EDITOR, "delete"),
    Rule("POST /modes/mark/{data}/", EDITOR, {"way": "stretch", "stretch-name": "New", "stretch-team": "{team_id}"}),
    Rule("GET /modes/from-files/", ANY_EDITOR),
    Rule("GET /modes/from-files/?team={team}", EDITOR),
    Rule("GET /modes/from-files/?dataset={dataset}", EDITOR | READER),
    Rule("GET /modes/proposals/{fit}/", EDITOR),
    # Jobs
    Rule("GET /jobs/new/", ANY_EDITOR),
    Rule("GET /jobs/new/?dataset={data}", EDITOR | READER),
    Rule("GET /jobs/new/?mode={mode}&test_mode={spare_mode}&test_dataset={late_data}", EDITOR),
    Rule("GET /jobs/new/?model={version}", EDITOR | RUNNER),
    Rule(
        "POST /jobs/new/", EDITOR, {**FIT, "mode": "{mode}", "test_dataset": "{late_data}", "for_mode": "{spare_mode}"}
    ),
    *(Rule(f"GET /jobs/{{{job}}}/", VIEWER) for job in ("fit", "batch", "waiting")),
    Rule("GET /jobs/{waiting}/progress/", VIEWER),
    Rule("POST /jobs/{waiting}/cancel/", EDITOR),
    *(Rule(f"POST /jobs/{{{job}}}/again/", EDITOR) for job in ("fit", "batch")),
    Rule("POST /jobs/{batch}/delete/", EDITOR),
    Rule("POST /jobs/{fit}/next/", EDITOR, {"step": 0}, changes_nothing=True),
    # Models
    Rule("GET /models/?mode={mode}", SIGNED_IN),
    Rule("GET /models/upload/", ANY_EDITOR),
    Rule("POST /models/upload/", EDITOR, {"file": "model.msm", "team": "{team_id}", "mode": "{mode}"}),
    Rule("GET /models/compare/?model={version}", VIEWER | RUNNER),
    Rule("GET /models/{model}/", VIEWER | RUNNER),
    Rule("GET /models/{model}/history/", VIEWER),
    Rule("GET /models/{model}/settings/", EDITOR),
    *buttons("/models/{model}/settings/", EDITOR, "archive"),
    *buttons("/models/{spare_model}/settings/", EDITOR, "save", name="New"),
    *buttons("/models/{spare_model}/settings/", EDITOR, "delete"),
    *buttons("/models/{model}/settings/", ADMIN, "share-all", download="yes"),
    *buttons("/models/{model}/settings/", ADMIN, "unshare", share="{model_share}"),
    *buttons("/models/aliases/{alias}/", ADMIN, "retire", "rollback", **WHY),
    *buttons("/models/requests/{alias_request}/", ADMIN, "approve", "decline"),
    *(Rule(f"GET /models/versions/{{version}}/{part}", VIEWER | RUNNER) for part in ("", "what-if/")),
    Rule("GET /models/{model}/approve/?version={version}", EDITOR),
    *buttons("/models/{model}/approve/?version={version}", ADMIN, "approve", **TRIAL),
    *buttons("/models/{model}/approve/?version={version}", EDITOR, "request", **TRIAL),
    *buttons("/models/versions/{version}/", EDITOR, "reproduce", "note", note="New"),
    *buttons("/models/versions/{spare_version}/", EDITOR, "archive", "delete"),
    # Models against modes
    Rule("GET /models/{model}/modes/", VIEWER | RUNNER),
    Rule("GET /models/{model}/modes/?team={team}", VIEWER),
    Rule("POST /models/{model}/modes/", EDITOR | RUNNER),
    Rule("GET /modes/{spare_mode}/bases/", VIEWER),
    Rule("POST /modes/{spare_mode}/bases/", EDITOR),
    Rule("POST /models/versions/{version}/migrate/", EDITOR | DOWNLOADER),
    Rule("POST /models/versions/{version}/migrate/", EDITOR, {"mode": "{spare_mode}"}),
    # Streams
    Rule("GET /streams/", SIGNED_IN),
    Rule("GET /streams/new/", ANY_EDITOR),
    Rule("GET /streams/new/?version={version}", EDITOR | RUNNER),
    Rule("POST /streams/new/", EDITOR, {"version": "{version}", "team": "{team_id}", "following": "monitor"}),
    *(Rule(f"GET /streams/{{stream}}/{part}", VIEWER) for part in ("", "live/")),
    Rule("POST /streams/{replay}/live/", EDITOR, {"speed": 2}),
    *(Rule(f"POST /streams/{{stream}}/{act}/", EDITOR, {"note": "New"}) for act in ("save", "token", "delete")),
]
