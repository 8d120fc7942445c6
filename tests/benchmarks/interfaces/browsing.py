"""Working with a large dataset once it is on the site."""

from functools import partial

from tests.benchmarks.harness import waited

REPEATS = 5


def steps(api, page, sample):
    """{step: seconds}"""
    data, signals = api.dataset(sample), range(sample.valves + sample.zones + 1)

    def open_plot():
        page.goto(f"/datasets/{data.id}/", wait_until="commit")
        page.wait_for_selector("#signals[data-range]")

    def fetch(query):
        assert page.request.get(f"/datasets/versions/{data.version_id}/plot/?{query}").ok

    repeated = {
        "Open its page, until the plot is drawn": open_plot,
        "Fetch the plot of all its signals": partial(fetch, "&".join(f"signal={k}" for k in signals)),
        "Fetch the plot, zoomed to an hour": partial(fetch, "start=2025-03-01 10:00&end=2025-03-01 11:00"),
    }
    once = {
        "Make a mode of half of it": partial(api.client.add_mode, sample.file.stem, data, [(0, sample.rows // 2)]),
        "Download it as CSV": partial(api.client.request, "GET", f"dataset-versions/{data.version_id}/csv/"),
    }
    return {step: waited(work, 1 if step in once else REPEATS) for step, work in (repeated | once).items()}
