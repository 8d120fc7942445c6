"""The three ways in which a sender may say when a sample was taken. Each is stored as one number."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import numpy as np

from modeshift.data.recording import SAMPLE_TIME_TOLERANCE, Array
from modeshift.errors import InputError

SOONEST, LATEST = 0.5, 1.5
"""In periods after the sample before. Any later is a gap."""
ENOUGH = 20
"""Intervals, to tell a wrong rate from jitter."""


class Clock(StrEnum):
    STEP = "step"
    SECONDS = "seconds"
    DATE = "date"

    @property
    def words(self) -> str:
        return {"step": "a 'step'", "seconds": "a 'time' in seconds", "date": "a 'time' that is a date"}[self]

    def stamp(self, time: float) -> dict[str, Any]:
        if self is Clock.STEP:
            return {"step": int(time)}
        return {"time": datetime.fromtimestamp(time, UTC).isoformat() if self is Clock.DATE else time}

    def spacing_fault(self, intervals: Array, period: float) -> str:
        """What is wrong with the rate of samples that come at these intervals, if anything."""
        regular = intervals[intervals <= LATEST * period]
        if (intervals < SOONEST * period).any():
            usual = intervals.min()
        elif len(regular) >= ENOUGH:
            usual = regular.mean()
        elif len(intervals) >= ENOUGH and not len(regular):
            usual = np.median(intervals)
        else:
            return ""
        jitter = min(np.ptp(regular), SOONEST * period) / len(regular) if len(regular) >= ENOUGH else 0
        if abs(usual - period) <= SAMPLE_TIME_TOLERANCE * period + jitter:
            return ""
        if self is Clock.STEP:
            return f"Steps go up by {usual:g}, but each sample's step must be 1 more than the last."
        return f"Samples come {usual:.4g} s apart, but the model's sample time is {period:g} s."

    def check_spacing(self, intervals: Array, period: float) -> None:
        if fault := self.spacing_fault(intervals, period):
            raise InputError(f"{fault} None of these samples was kept.")
