"""A large dataset through the pages and the API, on a real server: upload, plot, zoom, modes and download."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from modeshift.client import Client
from tests.benchmarks.harness import table, timed
from tests.benchmarks.reading import write
from tests.people import PASSWORD
from tests.servers import Server

ROWS = (100_000, 1_000_000)
REPEATS = 5


def run(options):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "home")) as server, sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=server.url)
        page.goto("/")
        page.fill("[name=login]", "editor")
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        page.wait_for_url("/")
        for rows in ROWS:
            write(file := Path(folder, f"{rows}.csv"), rows)
            table(
                f"{rows:,} rows of 20 signals",
                ["Step", "Wall, s", "Web CPU, s", "Browser CPU, s"],
                steps(server, page, file),
            )


def steps(server, page, file):
    client, process = Client(server.url, server.tokens["editor"]), psutil.Process(server.process.pid)

    def cpu():
        browser = [child for child in psutil.Process().children(recursive=True) if "chrom" in child.name()]
        return np.array([sum(sum(each.cpu_times()[:2]) for each in group) for group in ([process], browser)])

    def measure(step, work, repeats=REPEATS):
        before = cpu()
        seconds, _ = timed(work, repeats, time.perf_counter)
        return step, seconds, *((cpu() - before) / repeats).tolist()

    def open_plot():
        page.goto(f"/datasets/{data.id}/", wait_until="commit")
        page.wait_for_selector("#signals[data-range]")

    def fetch(query):
        assert page.request.get(f"/datasets/versions/{data.version_id}/plot/?{query}").ok

    yield measure("Upload, until read", lambda: client.upload(file), 1)
    data = client.dataset(file.stem)
    yield measure("Open the page, until its plot is drawn: first visit", open_plot, 1)
    yield measure("The same, later visits", open_plot)
    yield measure("The plot's data alone: the first 6 signals", lambda: fetch(""))
    yield measure("All 20 signals", lambda: fetch("&".join(f"signal={k}" for k in range(20))))
    yield measure("6 signals, zoomed to an hour", lambda: fetch("start=2024-01-01 10:00&end=2024-01-01 11:00"))
    yield measure("Make a mode", lambda: client.add_mode(file.stem, data, [(0, 50_000)]), 1)
    yield measure("Download as CSV", lambda: client.request("GET", f"dataset-versions/{data.version_id}/csv/"), 1)
