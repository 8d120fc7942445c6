"""From a CSV file to a validated NARX-BP model, in the browser, through the worker."""

import numpy as np
import pytest
from playwright.sync_api import expect

import modeshift
from modeshift.data.storage import to_csv
from modeshift.testing import example_data

pytestmark = pytest.mark.browser


def upload(page, name, data):
    page.goto("/datasets/upload/")
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": to_csv(data)})
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".js-plotly-plot .scatterlayer path").first).to_be_attached()


def test_upload_fit_check_and_download(page):
    test = example_data(seed=1)
    upload(page, "heater check.csv", test)
    upload(page, "heater trial.csv", example_data(rows=600))
    page.get_by_role("link", name="Fit a model").click()

    with page.expect_response(lambda reply: "plugin=narx-bp" in reply.url):
        page.locator("[name=plugin][value=narx-bp]").check()
    expect(page.locator("[name=p-hidden]")).to_be_attached()
    page.get_by_role("group", name="Inputs").get_by_label("u").check()
    page.get_by_role("group", name="Outputs").get_by_label("y").check()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("A good model: in free run on 150 held-out rows")
    expect(page.locator(".js-plotly-plot").first).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
        page.get_by_role("link", name="Model (.msm)").click()
    error = np.sqrt(np.mean((modeshift.load(download.value.path()).predict(test)["y"] - test["y"]) ** 2))
    assert error < 0.02  # Twice the sensor's noise.

    page.get_by_role("link", name="Check on other data").click()
    page.get_by_role("group", name="Whole datasets").get_by_label("heater check").check()
    expect(page.get_by_text("Data: heater check")).to_be_visible()
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".verdict")).to_contain_text("test rows")
    shown = page.get_by_role("region", name="Scores").locator("tbody tr").first.locator("td").nth(4)
    assert float(shown.inner_text()) == pytest.approx(error, rel=0.02)  # The page leaves out the warm-up rows.
