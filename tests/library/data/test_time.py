"""Clocks, the order of rows, and grids."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from modeshift.data.reading import read
from modeshift.data.recipe import Recipe
from modeshift.errors import InputError
from tests.library.data.samples import FLOW, NAMES, TIMES, assert_is_the_log, reading, recording, rows, says, text


def log(times, stamp="%Y-%m-%d %H:%M:%S", name="Time"):
    """The signal counts the rows in the order given."""
    cells = [f"{time:{stamp}}" if isinstance(time, datetime) else time for time in times]
    return [[name, "y"], *([cell, k + 0.5] for k, cell in enumerate(cells))]


def every(start, count, **step):
    return [start + k * timedelta(**step) for k in range(count)]


@pytest.mark.parametrize(
    "stamp",
    [
        *("%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S.000Z", "%Y-%m-%d %H:%M:%S+01:00", "%Y-%m-%d %H:%M:%S CET"),
        *("%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M:%S,000", "%d/%m/%y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%m-%d-%Y %I:%M%p"),
        *("%d-%b-%y %H:%M:%S", "%d %B %Y %H:%M", "%b %d, %Y %I:%M %p", "%a %b %d %H:%M:%S %Y", "%H:%M:%S %d.%m.%Y"),
        *("%Y-%m-%d-%H-%M-%S", "%Y%m%d_%H%M%S", "%Y%m%d%H%M%S", "%Y%m%d %H:%M", "%d.%m.%Y %H.%M.%S", "%d%b%Y:%H:%M:%S"),
        *("%Y-%m-%d %H:%M:%S:000", "%Y年%m月%d日 %H:%M", "%m/%d/%Y, %H:%M", "%d. Mär %Y %H:%M"),
    ],
)
def test_ways_of_writing_a_time(stamp):
    assert_is_the_log(recording(text([NAMES, *rows(stamp)], ";")))


@pytest.mark.parametrize(
    ("names", "stamp"),
    [
        ("Date;Time", "%d.%m.%Y;%H:%M:%S"),
        ("Time;Date", "%I:%M %p;%m/%d/%Y"),
        ("Date;Time;Millitm", "%Y%m%d;%H:%M:%S;0"),
        ("Date;Time", "%Y%m%d;%H%M%S"),
        ("Year;Month;Day;Hour;Minute", "%Y;%m;%d;%H;%M"),
        ("Local;UTC", "%Y-%m-%d %H:%M;%Y-%m-%d %H:%MZ"),
        ("Batch start;Time", "2024-03-01 08:00;%Y-%m-%d %H:%M"),
    ],
)
def test_a_time_in_several_columns(names, stamp):
    assert_is_the_log(recording(text([[names, *NAMES[1:]], *rows(stamp)], ";")))


@pytest.mark.parametrize("scale", ["unix", "unix ms", "spreadsheet"])
def test_dates_as_numbers(scale):
    seconds = [(time - datetime(1970, 1, 1)).total_seconds() for time in TIMES]
    numbers = [{"unix": s, "unix ms": int(s * 1000), "spreadsheet": s / 86400 + 25569}[scale] for s in seconds]
    assert_is_the_log(recording(text([NAMES, *([n, *row[1:]] for n, row in zip(numbers, rows(), strict=True))])))


@pytest.mark.parametrize(
    ("name", "cells", "step"),
    [
        ("time_s", [0, 0.02, 0.04, 0.06], 0.02),
        ("Time (min)", [0, 0.5, 1, 1.5], 30),
        ("Elapsed [ms]", [0, 250, 500, 750], 0.25),
        ("t/h", [1, 2, 3, 4], 3600),
        ("time_min", [0, 5, 10, 15], 300),
        ("t", [0, 2, 4, 6], 2),
        ("Time", ["23:59:40", "23:59:50", "00:00:00", "00:00:10"], 10),
        ("Time", ["59:59.0", "59:59.5", "00:00.0", "00:00.5"], 0.5),
        ("Time [mm:ss]", ["00:50", "00:55", "01:00", "01:05"], 5),
        ("Elapsed", ["0 days 23:00:00", "1 days 00:00:00", "1 days 01:00:00"], 3600),
        ("Elapsed", ["0h 59m 0s", "1h 0m 0s", "1h 1m 0s"], 60),
        ("sample", [1, 2, 3, 4], None),
    ],
)
def test_elapsed_time(name, cells, step):
    data = recording(text(log(cells, name=name)))
    assert (data.sample_time, data.names, len(data.breaks), data.origin) == (step, ("y",), 0, None)
    assert_array_equal(data["y"], np.arange(len(cells)) + 0.5)


@pytest.mark.parametrize("name", ["T", "t", "Residence time (s)", "Step", "Run time", "t [°C]"])
def test_signals_with_names_like_time_stay_signals(name):
    assert len(recording(text([[name, "y"], *zip(FLOW, FLOW, strict=True)])).signals) == 2


@pytest.mark.parametrize("stamp", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%y/%m/%d %H:%M", "%m/%d/%y %H:%M"])
def test_day_and_month_are_settled_by_the_steadier_clock(stamp):
    data = recording(text(log(every(datetime(2024, 2, 3, 20), 12, hours=1), stamp)))
    assert (data.origin, data.sample_time, len(data.breaks)) == (datetime(2024, 2, 3, 20), 3600, 0)


def test_day_and_month_within_one_day_follow_the_header_or_are_flagged():
    times = ["02/03/2024 10:00", "02/03/2024 10:01"]
    assert recording(text(log(times, name="Time (mm/dd/yyyy hh:mm)"))).origin.month == 2
    assert recording(text(log(times, name="Time (dd/mm/yyyy hh:mm)"))).origin.month == 3
    guessed = reading(text(log(times)))
    assert says(guessed.recording, "ambiguous")
    assert recording(text(log(times)), **guessed.recipe.model_dump() | {"day_first": False}).origin.month == 2


@pytest.mark.parametrize("midnight", ["14.03.2024", "13.03.2024 24:00:00"])
def test_other_ways_of_writing_midnight(midnight):
    data = recording(text(log(["13.03.2024 23:59:00", midnight, "14.03.2024 00:01:00"])))
    assert data.time.tolist() == [0, 60, 120]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.permutations(rows())
    | st.just(rows()[::-1])
    | st.just(rows()[20:] + rows()[:20])
    | st.just(rows()[::2] + rows()[1::2])
)
def test_the_order_of_rows_makes_no_difference(lines):
    assert_is_the_log(read(text([NAMES, *lines]).encode()))


@pytest.mark.parametrize("minutes", [1, 30, 60])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_repeated_hour_in_autumn_is_counted_through(minutes, direction):
    true = every(datetime(2023, 10, 29), 360 // minutes, minutes=minutes)
    names, *lines = log([time - timedelta(hours=time.hour >= 3) for time in true])
    data = recording(text([names, *lines[::direction]]))
    assert_array_equal(data["y"], np.arange(len(true)) + 0.5)
    assert_array_equal(data.time, 60 * minutes * np.arange(len(true)))


def test_a_repeated_hour_that_was_sorted_together_is_left_out():
    true = every(datetime(2023, 10, 29), 36, minutes=10)
    names, *lines = log([time - timedelta(hours=time.hour >= 3) for time in true])
    data = recording(text([names, *sorted(lines)]))
    assert_array_equal(data["y"], np.r_[0:12, 24:36] + 0.5)
    assert data.breaks.tolist() == [12]


def test_offsets_settle_the_change_of_clocks():
    data = recording(text(log(["2023-10-29T02:59:00+02:00", "2023-10-29T02:00:00+01:00", "2023-10-29T02:01:00+01:00"])))
    assert (data.origin, data.time.tolist()) == (datetime(2023, 10, 29, 2, 59), [0, 60, 120])


def test_jitter_keeps_every_row_and_a_gap_splits():
    times = np.r_[0:200, 230:300] + np.random.default_rng(0).uniform(-0.2, 0.2, 270)
    data = recording(text(log(times.tolist())))
    assert (len(data), data.breaks.tolist()) == (270, [200])
    assert data.sample_time == pytest.approx(1, abs=0.005)


def test_runs_that_each_start_at_zero_are_not_shuffled_together():
    data = recording(text(log([*range(30), *range(20)])))
    assert_array_equal(data["y"], np.arange(50) + 0.5)
    assert (data.breaks.tolist(), data.sample_time) == ([30], 1)


def test_stamps_that_lost_their_seconds_are_spread_evenly():
    data = recording(text(log(every(datetime(2024, 3, 14, 10, 0, 20), 40, seconds=10), "%Y-%m-%d %H:%M")))
    assert (len(data), data.sample_time, data.origin.second) == (40, 10, 20)


def test_a_valve_logged_on_change_is_held_without_a_ramp():
    data = recording("Time,Valve\n2024-03-14 00:00,10\n2024-03-14 00:10,50\n", grid=60)
    assert data["Valve"].tolist() == [10] * 10 + [50]
    assert data.sample_time == 60


def test_a_value_is_not_held_past_the_age_limit():
    data = recording("Time,Valve\n2024-03-14 00:00,10\n2024-03-14 00:10,50\n", grid=60, age_limit=120)
    assert (data["Valve"].tolist(), data.breaks.tolist()) == ([10, 10, 10, 50], [3])


def test_an_output_that_stops_is_not_held_in_an_irregular_log():
    times = np.cumsum(np.random.default_rng(0).exponential(5, 50))
    data = recording(text(["time_s,u,y", *([t, 1, "" if k else 7] for k, t in enumerate(times))]))
    assert np.isnan(data["y"][data.time >= times[1]]).all()


def test_a_long_silence_in_an_irregular_log_is_a_gap():
    times = np.cumsum(np.random.default_rng(0).exponential(5, 400))
    times[200:] += 1e8
    data = recording(text(log(times.tolist())))
    assert len(data.breaks) == 1
    assert len(data) < 2000
    assert_allclose(np.delete(np.diff(data.time), data.breaks - 1), data.sample_time)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 90), min_size=12, max_size=40), st.sampled_from([None, 7, 60]))
def test_no_value_on_a_grid_comes_from_the_future(steps, grid):
    times = np.cumsum([100, *steps]).tolist()
    try:
        data = read(text([["time_s", "y"], *zip(times, times, strict=True)]).encode(), Recipe(grid=grid))
    except InputError as error:
        assert "too short" in str(error)
    else:
        assert not (data["y"] > data.time + 1e-9).any()


def test_a_coarser_grid_averages():
    data = recording(text([NAMES, *rows()]), grid=300)
    assert data.origin + timedelta(seconds=data.time[0]) == TIMES[5]
    assert_allclose(data["Flow"][:5], np.reshape(FLOW[1:26], (5, 5)).mean(axis=1))


def test_a_sample_time_can_be_given_but_not_against_a_clock():
    assert recording("u,y\n1,2\n5,4\n2,2\n", sample_time=2.5).time.tolist() == [0, 2.5, 5]
    with pytest.raises(InputError, match="is 10 s, but the file's clock steps by 60 s"):
        recording(text([NAMES, *rows()]), sample_time=10)


def test_two_clocks_side_by_side_are_refused_unless_they_agree_or_one_is_dropped():
    def side_by_side(times):
        return text(["Time,A,Time,B", *([a, 1, b, 2] for a, b in zip(TIMES, times, strict=True))])

    assert recording(side_by_side(TIMES)).names == ("A", "B")
    apart = side_by_side(every(datetime(2024, 5, 20), 30, hours=1))
    with pytest.raises(InputError, match="two clocks"):
        recording(apart)
    assert recording(apart, drop=["Time", "A"]).sample_time == 3600


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (log(["week one", "week two", "week three"]), "'Time' cannot be read.*week one"),
        (log(every(datetime(2024, 3, 14, 11), 20, minutes=10), "%Y-%m-%d %I:%M"), "no AM or PM"),
        (log(["2024-03-14"] * 20), "time of another row"),
        (["Time,A,Time,B", "0,1,0,2", "1,1,5,2", "2,1,10,2"], "two clocks"),
    ],
)
def test_a_doubtful_clock_is_refused(lines, cause):
    with pytest.raises(InputError, match=cause):
        recording(text(lines))
