"""From a few files to an approved model for each mode."""

import pytest
from playwright.sync_api import expect

from modeshift.data.recording import Recording
from modeshift.data.storage import to_csv
from modeshift.testing import example_data
from tests.browser.steps import as_file, choose_task, tick

pytestmark = pytest.mark.browser


def run(seed, gain):
    plain = example_data(seed=seed)
    return to_csv(Recording.from_arrays({"current": plain["u"], "voltage": gain * plain["y"]}))


def test_files_become_modes_and_their_models_are_approved_together(sign_in):
    page = sign_in("admin")
    page.goto("/datasets/upload/")
    files = {"Warm run 1.csv": run(1, 1), "Warm run 2.csv": run(2, 1), "Icy run 1.csv": run(3, 3)}
    page.get_by_label("Files", exact=True).set_input_files([as_file(*file) for file in files.items()])
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_role("button", name="Make the modes").click()
    choose_task(page, "Linear ARX")
    tick(page, "Outputs", "voltage")
    page.get_by_role("button", name="Start").click()

    page.get_by_role("link", name="Approve").click()
    page.get_by_label("Reason").fill("Both fit")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("row", name="Both fit")).to_contain_text(["Icy", "Warm"])
