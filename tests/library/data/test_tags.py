"""Logs with a row for each tag and time."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.library.data.samples import FLOW, START, TEMP, TIMES, assert_is_the_log, recording, rows, says, text

BY_TIME = [[tag, t, value] for t, f, c in rows() for tag, value in (("Flow", f), ("Temp", c))]
BY_TAG = sorted(BY_TIME)


@pytest.mark.parametrize("names", [["TagName", "DateTime", "Value"], ["Messpunkt", "Zeit", "PV"]])
@pytest.mark.parametrize("lines", [BY_TIME, BY_TAG, BY_TAG[:30][::-1] + BY_TAG[30:][::-1]])
def test_a_long_log_becomes_a_column_for_each_tag(names, lines):
    assert_is_the_log(recording(text([names, *lines])), units=(None, None))


def test_units_come_from_their_column():
    lines = [[*line, {"Flow": "kg/h", "Temp": "°C"}[line[0]]] for line in BY_TIME]
    assert_is_the_log(recording(text(["Tag,Time,Value,Unit", *lines])))


@pytest.mark.parametrize(("good", "bad"), [("Good", "Bad"), (192, 0), (0, 2147483648), ("", "Uncertain")])
def test_a_value_of_bad_quality_is_missing(good, bad):
    lines = [[*line, bad if k == 4 else good] for k, line in enumerate(BY_TAG)]
    data = recording(text(["Tag,Time,Value,Quality", *lines]))
    assert_array_equal(data["Flow"], np.where(np.arange(30) == 4, np.nan, FLOW))
    assert_array_equal(data["Temp"], TEMP)


def test_a_quality_column_beside_each_signal_marks_its_bad_values():
    lines = [[t, f, "Bad" if k == 4 else "Good", c, "Good"] for k, (t, f, c) in enumerate(rows())]
    data = recording(text(["Time,Flow,Flow Quality,Temp,Temp Quality", *lines]))
    assert (np.argwhere(np.isnan(data.values)).tolist(), dict(data.labels)) == ([[4, 0]], {})


def test_a_grade_beside_one_signal_is_not_a_tag():
    data = recording(text(["Time,Grade,Value", *([t, "AB"[k > 14], f] for k, (t, f, _) in enumerate(rows()))]))
    assert (data.names, list(data.labels)) == (("Value",), ["Grade"])


def test_set_values_and_grades_logged_on_change_are_held_but_a_dead_sensor_is_not():
    changes = [["Set", TIMES[0], 10], ["Set", TIMES[10], 50], ["Grade", TIMES[0], "A"], ["Grade", TIMES[20], "B"]]
    data = recording(text(["Tag,Time,Value", *BY_TAG[:50], *changes]))
    assert data["Set"].tolist() == [10] * 10 + [50] * 20
    assert data.labels["Grade"].tolist() == ["A"] * 20 + ["B"] * 10
    assert_array_equal(data["Temp"], TEMP[:20] + [np.nan] * 10)


def test_a_change_between_samples_shows_at_the_next_one():
    changes = [
        ["Set", TIMES[0], 10],
        ["Set", TIMES[9] + timedelta(seconds=1), 50],
        ["Set", START + timedelta(seconds=1230), 5],
    ]
    data = recording(text(["Tag,Time,Value", *BY_TAG, *changes]))
    assert data["Set"].tolist() == [10] * 10 + [50] * 11 + [5] * 9
    assert_array_equal(data["Flow"], FLOW)


def test_tags_polled_moments_apart_share_a_row():
    lines = [[tag, f"{time}.{120 if tag == 'Flow' else 450}", value] for tag, time, value in BY_TIME]
    data = recording(text(["Tag,Time,Value", *lines]))
    assert_array_equal(data.values, np.c_[FLOW, TEMP])


@pytest.mark.parametrize("by_tag", [True, False])
def test_the_repeated_hour_in_a_long_log(by_tag):
    true = [datetime(2023, 10, 29) + timedelta(minutes=10 * k) for k in range(36)]
    lines = [[tag, time - timedelta(hours=time.hour >= 3), k] for k, time in enumerate(true) for tag in "AB"]
    data = recording(text(["Tag,Time,Value", *(sorted(lines, key=lambda line: line[0]) if by_tag else lines)]))
    assert_array_equal(data.values, np.c_[0:36, 0:36])
    assert says(data, "Clocks went back")


def test_several_values_for_each_unit():
    lines = [[t, unit, f, c] for t, f, c in rows() for unit in ("R1", "R2")]
    assert recording(text(["Time,Reactor,Flow,Temp", *lines])).names == ("R1 Flow", "R1 Temp", "R2 Flow", "R2 Temp")
