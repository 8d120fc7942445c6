"""From a poor cell of the matrix to a migrated version, in the browser, through the worker."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SET_UP = """
from modeshift.core.context import Context
from modeshift.data.recording import Recording
from modeshift.linear.arx import Arx
from modeshift.testing import example_data
from modeshift_server.demo import add_mode
from modeshift_server.registry.publishing import register
from modeshift_server.teams.models import User

by = User.objects.get(username="editor")
team = by.teams().get()
for load in (1, 2, 3):
    plain = example_data(rows=160, seed=load)
    columns = {"fuel": plain["u"], "steam": load * (plain["y"] + 5)}
    data = Recording.from_arrays(columns, name=f"Load {load}", conditions={"load": load})
    mode = add_mode(data, team, by, dataset=f"Boiler at load {load}", description="")
    if load == 1:
        model = Arx(order=2).build(data.select(["fuel"], ["steam"]), Context())
        register(model, team=team, by=by, name="Boiler", mode=mode)
"""


def test_score_migrate_and_see_the_family(server, page):
    server.shell(SET_UP)
    page.goto("/models/?search=Boiler")
    page.get_by_role("link", name="Boiler", exact=True).click()
    page.get_by_role("link", name="Scores on every mode").click()
    matrix = page.url
    page.get_by_role("button", name="Score 3 missing cells").click()
    expect(page.locator(".matrix td.poor")).to_have_count(2)
    expect(page.locator(".matrix td.good")).to_have_count(1)

    page.locator("tbody").get_by_role("button", name="Migrate Boiler v1 to Load 2").click()
    expect(page.locator(".verdict")).to_contain_text("Migrating helps")
    expect(page.get_by_role("region", name="Scores")).to_contain_text("Fresh network")
    expect(page.get_by_role("heading", name="Error against rows used")).to_be_visible()

    page.goto(matrix)
    expect(page.locator(".matrix td.own.good")).to_have_count(1)
    page.get_by_role("link", name="Load 3").click()
    page.get_by_role("link", name="Migrate a model here").click()
    expect(page.get_by_role("status")).to_contain_text("The best base is Boiler v1")

    page.goto(matrix)
    page.get_by_role("button", name="Migrate Boiler v1 to all modes").click()
    expect(page.locator("h1")).to_contain_text("Boiler v1 on Load 3")  # Load 2 has had it.
    expect(page.locator(".verdict")).to_contain_text("Migrating helps")
    page.goto(matrix)
    page.get_by_role("link", name="Boiler", exact=True).click()
    expect(page.locator(".family .child")).to_contain_text(["Load 2", "Load 3"])
