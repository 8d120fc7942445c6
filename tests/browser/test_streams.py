import httpx
import pytest
from playwright.sync_api import expect

from tests.streaming import field_model, live_data, open_stream, samples

pytestmark = pytest.mark.browser

PLOTTED = "count => document.getElementById('stream-plot').data?.[0].y.length === count"


def test_a_live_page_follows_samples_posted_with_its_token(server, page):
    page.goto(f"/{open_stream(server, field_model()).url}")
    expect(page.get_by_text("Waiting for samples")).to_be_visible()
    address = page.locator("pre").inner_text().split()[1]
    page.get_by_role("button", name="Make a token for this stream").click()
    headers = {"Authorization": f"Bearer {page.get_by_label('New token').input_value()}"}
    httpx.post(address, json=samples(live_data(40)), headers=headers, trust_env=False, timeout=120).raise_for_status()
    page.wait_for_function(PLOTTED, arg=40)
    page.get_by_label("Output to plot").select_option("bed_7")
    expect(page.locator("#stream-plot .ytitle")).to_have_text("bed_7")


def test_a_replay_raises_an_alarm_and_is_saved_as_a_version(server, page):
    data, client = live_data(400), server.client()
    rows = [",".join(data.names), *(",".join(map(str, row)) for row in data.values.tolist())]
    client.post("datasets/", files={"file": ("upset bed.csv", "\n".join(rows).encode())}).raise_for_status()
    version = client.post("versions/", files={"file": ("bed.msm", field_model().to_bytes())}).json()

    page.goto(f"/streams/new/?version={version['id']}")
    page.get_by_label("Samples").select_option(page.locator("option", has_text="upset bed").get_attribute("value"))
    page.get_by_role("button", name="Start").click()
    page.get_by_label("Speed of the replay").select_option("200")
    page.wait_for_function(PLOTTED, arg=400)
    expect(page.locator("#alarms")).to_contain_text("step 250")
    page.get_by_role("button", name="Save as version").click()
    expect(page.get_by_text("after learning 399 samples")).to_be_visible()
