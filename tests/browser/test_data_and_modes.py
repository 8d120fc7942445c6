import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose_task, tick, upload
from tests.exports import DEAD_TIME, small_log, two_grades

pytestmark = pytest.mark.browser


def drag(page, start, end):
    """Drag across the first panel, between two shares of its width."""
    panel = page.locator("#signals[aria-busy=false] .nsewdrag").first
    panel.scroll_into_view_if_needed()
    box = panel.bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], y, steps=4)
    page.mouse.up()


def stretches(server, name):
    return server.client().get("modes/", params={"name": name}).json()["results"][0]["parts"][0]["stretches"]


def test_from_a_raw_export_to_a_model_of_one_grade_with_its_dead_time(page):
    upload(page, "dryer.csv", two_grades())
    expect(page.get_by_text("Comm Fail")).to_be_attached()
    page.get_by_role("button", name="Make the modes").click()
    expect(page.get_by_text("Marked Grade A, Grade B.")).to_be_visible()

    page.get_by_role("link", name="Fit a model to Grade A").click()
    tick(page, "Outputs", "Moisture")
    choose_task(page, "Linear ARX")  # Which keeps the ticks.
    page.get_by_role("button", name="Start").click()

    gains = page.get_by_role("table").filter(has_text="Dead time")
    expect(gains.get_by_role("row").filter(has_text="Steam")).to_contain_text(f"({DEAD_TIME['A']} min)")


def test_a_refused_file_can_be_corrected_without_choosing_it_again(page):
    lines = [f"2025-01-01 10:0{k},{k % 2},2025-01-01 10:{k}7,{k % 3}" for k in range(5)]
    upload(page, "clocks.csv", "\n".join(["First,Flow,Second,Level", *lines]).encode())
    expect(page.get_by_role("alert")).to_contain_text("two clocks")

    page.get_by_text("Advanced: say how to read it").click()
    page.get_by_label("Drop", exact=True).fill("First, Flow")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator(".stats")).to_contain_text("10 min")


def test_a_large_file_is_read_by_the_worker_then_zoomed_and_marked(page, server):
    rows = 300_000
    lines = [f"{second},{value:.9f}" for second, value in enumerate(np.sin(np.arange(rows) / 900))]
    upload(page, "long.csv", "\n".join(["Time [s],<b>Flow</b>", *lines]).encode())
    plot = page.locator("#signals")
    expect(plot).to_have_attribute("data-range", "/")
    expect(plot).to_contain_text("<b>Flow</b>")

    def points_in_the_middle_fifth():
        return plot.evaluate("plot => plot.data[0].x.filter(x => x > 120e3 && x < 180e3).length")

    before = points_in_the_middle_fifth()
    drag(page, 0.4, 0.6)
    expect(plot).not_to_have_attribute("data-range", "/")
    assert points_in_the_middle_fifth() > 4 * before
    page.get_by_role("button", name="Show all").click()
    expect(plot).to_have_attribute("data-range", "/")

    page.get_by_label("Mark", exact=True).check()
    drag(page, 0.2, 0.7)
    expect(page.locator("#id_stretch-name")).to_be_focused()
    page.keyboard.type("Dragged\n")
    expect(plot).to_contain_text("Dragged")
    drag(page, 0.4, 0.5)
    expect(page.locator("#id_stretch-end")).not_to_have_value("")  # The focus has stayed, so it shows nothing.
    page.get_by_role("button", name="Cut out").click()
    expect(page.locator("#marking .alert-success")).to_contain_text("Cut out")

    # A pixel is about a thousandth of the plot.
    assert np.array(stretches(server, "Dragged")) / rows == pytest.approx(np.array([[0.2, 0.4], [0.5, 0.7]]), abs=0.004)


def test_modes_follow_a_corrected_reading_when_asked(page, server):
    upload(page, "tank.csv", small_log())
    page.get_by_text("By a rule on a signal").click()
    page.locator("#id_rule-signal").select_option("Level")
    page.get_by_label("At least", exact=True).fill("2")
    page.locator("#id_rule-name").fill("Full")
    page.get_by_role("button", name="Make the mode", exact=True).click()
    expect(page.get_by_text("Marked Full.")).to_be_visible()

    page.get_by_role("link", name="Check and correct").click()
    page.get_by_label("Name of Flow").fill("Feed")
    page.get_by_role("button", name="Read again").first.click()
    page.get_by_role("button", name="Move to this version").click()
    page.get_by_role("link", name="Full", exact=True).click()

    expect(page.get_by_role("rowheader", name="Feed")).to_be_visible()
    assert stretches(server, "Full") == [[30, 60]]


def test_proposed_modes_are_renamed_and_accepted(page, server):
    noise = np.random.default_rng(0).normal(0, 0.05, (1200, 2))
    levels = np.repeat([[1, 5], [4, 2], [1, 5]], 400, axis=0) + noise
    upload(page, "loads.csv", "\n".join(["Load,Draught", *(f"{a:.4f},{b:.4f}" for a, b in levels)]).encode())
    page.get_by_text("Automatically").click()
    page.get_by_role("link", name="Propose modes").click()
    page.get_by_role("button", name="Start").click()
    page.get_by_role("link", name="Review and accept").click()

    names = page.get_by_label("Name of")
    expect(names).to_have_count(2)
    names.first.fill("First proposal")
    names.last.fill("Second proposal")
    page.get_by_role("button", name="Make the modes").click()
    expect(page.get_by_text("Marked First proposal, Second proposal.")).to_be_visible()

    twice, once = sorted((stretches(server, f"{which} proposal") for which in ("First", "Second")), key=len)[::-1]
    assert np.ravel([*twice, *once]) == pytest.approx([0, 400, 800, 1200, 400, 800], abs=30)


def test_plots_follow_the_theme(page):
    upload(page, "theme.csv", small_log(50))
    drawing = page.locator("#signals[data-range] .main-svg").first
    expect(drawing).to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(drawing).to_have_css("background-color", "rgb(26, 31, 39)")
