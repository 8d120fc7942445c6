"""Chromium against one real server and worker, which all of these tests share: give what you make its own name."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import LAPTOP
from tests.people import PASSWORD
from tests.servers import Server

PATIENCE_MS = 240_000  # Only keeps a broken test from hanging.


@pytest.fixture(scope="session")
def chromium_path():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    return path


@pytest.fixture(scope="session")
def server(chromium_path, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def chromium(chromium_path):
    """One for each test: while Playwright runs its event loop, Django refuses to use the database."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path)
        yield browser
        browser.close()


@pytest.fixture
def faults():
    """Console errors, script errors and requests to other hosts. Any that is left fails the test."""
    found = []
    yield found
    assert not found, "\n".join(found)


@pytest.fixture
def sign_in(chromium, server, faults):
    """`sign_in("editor")` is a page with its own cookies, on the home page. Paths need no host."""

    def open_page(name):
        # With no smooth scrolling and no fading, places and colours are final as soon as they can be read.
        context = chromium.new_context(base_url=server.url, viewport=LAPTOP, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE_MS)

        def refuse(route):
            faults.append(f"A request left the server: {route.request.url}")
            route.abort()

        context.route(lambda url: not url.startswith(f"{server.url}/"), refuse)
        context.on("console", lambda line: line.type == "error" and faults.append(f"{line.text} {line.location}"))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/")
        if name:
            page.locator("[name=login]").fill(name)
            page.locator("[name=password]").fill(PASSWORD)
            page.locator("[name=password]").press("Enter")
            page.wait_for_url("/")
        return page

    return open_page


@pytest.fixture
def page(sign_in):
    return sign_in("editor")
