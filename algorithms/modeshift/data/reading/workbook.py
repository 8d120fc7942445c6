"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile

import fastexcel
import numpy as np
import polars as pl

from modeshift.data import limits
from modeshift.data.reading.layout import HEAD_ROWS, find_layout
from modeshift.data.reading.rows import without_empty_rows
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.data.recording import quoted
from modeshift.errors import InputError


def read_workbook(data: bytes, findings: Findings) -> Table:
    try:
        book = fastexcel.read_excel(data)
        name, numbers = _data_sheet(book, findings)
        # Loaded as text, a number is rounded to nine decimals.
        text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        if any(column.str.contains(r"^-?[\d.]+,\d+$").any() for column in text):
            numbers = _typed_only(numbers, book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean"))
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"It is damaged, locked with a password, or not a workbook ({cause}).") from None
    layout = find_layout([[(cell or "").strip() for cell in row] for row in text.head(HEAD_ROWS).rows()], findings)
    start = len(layout.header)
    columns = [
        Column.of(_without_day_zero(words[start:]), values[start:].to_numpy())
        for words, values in zip(text, numbers, strict=True)
    ]
    return without_empty_rows(layout.table(columns), findings)


def prepared(archive: zipfile.ZipFile, data: bytes) -> bytes:
    """A zipped workbook, checked and ready to be read."""
    _check_extent(archive)
    if "content.xml" not in archive.namelist() or b"office:time-value" not in (cells := archive.read("content.xml")):
        return data
    # fastexcel gives OpenDocument's times of day and durations as empty cells, so they are made text.
    cells = re.sub(rb'office:time-value="PT(\d+)H(\d+)M([\d.]+)S"', rb'office:string-value="\1:\2:\3"', cells)
    cells = cells.replace(b'office:value-type="time"', b'office:value-type="string"')
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, cells if name == "content.xml" else archive.read(name))
    return file.getvalue()


def _check_extent(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a small file can take all memory."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            sheet = archive.read(member)
            letters = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', sheet))
            width = max((sum((c - 64) * 26**i for i, c in enumerate(word[::-1])) for word in letters), default=26)
            last = re.match(rb'<c r="[A-Z]+(\d+)', sheet[sheet.rfind(b'<c r="', 0, sheet.rfind(b"</c>")) :])
            limits.check_shape(int(last[1]) if last else 1, width)


def _data_sheet(book: fastexcel.ExcelReader, findings: Findings) -> tuple[str, pl.DataFrame]:
    """The sheet that the recipe names, or else the first that has about as many numbers as any."""
    stated = findings.recipe.sheet
    if stated is not None and stated not in book.sheet_names:
        raise InputError(f"There is no sheet '{stated}'. It has {quoted(book.sheet_names)}.")
    sheets = {}
    for name in book.sheet_names if stated is None else [stated]:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float")
        limits.check_shape(sheet.height, sheet.width)
        if sheet.height and (sheet.visible == "visible" or stated):
            sheets[name] = sheet.to_polars()
    if not sheets:
        raise InputError("It is empty.")
    # Numbers may be stored as text, so rows count too.
    sizes = {name: frame.height + np.sum(frame.count().row(0)) for name, frame in sheets.items()}
    chosen = next(name for name, size in sizes.items() if 2 * size >= max(sizes.values()))
    if others := [name for name in sheets if name != chosen]:
        findings.note("assumed", f"Read the sheet '{chosen}', and not {quoted(others)}.")
    findings.settle(sheet=chosen)
    return chosen, sheets[chosen]


def _typed_only(numbers: pl.DataFrame, as_truth: fastexcel.ExcelSheet) -> pl.DataFrame:
    """Text such as 1.234 also loads as a number, though beside 1.234,5 it is thousands. It doesn't load as a truth."""
    return pl.DataFrame([n.set(t.is_null(), None) for n, t in zip(numbers, as_truth.to_polars(), strict=True)])


def _without_day_zero(text: pl.Series) -> pl.Series:
    """A time of day or a duration comes as a date at the very start of the calendar; write it as a duration."""
    early = text.str.contains(r"^(?:1899-12-3|190[04]-0[1-2]-\d)\d \d\d:").fill_null(False)
    if not early.any():
        return text
    stamps = text.set(~early, None).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
    days = stamps.dt.ordinal_day().cast(pl.Int64) - (stamps.dt.year() == 1904).cast(pl.Int64)
    hours = days.set((stamps.dt.year() == 1899).fill_null(False), 0) * 24 + stamps.dt.hour()
    return (hours.cast(pl.String) + stamps.dt.strftime(":%M:%S%.f")).fill_null(text)
