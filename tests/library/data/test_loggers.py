"""The simulated log, in the habits of particular loggers, historians and locales."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from modeshift.errors import InputError
from tests.library.data.samples import FLOW, START, TEMP, TIMES, assert_is_the_log, recording, rows, says, text

CELLS = list(zip(range(30), TIMES, FLOW, TEMP, strict=True))
BAD_AT_4 = np.c_[np.where(np.arange(30) == 4, np.nan, FLOW), TEMP]


def log(header, line, separator=","):
    return text([header, *(line(*cells) for cells in CELLS)], separator)


def since(year, time, unit):
    return (time - datetime(year, 1, 1)) / unit


def halves(time, morning, afternoon):
    return f"{time:%Y-%m-%d} {morning if time.hour < 12 else afternoon} {time:%I:%M:%S}"


NAMES = "Time,Flow,Temp"
TICK = timedelta(microseconds=10)
SAME_LOG = {
    "names over their clocks": log("Flow,,Temp,", lambda k, t, f, c: [t, f, t, c]),
    "counts under the names": log(
        "Flow,,Temp,\nNumber of Values:,30,Number of Values:,30", lambda k, t, f, c: [t, f, t, c]
    ),
    "a row of types": log("#NAMES\nt_stamp,Flow,Temp\n#TYPES\ndate,F,F\n#ROWS,30", lambda k, t, f, c: [t, f, c]),
    "channel numbers above names": log(f"Time,[0:0],[0:1]\n{NAMES}", lambda k, t, f, c: [t, f, c]),
    "formulas": log(NAMES, lambda k, *cells: [f'="{cell}"' for cell in cells]),
    "IEC 61131": log(NAMES, lambda k, t, f, c: [f"{t:DT#%Y-%m-%d-%H:%M:%S}", f, c]),
    ".NET ticks": log(NAMES, lambda k, t, f, c: [f"{since(1, t, TICK):.0f}00", f, c]),
    "Windows file times": log(NAMES, lambda k, t, f, c: [f"{since(1601, t, TICK):.0f}00", f, c]),
    "Korean": log("일시,Flow,Temp", lambda k, t, f, c: [halves(t, "오전", "오후"), f, c]),
    "Chinese": log("时间,Flow,Temp", lambda k, t, f, c: [halves(t, "上午", "下午"), f, c]),
    "French": log("Date,Heure,Flow,Temp", lambda k, t, f, c: [f"{t:%d/%m/%Y,%Hh%M}", f, c]),
    "Finnish": log("Pvm,Klo,Flow,Temp", lambda k, t, f, c: [f"{t:%d.%m.%Y,%H.%M.%S}", f, c]),
    "AM and PM apart": log("Date,Time,AM/PM,Flow,Temp", lambda k, t, f, c: [f"{t:%m/%d/%Y,%I:%M:%S,%p}", f, c]),
    "hours and minutes apart": log("Date,Hour,Minute,Flow,Temp", lambda k, t, f, c: [f"{t:%Y-%m-%d,%H,%M}", f, c]),
    "day of the year": log("Year,DOY,Hour,Minute,Flow,Temp", lambda k, t, f, c: [f"{t:%Y,%j,%H,%M}", f, c]),
    "day of the year and hhmm": log("Year,DOY,Hour,Flow,Temp", lambda k, t, f, c: [f"{t:%Y,%j,%H%M}", f, c]),
    "a last line cut short": log(NAMES, lambda k, t, f, c: [t, f, c]) + "2024-03-14 12:20:00,99",
    "tags named once": log("Tag,Time,Value", lambda k, t, f, c: ["" if k else "Flow", t, f])
    + log("", lambda k, t, f, c: ["" if k else "Temp", t, c]),
    "states of the plant": log(
        "Tag,Time,Value,Status", lambda k, t, f, c: f"Flow,{t},{f},{'High' if f > 1005 else 'OK'}\nTemp,{t},{c},Stopped"
    ),
    "a column for each type": log(
        "tagname,intvalue,floatvalue,stringvalue,t_stamp", lambda k, t, f, c: f"Flow,{f},,,{t}\nTemp,,{c},,{t}"
    ),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_it_is_the_same_log(form):
    assert_is_the_log(recording(SAME_LOG[form]), units=(None, None))


def test_event_rows_between_samples_do_not_break_the_record():
    lines = [[*row, ""] for row in rows()]
    lines.insert(8, [TIMES[7] + timedelta(seconds=21), "", "", "Logged"])
    lines.append([TIMES[-1] + timedelta(seconds=31), "", "", "Logged"])
    header = 'Date Time,"Flow, kg/h (LGR S/N: 1, SEN S/N: 2)","Temp, °C (LGR S/N: 1, SEN S/N: 3)",Host Connected'
    data = recording(text([header, *lines]))
    assert_is_the_log(data)
    assert data.labels["Host Connected"][7:9].tolist() == [None, "Logged"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Time", lambda time: f"{time:%H%M%S}"),
        ("Time", lambda time: f"{since(2024, time, timedelta(days=1)) % 1:.9f}"),
        ("Hour,Minute,Second", lambda time: f"{time:%H,%M,%S}"),
        ("Date", lambda time: f"{since(1900, time, timedelta(days=1)) + 2:.5f}"),
        *(
            (name, lambda time: (time - START).seconds // 60)
            for name in ("Time (m)", "Time (min.)", "Tiempo (minutos)")
        ),
    ],
)
def test_numbers_that_are_a_minute_apart(name, cell):
    data = recording(log(f"{name},Flow,Temp", lambda k, t, f, c: [cell(t), f, c]))
    assert (data.names, data.sample_time, len(data.breaks)) == (("Flow", "Temp"), 60, 0)


@pytest.mark.parametrize(("start", "step"), [(100, 100), (3000, 10), (0.5, 0.001), (0, 1 / 1440), (0.5, 1 / 1024)])
def test_seconds_that_resemble_a_time_of_day_stay_seconds(start, step):
    data = recording(log(NAMES, lambda k, t, f, c: [start + k * step, f, c]))
    assert_allclose(data.sample_time, step)


def test_an_unknown_unit_of_time_is_not_taken_for_seconds():
    file = log("Time (10 ms),Flow,Temp", lambda k, t, f, c: [k, f, c])
    with pytest.raises(InputError, match="unit of 'Time"):
        recording(file)
    assert recording(file, sample_time=0.01).sample_time == 0.01


@pytest.mark.parametrize("header", [",Flow,,Temp", "Time,Flow,,Temp", ""])
def test_unnamed_clocks_side_by_side_must_agree(header):
    assert_array_equal(recording(log(header, lambda k, t, f, c: [5 * k, f, 5 * k, c])).values, np.c_[FLOW, TEMP])
    with pytest.raises(InputError, match="two clocks"):
        recording(log(header, lambda k, t, f, c: [5 * k, f, 3 * k, c]))


def test_an_unnamed_ramp_far_from_the_clock_is_a_signal():
    assert len(recording(log("", lambda k, t, f, c: [5 * k, f, 900 + 3 * k, c])).names) == 3


@pytest.mark.parametrize(
    ("names", "good", "bad"),
    [
        ("Good,Questionable", "True,False", "False,False"),
        ("Good,Questionable", "True,False", "True,True"),
        ("Status,IsGood", "0,1", "0,0"),
        ("Confidence", "100", "-1"),
        ("dataintegrity", "192", "0"),
    ],
)
def test_flags_in_a_long_log(names, good, bad):
    file = log(f"Tag,Time,Value,{names}", lambda k, t, f, c: f"F,{t},{f},{bad if k == 4 else good}\nT,{t},{c},{good}")
    assert_array_equal(recording(file).values, BAD_AT_4)


def test_a_count_of_good_parts_is_no_flag():
    file = log("Time,Line,Good,Scrap", lambda k, t, f, c: f"{t},A,{k},1\n{t},B,{2 * k},0")
    assert_array_equal(recording(file)["B Good"], 2 * np.arange(30))


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [("Time,Flow,Flow Status,Temp,Temp Status", "Good", "BadSensorFailure"), ("Time,Flow,Sts_00,Temp,Sts_01", "", "E")],
)
def test_a_status_beside_each_signal(header, good, bad):
    file = log(header, lambda k, t, f, c: [t, f, bad if k == 4 else good, c, good])
    assert_array_equal(recording(file).values, BAD_AT_4)


@pytest.mark.parametrize(("name", "apart"), [("Reactor", 0), ("Site", 20)])
def test_one_tag_from_two_sources_is_two_signals(name, apart):
    later = timedelta(seconds=apart)
    data = recording(log(f"Time,{name},Tag,Value", lambda k, t, f, c: f"{t},East,T,{f}\n{t + later},West,T,{c}"))
    assert data.names == ("East T", "West T")
    assert_array_equal(data.values, np.c_[FLOW, TEMP])


def test_who_took_a_sample_does_not_split_its_tag():
    data = recording(log("Time,Operator,Tag,Value", lambda k, t, f, c: [t, "AB"[k % 2], "Flow", f]))
    assert (data.names, says(data, "Left out 'Operator'")) == (("Flow",), True)


def test_a_tag_with_two_values_at_each_time_is_refused():
    with pytest.raises(InputError, match="tag and time of another row"):
        recording(log("Time,Tag,Value", lambda k, t, f, c: f"{t},T,{f}\n{t},T,{c}"))


def test_thousands_shortened_to_k_are_not_kelvin():
    data = recording(log(NAMES, lambda k, t, f, c: [t, f if f < 1000 else f"{f / 1000:.3f} K", c]))
    assert "Flow" not in data.names or np.nanmin(data["Flow"]) > 900


def test_lakhs_and_french_truth_values():
    assert_array_equal(recording('a,b\n"1,20,456.5",VRAI\n"99,000.25",FAUX\n').values, [[120456.5, 1], [99000.25, 0]])


def test_accents_and_digits_in_other_forms_of_unicode():
    whole, apart = "D\u00e9bit", "De\u0301bit"
    assert recording(log("Time,Tag,Value", lambda k, t, f, c: [t, apart if k == 4 else whole, f])).names == (whole,)
    data = recording(f"{apart},y\n１．５,2\n3,4\n5,6\n")
    assert data[whole].tolist() == [1.5, 3, 5]


@pytest.mark.parametrize(
    "fraction", [lambda ms: f":{ms}", lambda ms: f".{ms}", lambda ms: f".{ms:03}", lambda ms: f"{ms / 1000}"[1:]]
)
def test_milliseconds_with_or_without_their_zeros(fraction):
    data = recording(log(NAMES, lambda k, t, f, c: [f"2024-03-14 11:50:{k // 20:02}{fraction(k % 20 * 50)}", f, c]))
    assert_allclose(data.time, 0.05 * np.arange(30))
    assert_array_equal(data["Flow"], FLOW)


def test_a_table_for_each_tag_is_not_one_signal():
    blocks = [log(f"Tag: {name}\nTime,Value", lambda k, t, *values, i=i: [t, values[i]]) for i, name in enumerate("FT")]
    with pytest.raises(InputError, match="same dates and times"):
        recording("\n".join(blocks))


def test_a_minimum_after_the_hour_is_not_its_minutes():
    data = recording(text(["Date,Hour,Min,Max", *(f"2024-03-14,{k},{k * 7 % 5},9" for k in range(24))]))
    assert (data.names, data.sample_time) == (("Min", "Max"), 3600)
