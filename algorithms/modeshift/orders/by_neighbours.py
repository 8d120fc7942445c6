"""The papers' methods: false nearest neighbours on each signal alone, and over the (m, n) table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import usable_rows
from modeshift.core.result import Table
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.orders import figures
from modeshift.orders.grid import Cell, Grid, first_below, knee
from modeshift.orders.neighbours import FEW_FALSE, Verdicts, embedding_order
from modeshift.orders.outcome import Certainty, Choice, Outcome
from modeshift.orders.sample import MIN_ROWS, Sample, Terms, affordable_depth

EMBEDDING_ROWS = 3000
UNDECIDED = 0.3
"""With more false neighbours than this, no order in the table explains the output."""

Test = Callable[[Sample, Terms, np.random.Generator], Verdicts]
Rule = Callable[[Mapping[Cell, float]], Cell]


def per_variable(data: Recording, modes: dict[str, Recording], ctx: Context, highest: int, threshold: float) -> Outcome:
    """Each signal's own embedding order in each mode; then the commonest across the modes, or the lowest of a tie."""
    modes = {name: mode for name, mode in modes.items() if len(usable_rows(mode, 2)) >= MIN_ROWS}
    if not modes:
        raise InputError(f"Too few rows: no mode has {MIN_ROWS} with two unbroken rows before them.")

    def embed(pair: tuple[str, str]) -> tuple[int, list[float]]:
        name, mode = pair[0], modes[pair[1]]
        return embedding_order(Sample.draw(mode, name, affordable_depth(mode, highest), EMBEDDING_ROWS), threshold)

    pairs = [(n, m) for n in data.names for m, mode in modes.items() if np.ptp(mode[n][usable_rows(mode, 0)])]
    found = dict(zip(pairs, ctx.map(embed, pairs, "Counting false neighbours"), strict=True))
    orders = {name: {mode: order for (n, mode), (order, _) in found.items() if n == name} for name in data.names}
    curves = {name: {mode: found[name, mode][1] for mode in orders[name]} for name in data.names}
    choices = {name: _commonest(list(orders[name].values())) for name in data.names}

    outcome, unused = (
        Outcome(data, values={"orders": orders, "false_shares": curves}),
        Choice([], "undecided", "undecided"),
    )
    for output in data.outputs:
        outcome.choices[output] = {n: choices[n] if n in (*data.inputs, output) else unused for n in data.names}
    message = "This method looks at each signal alone, so it cannot find dead times or inputs that have no effect."
    outcome.warn("per-variable", f"{message} The default method can.", "fair", message)
    rows = [[mode, *(orders[name].get(mode) for name in data.names)] for mode in modes]
    rows.append(["Commonest", *(len(choice.lags) for choice in choices.values())])
    outcome.tables.append(Table(title="Order of each signal", columns=["Mode", *data.names], rows=rows))
    outcome.figures.append(figures.embedding_curves({name: curve for name, curve in curves.items() if curve}))
    return outcome


def _commonest(orders: list[int]) -> Choice:
    votes = Counter(sorted(orders)).most_common(2) or [(0, 0)]
    lags, *others = (list(range(1, order + 1)) for order, _ in votes)
    return Choice(lags, "varies" if others else "unsure" if lags else "undecided", "undecided", *others)


def over_table(data: Recording, grids: dict[str, Grid], ctx: Context, test: Test, rule: Rule) -> Outcome:
    """Count the false neighbours of every cell of each output's table, and read the orders off it."""
    outcome = Outcome(data)

    def count(pair: tuple[str, Cell]) -> Verdicts:
        grid = grids[pair[0]]
        return test(grid.sample, grid.terms(pair[1]), ctx.rng(*pair[1]))

    pairs = [(output, cell) for output, grid in grids.items() for cell in grid.cells]
    verdicts = dict(zip(pairs, ctx.map(count, pairs, "Counting false neighbours"), strict=True))
    for output, grid in grids.items():
        false = {cell: verdicts[output, cell].false for cell in grid.cells}
        chosen = rule(false)
        rival = first_below(false) if rule is knee else knee(false)
        level: Certainty = "undecided" if false[chosen] > UNDECIDED else "likely" if chosen == rival else "unsure"
        if verdicts[output, chosen].adjacent > 0.3:
            message = f"Most rows' nearest neighbours for '{output}' are repeats, as steps and binary inputs give."
            outcome.warn("repeated-rows", f"{message} The count means little; use the default method.", "fair")
            level = "undecided"
        elif level == "likely" and false[chosen] <= FEW_FALSE:
            level = "sure"
        lags, theirs = (grid.sample.named(grid.terms(cell)) for cell in (chosen, rival))
        delay: Certainty = "likely" if level == "sure" else level  # The table takes each first lag on trust.
        outcome.choices[output] = {
            name: Choice(steps, level, delay, None if theirs[name] == steps else theirs[name])
            for name, steps in lags.items()
        }
        if max(chosen) == grid.highest or sum(chosen) == sum(grid.cells[-1]):
            outcome.warn("lag-limit", f"The orders of '{output}' lie at the edge of the table.", "fair")
        outcome.record("orders", output, dict(zip(grid.axes, chosen, strict=True)))
        outcome.record("false_shares", output, [{"orders": cell, "share": share} for cell, share in false.items()])
        outcome.figures += [*figures.heat_maps(grid, false, chosen), figures.order_curves(grid, false, chosen)]
        if (clusters := verdicts[output, chosen].clusters) is not None:
            outcome.figures.append(figures.clusters(data, grid, chosen, clusters))
    return outcome
