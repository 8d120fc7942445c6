"""From a CSV file to a validated model, in the browser, through the worker."""

import numpy as np
import pytest
from playwright.sync_api import expect

import modeshift
from modeshift.data.recording import Recording
from modeshift.data.storage import to_csv
from modeshift.testing import example_data
from tests.browser.steps import as_file, choose_task, tick, upload

pytestmark = pytest.mark.browser


COUNT_CLICKS = "addEventListener('pointerdown', () => (sessionStorage.clicks = +(sessionStorage.clicks ?? 0) + 1))"


def test_from_an_upload_to_a_judged_model_in_five_clicks(page):
    data = example_data()
    data = Recording.from_arrays({"valve": data["u"], "depth": data["y"]})  # Names that no earlier job has had.
    page.add_init_script(COUNT_CLICKS)
    page.goto("/datasets/upload/")
    with page.expect_file_chooser() as chooser:
        page.locator(".drop input").click()
    chooser.value.set_files(as_file("five clicks.csv", to_csv(data)))
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_role("link", name="Fit a model", exact=True).click()
    tick(page, "Outputs", "depth")
    page.get_by_role("button", name="Start").click()

    expect(page.locator(".verdict")).to_contain_text("A good model")
    expect(page.locator(".facts")).to_contain_text("depth from valve v1")
    assert page.evaluate("sessionStorage.clicks") == "5"


def test_shift_ticks_a_range_of_outputs_which_are_then_no_inputs(page):
    upload(page, "rod.csv", to_csv(Recording.from_arrays({f"T{k}": np.arange(9.0) ** k for k in range(1, 7)})))
    page.get_by_role("link", name="Fit a model", exact=True).click()
    tick(page, "Outputs", "T3")
    page.get_by_role("group", name="Outputs").get_by_label("T5").click(modifiers=["Shift"])

    ticked = page.locator("#signals :checked").evaluate_all("boxes => boxes.map(box => `${box.name} ${box.value}`)")
    assert ticked == ["outputs T3", "outputs T4", "outputs T5", "inputs T1", "inputs T2", "inputs T6"]


def test_upload_fit_check_and_download(page):
    test = example_data(seed=1)
    for name, data in (("heater check.csv", test), ("heater trial.csv", example_data(rows=600))):
        upload(page, name, to_csv(data))
        expect(page.locator(".js-plotly-plot .scatterlayer path").first).to_be_attached()
    page.get_by_role("link", name="Fit a model").click()

    choose_task(page, "NARX-BP network")
    tick(page, "Outputs", "y")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".verdict")).to_contain_text("A good model: in free run on 150 held-out rows")
    expect(page.locator(".js-plotly-plot").first).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
        page.get_by_role("link", name="Model (.msm)").click()
    error = np.sqrt(np.mean((modeshift.load(download.value.path()).predict(test)["y"] - test["y"]) ** 2))
    assert error < 0.02  # Twice the sensor's noise.

    page.get_by_role("link", name="Check on other data").click()
    tick(page, "Whole datasets", "heater check")
    expect(page.get_by_text("Data: heater check")).to_be_visible()
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".verdict")).to_contain_text("test rows")
    shown = page.get_by_role("region", name="Scores").locator("tbody tr").first.locator("td").nth(4)
    assert float(shown.inner_text()) == pytest.approx(error, rel=0.02)  # The page leaves out the warm-up rows.
