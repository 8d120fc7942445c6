"""LabVIEW measurement files (.lvm): a file header, then blocks of rows, each under a header of its own."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np

from modeshift.data.reading.table import Findings, Table
from modeshift.data.reading.text import read_text
from modeshift.errors import InputError

Header = dict[str, list[str]]


def read_labview(data: bytes, findings: Findings) -> Table:
    """Write the blocks as one table, with each row's time in its X column, and read that."""
    separator = "," if re.search(rb"^Separator.Comma", data[:4096], re.MULTILINE) else "\t"
    text = re.sub(r"(?s)\*\*\*Start_Special\*\*\*.*?(?:\*\*\*End_Special\*\*\*[^\n]*|\Z)", "", data.decode())
    blocks = [_block(block, separator) for block in re.split(rf"\n(?=Channels{separator})", text)[1:]]
    if not blocks or "X_Value" not in blocks[0][0]:
        raise InputError("It is a LabVIEW file with no channel header.")
    first = blocks[0][0]
    names = first["X_Value"]
    if dimensions := set(first.get("X_Dimension", [])) - {"Time", ""}:
        raise InputError(f"Its X axis is {dimensions.pop()}, not time.")
    lines = [separator.join(["X_Value", *names]), separator.join(["s", *first.get("Y_Unit_Label", [])])]
    try:
        for header, rows in blocks:
            if header.get("X_Value", names) != names:
                raise InputError("Its blocks have different channels.")
            lines += rows if rows and not rows[0].startswith(separator) else _timed(rows, header, first)
        origin = _start(first)
    except (KeyError, IndexError, ValueError) as error:
        raise InputError(f"Its LabVIEW header cannot be used: {error}") from None

    inner = Findings(findings.recipe.model_copy(update={"name_rows": [1], "units_row": 2, "first_data_row": 3}))
    inner.settle(separator=separator, decimal_mark="," if re.search(r"Decimal_Separator\t,", text[:4096]) else ".")
    table = read_text("\n".join(lines).encode(), inner)
    findings.settle(decimal_mark=inner.recipe.decimal_mark)
    comments = [column for column in table.columns if column.name == "Comment" and not column.filled().any()]
    return replace(table.without(comments), origin=origin, header=[])


def _block(text: str, separator: str) -> tuple[Header, list[str]]:
    header: Header = {}
    rows = []
    for line in text.splitlines():
        if line[:1].isalpha() or line.startswith("*"):
            key, *cells = line.split(separator)
            header[key] = cells
        elif line.strip(f" {separator}"):
            rows.append(line)
    return header, rows


def _timed(rows: list[str], header: Header, first: Header) -> list[str]:
    steps = {_number(cell) for cell in header["Delta_X"] if cell}
    if len(steps) > 1:
        raise InputError(f"Its channels have different clocks, with steps from {min(steps):g} to {max(steps):g} s.")
    offset, start, origin = _number(header["X0"][0]), _start(header), _start(first)
    if offset == _number(first["X0"][0]) and start and origin:
        offset += (start - origin).total_seconds()
    times = offset + steps.pop() * np.arange(len(rows))
    mark = "," if "," in header["Delta_X"][0] else "."
    return [f"{time:.15e}".replace(".", mark) + row for time, row in zip(times.tolist(), rows, strict=True)]


def _start(header: Header) -> datetime | None:
    if "Date" not in header or "Time" not in header:
        return None
    return datetime.fromisoformat(f"{header['Date'][0].replace('/', '-')}T{header['Time'][0]}")


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))
