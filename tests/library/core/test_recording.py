import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeshift import InputError, Recording


def ramp(rows=10, **details):
    return Recording.from_arrays({"a": np.arange(rows), "b": np.ones(rows)}, **details)


def test_a_bad_cell_splits_only_the_jobs_that_use_its_signal():
    data = Recording.from_arrays({"a": [1, 2, np.nan, 4, 5], "b": [1, 2, 3, 4, 5], "c": [0, 1, 0, 1, 0]})
    assert data.select(["a"], ["b"]).segments() == [slice(0, 2), slice(3, 5)]
    assert data.select(["c"], ["b"]).segments() == [slice(0, 5)]


def test_files_join_by_name_as_separate_segments():
    swapped = Recording.from_arrays({"b": [7, 7], "a": [8, 9]})
    joined = Recording.concat([ramp(3), swapped])
    assert joined["a"].tolist() == [0, 1, 2, 8, 9]
    assert joined.segments() == [slice(0, 3), slice(3, 5)]


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ({"units": {"a": "kg/h"}}, {"units": {"a": "t/h"}}, "t/h.*kg/h"),
        ({"sample_time": 60}, {"sample_time": 300}, "300 s.*60 s"),
    ],
)
def test_files_that_disagree_do_not_join(one, other, message):
    with pytest.raises(InputError, match=message):
        Recording.concat([ramp(), ramp(**one), ramp(**other)])


def test_a_signal_cannot_be_both_input_and_output():
    with pytest.raises(InputError, match="'a' is named twice"):
        ramp().select(["a"], ["a"])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.booleans(), min_size=12, max_size=12))
def test_no_segment_spans_skipped_rows_or_a_file_boundary(mask):
    kept = Recording.concat([ramp(6), ramp(6)]).take(np.array(mask))
    assert sum(rows.stop - rows.start for rows in kept.segments()) == sum(mask)
    assert all((np.diff(kept["a"][rows]) == 1).all() for rows in kept.segments())


def test_where_keeps_one_value_s_rows_as_separate_segments():
    grades = np.array(["A", "A", "B", None, "A", "A"], object)
    data = Recording.from_arrays({"set": [1, 1, 2, 2, 2, 1], "y": np.arange(6)}, labels={"Grade": grades})
    grade = data.where("Grade", "A")
    assert [grade["y"][rows].tolist() for rows in grade.segments()] == [[0, 1], [4, 5]]
    level = data.where("set", "2")
    assert (level["y"].tolist(), level.conditions) == ([2, 3, 4], {"set": 2})
    with pytest.raises(InputError, match=r"never 'C'.*'A', 'B'"):
        data.where("Grade", "C")
    with pytest.raises(InputError, match="holds numbers"):
        data.where("set", "A")


def test_a_column_of_text_is_refused_by_name():
    with pytest.raises(InputError, match="'grade' is not all numbers"):
        Recording.from_arrays({"u": [1, 2], "grade": ["A", "B"]})
