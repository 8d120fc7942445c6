"""Calls to the API, with its refusals as exceptions."""

import os
import time
from contextlib import nullcontext
from typing import Any, Self

import httpx

from modeshift.core.context import Context
from modeshift.core.result import plain
from modeshift.errors import Cancelled, InputError, ServerError
from modeshift.progress import shown

SLOWEST_POLL_S = 1.0


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None, *, team: str | None = None) -> None:
        url, token = url or os.environ.get("MODESHIFT_URL"), token or os.environ.get("MODESHIFT_TOKEN")
        if not (url and token):
            raise InputError("Give the server's address and an API token, or set MODESHIFT_URL and MODESHIFT_TOKEN.")
        if not url.startswith(("http://", "https://")):
            raise InputError(f"The server's address must begin with http:// or https://; got '{url}'.")
        self.url, self.team = url.rstrip("/"), team
        headers = {"Authorization": f"Bearer {token.strip()}"}
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1/", headers=headers, timeout=httpx.Timeout(300, connect=10)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.http.close()

    def wait_for(self, job: int, *, progress: bool = True) -> None:
        """Follow any job to its end, and raise unless it succeeded."""
        with shown() if progress else nullcontext(Context.progress) as report:
            pause = 0.05
            while not (state := self.get(f"jobs/{job}/"))["done"]:
                report(state["progress"], _doing(state))
                time.sleep(pause := min(1.15 * pause, SLOWEST_POLL_S))
        if state["state"] == "cancelled":
            raise Cancelled(f"Job {job} was cancelled.")
        if state["state"] != "succeeded":
            raise ServerError(f"Job {job} failed. {state['error']}")

    def get(self, path: str, **query: Any) -> Any:
        """The JSON at any path below /api/v1/."""
        return self.request("GET", path, params=given(**query) or None).json()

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

    def create(self, path: str, **body: Any) -> Any:
        """Post something that the team will own."""
        return self.request("POST", path, json=plain(given(team=self.team) | body)).json()


def given(**values: Any) -> dict[str, Any]:
    """Those that are neither None nor empty text."""
    return {name: value for name, value in values.items() if value not in (None, "")}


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
