"""Workbooks, MATLAB, LabVIEW, Parquet and frames; what is refused; the limits."""

import gzip
import io
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from modeshift.data import limits
from modeshift.data.reading import read
from modeshift.errors import InputError
from tests.library.data.books import ods, xls, xlsb, zipped
from tests.library.data.samples import FLOW, NAMES, TEMP, TIMES, assert_is_the_log, recording, rows, text, workbook

CELLS = list(zip(TIMES, FLOW, TEMP, strict=True))
COLUMNS = dict(zip(NAMES, (TIMES, FLOW, TEMP), strict=True))


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def mat(**variables):
    return written(lambda file: savemat(file, variables, do_compression=True))


SAME_LOG = {
    "workbook": lambda: workbook(Log=[NAMES, *CELLS]),
    "workbook of text": lambda: workbook(Log=[NAMES, *rows("%d.%m.%Y %H:%M")]),
    "workbook with notes": lambda: workbook(
        Notes=[["Run", 7]], Log=[["Title"], [], *([None, *r] for r in [NAMES, *CELLS])]
    ),
    "date and time cells": lambda: workbook(Log=[["Date", *NAMES], *([t.date(), t.time(), *r] for t, *r in CELLS)]),
    "zip": lambda: zipped(log=text([NAMES, *rows()])),
    "parquet": lambda: written(pl.DataFrame(COLUMNS).write_parquet),
    "polars": lambda: pl.DataFrame(COLUMNS).reverse(),
    "polars with a zone": lambda: pl.DataFrame(COLUMNS).with_columns(pl.col("Time").dt.replace_time_zone("Asia/Tokyo")),
    "pandas": lambda: pd.DataFrame(COLUMNS).astype({NAMES[1]: object}),
    "pandas index": lambda: pd.DataFrame(COLUMNS).set_index("Time").rename_axis(None).tz_localize("Europe/Berlin"),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_every_format_gives_the_same_log(form):
    assert_is_the_log(recording(SAME_LOG[form]()))


@pytest.mark.parametrize("write", [xls, xlsb, ods])
def test_the_other_kinds_of_workbook_give_the_same_log(write):
    assert_is_the_log(recording(write([NAMES, *CELLS])))
    assert_is_the_log(recording(write([["Date", *NAMES], *([t.date(), t.time(), *rest] for t, *rest in CELLS)])))
    data = recording(write([NAMES, [TIMES[0].time(), "Bad", 1e-12], *([t.time(), *rest] for t, *rest in CELLS[1:])]))
    assert data.sample_time == 60
    assert_array_equal(data.values[:2], [[np.nan, 1e-12], CELLS[1][1:]])


def test_durations_in_an_opendocument_sheet_run_past_a_day():
    data = recording(ods([["Time", "y"], *([timedelta(hours=12 * k), k + 0.5] for k in range(5))]))
    assert_array_equal(data.time, 43_200 * np.arange(5))


def test_a_workbook_keeps_every_digit_beside_status_words():
    data = recording(workbook(Log=[["a", "b"], [1e-12, "Bad"], [0.1234567890123456, 2], [None, "3,5"]]))
    assert_array_equal(data.values, [[1e-12, np.nan], [0.1234567890123456, 2], [np.nan, 3.5]])


def test_thousands_points_in_a_workbooks_text_are_not_fractions():
    data = recording(workbook(Log=[["a", "b"], ["1.234,5", 1.235], ["1.235", "2,5"]]))
    assert_array_equal(data.values, [[1234.5, 1.235], [1235, 2.5]])


def test_durations_in_a_workbook_run_past_a_day():
    data = recording(workbook(Log=[["Elapsed", "y"], *([timedelta(hours=10 * k), k] for k in range(1, 7))]))
    assert (data.sample_time, len(data), len(data.breaks)) == (36_000, 6, 0)


def test_another_sheet_can_be_named():
    book = workbook(One=[["a"], [1], [2]], Two=[["b"], [3], [4]])
    assert (recording(book).names, recording(book, sheet="Two").names) == (("a",), ("b",))
    with pytest.raises(InputError, match=r"no sheet 'Three'\. It has 'One', 'Two'"):
        recording(book, sheet="Three")


def test_matlab_structures_vectors_and_matrices():
    stamps = np.array([f"{time:%m/%d/%Y %I:%M:%S %p}" for time in TIMES], object)
    assert_is_the_log(recording(mat(run={"Stamp": stamps, "Flow": FLOW, "Temp": TEMP})), units=(None, None))
    data = recording(mat(u=np.c_[FLOW, TEMP], y=np.arange(30, dtype=np.uint8), Ts=0.5, gains=[1, 2]))
    assert (data.names, data.sample_time) == (("u_1", "u_2", "y"), 0.5)
    data = recording(mat(log=np.array([0.1 * np.arange(30), FLOW])))
    assert (data["column 2"].tolist(), data.sample_time) == (FLOW, 0.1)


def lvm(*blocks, x_column=False):
    lines = ["LabVIEW Measurement\t", "Separator\tTab", "Decimal_Separator\t,", "***End_of_Header***\t", "\t"]
    for second, values in blocks:
        lines += [
            *("Channels\t2\t\t", "Date\t2024/03/14\t2024/03/14", f"Time\t10:00:0{second},25\t10:00:0{second},25"),
            *("Y_Unit_Label\tVolts\tbar\t", "X_Dimension\tTime\tTime\t", "X0\t0,0E+0\t0,0E+0", "Delta_X\t0,5\t0,5\t"),
            *("***End_of_Header***\t\t\t", "X_Value\tDrive\tPressure (A)\tComment"),
            *(f"{f'{second + k / 2:.3f}'.replace('.', ',') * x_column}\t{v},125\t2,5" for k, v in enumerate(values)),
        ]
    return text(lines).replace("\n", "\r\n")


@pytest.mark.parametrize("x_column", [False, True])
def test_labview_blocks_are_timed_by_their_headers(x_column):
    data = recording(lvm((0, [1, 2]), (1, [3, 4]), (7, [5, 6]), x_column=x_column))
    assert [signal.label for signal in data.signals] == ["Drive [Volts]", "Pressure (A) [bar]"]
    assert_array_equal(data["Drive"], np.arange(1, 7) + 0.125)
    assert_allclose(data.time, [0, 0.5, 1, 1.5, 7, 7.5])
    assert (data.origin, data.breaks.tolist()) == (datetime(2024, 3, 14, 10, 0, 0, 250_000), [4])


def test_rows_filtered_out_of_a_frame_leave_a_gap():
    data = read(pd.DataFrame({"u": FLOW, "y": TEMP}).drop(range(10, 15)))
    assert (data.names, data.breaks.tolist()) == (("u", "y"), [10])


def test_a_frame_keeps_its_empty_rows_and_is_not_changed():
    frame = pd.DataFrame({"u": [1, None, 3, 4], "y": [0.5, None, -9999, 0.7]})
    assert_array_equal(read(frame).values, [[1, 0.5], [np.nan, np.nan], [3, np.nan], [4, 0.7]])
    assert frame["y"][2] == -9999


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"\x03\x78\x01\x17\x42\0\0\0\x21\x01\x27\0" + bytes(40), "dBase"),
        (lambda: b"TDSm" + bytes(40), "TDMS"),
        (lambda: b"MATLAB 7.3 MAT-file" + bytes(200), "-v7"),
        (lambda: np.random.default_rng(0).bytes(999), "not utf-8 text|binary"),
        (lambda: workbook(Log=[NAMES, *CELLS])[:-99], "damaged"),
        (lambda: workbook(Log=[]), "empty"),
        (lambda: mat(u=FLOW)[:-20], "damaged"),
        (lambda: mat(note="text"), "no vectors"),
        (lambda: written(pl.DataFrame(COLUMNS).write_parquet)[:-20], "damaged"),
        (lambda: zipped(a="1", b="2"), "archive of 2 files"),
        (lambda: lvm((0, [1, 2])).replace("0,5\t0,5", "0,5\t0,1").encode(), "different clocks"),
        (lambda: "no such file.csv", "no such file.csv. It cannot be opened"),
        (lambda: [1, 2], "got list"),
    ],
)
def test_other_kinds_are_refused_by_name(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content())


def far_cell(file):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("ZZ1000000", 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"1\n" * 60_000, "the limit is 0 MiB"),
        (lambda: b"1," * 2001 + b"1\n", "2,002 columns; the limit is 2,000"),
        (lambda: text(["Tag,Time,Value", *(f"T{k},0,1" for k in range(2001))]).encode(), "the limit is 2,000"),
        (lambda: gzip.compress(b"1\n" * 600_000), "Unzipped"),
        (lambda: zipped(log="1\n" * 600_000), "Unzipped"),
        (lambda: mat(u=np.zeros(200_000)), "Unzipped"),
        (lambda: written(far_cell), "the limit is 200,000,000 cells"),
    ],
)
def test_limits(monkeypatch, content, cause):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    monkeypatch.setattr(limits, "MAX_UNZIPPED_BYTES", 1_000_000)
    with pytest.raises(InputError, match=cause):
        read(content())
