"""Every page, light on a laptop and dark on a tablet, has no serious fault by axe-core and is no wider than the window.

The `faults` fixture adds that none logs an error, or asks another host for anything.
"""

import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.template.loader import render_to_string
from django.urls import get_resolver, resolve

from tests.browser.steps import LAPTOP, TABLET, tick
from tests.servers import Server
from tests.web.access.rules_pages import RULES
from tests.web.access.test_access import routes

pytestmark = pytest.mark.browser

PARTS = {"dataset-progress", "dataset-plot", "run-progress", "stream-live"}
"""Routes that only refresh a part of a page."""
STATES = [
    *(f"/jobs/{{{job}}}/" for job in ("simulation", "migration", "proposal", "failed", "fits")),
    *(f"/datasets/{{{dataset}}}/{part}" for dataset in ("unread", "unreadable") for part in ("", "reading/")),
    "/modes/from-files/?dataset={unread}&dataset={unreadable}",
    "/modes/proposals/{proposal}/",
    "/streams/{replay}/",
]
EMPTY = [
    "/",
    "/datasets/",
    "/modes/",
    "/modes/from-files/",
    "/models/",
    "/jobs/",
    "/jobs/new/",
    "/streams/",
    "/streams/new/",
]
IGNORE_POLLS = """addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!detail.requestConfig.triggeringEvent) detail.shouldSwap = false;
})"""
DRAWN = """() => !document.querySelector('.loading')
    && [...document.querySelectorAll('figure.plot')].every(figure => figure.querySelector('.main-svg, #stream-plot'))"""


@pytest.fixture(scope="module")
def server(chromium_path, tmp_path_factory):
    """With no worker, nothing changes while it is looked at."""
    with Server(tmp_path_factory.mktemp("home"), "--no-worker") as running:
        yield running


@pytest.fixture(scope="module")
def ids(server):
    root = str(Path(__file__).parents[2])
    return json.loads(server.shell(f"import sys; sys.path.append({root!r}); import tests.browser.site as s; s.fill()"))


@pytest.fixture
def look(faults):
    """`look(page)` checks what a page shows now, and `look(page, address)` goes there first."""
    axe = Axe()

    def check(page, address=None, status=200):
        if address:
            assert page.goto(address).status == status, address
        page.wait_for_function(DRAWN)
        page.evaluate("document.querySelectorAll('details').forEach(details => (details.open = true))")
        for theme, size in (("light", LAPTOP), ("dark", TABLET)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size(size)
            page.locator(f"html[data-bs-theme={theme}]").wait_for(state="attached")
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append(f"{page.url} is wider than {size['width']} pixels.")
            for found in axe.run(page, options={"reporter": "no-passes"}).response["violations"]:
                if found["impact"] in ("serious", "critical"):
                    nodes = [node["html"][:160] for node in found["nodes"][:3]]
                    faults.append(f"{page.url}, {theme}: {found['id']} at {nodes}")
        if status != 200:  # The browser logs the page's own status.
            faults[:] = [fault for fault in faults if f"status of {status}" not in fault]

    return check


@pytest.fixture
def still(sign_in):
    """A page whose polls bring nothing new, so that no part of it is replaced while axe-core reads it."""

    def open_page(name):
        page = sign_in(name)
        page.add_init_script(IGNORE_POLLS)
        return page

    return open_page


def route_of(address):
    return resolve(urlsplit(address).path).url_name


def test_every_page(still, look, ids):
    page = still("ours.admin")
    addresses = [rule.address for rule in RULES if rule.method == "GET"] + STATES
    pages = [address for each in addresses if route_of(address := each.format(**ids)) not in PARTS]
    for address in pages:
        look(page, address)

    # Any route that was not visited must be a button's, which shows no page.
    buttons = {route_of(address := rule.address.format(**ids)): address for rule in RULES if rule.method == "POST"}
    names = {route.name for route in routes(get_resolver().url_patterns) if "modeshift_server" not in route.lookup_str}
    for name in names - {*map(route_of, pages), *PARTS, "api-docs"}:
        assert page.request.get(buttons[name]).status == 405, name


def test_a_new_team_sees_empty_pages(still, look):
    page = still("outsider")
    for address in EMPTY:
        look(page, address)


def test_the_pages_before_signing_in(still, look, ids):
    page = still(None)
    page.locator("[name=login]").fill("nobody")
    page.locator("[name=password]").fill("a guess")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("alert").wait_for()
    look(page)
    look(page, f"/join/{ids['invitation_key']}/")


def test_refusals(still, look, ids):
    page = still("ours.editor")
    look(page, "/operations/", 403)
    look(page, "/datasets/987654/", 404)
    page.route(
        "/fault/", lambda route: route.fulfill(status=500, content_type="text/html", body=render_to_string("500.html"))
    )
    look(page, "/fault/", 500)

    page.goto(f"/jobs/new/?plugin=arx&dataset={ids['data']}&inputs=u&outputs=y")
    tick(page, "Inputs", "y")
    page.get_by_role("button", name="Start").click()
    page.get_by_text("Choose at least one.").wait_for()
    look(page)


def test_the_api_reference(still, look):
    page = still("editor")
    page.goto("/api/docs/")
    page.locator(".opblock-post .opblock-summary-control").first.click()
    page.get_by_role("button", name="Try it out").wait_for()
    look(page)
