"""Starting, feeding, saving and deleting streams, and who may."""

from typing import Any

import numpy as np
from django.db import transaction

from modeshift.core.discovery import catalogue
from modeshift.core.model import Model
from modeshift.core.prediction import align
from modeshift.core.profile import Origin
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.frozen import Marks, freeze, frozen_recording, marks_of
from modeshift_server.modes.models import Mode
from modeshift_server.registry.access import require_derivable
from modeshift_server.registry.files import load_model
from modeshift_server.registry.models import ModelVersion
from modeshift_server.registry.publishing import register
from modeshift_server.streams import checkpoints, intake, posting
from modeshift_server.streams.clock import Clock
from modeshift_server.streams.drift import Drift
from modeshift_server.streams.follower import Follower, Status
from modeshift_server.streams.models import Following, Replayed, Stream
from modeshift_server.teams.access import audit, require_role
from modeshift_server.teams.models import Role, Team, Token, User
from modeshift_server.teams.sharing import require_usable
from modeshift_server.teams.storage import require_room
from modeshift_server.teams.tokens import create_token

MAX_REPLAY_ROWS = 200_000
TOKEN_DAYS = 365


def start_stream(
    version: ModelVersion,
    *,
    team: Team,
    by: User,
    name: str = "",
    following: str = "",
    replay: Mode | DatasetVersion | None = None,
) -> Stream:
    """By default, a model that can learn does, and any other is monitored."""
    require_role(by, team, Role.EDITOR)
    require_usable(version, team)
    require_room(team)
    model = load_model(version)
    following = following or (Following.LEARN if model.can("learn") else Following.MONITOR)
    if following == Following.LEARN and not model.can("learn"):
        raise InputError(f"'{version}' cannot learn online. Monitor it, or follow it by online refinement.")
    if following == Following.REFINE and model.can("learn"):
        following = Following.LEARN
    stream = Stream(
        team=team,
        created_by=by,
        name=name or (f"{version} replaying {replay}" if replay else f"{version} live")[:200],
        parent=version,
        parent_name=str(version),
        following=following,
        inputs=[{"name": c.name, "unit": c.unit} for c in model.profile.inputs],
        outputs=[{"name": c.name, "unit": c.unit} for c in model.profile.outputs],
        sample_time=model.profile.sample_time,
        replay=replay and freeze(replay, team),
    )
    if replay:
        if stream.replay_rows > MAX_REPLAY_ROWS:
            raise InputError(f"A replay takes up to {MAX_REPLAY_ROWS:,} rows. Mark a shorter stretch as a mode.")
        _replayed(stream)
    if following == Following.REFINE:
        require_derivable(version, team)  # Refining is migrating.
        model = _refined(model)
    follower = Follower(model, stream.learns, Drift.expecting(_one_step_errors(version)))
    with transaction.atomic():
        stream.save()
        Replayed.objects.bulk_create(Replayed(team=team, stream=stream, data=data) for data, _ in _replay_marks(stream))
        checkpoints.save(stream, follower)
        audit(team, by, "stream.create", stream, version=str(version))
    return stream


def post_samples(stream: Stream, body: Any, *, by: User) -> tuple[posting.Posted, intake.Receipt]:
    require_role(by, stream.team, Role.EDITOR)
    if stream.replay:
        raise InputError("This stream replays a dataset. Start another for live samples.")
    posted = posting.read(body, stream)
    return posted, intake.take(stream, posted)


def play(stream: Stream, rows: int, *, by: User) -> Stream:
    """Feed a replay its next rows, if any are left."""
    require_role(by, stream.team, Role.EDITOR)
    if not stream.replay:
        raise InputError("This stream takes live samples, and has nothing to replay.")
    index = np.arange(stream.received, min(stream.received + rows, stream.replay_rows))
    if not len(index):
        return stream
    data = _replayed(stream)
    steps = index + data.breaks_before(index)  # A step is left out at each break.
    return intake.take(stream, posting.Posted(Clock.STEP, steps * 1.0, data.values[index])).stream


def save_as_version(stream: Stream, *, by: User, name: str = "", note: str = "") -> ModelVersion:
    """Freeze the model as it has learned so far. The stream carries on."""
    require_role(by, stream.team, Role.EDITOR)
    parent = intake.usable_parent(stream)
    if not stream.learns:
        raise InputError(f"This stream only monitors '{parent}', so there is nothing new to save.")
    checkpoints.recall(stream)
    with transaction.atomic():
        stream = intake.lock(stream)
        model = checkpoints.current(stream).model
    if not (learned := stream.counts.get(Status.ACCEPTED)):
        raise InputError("The stream has learned from no sample yet.")
    origin = Origin(
        plugin="stream", params={"following": stream.following, "samples": learned}, seed=0, parent=parent.checksum
    )
    simulated = model.profile.simulated or bool(stream.replay and stream.replay["simulated"])
    profile = model.profile.model_copy(update={"lineage": (*model.profile.lineage, origin), "simulated": simulated})
    return register(
        model.replace(profile=profile),
        team=stream.team,
        by=by,
        name=name,
        mode=parent.mode if parent.team_id == stream.team_id else None,
        parent=parent,
        sources=_replay_marks(stream),
        note=note,
        verdict=f"Saved from a stream after learning {learned:,} samples. It has not been checked on other data.",
    )


def make_token(stream: Stream, *, by: User) -> tuple[Token, str]:
    """A token that can only read this stream and post its samples."""
    require_role(by, stream.team, Role.EDITOR)
    return create_token(by, f"Stream {stream}", days=TOKEN_DAYS, scope=stream.scope)


@transaction.atomic
def delete_stream(stream: Stream, *, by: User) -> None:
    """With its samples and tokens. Versions that were saved from it stay."""
    require_role(by, stream.team, Role.EDITOR)
    audit(stream.team, by, "stream.delete", stream)
    Token.objects.filter(scope=stream.scope).delete()
    intake.lock(stream).delete()


def _refined(model: Model) -> Model:
    for plugin in catalogue().available.values():
        if (online := plugin.make_online(model)) is not None:
            return online
    raise InputError("No installed plugin can refine this model online.")


def _one_step_errors(version: ModelVersion) -> Array:
    """Each output's RMSE when the version was judged on rows that it had not seen, or NaN."""
    fair = [s for s in version.scores if s["horizon"] == 1 and not s["baseline"] and s["rows"] != "training"]
    rmse = {s["output"]: s["rmse"] for s in reversed(fair)}
    return np.array([rmse.get(name) for name in version.output_names], float)


def _replay_marks(stream: Stream) -> Marks:
    return marks_of([stream.replay] if stream.replay else [])


def _replayed(stream: Stream) -> Recording:
    assert stream.replay is not None
    names = stream.input_names + stream.output_names
    data = frozen_recording(stream.replay, stream.team, names).select(stream.input_names, stream.output_names)
    return align(load_model(intake.usable_parent(stream)), data)
