"""Datasets, modes, runs, models and streams on a server."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

from modeshift.client.connection import Connection, given
from modeshift.client.records import Dataset, Mode, Version, prediction_of
from modeshift.client.stream import Stream
from modeshift.core import modelfile
from modeshift.core.estimator import listed, named
from modeshift.core.model import Model
from modeshift.core.result import Result, plain
from modeshift.core.task import as_recording
from modeshift.data.reading import read
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording
from modeshift.data.storage import from_parquet, to_parquet
from modeshift.errors import InputError, ServerError

Data = Dataset | Mode | Sequence[Dataset | Mode]


class Client(Connection):
    """`url` and `token` default to MODESHIFT_URL and MODESHIFT_TOKEN. Give `team` if you can edit in several."""

    def upload(self, source: Any, name: str = "", *, recipe: Recipe | None = None, simulated: bool = False) -> Dataset:
        """Upload a file as it is, or a frame, recording or dict of columns, and wait until it has been read."""

        def send(file_name: str, content: IO[bytes] | bytes, recipe: Recipe | None) -> dict[str, Any]:
            corrections = recipe and recipe.model_dump_json(exclude_none=True)
            form = given(team=self.team, name=name, simulated=simulated, recipe=corrections)
            return self.request("POST", "datasets/", data=form, files={"file": (file_name, content)}).json()

        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                made = send(Path(source).name, file, recipe)
        elif isinstance(source, Recording | dict):
            made = send("data.parquet", to_parquet(as_recording(source)), recipe)
        else:
            made = send("data.parquet", to_parquet(read(source, recipe)), None)
        if made["reading"]:
            self.wait_for(made["job"])
            made = self.get(f"datasets/{made['id']}/")
        return Dataset.of(made)

    def dataset(self, name: str | int) -> Dataset:
        """The latest version of a dataset, by name or id."""
        return Dataset.of(self._one("dataset", name))

    def mode(self, name: str | int) -> Mode:
        return Mode.of(self._one("mode", name))

    def add_mode(
        self,
        name: str,
        dataset: Dataset | Sequence[Dataset],
        stretches: Sequence[tuple[int, int]] | None = None,
        conditions: Mapping[str, float] | None = None,
    ) -> Mode:
        """Make a mode of [start, stop) row ranges of one or more datasets, or of all their rows."""
        parts = [given(version=each.version_id, stretches=plain(stretches)) for each in listed(dataset)]
        return Mode.of(self.create("modes/", name=name, parts=parts, conditions=dict(conditions or {})))

    def modes_from_column(self, dataset: Dataset, column: str, prefix: str = "") -> list[Mode]:
        """Make a mode for each value of a column, such as a grade."""
        made = self.create("modes/from-column/", version=dataset.version_id, column=column, prefix=prefix)
        return [Mode.of(each) for each in made]

    def read(self, data: Dataset | Mode) -> Recording:
        """Download a dataset's or a mode's rows."""
        path = f"modes/{data.id}" if isinstance(data, Mode) else f"dataset-versions/{data.version_id}"
        return from_parquet(self.request("GET", f"{path}/parquet/").content)

    def submit(
        self,
        plugin: str,
        data: Data = (),
        *,
        inputs: Iterable[str] = (),
        outputs: Iterable[str] = (),
        model: Version | str | Sequence[Version | str] = (),
        test: Data = (),
        name: str = "",
        mode: Mode | str = "",
        seed: int = 0,
        **settings: Any,
    ) -> int:
        """Queue a run and return its id. A model that it makes becomes the next version of `name`, for `mode`."""
        models = [self.version(each).id for each in listed(model)]
        order = given(inputs=named(inputs), outputs=named(outputs), models=models, mode=self._mode_id(mode))
        order |= _ids(data) | {f"test_{kind}": ids for kind, ids in _ids(test).items()}
        return self.create("runs/", plugin=plugin, name=name, seed=seed, params=settings, **order)["id"]

    def wait(self, run: int, *, progress: bool = True) -> Result:
        """Wait for a run, and return its result with its model and prediction. `result.run["version"]` names the model.

        Interrupting this leaves the run going: wait again, or `cancel` it.
        """
        self.wait_for(run, progress=progress)
        about = self.get(f"runs/{run}/")
        result = Result.model_validate_json(self.request("GET", f"runs/{run}/result/").content)
        result.run["id"] = run
        if about["version"]:
            version = Version.of(self.get(f"versions/{about['version']}/"))
            result.model, result.run["version"] = self.load(version), version.reference
        if about["has_prediction"]:
            result.prediction = prediction_of(self.request("GET", f"runs/{run}/prediction/").content)
        return result

    def run(self, plugin: str, data: Data = (), *, progress: bool = True, **order: Any) -> Result:
        """`submit`, then `wait`."""
        return self.wait(self.submit(plugin, data, **order), progress=progress)

    def cancel(self, run: int) -> None:
        self.request("POST", f"jobs/{run}/cancel/")

    def version(self, reference: str | Version, mode: str = "") -> Version:
        """What team/name@alias, team/name@3 or team/name@latest means now, in the mode of that name."""
        if isinstance(reference, Version):
            return reference
        return Version.of(self.get("versions/resolve/", reference=reference, mode=mode))

    def load(self, reference: str | Version, mode: str = "") -> Model:
        """Download a model. It then runs with no server."""
        version = self.version(reference, mode)
        content = self.request("GET", f"versions/{version.id}/file/").content
        if sha256(content).hexdigest() != version.checksum:
            raise ServerError(f"The file of {version.reference} does not match its checksum.")
        return modelfile.load(content)

    def publish(self, model: Model | str | Path, name: str, *, mode: Mode | str = "", note: str = "") -> Version:
        """Add a local model or .msm file as the next version of `name`."""
        content = modelfile.dump(model) if isinstance(model, Model) else Path(model).read_bytes()
        form = given(team=self.team, name=name, mode=self._mode_id(mode), note=note)
        return Version.of(self.request("POST", "versions/", data=form, files={"file": ("model.msm", content)}).json())

    def set_alias(self, version: Version | str, reason: str, alias: str = "production", mode: Mode | str = "") -> None:
        """As an admin, point an alias at a version: in its own mode, unless another is given."""
        self._move("aliases/", version, reason, alias, mode)

    def request_alias(
        self, version: Version | str, reason: str, alias: str = "production", mode: Mode | str = ""
    ) -> int:
        """As an editor, ask the team's admins to `set_alias`. Returns the request's id."""
        return self._move("alias-requests/", version, reason, alias, mode)

    def approve(self, request: int, answer: str = "") -> None:
        self.request("POST", f"alias-requests/{request}/approve/", json={"answer": answer})

    def share(
        self, version: Version | str, team: str | None, *, download: bool = False, include_rows: bool = False
    ) -> None:
        """As an admin, open all versions of that version's model to a team or, with None, to everyone on the server."""
        terms = {"recipient": team, "download": download, "include_rows": include_rows}
        self.request("POST", "model-shares/", json={"model": self.version(version).model_id, **terms})

    def start_stream(self, version: Version | str, name: str = "", *, following: str = "") -> Stream:
        """`following` is learn, refine or monitor. By default it learns if the model can, and is monitored if not."""
        made = self.create("streams/", **given(version=self.version(version).id, name=name, following=following))
        return Stream(made["id"], made["name"], self)

    def stream(self, id: int) -> Stream:
        return Stream(id, self.get(f"streams/{id}/")["name"], self)

    def _move(self, path: str, version: Version | str, reason: str, alias: str, mode: Mode | str) -> int:
        move = {"version": self.version(version).id, "reason": reason, "alias": alias, "mode": self._mode_id(mode)}
        return self.request("POST", path, json=move).json()["id"]

    def _mode_id(self, mode: Mode | str) -> int | None:
        return mode.id if isinstance(mode, Mode) else self.mode(mode).id if mode else None

    def _one(self, noun: str, name: str | int) -> dict[str, Any]:
        if not isinstance(name, str):
            return self.get(f"{noun}s/{name}/")
        found = self.request("GET", f"{noun}s/", params={"name": name, "archived": False}).json()["results"]
        found = [each for each in found if each["name"] == name]
        found = [each for each in found if each["team"] == self.team] or found
        if len(found) > 1:
            options = ", ".join(f"{each['id']} ({each['team']}, {each['created'][:10]})" for each in found)
            raise InputError(f"Several {noun}s are named '{name}'. Give one's id: {options}.")
        if not found:
            raise InputError(f"There is no {noun} named '{name}'.")
        return found[0]


def _ids(data: Data) -> dict[str, Any]:
    if stray := [each for each in listed(data) if not isinstance(each, Dataset | Mode)]:
        kind = type(stray[0]).__name__
        raise InputError(f"A run on the server takes what `upload`, `dataset` or `mode` returns, not a {kind}.")
    return {
        "modes": [each.id for each in listed(data) if isinstance(each, Mode)],
        "datasets": [each.version_id for each in listed(data) if isinstance(each, Dataset)],
    }
