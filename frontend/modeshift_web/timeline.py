"""A recording's rows as places on a plot's time axis, and as the text that users read and type."""

from datetime import datetime, timedelta

import numpy as np

from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.evaluation.figures import time_axis
from modeshift_server.modes.stretches import Mask, to_mask

EPOCH = datetime(1970, 1, 1)
MILLISECOND = timedelta(milliseconds=1)


class Timeline:
    def __init__(self, data: Recording) -> None:
        self.x, self.axis = time_axis(data)
        self.by_clock = self.axis.get("type") == "date"
        self.step = float(np.median(np.diff(self.x[:1000]))) if len(data) > 1 else 1.0

    def text(self, row: int) -> str:
        if not self.by_clock:
            return f"{self.x[row]:.12g}"
        moment = EPOCH + round(self.x[row]) * MILLISECOND
        return moment.isoformat(" ", "milliseconds" if moment.microsecond else "seconds")

    def window(self, start: str, end: str) -> slice:
        """The rows from `start` to `end`, both included. Empty text stands for that end of the recording."""
        slack = self.step / 1000
        first = np.searchsorted(self.x, self._place(start) - slack) if start else 0
        stop = np.searchsorted(self.x, self._place(end) + slack) if end else len(self.x)
        return slice(int(first), int(stop))

    def between(self, start: str, end: str) -> Mask:
        rows = self.window(start, end)
        if rows.start >= rows.stop:
            raise InputError(
                f"There is no row from {start or 'the start'} to {end or 'the end'}. "
                f"The data runs from {self.text(0)} to {self.text(-1)}."
            )
        return to_mask([(rows.start, rows.stop)], len(self.x))

    def _place(self, text: str) -> float:
        try:
            place = (datetime.fromisoformat(text) - EPOCH) / MILLISECOND if self.by_clock else float(text)
        except (ValueError, TypeError):  # A time with a zone cannot be compared with the plot's.
            place = np.nan
        if np.isnan(place):
            raise InputError(f"'{text}' is not a time on this plot. Write it like {self.text(0)}.")
        return place
