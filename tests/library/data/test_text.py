"""Delimited text: encodings, separators, headers and numbers."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from modeshift.data.reading import inspect, read
from modeshift.errors import InputError
from tests.library.data.samples import FLOW, NAMES, TEMP, assert_is_the_log, comma, recording, rows, says, text

PLAIN = text([NAMES, *rows()])
BARE, UNITS = ["Time", "Flow", "Temp"], ["", "kg/h", "°C"]
SAME_LOG = {
    "plain": PLAIN,
    **{name: PLAIN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "gzip": gzip.compress(PLAIN.encode()),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "padded with zeros": PLAIN + "\0" * 100,
    **{f"separator {s!r}": text([NAMES, *rows()], s) for s in (";", "\t", "|", ", ", " ; ", ",\t")},
    **{f"decimal comma {s!r}": text([NAMES, *rows(number=comma)], s) for s in (";", "\t", "   ", " ")},
    "blanks": text([NAMES, *rows()], "  "),
    "blanks and a units row": text(["  Date Time  Flow Temp", "  kg/h °C", *rows()], " "),
    "quoted": text([[f'"{cell}"' for cell in row] for row in [NAMES, *rows(number=comma)]], ", "),
    "thousands": text([NAMES, *rows(number=lambda v: f'"{v:,}"')]),
    "thousands points": text([NAMES, *rows(number=lambda v: f"{v:_}".replace(".", ",").replace("_", "."))], ";"),
    "thousands blanks": text([NAMES, *rows(number=lambda v: f"{v:_}".replace(".", ",").replace("_", "\xa0"))], ";"),
    "typographic minus": text([NAMES, *rows(number=lambda v: repr(v).replace("-", "−"))]),
    "trailing minus": text([NAMES, *rows(number=lambda v: f"{-v}-" if v < 0 else repr(v))]),
    "fortran": text([NAMES, *rows(number=lambda v: f"{v:+.8E}".replace("E", "D"))]),
    "units in cells": text([BARE, *([t, f"{f} kg/h", f"{c}°C"] for t, f, c in rows())]),
    "sep line": text(["sep=;", NAMES, *rows()], ";"),
    "title": text(["Report; line 2, 2024", "", NAMES, *rows()]),
    "details": text(["Plant,North,", "Start,2024-03-14 11:50,", "Interval,60,", "2024-03-14,,", NAMES, *rows()]),
    "long preamble": text([*(f"Channel {k},Range,{k}" for k in range(300)), NAMES, *rows()]),
    "commented": text(["# made by a logger", "# " + ",".join(NAMES), *rows()]),
    "units row": text([BARE, UNITS, *rows()]),
    "labelled units": text([BARE, ["Description", "Feed flow", "Outlet"], ["Unit", "[kg/h]", "[°C]"], *rows()]),
    "units above": text([UNITS, BARE, *rows()]),
    "units after a slash": text([["Time", "Flow / kg/h", "Temp / °C"], *rows()]),
    "dashes for units": text([NAMES, ",-,-", *rows()]),
    "ranges": text(["Tag,Flow,Temp", "Units,kg/h,°C", "Min,0,-5", "Max,2000,50", *rows()]),
    "signs apart": text([NAMES, *rows(number=lambda v: f"{v:=+9}")]),
    "tabs that line up": text(["Time\t\t\tFlow [kg/h]\tTemp (°C)", *rows()], "\t"),
    "blanks and 12 hours": text([NAMES, *rows("%m/%d/%Y %I:%M:%S %p")], " "),
    "wrapped names": text(['Time,"Flow\n[kg/h]","Temp\n(°C)"', *rows()]),
    "groups": text([["", "Exchanger", ""], NAMES, *rows()]),
    "tags over a repeated word": text([["", "Flow", "Temp"], ["Time", "Value", "Value"], UNITS, *rows()]),
    "empty rows": text([NAMES, "", *rows()[:9], "", ",,", "  ", *rows()[9:], ",,", ""]),
    "empty columns": text([["", a, "", b, c, ""] for a, b, c in [NAMES, *rows()]]),
    "time last": text([[b, c, a] for a, b, c in [NAMES, *rows()]]),
    "counter": text([["No.", *NAMES], *([k, *row] for k, row in enumerate(rows()))]),
    "totals": text([NAMES, *rows(), "Total,30000,50", "End of report"]),
    "pasted twice": text([BARE, UNITS, *rows()[:20], BARE, UNITS, *rows()[15:]]),
    "remark": text([NAMES, *rows()[:2], "pump checked", *rows()[2:]]),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_every_way_of_saving_gives_the_same_log(form):
    assert_is_the_log(recording(SAME_LOG[form]))


@pytest.mark.parametrize("name", ["Größe", "Débit", "µ", "T°", "€"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_short_western_names_are_not_garbled(name, encoding):
    assert recording(f"{name};x\n1,5;2\n-2,5;3\n".encode(encoding)).names == (name, "x")


def test_another_encoding_can_be_named():
    assert recording("流量,x\n1,2\n3,4\n".encode("shift_jis"), encoding="shift_jis").names == ("流量", "x")


@pytest.mark.parametrize("separator", [",", ";", "\t", "   "])
def test_a_file_with_no_header_keeps_its_first_row(separator):
    data = recording(text(zip(FLOW, TEMP, strict=True), separator))
    assert data.names == ("column 1", "column 2")
    assert_array_equal(data.values, np.c_[FLOW, TEMP])
    assert data.sample_time is None


def test_numbers_can_be_names_beside_a_time():
    assert recording("time,0.1,0.2\n0,5,6\n1,7,8\n2,6,5\n").names == ("0.1", "0.2")


def test_group_names_tell_repeated_names_apart():
    data = recording(",Pump A,,Pump B,\nTime,Flow,Head,Flow,Head\n0,1,2,3,4\n1,5,6,7,8\n")
    assert data.names == ("Pump A Flow", "Pump A Head", "Pump B Flow", "Pump B Head")


def test_only_units_are_taken_out_of_names():
    data = recording("T (inlet),x[0],P (bar(g)),Tank_A,Oil_degC,v (m/s),r [-],q,q\n" + "1,2,3,4,5,6,7,8,9\n" * 2)
    assert [signal.label for signal in data.signals] == [
        *("T (inlet)", "x[0]", "P [bar(g)]", "Tank_A", "Oil_degC [degC]", "v [m/s]", "r", "q", "q (2)")
    ]


def test_one_status_word_among_decimal_commas_is_one_missing_cell():
    lines = rows(number=comma)
    lines[4][1] = "I/O Timeout"
    data = recording(text([NAMES, *lines], ";"))
    assert_array_equal(data["Flow"], np.where(np.arange(30) == 4, np.nan, FLOW))
    assert says(data, "I/O Timeout")


@pytest.mark.parametrize("word", ["Bad", "---", "I/O Timeout", "Sensor unplugged", "#N/A", ""])
@pytest.mark.parametrize("timed", [True, False])
def test_a_column_of_mostly_status_words_is_still_a_signal(word, timed):
    lines = [[t, f if k in (20, 21) else word, c] for k, (t, f, c) in enumerate(rows())]
    data = recording(text([line[-2:] if not timed else line for line in [NAMES, *lines]]))
    assert_array_equal(data["Flow"], [f if k in (20, 21) else np.nan for k, f in enumerate(FLOW)])
    assert_array_equal(data["Temp"], TEMP)


def test_cells_unlike_the_first_thousands_are_still_read():
    def file(last):
        return "a;b\n" + "1,5;998\n" * 2000 + last

    assert recording(file("Bad;2,5\n")).values[-1].tolist() == pytest.approx([np.nan, 2.5], nan_ok=True)
    assert recording(file("1,5;1.002\n")).values[-1].tolist() == [1.5, 1002]
    assert recording("a;b\n" + "1;2\n" * 2000 + "1,5;2\n").values[-1].tolist() == [1.5, 2]


def test_text_is_a_label_and_switches_are_numbers():
    data = recording('u,Grade,Pump,Note\n1,A,ON,\n2,A,OFF,"two\nlines, quoted"\n3,7,ON,\n,B,Bad,\n')
    assert data.labels["Grade"].tolist() == ["A", "A", "7", "B"]
    assert data.labels["Note"].tolist() == [None, "two lines, quoted", None, None]
    assert_array_equal(data.values, [[1, 1], [2, 0], [3, 1], [np.nan, np.nan]])


def test_a_remark_of_several_lines_far_down_is_one_row():
    data = recording("u,Note\n" + "1.5,ok\n" * 12_000 + '2,"two\nlines"\nBad,ok\n3,ok\n')
    assert_array_equal(data["u"][-3:], [2, np.nan, 3])


def test_an_inch_mark_in_a_remark_does_not_swallow_rows():
    data = recording('u,Note\n1,6" pipe\n2,ok\n3,8" pipe\n4,a 2" hose\n')
    assert data["u"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("code", [-9999, -999.25, 3.4e38, -1e30, 2e20, 99999, 1e10, "inf"])
def test_sentinels_are_left_out_and_reported(code):
    data = recording(text([["y"], *([code if k == 3 else f] for k, f in enumerate(FLOW))]))
    assert_array_equal(np.flatnonzero(np.isnan(data["y"])), [3])
    assert says(data, "left out as not measured")


@pytest.mark.parametrize(
    "values", [[0, 9999, 0], [9990, 9995, 9999, 9997], [2e22, 3e22], [5, -999, -2000], [1, 5e9, 9e8]]
)
def test_real_values_are_not_taken_for_sentinels(values):
    assert recording(text([["y"], *zip(values)]))["y"].tolist() == values


def test_the_recipe_can_say_what_is_missing():
    assert_array_equal(recording("y\n1\n-9999\n0\n", missing_values=[0])["y"], [1, -9999, np.nan])


@pytest.mark.parametrize("rest", ["{},", "{}"])
def test_an_output_that_stops_stays_missing_and_costs_no_rows(rest):
    data = recording(text(["u,y", "1,0.5", *(rest.format(k % 3) for k in range(99))]))
    assert (len(data), np.isfinite(data["y"]).sum()) == (100, 1)
    assert np.isnan(recording(text(["u,y", *(rest.format(k % 3) for k in range(9))]))["y"]).all()


def test_a_single_column_of_integers_is_a_signal():
    assert recording("u\n0\n1\n2\n3\n")["u"].tolist() == [0, 1, 2, 3]
    assert recording("u\n1,5\n2,5\n3\n")["u"].tolist() == [1.5, 2.5, 3]
    assert_array_equal(recording("u\n1\n\n2\n\n")["u"], [1, np.nan, 2])


def test_a_ramp_stays_a_signal_if_it_is_named_as_one():
    assert recording("u,y\n0,5\n1,3\n2,4\n").names == ("u", "y")
    assert recording("n,y\n0,5\n1,3\n2,4\n").names == ("y",)
    assert read(b"n,y\n0,5\n1,3\n2,4\n", signals=["n"]).names == ("n", "y")


def test_totals_are_not_data_even_with_no_time():
    assert recording("a,b\n1,2\n3,4\na,b\n5,6\nTotal,12\n")["b"].tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("Time,Flow\n", "no rows of numbers"),
        ("Some words\nand more\n", "no rows of numbers"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "more cells"),
        ("a,b\n" + "1,2\n" * 2000 + "1,2,5\n", "more cells"),
        ("a\tb\n998\t1\n1,002\t2\n", "1,002 could be a fraction or thousands"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n1 2 3\n", "Row 3 has too few cells"),
        ('a,b\n1,"2\n3,4\n5,6\n', "quotation mark"),
        (text([NAMES, *rows()[:9], [NAMES[0], NAMES[2], NAMES[1]], *rows()[9:]]), "second table"),
        ("u,1,2,3,4,5,6\ny,4,5,6,7,8,9\n", "Transpose"),
        (text([NAMES, *rows()[:9], [NAMES[0], NAMES[2]], *(row[::2] for row in rows()[9:])]), "second table"),
        ('{"a": [1, 2]}', "JSON"),
        ("<html><table>", "HTML"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=f"Cannot read log.csv.*{cause}"):
        read(content.encode(), name="log.csv")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[st.floats(-900, 900) | st.just(np.nan)] * 3), min_size=2, max_size=9),
    st.sampled_from([(",", repr), (";", repr), (";", comma), ("\t", comma), ("  ", repr)]),
)
def test_numbers_keep_every_digit(table, dialect):
    table = [(0.5, 0.25, 1e-7), *table]
    data = read(text([["a", "b", "c"], *(map(dialect[1], row) for row in table)], dialect[0]).encode())
    assert_array_equal(data.values, table)


PIECES = [*'\n\n\n,,,;\t "-.:', "1", "2.5", "3,5", "2024-01-02", "10:00", "1/2/24", "Time", "Tag", "Value", "Bad", "x"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_is_read_or_refused_without_a_crash(content):
    try:
        result = inspect(content.encode())
    except InputError as error:
        assert str(error).startswith("Cannot read")
    else:
        assert result.summary()["rows"] >= 1
