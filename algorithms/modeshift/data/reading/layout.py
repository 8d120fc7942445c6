"""Where, in the first rows of a text file or a sheet, the names, the units and the data are."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from modeshift.data.limits import MAX_HEADER_ROWS
from modeshift.data.notes import counted
from modeshift.data.reading.cells import CellKind, fits, kind_of
from modeshift.data.reading.names import looks_like_unit, name_columns
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.data.reading.vocabulary import TIME_NAME, UNITS_LABEL
from modeshift.errors import InputError

HEAD_ROWS = MAX_HEADER_ROWS + 100
_PROFILE_ROWS = 40
_HEADER_DEPTH = 12
"""How far above the data the names can be."""


@dataclass(frozen=True)
class Layout:
    header: list[list[str]]
    """Every row above the data."""
    name_rows: list[int]
    units_row: int | None

    def table(self, columns: list[Column]) -> Table:
        """Name the columns, and leave out those that have neither a name nor a cell."""
        width = len(columns)
        rows = [_padded(self.header[row], width) for row in self.name_rows] or [[""] * width]
        *groups, names = rows
        # A group's name stands over its first column only.
        groups = [_filled_right(group) for group in groups]
        used = [bool(name) or column.filled().any() for name, column in zip(names, columns, strict=True)]
        headings = [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*groups, names, strict=True)]
        units = _padded([] if self.units_row is None else self.header[self.units_row], width)
        named = name_columns(columns, headings, ["" if fits(unit, UNITS_LABEL) else unit for unit in units])
        return Table([column for column, keep in zip(named, used, strict=True) if keep], self.header)


def find_layout(rows: list[list[str]], findings: Findings) -> Layout:
    recipe = findings.recipe
    profile = _profile(rows)
    stated = max([*(recipe.name_rows or []), recipe.units_row or 0])
    if recipe.first_data_row:
        start = recipe.first_data_row - 1
    elif profile:
        start = stated + _first_data_row(rows[stated:], profile)
    else:
        raise InputError("It has no rows of numbers. If it should have, check the separator and the encoding.")
    if not stated <= start < len(rows):
        raise InputError(
            f"The data cannot start in row {start + 1}: it must be below the names and units, "
            f"and within the first {len(rows):,} rows."
        )
    header = [_over_values(row, profile) for row in rows[:start]]
    used = sorted({i for row in rows[start : start + _PROFILE_ROWS] for i, cell in enumerate(row) if cell})
    near = [row for row in range(start) if any(header[row]) and not _is_bookkeeping(header, row)][-_HEADER_DEPTH:]
    if recipe.name_rows is None:
        names = _name_rows(header, [row for row in near if row + 1 != recipe.units_row], used, profile)
    else:
        names = [row - 1 for row in recipe.name_rows]
    if recipe.units_row is None:
        units = _units_row(header, near, names, used)
    else:
        units = recipe.units_row - 1 if recipe.units_row else None

    findings.settle(
        name_rows=[row + 1 for row in names], units_row=0 if units is None else units + 1, first_data_row=start + 1
    )
    if not names:
        _check_upright(rows[start:], used)
        findings.note("assumed", "There are no column names, so the columns are numbered. Give names and units.")
    if skipped := [row for row in range(start) if any(header[row]) and row not in (*names, units)]:
        example = " ".join(filter(None, header[skipped[0]]))[:60]
        findings.note("dropped", f"Skipped {counted(len(skipped), 'row')} above the data, from '{example}'.")
    return Layout(header, names, units)


def _over_values(row: list[str], profile: dict[int, CellKind]) -> list[str]:
    """With a clock beside each signal, the signal's name may stand over its clock. Move it over its values."""
    clocks = [index for index, kind in profile.items() if kind == "time" and profile.get(index + 1) == "number"]
    named = [index for index, cell in enumerate(row) if cell]
    is_shifted = len(clocks) > 1 and named == clocks and not any(fits(cell, TIME_NAME) for cell in row)
    return ["", *row[: clocks[-1] + 1]] if is_shifted else row


def _is_bookkeeping(header: list[list[str]], row: int) -> bool:
    """Rows as wide as the table that are neither names nor units, from Campbell's loggers, PI and Ignition."""
    return header[row][0] in ("TOA5", "Number of Values:") or (row > 0 and header[row - 1] in (["TYPES"], ["#TYPES"]))


def _check_upright(rows: list[list[str]], used: list[int]) -> None:
    firsts = [next(filter(None, row)) for row in rows if any(row)]
    if len(used) > 2 * len(firsts) > 2 and all(kind_of(cell) == "text" for cell in firsts):
        raise InputError("Its signals seem to run along the rows. Transpose it, so that each signal is a column.")


def _filled_right(row: list[str]) -> list[str]:
    last = ""
    return [last := cell or last for cell in row]


def _padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _profile(rows: list[list[str]]) -> dict[int, CellKind]:
    """The columns that hold numbers or times in the last rows that have any."""
    with_digits = [row for row in rows if any(cell[-1:].isdigit() or cell[:1].isdigit() for cell in row)]
    body = with_digits[len(with_digits) // 2 :][-_PROFILE_ROWS:]
    profile: dict[int, CellKind] = {}
    for index, cells in enumerate(zip_longest(*body, fillvalue="")):
        kinds = Counter(map(kind_of, cells))
        kind: CellKind = "time" if kinds["time"] >= kinds["number"] else "number"
        if kinds[kind] and 4 * kinds[kind] >= kinds["text"]:
            profile[index] = kind
    return profile


def _role(row: list[str], profile: dict[int, CellKind]) -> str:
    """Whether a row is like the data, like names over the data, or like neither."""
    kinds = [kind_of(row[index]) if index < len(row) else "empty" for index in profile]
    agree = [kind for kind, wanted in zip(kinds, profile.values(), strict=True) if kind == wanted]
    words = kinds.count("text")
    if "time" in profile.values():
        if "time" in agree:
            return "data"
    elif agree and kinds[0] != "text":
        return "data"
    if not words and any(
        kind == "status" and fits(row[i], ".*[a-z].*") for i, kind in zip(profile, kinds, strict=True)
    ):
        return "data"
    return "names" if words and 2 * (len(kinds) - kinds.count("empty")) > len(kinds) else "other"


def _with_status_words(rows: list[list[str]], profile: dict[int, CellKind]) -> list[list[str]]:
    """In a first column of numbers, a word that keeps coming back is a status, and not the name of a detail."""
    first = min(profile)
    if profile[first] == "time":
        return rows
    words = Counter(row[first] for row in rows if len(row) > first and kind_of(row[-1]) == "number")
    status = {word for word, times in words.items() if times > 2 and kind_of(word) == "text"}
    return [["Bad" if cell in status else cell for cell in row] for row in rows] if status else rows


def _first_data_row(rows: list[list[str]], profile: dict[int, CellKind]) -> int:
    """The first row like the data, unless it is one of a few details that stand above the real names."""
    start, seen = None, 0
    above: list[list[str]] = []
    rows = _with_status_words(rows, profile)
    for index, row in enumerate(rows):
        role = _role(row, profile)
        if role == "data":
            start, seen = index if start is None else start, seen + 1
            if seen > _HEADER_DEPTH:
                break
        elif role == "names" and row not in above:
            is_header = not any(kind_of(cell) in ("number", "time") for cell in row) and sum(map(bool, row)) > 1
            follows = any(_role(later, profile) == "data" for later in rows[index + 1 : index + _HEADER_DEPTH])
            sparse = start is not None and sum(map(bool, rows[start])) < sum(map(bool, row))
            widest = all(sum(map(bool, row)) >= sum(map(bool, earlier)) for earlier in above[-1:])
            if is_header and follows and widest and (seen < 3 or sparse):
                start, seen = None, 0
            above.append(row)
    if start is None:
        raise InputError(f"It has no table of numbers within its first {MAX_HEADER_ROWS:,} rows.")
    return start


def _name_rows(header: list[list[str]], near: list[int], used: list[int], profile: dict[int, CellKind]) -> list[int]:
    """The row that tells the most columns apart; if it doesn't tell them all, also the row above it."""
    measured = [index for index in used if profile.get(index) != "time"]
    clocks = [index for index in used if profile.get(index) == "time"] or used[:1]

    def cells(row: int, columns: list[int]) -> list[str]:
        return [header[row][index] for index in columns if index < len(header[row]) and header[row][index]]

    def merit(row: int) -> tuple[bool | int, ...]:
        found = cells(row, measured)
        names_time = any(fits(cell, rf"(?:{TIME_NAME})(?:\s*[\[(].*)?") for cell in cells(row, clocks))
        words = sum(kind_of(cell) == "text" and any(map(str.isalpha, cell)) for cell in cells(row, used))
        is_units = row != full[0] and not names_time and _is_units(header[row], used)
        # Details above a table come in pairs; descriptions come below the names.
        return not is_units, len(set(found)), names_time, words, row if len(used) <= 2 else -row

    full = [row for row in near if 2 * len(cells(row, used)) > len(used) or len(cells(row, measured)) == len(measured)]
    if not full:  # Too few names for the data: the caller refuses that, rather than guess which belongs where.
        return [row for row in near[-1:] if row == len(header) - 1 and sum(map(bool, header[row])) > 1]
    best = max(full, key=merit)
    names = cells(best, measured)
    if len(set(names)) < len(measured) and best - 1 in near and len(cells(best - 1, used)) > 1:
        return [best - 1, best]
    if len(set(names)) < len(measured) and best + 1 in full and not _is_units(header[best + 1], used):
        return [best, best + 1]
    return [best]


def _units_row(header: list[list[str]], near: list[int], names: list[int], used: list[int]) -> int | None:
    """The first row below the names that looks like units, or else one above them that has nothing else."""
    if not names:
        return None
    below = [row for row in near if row > names[-1] and _is_units(header[row], used)]
    above = [row for row in near if row == names[0] - 1 and all(map(looks_like_unit, filter(None, header[row])))]
    return next(iter(below + above), None)


def _is_units(row: list[str], used: list[int]) -> bool:
    cells = [row[index] for index in used if index < len(row) and row[index]]
    labelled = any(fits(cell, f"{UNITS_LABEL}|TS") for cell in cells[:1])
    numbers = sum(kind_of(cell) == "number" for cell in cells)
    return labelled or (3 * sum(map(looks_like_unit, cells)) >= len(cells) > 2 * numbers)
