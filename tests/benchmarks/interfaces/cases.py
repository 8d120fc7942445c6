"""What is timed: every plugin, prediction, reading and export."""

from dataclasses import dataclass, field

from modeshift.core.discovery import catalogue, find_plugin
from tests.benchmarks.interfaces import peers
from tests.benchmarks.interfaces.plant import Sample


def by_rows(*counts, **shape):
    return {f"{rows:,} rows": {"rows": rows, **shape} for rows in counts}


@dataclass(frozen=True)
class Case:
    name: str
    peers: list
    """The fastest is shown."""
    sizes: dict = field(default_factory=lambda: by_rows(1000, 10_000, 100_000))
    """The shape of each sample, by its label. The last is ten times the one before it."""
    action: str = "run"
    """The method of each interface that does it."""

    def samples(self, folder):
        return {size: Sample(folder, **shape) for size, shape in self.sizes.items()}

    def make_files(self, sample):
        """Now, so that making them is never timed."""
        return sample.file, self.action != "read" and sample.model

    def order(self, sample):
        """What a user gives this plugin, besides the data. Every setting keeps its default."""
        needs = find_plugin(self.name).needs
        if needs.min_models:
            return {"model": sample.model}
        return {"inputs": sample.inputs, "outputs": sample.outputs} if needs.outputs else {}


CASES = [
    Case("auto", [peers.network_search, peers.polynomial_search]),
    Case("arx", [peers.linear_fit]),
    Case("narx-bp", [peers.network_search]),
    Case("poly-narx", [peers.polynomial_search]),
    Case("msvr", [peers.online_fit]),
    Case("order-selection", [peers.lag_search]),
    Case("migration", [], by_rows(1000, 10_000, 100_000, gain=1.3)),
    Case("evaluate", [peers.free_run]),
    Case("simulate", [peers.free_run]),
    Case("propose-modes", []),
    Case("c-gcm", []),
    Case("predict", [peers.free_run], by_rows(1000, 100_000, 1_000_000), "predict"),
    Case("read", [peers.read_csv], by_rows(1000, 100_000, 1_000_000, valves=14, zones=5), "read"),
    Case("export", [], {"1 output": {"rows": 1000}, "10 outputs": {"rows": 1000, "zones": 10}}, "export"),
]


def every_case():
    """By name. A plugin that is installed but not timed is an error."""
    cases, (available, unavailable) = {case.name: case for case in CASES}, catalogue()
    if unavailable:
        raise SystemExit(" ".join(unavailable.values()))
    if missing := [name for name in available if name not in cases]:
        raise SystemExit(f"No case times the plugin {', '.join(missing)}. Add one to {__file__}.")
    return cases
