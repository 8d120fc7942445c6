"""Writing recordings, and resampling them."""

from dataclasses import fields, replace
from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from modeshift.data import storage
from modeshift.data.reading import read
from modeshift.data.recording import Recording
from modeshift.data.resample import resample
from modeshift.errors import InputError

DATA = Recording.from_arrays(
    {"=1+1": [0.1 + 0.2, np.nan, 1e-300, 4], "*": [1, 2, 3, 1 / 3], "<a href=x>": [4, 3, 5, 1]},
    sample_time=0.25,
    units={"*": "°C"},
    origin=datetime(2024, 3, 14, 10),
    breaks=np.array([2]),
    labels={"Grade": np.array(["A", None, "@B", "A"], object)},
    name="run 1",
    conditions={"Ma": 0.85},
    simulated=True,
    notes=("A note.",),
    inputs=("=1+1",),
    outputs=("*",),
)


def test_parquet_keeps_every_field():
    file = storage.to_parquet(DATA)
    for field in fields(Recording):
        assert_equal(getattr(storage.from_parquet(file), field.name), getattr(DATA, field.name))
        if field.name != "notes":
            assert_equal(getattr(read(file), field.name), getattr(DATA, field.name))


def test_parquet_gives_only_the_columns_asked_for():
    part = storage.from_parquet(storage.to_parquet(DATA), ["*"])
    assert (part.names, part.inputs, part.outputs, part.labels) == (("*",), (), ("*",), {})
    assert_array_equal(part["*"], DATA["*"])


def test_a_newer_format_is_refused(monkeypatch):
    file = storage.to_parquet(DATA)
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format 1"):
        storage.from_parquet(file)


@pytest.mark.parametrize(
    "data", [DATA, replace(DATA, origin=None), replace(DATA, origin=None, sample_time=None, time=np.arange(4.0))]
)
def test_csv_reads_back_the_same(data):
    back = read(storage.to_csv(data, units=True))
    for field in ("signals", "values", "time", "sample_time", "origin", "labels"):
        assert_equal(getattr(back, field), getattr(data, field))


def test_formulas_stay_text_in_csv():
    lines = storage.to_csv(DATA).decode().splitlines()
    assert lines[0] == "time,'=1+1,*,<a href=x>,Grade"
    assert lines[3].endswith(",'@B")
    assert [storage.spreadsheet_text(cell) for cell in ("-x", "x", -1.5)] == ["'-x", "x", -1.5]


def test_resampling_averages_the_past_and_never_across_a_break():
    data = Recording.from_arrays({"y": [0, 1, 2, 3, np.nan, np.nan, np.nan, 7, 8, 9, 10, 11, 12]}, sample_time=1)
    coarse = resample(replace(data, breaks=np.array([9])), 3)
    assert coarse.time.tolist() == [3, 6, 9, 12]
    assert_array_equal(coarse["y"], [2, np.nan, 7.5, 11])
    assert (coarse.sample_time, coarse.breaks.tolist()) == (3, [3])
    with pytest.raises(InputError, match="not coarser"):
        resample(data, 0.5)
