"""The four interfaces. Each method prepares what a user would have ready, and returns the work that they wait for."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlencode

import modeshift as ms
from modeshift.client import Client
from modeshift.core.estimator import listed
from tests.people import PASSWORD
from tests.servers import MODESHIFT, wait_until

PATIENCE_SECONDS = 300
ALL_DRAWN = "body:has(.verdict):has(.main-svg):not(:has(figure.plot:not(:has(.main-svg))))"


class Library:
    def run(self, case, sample):
        return partial(ms.run, case.name, sample.file, **case.order(sample))

    def predict(self, case, sample):
        return partial(ms.load(sample.model).predict, sample.file)

    def read(self, case, sample):
        return partial(ms.read, sample.file)

    def export(self, case, sample):
        from modeshift.core.export import export

        return partial(export, ms.load(sample.model))


class CommandLine:
    def run(self, case, sample):
        flags = [f"--{name}={each}" for name, value in case.order(sample).items() for each in listed(value)]
        return partial(command, "run", case.name, sample.file, *flags, "--out", sample.folder / "out")

    def predict(self, case, sample):
        return partial(command, "predict", sample.model, sample.file, "--out", sample.folder / "prediction.csv")

    def read(self, case, sample):
        return partial(command, "inspect", sample.file)

    def export(self, case, sample):
        return partial(command, "export", sample.model, "--out", sample.folder / "out")


def command(*arguments):
    done = subprocess.run([MODESHIFT, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


class Api:
    """Through the Python client, until it holds the result, with its model and prediction."""

    def __init__(self, server):
        self.client = Client(server.url, server.tokens["editor"])
        self.uploaded, self.published = {}, {}

    def dataset(self, sample):
        if sample.file not in self.uploaded:
            self.uploaded[sample.file] = self.client.upload(sample.file)
        return self.uploaded[sample.file]

    def version(self, sample):
        if sample.model not in self.published:
            self.published[sample.model] = self.client.publish(sample.model, sample.model.stem)
        return self.published[sample.model]

    def run(self, case, sample):
        order = case.order(sample)
        order |= {"model": self.version(sample)} if "model" in order else {}
        return partial(self.client.run, case.name, self.dataset(sample), progress=False, **order)

    def predict(self, case, sample):
        """The rows go with the request. Too many to answer at once come back as a job."""
        path, data = f"versions/{self.version(sample).id}/predict/", ms.read(sample.file)
        body = json.dumps({"columns": {name: data[name].tolist() for name in sample.inputs}})

        def work():
            reply = self.client.request("POST", path, content=body, headers={"Content-Type": "application/json"})
            answer = reply.json()
            return self.client.wait(answer["id"], progress=False) if reply.status_code == 202 else answer

        return work

    def read(self, case, sample):
        return partial(self.client.upload, sample.file)

    def export(self, case, sample):
        return partial(self.client.request, "GET", f"versions/{self.version(sample).id}/onnx/")


class Pages:
    """From pressing the button until every plot of the result is drawn."""

    def __init__(self, page, api):
        self.page, self.api = page, api

    def run(self, case, sample):
        order = case.order(sample)
        order |= {"model": self.api.version(sample).id} if "model" in order else {}
        return self._job(case.name, sample, order)

    def predict(self, case, sample):
        return self._job("simulate", sample, {"model": self.api.version(sample).id})

    def read(self, case, sample):
        self.page.goto("/datasets/upload/")
        self.page.locator("[type=file]").set_input_files(sample.file)
        return partial(self._press, "Upload", "#signals[data-range]")

    def export(self, case, sample):
        self.page.goto(f"/models/versions/{self.api.version(sample).id}/")
        self.page.get_by_role("button", name="Download", exact=True).click()

        def work():
            with self.page.expect_download() as download:
                self.page.get_by_role("link", name="ONNX").click()
            download.value.path()

        return work

    def _job(self, plugin, sample, order):
        query = {"plugin": plugin, "dataset": self.api.dataset(sample).version_id, **order}
        self.page.goto(f"/jobs/new/?{urlencode(query, doseq=True)}")
        if not order:  # The form offers the last job's signals.
            for box in self.page.locator("[name=inputs], [name=outputs]").all():
                box.uncheck()
        return partial(self._press, "Start", ALL_DRAWN)

    def _press(self, button, finished):
        self.page.get_by_role("button", name=button, exact=True).click()
        # Playwright's own waits look only twice a second.
        wait_until(self.page.locator(f"{finished}, .alert-danger").count, "the page", PATIENCE_SECONDS)
        assert self.page.locator(finished).count(), self.page.locator(".alert-danger").all_inner_texts()


@contextmanager
def browser(server):
    """A signed-in page in headless Chromium."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=server.url)
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.goto("/")
        page.fill("[name=login]", "editor")
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        page.wait_for_url("/")
        yield page
