"""Every plugin, prediction, reading and export, through each interface and beside a peer.

For --only: any cases (a plugin's id, predict, read, export), and any of library, cli, api, pages and peers. The
library always runs, since the others are compared with it.
"""

import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.harness import chosen, in_fresh_process, table, waited
from tests.benchmarks.interfaces import browsing
from tests.benchmarks.interfaces.cases import every_case
from tests.benchmarks.interfaces.measuring import fastest_peer, in_library, through
from tests.benchmarks.interfaces.ways import Api, CommandLine, Pages, browser, command
from tests.servers import Server

TITLES = {"cli": "Command line adds", "api": "API adds", "pages": "Pages add"}
PARTS = ("library", *TITLES, "peers")
MOST_ADDED_SECONDS, MOST_ADDED_SHARE = 2, 0.2
MOST_GROWTH = 15
"""At ten times the size. No method needs more than n log n, which gives 12.5; the rest allows for caches."""
LEAST_MB = 10
"""Less added memory than this is counted as this, since the allocator's steps would make a ratio of it mean nothing."""
MOST_FIRST_SECONDS = 20


def run(options):
    known, began = every_case(), time.perf_counter()
    if unknown := [name for name in options.only if name not in (*known, *PARTS)]:
        raise SystemExit(f"--only takes {', '.join([*known, *PARTS])}; not {', '.join(unknown)}.")
    cases, parts = [known[name] for name in chosen(options, known)], chosen(options, PARTS)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        report = Report(Path(folder), start_interfaces(parts, Path(folder), stack), "peers" in parts)
        columns = ["Case", "Size", "Library, s", *(f"{TITLES[name]}, s" for name in report.interfaces)]
        columns += ["Fastest peer", "Its time, s"] * report.with_peers
        table("Time", columns, (row for case in cases for row in report.time_rows(case)))
        columns = ["Case", "Largest", "Peak MB", "Added MB", "Time grows", "Memory grows", "First run adds, s"]
        table("Memory, growth and the first run", columns, map(report.growth_row, cases))
        if known["read"] in cases and "pages" in parts:
            report.browse(known["read"])
    print(f"\n`modeshift --help` takes {waited(lambda: command('--help'), 5):.2f} s.", end=" ")
    print(f"Misses, in bold: {'; '.join(report.misses)}." if report.misses else "Nothing misses its target.")
    print(f"The whole run took {(time.perf_counter() - began) / 60:.0f} minutes.")


def start_interfaces(parts, folder, stack):
    interfaces = {"cli": CommandLine()}
    if {"api", "pages"} & set(parts):
        server = stack.enter_context(Server(folder / "home"))
        interfaces["api"] = Api(server)
    if "pages" in parts:
        interfaces["pages"] = Pages(stack.enter_context(browser(server)), interfaces["api"])
    return {name: interface for name, interface in interfaces.items() if name in parts}


class Report:
    """Measures row by row, and marks each miss."""

    def __init__(self, folder, interfaces, with_peers):
        self.folder, self.interfaces, self.with_peers = folder, interfaces, with_peers
        self.library, self.misses = {}, []

    def time_rows(self, case):
        samples = case.samples(self.folder)
        (smallest, small), *_, (largest, _) = samples.items()
        for sample in samples.values():
            case.make_files(sample)
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(self.folder / f"compiled-{case.name}")):
            _, costs = self.library[case.name] = in_fresh_process(in_library, case, self.folder)
        peers = fastest_peer(case, samples.values()) if self.with_peers else [()] * len(samples)
        if self.interfaces:
            getattr(CommandLine(), case.action)(case, small)()  # Compiles into the usual cache.
        for (size, sample), peer in zip(samples.items(), peers, strict=True):
            ours = costs[size].seconds
            added = [
                self.added(through(interface, case, sample), ours, f"`{case.name}` on {size}, {name}")
                if size in (smallest, largest)
                else ""
                for name, interface in self.interfaces.items()
            ]
            yield [f"`{case.name}`" if size == smallest else "", size, ours, *added, *peer]

    def added(self, seconds, ours, what):
        if seconds is None:
            return self.marked("failed", True, what)
        allowed = max(MOST_ADDED_SECONDS, MOST_ADDED_SHARE * ours)
        return self.marked(f"{seconds - ours:.2f}", seconds - ours > allowed, what)

    def growth_row(self, case):
        first, costs = self.library[case.name]
        *_, (_, before), (size, cost) = costs.items()
        growths = {"time": cost.seconds / before.seconds}
        growths["memory"] = max(cost.added_mb, LEAST_MB) / max(before.added_mb, LEAST_MB)
        return [
            *(f"`{case.name}`", size, f"{cost.peak_mb:,.0f}", f"{cost.added_mb:,.0f}"),
            *(self.marked(f"{by:.1f}×", by > MOST_GROWTH, f"`{case.name}`'s {what}") for what, by in growths.items()),
            self.marked(f"{first:.1f}", first > MOST_FIRST_SECONDS, f"`{case.name}`'s first run"),
        ]

    def browse(self, case):
        pages, (_, *samples) = self.interfaces["pages"], case.samples(self.folder).items()
        found = {size: browsing.steps(pages.api, pages.page, sample) for size, sample in samples}
        rows = ([step, *(seconds[step] for seconds in found.values())] for step in next(iter(found.values())))
        table("A dataset of 20 signals on the site, s", ["Step", *found], rows)

    def marked(self, figure, missed, what):
        if missed:
            self.misses.append(what)
        return f"**{figure}**" if missed else figure
