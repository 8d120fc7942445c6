"""Two teams fit, approve, share, migrate and revoke."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from modeshift.data.storage import to_csv
from modeshift.testing import example_data
from tests.browser.steps import tick

pytestmark = pytest.mark.browser


def upload(server, user, name, data):
    reply = server.client(user).post("datasets/", files={"file": (f"{name}.csv", to_csv(data))})
    return reply.raise_for_status().json()["latest"]["id"]


def share(page, url, terms):
    page.goto(url)
    page.get_by_role("link", name="Share and manage").click()
    page.get_by_label("Team", exact=True).fill("other")
    page.get_by_label(terms).check()
    page.get_by_role("button", name="Share", exact=True).click()
    expect(page.get_by_role("button", name="Take back")).to_be_visible()


def test_fit_approve_share_migrate_and_revoke(server, sign_in, faults):
    editor, admin, outsider = sign_in("editor"), sign_in("admin"), sign_in("outsider")
    editor.goto(f"/jobs/new/?plugin=arx&dataset={upload(server, 'editor', 'Confidential trial', example_data())}")
    tick(editor, "Outputs", "y")
    editor.get_by_text("Advanced").click()
    editor.get_by_label("Save as").fill("kettle")
    editor.get_by_role("button", name="Start").click()
    card = editor.get_by_role("link", name="Open the model").get_attribute("href")
    editor.get_by_role("link", name="Ask for approval").click()
    editor.get_by_label("Reason").fill("Fits the trial")
    editor.get_by_role("button", name="Ask an admin to approve").click()
    expect(editor.get_by_text("Waiting for an admin")).to_be_visible()
    model = editor.url

    admin.goto(model)
    admin.get_by_role("button", name="Approve").click()
    expect(admin.get_by_role("row", name="Fits the trial")).to_contain_text("production")
    share(admin, model, "View and run it")

    outsider.goto(card)
    expect(outsider.get_by_text("shared with you by Main")).to_be_visible()
    assert not any(text in outsider.content() for text in ("Confidential", "Download", "Migrate", "Approve"))
    outsider.get_by_role("link", name="What if").click()
    expect(outsider.locator(".js-plotly-plot")).to_be_visible()

    share(admin, model, "Also download and migrate it")
    theirs = example_data(rows=200, seed=2)
    upload(server, "outsider", "Bigger kettle", replace(theirs, values=theirs.values * [1, 1.5]))
    outsider.goto(card)
    outsider.get_by_role("link", name="Migrate to another mode").click()
    tick(outsider, "Whole datasets", "Bigger kettle")
    outsider.get_by_role("button", name="Start").click()
    outsider.get_by_role("link", name="Open the model").click()
    expect(outsider.get_by_role("heading", name="kettle (from main) v1")).to_be_visible()
    expect(outsider.get_by_role("link", name="kettle v1")).to_be_visible()

    admin.get_by_role("button", name="Take back").click()
    expect(admin.get_by_text("Only Main can see it.")).to_be_visible()
    outsider.reload()
    expect(outsider.get_by_role("link", name="kettle v1")).to_have_count(0)
    outsider.get_by_role("link", name="What if").click()
    expect(outsider.locator(".js-plotly-plot")).to_be_visible()
    assert not faults
    assert outsider.goto(card).status == 404
    faults.clear()

    admin.goto(model)
    admin.get_by_role("button", name="Undo production").click()
    admin.get_by_placeholder("Reason").fill("The kettle is gone")
    admin.get_by_role("button", name="Retire").click()
    expect(admin.get_by_text("No version is in use.")).to_be_visible()
