"""Starting runs, and who may."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction

from modeshift.core.discovery import find_plugin
from modeshift.core.plugin import Plugin, signals_of_models
from modeshift.core.result import NextStep
from modeshift.data.recording import Recording, quoted
from modeshift.data.storage import to_parquet
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.jobs.models import Job
from modeshift_server.jobs.services import submit_job
from modeshift_server.modes.frozen import FrozenData, freeze, frozen_versions, marks_of
from modeshift_server.modes.models import Mode
from modeshift_server.registry.access import require_derivable, require_own_mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.registry.publishing import check_name, snapshot
from modeshift_server.runs.models import Run, RunData
from modeshift_server.runs.overlap import repeats_rows, shares_rows
from modeshift_server.runs.plugins import DERIVING
from modeshift_server.teams.access import require_role
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.sharing import require_owner, require_usable
from modeshift_server.teams.storage import keep, require_room
from modeshift_server.text import check_storable

RUN_JOB = "run"
MAX_SEED = 2**32 - 1
MAX_SOURCES = 200
MAX_SETTINGS_BYTES = 256_000

Data = Mode | DatasetVersion | FrozenData


@dataclass(frozen=True)
class Order:
    """What to run. Given models, the inputs and outputs are theirs."""

    plugin: str
    data: Sequence[Data] = ()
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    models: Sequence[ModelVersion] = ()
    test: Sequence[Data] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    name: str = ""
    """The model that a new version joins. By default its parent's, or one named after its signals."""
    mode: Mode | None = None
    """The new version's mode. By default the data, if that is one mode."""
    label: str = ""
    """What sets it apart in a batch."""
    upload: Recording | None = None
    """Rows that are in no dataset, in place of `data`."""
    reproduces: ModelVersion | None = None


def start_run(order: Order, *, team: Team, by: User, parent: Job | None = None, role: Role = Role.EDITOR) -> Run:
    """Check an order, freeze its inputs and queue it."""
    require_role(by, team, role)
    plugin = find_plugin(order.plugin)
    params = _settings(order, plugin)
    _check(order, plugin, team)
    data, test = ([s if isinstance(s, dict) else freeze(s, team) for s in side] for side in (order.data, order.test))
    inputs, outputs = _signals(order)
    for source in (*data, *test):  # A model can run without its outputs; the plugin says if it needs them.
        _require_signals(source, team, inputs if order.models else [*inputs, *outputs])
    fitted, judged = marks_of(data), marks_of(test)
    if shares_rows(fitted, judged, outputs):
        raise InputError("The test data shares rows with the data to fit, so its scores would flatter the model.")
    if (plugin.role in DERIVING or not order.models) and repeats_rows(fitted, outputs):
        raise InputError("The chosen modes and datasets share rows, so no rows could be held out. Choose each once.")
    mode = order.mode or (Mode.objects.filter(team=team, pk=data[0]["mode"] or 0).first() if len(data) == 1 else None)
    rows = b"" if order.upload is None else to_parquet(order.upload)
    if parent is None:  # A batch has asked once for all.
        require_room(team, len(rows))
    upload = keep("runs", ContentFile(rows)) if rows else ""

    with transaction.atomic():
        title = _title(plugin, order, data)
        run = Run.objects.create(
            job=submit_job(
                RUN_JOB, team=team, by=by, title=title, parent=parent, profile=plugin.id, quick=plugin.quick, role=role
            ),
            team=team,
            created_by=by,
            plugin=plugin.id,
            role=plugin.role,
            label=order.label,
            data=data,
            test=test,
            upload=upload,
            size=len(rows),
            given_models=[_given(version, team) for version in order.models],
            inputs=inputs,
            outputs=outputs,
            params=params,
            seed=order.seed,
            name=order.name,
            mode=mode,
            reproduces=order.reproduces,
        )
        run.used_versions.add(*order.models)
        RunData.objects.bulk_create(RunData(team=team, run=run, data=each) for each in dict([*fitted, *judged]))
    return run


def order_of(run: Run) -> Order:
    """The order that repeats a run, on the rows as they were then."""
    return Order(
        plugin=run.plugin,
        data=run.data,
        inputs=run.inputs,
        outputs=run.outputs,
        models=run.given_versions(),
        test=run.test,
        params=run.params,
        seed=run.seed,
        name=run.version.model.name if run.version else run.name,
        mode=run.mode,
        upload=run.uploaded_rows(),
        reproduces=run.reproduces,
    )


def run_again(run: Run, *, by: User) -> Run:
    require_role(by, run.team, Role.EDITOR)
    return start_run(order_of(run), team=run.team, by=by)


def reproduce(version: ModelVersion, *, by: User) -> Run:
    """Repeat the run that made a version. Only if the file comes out different does it become a new version."""
    require_owner(version.model, by, Role.EDITOR)
    if not (run := Run.objects.filter(version=version).first()):
        raise InputError(f"'{version}' was not made by a job on this server, so there is nothing to repeat.")
    return start_run(replace(order_of(run), reproduces=version), team=run.team, by=by)


def next_order(run: Run, step: NextStep) -> Order:
    """The order for one of a result's next steps. It has no data if the step wants other data."""
    models = ([run.version] if run.version else run.given_versions()) if step.with_model else []
    order = Order(step.plugin, models=models, params=step.params, seed=run.seed)
    if not models:
        order = replace(order, inputs=run.inputs, outputs=run.outputs, name=run.name)
    if not step.same_data:
        return order
    test = run.test if find_plugin(step.plugin).needs.takes_test else ()
    return replace(order, data=run.data, test=test, upload=run.uploaded_rows())


def _check(order: Order, plugin: Plugin, team: Team) -> None:
    if not order.data and order.upload is None:
        raise InputError("Choose the data: at least one mode or dataset.")
    if max(len(order.data), len(order.test)) > MAX_SOURCES:
        raise InputError(f"One job may take {MAX_SOURCES} modes and datasets.")
    if not 0 <= order.seed <= MAX_SEED:
        raise InputError(f"The seed must be from 0 to {MAX_SEED}; got {order.seed}.")
    plugin.needs.check(
        plugin.title,
        models=len(order.models),
        inputs=len(order.inputs),
        outputs=len(order.outputs),
        tests=len(order.test),
    )
    check_name(order.name)
    require_own_mode(order.mode, team)
    for version in order.models:
        (require_derivable if plugin.role in DERIVING else require_usable)(version, team)
    if len(set(order.models)) < len(order.models):
        raise InputError("Choose each model once.")


def _settings(order: Order, plugin: Plugin) -> dict[str, Any]:
    params = plugin.params.parse(order.params).model_dump(mode="json")
    check_storable(params, "The settings")
    if len(json.dumps(params)) > MAX_SETTINGS_BYTES:
        raise InputError(f"As JSON, the settings may have {MAX_SETTINGS_BYTES:,} characters.")
    return params


def _require_signals(data: FrozenData, team: Team, names: Sequence[str]) -> None:
    for version in frozen_versions(data, team):
        present = set(version.names)
        if missing := [name for name in names if name not in present]:
            raise InputError(f"There is no signal {quoted(missing)} in {version}. It has {quoted(version.names)}.")


def _given(version: ModelVersion, team: Team) -> dict[str, Any]:
    label = str(version) if version.team == team else f"{version} ({version.team.slug})"
    return {"id": version.pk, "label": label, **snapshot(version)}


def _signals(order: Order) -> tuple[list[str], list[str]]:
    inputs, outputs = list(dict.fromkeys(order.inputs)), list(dict.fromkeys(order.outputs))
    if both := [name for name in inputs if name in outputs]:
        raise InputError(f"{quoted(both)} cannot be both an input and an output.")
    if not order.models:
        return inputs, outputs
    theirs = signals_of_models([(v.input_names, v.output_names) for v in order.models], inputs, outputs)
    return list(theirs[0]), list(theirs[1])


def _title(plugin: Plugin, order: Order, data: list[FrozenData]) -> str:
    def some(names: Sequence[object]) -> str:
        return ", ".join(map(str, names)) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"

    subjects = [some(order.models), some([source["name"] for source in data])]
    return f"{plugin.title}: {' on '.join(filter(None, subjects))}"
