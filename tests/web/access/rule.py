"""How a rule is written: a request that is valid as it stands, and who may make it."""

from dataclasses import dataclass, field

ADMIN = {"admin"}
EDITOR = ADMIN | {"editor"}
VIEWER = EDITOR | {"viewer"}
OPERATOR = {"operator"}  # Who is also the admin of a team of their own, like all of the following.
DOWNLOADER = {"downloader"}  # The model is shared with their team to download.
RUNNER = DOWNLOADER | {"runner"}  # ...or to view and run.
READER = {"reader"}  # The dataset is shared with their team.
OTHERS = RUNNER | READER | OPERATOR | {"outsider"}
SIGNED_IN = VIEWER | OTHERS
ANY_EDITOR = EDITOR | OTHERS  # It acts in the caller's own team.
ANYONE = SIGNED_IN | {"stranger"}


@dataclass
class Rule:
    """`{name}` in the request or the body stands for an id of world.py. A body with a file is sent as a form."""

    request: str
    allowed: set[str]
    body: dict = field(default_factory=dict)
    changes_nothing: bool = False
    """True of a POST that a read-only token may make."""
    for_stream_token: bool = False

    def __post_init__(self):
        self.method, self.address = self.request.split()
        self.in_api = self.address.startswith("/api/v1/")

    def __str__(self):
        return f"{self.request} {self.body or ''}".strip()
