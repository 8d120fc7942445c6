from hypothesis import given, settings
from hypothesis import strategies as st

from modeshift_server.runs.frozen import overlap, repeats_rows

stretch = st.tuples(st.sampled_from("ab"), st.integers(0, 12), st.integers(1, 5))


def frozen(stretches):
    return [{"parts": [{"checksum": file, "stretches": [[start, start + n]]}]} for file, start, n in stretches]


def rows(stretches):
    return [(file, row) for file, start, n in stretches for row in range(start, start + n)]


@settings(deadline=None, derandomize=True)
@given(st.lists(stretch, max_size=4), st.lists(stretch, max_size=4))
def test_shared_rows_agree_with_listing_every_row(one, other):
    assert overlap(frozen(one), frozen(other)) == bool(set(rows(one)) & set(rows(other)))
    assert repeats_rows(frozen(one)) == (len(set(rows(one))) < len(rows(one)))
