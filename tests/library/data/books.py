"""Rows of cells as a workbook, in the formats that xlsxwriter doesn't write."""

import io
import struct
import zipfile
from datetime import date, datetime, time, timedelta

import xlwt

FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def xls(rows):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet, styles = book.add_sheet("Log"), {kind: xlwt.easyxf(num_format_str=code) for kind, code in FORMATS.items()}
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell, styles.get(type(cell), xlwt.Style.default_style))
    book.save(file)
    return file.getvalue()


def ods(rows):
    """Padded with empty cells to the sheet's end, as LibreOffice writes a formatted sheet."""

    def cell(value):
        match value:
            case date():
                kind = f'"date" office:date-value="{value.isoformat()}"'
            case time():
                kind = f'"time" office:time-value="PT{value:%HH%MM%S}S"'
            case timedelta():
                kind = f'"time" office:time-value="PT{value // timedelta(hours=1)}H00M00S"'
            case str():
                kind = '"string"'
            case _:
                kind = f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    rest = '<table:table-cell table:number-columns-repeated="1000"/></table:table-row>'
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}{rest}" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="1000000">{rest}'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="Log">{body}</table:table></office:spreadsheet>',
    }
    return zipped(**members)


def xlsb(rows):
    """The few records of [MS-XLSB] that hold a sheet of text, numbers and dates."""

    def record(kind, content=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(content)]) + content

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def cell(column, value):
        if isinstance(value, str):
            return record(6, struct.pack("<II", column, 0) + wide(value))
        if dated := type(value) in FORMATS:
            zero = datetime(1899, 12, 30)
            value = datetime.combine(zero, value) if isinstance(value, time) else datetime.fromisoformat(str(value))
            value = (value - zero) / timedelta(days=1)
        return record(5, struct.pack("<IId", column, dated, value))

    cells = b"".join(
        record(0, struct.pack("<I13x", i)) + b"".join(cell(j, value) for j, value in enumerate(row))
        for i, row in enumerate(rows)
    )
    extent = record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1))
    styles = b"".join(record(47, struct.pack("<2H12x", 0, number_format)) for number_format in (0, 22))
    members = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": '<Relationships><Relationship Id="r" Target="xl/workbook.bin"/></Relationships>',
        "xl/_rels/workbook.bin.rels": '<Relationships><Relationship Id="r" Target="worksheets/1.bin"/></Relationships>',
        "xl/workbook.bin": record(156, bytes(8) + wide("r") + wide("Log")) + record(144) + record(132),
        "xl/styles.bin": record(617, struct.pack("<I", 2)) + styles,
        "xl/worksheets/1.bin": extent + record(145) + cells + record(146),
    }
    return zipped(**members)
