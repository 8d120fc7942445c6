import numpy as np

from modeshift.data.recording import Recording
from modeshift.evaluation.checks import check_data
from modeshift.evaluation.figures import MOST_PANELS, line, panels


def test_a_figure_shows_only_so_many_plots_and_says_so():
    stack = [(f"y{k}", [line(np.arange(3), np.ones(3), "Measured", "grey")]) for k in range(100)]
    figure = panels("Runs", stack, {}, "A caption.")
    assert len(figure.data) == figure.layout["grid"]["rows"] == MOST_PANELS
    assert figure.caption == f"A caption. These are the first {MOST_PANELS} of 100 plots."


def test_only_the_dependent_pairs_are_named_among_many_inputs():
    rng = np.random.default_rng(0)
    inputs = {f"u{k}": rng.standard_normal(500) for k in range(40)}
    inputs |= {"copy": 3 - 2 * inputs["u7"], "total": np.cumsum(inputs["u30"])}
    data = Recording.from_arrays(inputs | {"y": rng.standard_normal(500)}).select(list(inputs), ["y"])
    copy, total = (finding.notice.message for finding in check_data(data) if finding.verdict)
    assert copy.startswith("'u7' and 'copy' move together")
    assert total.startswith("Of 'u30' and 'total', one is like the running total")
