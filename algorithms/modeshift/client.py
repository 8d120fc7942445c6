"""A Modeshift server, from a notebook or a script."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import IO, Any, Self

import httpx
import polars as pl
from tqdm.auto import tqdm

from modeshift.core import modelfile
from modeshift.core.estimator import listed
from modeshift.core.model import Model
from modeshift.core.result import Result, plain
from modeshift.core.task import as_recording
from modeshift.data.reading import read
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording
from modeshift.data.storage import from_parquet, to_parquet
from modeshift.errors import Cancelled, InputError

SLOWEST_POLL_S = 1.0


class ServerError(RuntimeError):
    """The server could not be reached, refused the caller, or could not finish a job."""


@dataclass(frozen=True)
class Dataset:
    """One version of a dataset on the server. `summary` says how it was read."""

    id: int
    name: str
    version_id: int
    summary: dict[str, Any] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Mode:
    id: int
    name: str
    rows: int


@dataclass(frozen=True)
class Version:
    """A model version. `reference` is team/name@number."""

    id: int
    reference: str
    checksum: str = field(repr=False)


Data = Dataset | Mode | Sequence[Dataset | Mode]


class Client:
    """`url` and `token` default to MODESHIFT_URL and MODESHIFT_TOKEN. Give `team` if you can edit in several."""

    def __init__(self, url: str | None = None, token: str | None = None, *, team: str | None = None) -> None:
        url, token = url or os.environ.get("MODESHIFT_URL"), token or os.environ.get("MODESHIFT_TOKEN")
        if not (url and token):
            raise InputError("Give the server's address and an API token, or set MODESHIFT_URL and MODESHIFT_TOKEN.")
        self.url, self.team = url.rstrip("/"), team
        headers = {"Authorization": f"Bearer {token.strip()}"}
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1/", headers=headers, timeout=httpx.Timeout(300, connect=10)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.http.close()

    def upload(self, source: Any, name: str = "", *, recipe: Recipe | None = None, simulated: bool = False) -> Dataset:
        """Upload a file as it is, or a frame, recording or dict of columns, and wait until it has been read."""

        def send(file_name: str, content: IO[bytes] | bytes, recipe: Recipe | None) -> dict[str, Any]:
            corrections = recipe and recipe.model_dump_json(exclude_none=True)
            form = _given(team=self.team, name=name, simulated=simulated, recipe=corrections)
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
        return _dataset(made)

    def dataset(self, name: str | int) -> Dataset:
        """The latest version of a dataset, by name or id."""
        return _dataset(self._one("dataset", name))

    def mode(self, name: str | int) -> Mode:
        return _mode(self._one("mode", name))

    def add_mode(
        self,
        name: str,
        dataset: Dataset,
        stretches: Sequence[tuple[int, int]] | None = None,
        conditions: Mapping[str, float] | None = None,
    ) -> Mode:
        """Make a mode of [start, stop) row ranges of a dataset, or of all of it."""
        part = {"version": dataset.version_id} | ({} if stretches is None else {"stretches": stretches})
        return _mode(self._create("modes/", name=name, parts=[part], conditions=dict(conditions or {})))

    def modes_from_column(self, dataset: Dataset, column: str, prefix: str = "") -> list[Mode]:
        """Make a mode for each value of a column, such as a grade."""
        made = self._create("modes/from-column/", version=dataset.version_id, column=column, prefix=prefix)
        return [_mode(each) for each in made]

    def read(self, data: Dataset | Mode) -> Recording:
        """Download a dataset's or a mode's rows."""
        path = f"modes/{data.id}" if isinstance(data, Mode) else f"dataset-versions/{data.version_id}"
        return from_parquet(self.request("GET", f"{path}/parquet/").content)

    def submit(
        self,
        plugin: str,
        data: Data = (),
        *,
        inputs: Sequence[str] | str = (),
        outputs: Sequence[str] | str = (),
        model: Version | str | Sequence[Version | str] = (),
        test: Data = (),
        name: str = "",
        seed: int = 0,
        **settings: Any,
    ) -> int:
        """Queue a run and return its id. A model that it makes becomes the next version of `name`."""
        versions = [each if isinstance(each, Version) else self.version(each) for each in listed(model)]
        order = {"inputs": listed(inputs), "outputs": listed(outputs), "models": [each.id for each in versions]}
        order |= _ids(data) | {f"test_{kind}": ids for kind, ids in _ids(test).items()}
        return self._create("runs/", plugin=plugin, name=name, seed=seed, params=settings, **order)["id"]

    def wait(self, run: int, *, progress: bool = True) -> Result:
        """Wait for a run, and return its result with its model and prediction. `result.run["version"]` names the model.

        Interrupting this leaves the run going: wait again, or `cancel` it.
        """
        self.wait_for(run, progress=progress)
        about = self.get(f"runs/{run}/")
        result = Result.model_validate_json(self.request("GET", f"runs/{run}/result/").content)
        result.run["id"] = run
        if about["version"]:
            version = _version(self.get(f"versions/{about['version']}/"))
            result.model, result.run["version"] = self.load(version), version.reference
        if about["has_prediction"]:
            result.prediction = _prediction(self.request("GET", f"runs/{run}/prediction/").content)
        return result

    def run(self, plugin: str, data: Data = (), *, progress: bool = True, **order: Any) -> Result:
        """`submit`, then `wait`."""
        return self.wait(self.submit(plugin, data, **order), progress=progress)

    def cancel(self, run: int) -> None:
        self.request("POST", f"jobs/{run}/cancel/")

    def version(self, reference: str, mode: str = "") -> Version:
        """What team/name@alias, team/name@3 or team/name@latest means now, in the mode of that name."""
        return _version(self.get("versions/resolve/", reference=reference, mode=mode))

    def load(self, reference: str | Version, mode: str = "") -> Model:
        """Download a model. It then runs with no server."""
        version = reference if isinstance(reference, Version) else self.version(reference, mode)
        content = self.request("GET", f"versions/{version.id}/file/").content
        if sha256(content).hexdigest() != version.checksum:
            raise ServerError(f"The file of {version.reference} does not match its checksum.")
        return modelfile.load(content)

    def publish(self, model: Model | str | Path, name: str, *, mode: Mode | str = "", note: str = "") -> Version:
        """Add a local model or .msm file as the next version of `name`."""
        content = modelfile.dump(model) if isinstance(model, Model) else Path(model).read_bytes()
        mode_id = mode.id if isinstance(mode, Mode) else mode and self.mode(mode).id
        form = _given(team=self.team, name=name, mode=mode_id, note=note)
        return _version(self.request("POST", "versions/", data=form, files={"file": ("model.msm", content)}).json())

    def wait_for(self, job: int, *, progress: bool = True) -> None:
        """Follow any job to its end, and raise unless it succeeded."""
        style = "{percentage:3.0f}%|{bar}| {elapsed} {desc}"
        with tqdm(total=1, bar_format=style, disable=not progress, leave=False) as bar:
            pause = 0.05
            while not (state := self.get(f"jobs/{job}/"))["done"]:
                bar.n = state["progress"]
                bar.set_description_str(_doing(state))
                time.sleep(pause := min(1.15 * pause, SLOWEST_POLL_S))
        if state["state"] == "cancelled":
            raise Cancelled(f"Job {job} was cancelled.")
        if state["state"] != "succeeded":
            raise ServerError(f"Job {job} failed. {state['error']}")

    def get(self, path: str, **query: Any) -> Any:
        """The JSON at any path below /api/v1/."""
        return self.request("GET", path, params=_given(**query) or None).json()

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Any call below /api/v1/. A refusal of the input raises InputError, and any other failure ServerError."""
        try:
            response = self.http.request(method, path, **options)
        except httpx.TransportError as error:
            raise ServerError(f"Cannot reach {self.url}: {error}") from error
        if response.is_success:
            return response
        is_json = response.headers.get("content-type", "").startswith("application/json")
        cause = _explain(response.json()) if is_json else f"{self.url} answered {method} {path} with no explanation."
        if is_json and response.status_code in (400, 404):
            raise InputError(cause)
        raise ServerError(f"{response.status_code} {response.reason_phrase}: {cause}")

    def _create(self, path: str, **body: Any) -> Any:
        return self.request("POST", path, json=plain(_given(team=self.team) | body)).json()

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


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}


def _ids(data: Data) -> dict[str, Any]:
    if stray := [each for each in listed(data) if not isinstance(each, Dataset | Mode)]:
        kind = type(stray[0]).__name__
        raise InputError(f"A run on the server takes what `upload`, `dataset` or `mode` returns, not a {kind}.")
    return {
        "modes": [each.id for each in listed(data) if isinstance(each, Mode)],
        "datasets": [each.version_id for each in listed(data) if isinstance(each, Dataset)],
    }


def _dataset(found: dict[str, Any]) -> Dataset:
    if not found["latest"]:
        raise InputError(f"The dataset '{found['name']}' has not been read. {found['error']}".strip())
    return Dataset(found["id"], found["name"], found["latest"]["id"], found["latest"]["summary"])


def _mode(found: dict[str, Any]) -> Mode:
    return Mode(found["id"], found["name"], found["rows"])


def _version(found: dict[str, Any]) -> Version:
    return Version(found["id"], found["reference"], found["checksum"])


def _prediction(csv: bytes) -> Recording:
    """Row for row as the job wrote it. The reader would sort the rows by time, and drop the empty ones."""
    frame = pl.read_csv(csv, infer_schema=False)[:, 1:]
    return Recording.from_arrays({column.name: column.cast(pl.Float64, strict=False).to_numpy() for column in frame})


def _doing(job: dict[str, Any]) -> str:
    if job["state"] != "queued":
        return job["message"] or job["title"]
    return f"Number {job['place']} in the queue" if job["workers_alive"] else "Waiting, but no worker is running"


def _explain(refusal: Any) -> str:
    """The API's nested errors as one line."""
    if isinstance(refusal, dict):
        bare = ("detail", "non_field_errors")
        return " ".join(_explain(part) if key in bare else f"{key}: {_explain(part)}" for key, part in refusal.items())
    return " ".join(map(_explain, refusal)) if isinstance(refusal, list) else str(refusal)
