"""How well each model version simulates each mode. The cells are read from the runs that judged them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import inf
from typing import Any, Literal

from modeshift.core.plugin import Role as PluginRole
from modeshift.core.result import PARTLY_TRAINING
from modeshift.data.recording import SAMPLE_TIME_TOLERANCE
from modeshift.errors import InputError
from modeshift.evaluation.verdict import FAIR_FIT, GOOD_FIT
from modeshift_server.jobs.models import Job, State
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion, RegisteredModel, VersionQuerySet
from modeshift_server.runs.batches import start_batch
from modeshift_server.runs.models import Run
from modeshift_server.runs.plugins import first_plugin
from modeshift_server.runs.services import Order
from modeshift_server.teams.access import require_role
from modeshift_server.teams.models import Role, Team, User

MAX_VERSIONS = 60
MAX_MODES = 100
MAX_RUNS_READ = 1000


@dataclass(frozen=True)
class Cell:
    version: ModelVersion
    mode: Mode
    state: Literal["unfit", "empty", "waiting", "failed", "scored", "own"]
    """`unfit`: the signals differ. `own`: the version was made for this mode, and the score is that of its card."""
    scores: Sequence[dict[str, Any]] = ()
    """One for each output, in free run."""
    run: Run | None = None

    @property
    def diverged(self) -> bool:
        return any(score["diverged_at"] is not None for score in self.scores)

    @property
    def seen(self) -> bool:
        """Whether the score is on rows that the version, or an ancestor, was made from. It may then flatter."""
        return any(score["rows"] in ("training", PARTLY_TRAINING) for score in self.scores)

    @property
    def weakest(self) -> dict[str, Any] | None:
        return min(self.scores, key=lambda score: inf if score["fit"] is None else score["fit"], default=None)

    @property
    def fit(self) -> float | None:
        return self.weakest and self.weakest["fit"]  # type: ignore[return-value]

    @property
    def grade(self) -> str:
        if self.state == "own":
            return self.version.grade
        if self.fit is None:
            return "poor" if self.diverged else "unknown"
        return "good" if self.fit >= GOOD_FIT else "fair" if self.fit >= FAIR_FIT else "poor"

    @property
    def wants_migration(self) -> bool:
        return self.state == "scored" and self.grade in ("fair", "poor")


def suits(version: ModelVersion, mode: Mode) -> bool:
    """Whether the mode has the version's signals, in the same units and at the same sample time."""
    units = {signal["name"]: signal["unit"] for signal in mode.signals}
    ours, theirs = mode.sample_time, version.sample_time
    if ours and theirs and abs(ours / theirs - 1) > SAMPLE_TIME_TOLERANCE:
        return False
    signals = (*version.inputs, *version.outputs)
    return all(s["name"] in units and len({s["unit"], units[s["name"]]} - {None, ""}) <= 1 for s in signals)


def modes_for(versions: Sequence[ModelVersion], team: Team) -> list[Mode]:
    """The team's modes that suit any of the versions, in the order of their conditions."""
    modes = Mode.objects.filter(team=team, archived=False).with_parts()
    suited = [mode for mode in modes if any(suits(version, mode) for version in versions)]
    return sorted(suited, key=lambda mode: sorted(mode.conditions.items()))


def is_current(run: Run, mode: Mode) -> bool:
    """Whether a run was made on the mode's rows as they are now, and on nothing else."""
    rows = sorted((part["version"], part["stretches"]) for data in run.data for part in data["parts"])
    now = sorted((part.version_id, part.stretches) for part in mode.readable_parts)
    return len(run.data) == 1 and not run.test and rows == now


@dataclass(frozen=True)
class Matrix:
    """The caller has checked that the user belongs to `team`."""

    team: Team
    versions: Sequence[ModelVersion]
    modes: Sequence[Mode]

    @classmethod
    def of_model(cls, model: RegisteredModel, team: Team) -> Matrix:
        """The model's newest versions, on every mode of the team that suits one."""
        versions = list(_usable(team).filter(model=model)[:MAX_VERSIONS])[::-1]
        return cls(team, versions, modes_for(versions, team)[:MAX_MODES])

    @classmethod
    def of_mode(cls, mode: Mode) -> Matrix:
        """The newest versions that the mode's team could migrate to it."""
        versions = _usable(mode.team, download=True).filter(model__archived=False).exclude(mode=mode)
        suited = (version for version in versions.iterator(200) if suits(version, mode))
        return cls(mode.team, list(islice(suited, MAX_VERSIONS)), [mode])

    @cached_property
    def rows(self) -> list[tuple[ModelVersion, list[Cell]]]:
        return [(version, [self._cell(version, mode) for mode in self.modes]) for version in self.versions]

    @cached_property
    def columns(self) -> list[list[Cell]]:
        return [[cells[i] for _, cells in self.rows] for i in range(len(self.modes))]

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for _, cells in self.rows for cell in cells]

    @property
    def missing(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.state in ("empty", "failed")]

    @property
    def waiting(self) -> bool:
        return any(cell.state == "waiting" for cell in self.cells)

    def fill(self, *, by: User) -> Job:
        """Queue a batch that scores the missing cells: a run for each mode, or more if one cannot hold them."""
        require_role(by, self.team, Role.EDITOR)
        plugin, groups = first_plugin(PluginRole.JUDGE), defaultdict(list)
        for cell in self.missing:
            groups[cell.mode, frozenset(cell.version.output_names)].append(cell.version)
        if not groups:
            raise InputError("There is nothing to score: no version has a mode that it has not been scored on.")
        most = plugin.needs.max_models
        orders = [
            Order(plugin.id, [mode], models=versions[first : first + most], label=mode.name)
            for (mode, _), versions in groups.items()
            for first in range(0, len(versions), most)
        ]
        names = {cell.version.model.name for cell in self.missing}
        subject = names.pop() if len(names) == 1 else f"{len(names)} models"
        where = self.modes[0].name if len(self.modes) == 1 else "each mode"
        return start_batch(orders, team=self.team, by=by, title=f"Score {subject} on {where}")

    @cached_property
    def _runs(self) -> dict[tuple[int, int | None], Run]:
        """The newest run that judged each (version, mode)."""
        modes: dict[int | None, Mode] = {mode.pk: mode for mode in self.modes}
        runs = Run.objects.filter(team=self.team, role=PluginRole.JUDGE, mode__in=modes).exclude(
            job__state=State.CANCELLED
        )
        runs = runs.filter(pk__in=Run.objects.filter(used_versions__in=self.versions).values("pk"))
        return {
            (version, run.mode_id): run
            for run in list(runs.select_related("job").defer("job__log")[:MAX_RUNS_READ])[::-1]
            if is_current(run, modes[run.mode_id])
            for version in run.model_names
        }

    def _cell(self, version: ModelVersion, mode: Mode) -> Cell:
        if not suits(version, mode):
            return Cell(version, mode, "unfit")
        if version.mode_id == mode.pk and version.scores:
            return Cell(version, mode, "own", _free_run(version.scores, version.scores[0]["model"]))
        if (version.pk, mode.pk) not in self._runs:
            return Cell(version, mode, "empty")
        run = self._runs[version.pk, mode.pk]
        if run.job.state != State.SUCCEEDED:
            return Cell(version, mode, "failed" if run.job.done else "waiting", run=run)
        scores = _free_run(run.scores, run.model_names[version.pk])
        return Cell(version, mode, "scored" if scores else "empty", scores, run)


def _usable(team: Team, *, download: bool = False) -> VersionQuerySet:
    versions = ModelVersion.objects.usable_by(team, download=download)
    return versions.filter(archived=False).select_related("model", "mode", "team")


def _free_run(scores: Sequence[dict[str, Any]], model: str) -> list[dict[str, Any]]:
    return [score for score in scores if (score["model"], score["horizon"]) == (model, "free")]
