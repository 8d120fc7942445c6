"""One small, simulated plant log, and ways to write it."""

import io
from datetime import datetime, timedelta

import numpy as np
import xlsxwriter
from numpy.testing import assert_array_equal

from modeshift.data.reading import inspect
from modeshift.data.recipe import Recipe

START = datetime(2024, 3, 14, 11, 50)
TIMES = [START + timedelta(minutes=k) for k in range(30)]
FLOW = [990.5 + (k * 37 % 11) * 2.25 for k in range(30)]
TEMP = [(k * 7 % 5) - 0.25 for k in range(30)]
NAMES = ["Time", "Flow [kg/h]", "Temp (°C)"]


def rows(stamp="%Y-%m-%d %H:%M:%S", number=repr):
    return [[f"{t:{stamp}}", number(f), number(c)] for t, f, c in zip(TIMES, FLOW, TEMP, strict=True)]


def comma(value):
    return repr(value).replace(".", ",")


def text(lines, separator=","):
    return "".join((line if isinstance(line, str) else separator.join(map(str, line))) + "\n" for line in lines)


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        for name, lines in sheets.items():
            sheet = book.add_worksheet(name)
            for index, line in enumerate(lines):
                sheet.write_row(index, 0, line)
    return file.getvalue()


def reading(source, **recipe):
    """Read it, and check that the recipe that comes back reads it the same way."""
    source = source.encode() if isinstance(source, str) else source
    result = inspect(source, Recipe(**recipe))
    again = inspect(source, Recipe.model_validate_json(result.recipe.model_dump_json())).recording
    assert_array_equal(again.values, result.recording.values)
    assert_array_equal(again.time, result.recording.time)
    assert (again.signals, again.origin) == (result.recording.signals, result.recording.origin)
    return result


def recording(source, **recipe):
    return reading(source, **recipe).recording


def assert_is_the_log(data, units=("kg/h", "°C")):
    assert [(s.name, s.unit) for s in data.signals] == list(zip(["Flow", "Temp"], units, strict=True))
    assert_array_equal(data.values, np.c_[FLOW, TEMP])
    assert_array_equal(data.time, 60 * np.arange(30))
    assert (data.origin, data.sample_time, len(data.breaks)) == (START, 60, 0)


def says(data, words):
    return any(words in note for note in data.notes)
