"""The quality columns that come with historians' values."""

from dataclasses import replace

import numpy as np

from modeshift.data.notes import counted
from modeshift.data.reading import vocabulary as words
from modeshift.data.reading.cells import STATUS, fits, matches
from modeshift.data.reading.numbers import to_track
from modeshift.data.reading.table import Column, Findings, Table, Track
from modeshift.data.recording import quoted


def wide_tracks(table: Table, findings: Findings) -> list[Track]:
    """A track for each column. A quality column that plainly belongs to the signal before it marks its bad values."""
    qualities = [column for column in table.columns if fits(column.title, words.QUALITY_NAME)]
    for_every_signal = 2 * len(qualities) >= len(table.columns)
    tracks: list[Track] = []
    for previous, column in zip([None, *table.columns], table.columns, strict=False):
        if column in qualities and previous is not None and column.name not in findings.signals:
            stem = previous.name.removesuffix("Value").removesuffix("value")
            its_own = for_every_signal or column.name.startswith(stem)
            certain = column.name == findings.recipe.quality_column or fits(column.title, words.STATUS_BESIDE)
            if certain or (its_own and _has_known_codes(column) and not tracks[-1].is_label):
                tracks[-1] = masked(tracks[-1], good_rows(column, np.ones(len(column), bool), findings))
                continue
        tracks.append(to_track(column, findings))
    return tracks


def good_rows(quality: Column, counts: np.ndarray, findings: Findings, *, stated: bool = True) -> np.ndarray:
    """Only the rows that `counts` marks are judged and reported. With `stated`, the recipe's good values apply."""
    cells = quality.strings().fill_null("")
    good = findings.recipe.good_quality if stated else None
    if good is None:
        seen = cells.filter(counts).alias("quality").value_counts(sort=True)[:, 0]
        flag = next((values for name, values in words.FLAGS.items() if fits(quality.title, name)), None)
        states = f"|{words.PROCESS_STATE}" if fits(quality.title, ".*status") else ""
        good = seen.filter(matches(seen, flag or words.GOOD_QUALITY + states) | (seen == "")).to_list()
        if not good:  # Systems disagree on codes: 0 is good in OPC UA and bad in OPC DA.
            good = seen.filter(~matches(seen, STATUS)).head(1).to_list()
            if len(seen) > 1:
                findings.note("assumed", f"The commonest '{quality.name}', {quoted(good)}, is taken to mean good.")
    is_good = cells.is_in(good).to_numpy()
    if len(bad := cells.filter(~is_good & counts)):
        shown = quoted(bad.unique(maintain_order=True), 4)
        findings.note("dropped", f"Left out {counted(len(bad), 'value')} whose '{quality.name}' is {shown}.")
    return is_good


def masked(track: Track, good: np.ndarray) -> Track:
    values = np.where(good, track.values, None if track.is_label else np.nan)  # type: ignore[arg-type]
    return replace(track, values=values, sampled=track.sampled | ~good)


def _has_known_codes(column: Column) -> bool:
    cells = column.strings().drop_nulls().unique()
    known = matches(cells, f"{words.GOOD_QUALITY}|{STATUS}|{words.BAD_CODES}")
    return known.all() and matches(cells, "good.*|192").any()
