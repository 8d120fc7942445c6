"""The arrays that the default field model's compiled loop works on, in standardised units."""

from typing import NamedTuple

from modeshift.data.recording import Array, Indices

LAGS, INPUT_LAGS, RULES, GAIN, PRIOR, WALK, BIAS_WALK, JUMP, SPREAD = range(9)  # Columns of `members`.
LEARNED, SKIPPED, RULE_COUNT, SPIKES = range(4)  # Entries of `counts`.
ABSURD = 1e9
"""A value this far out is an error code, not a reading."""


class Memory(NamedTuple):
    """All that learning changes."""

    coefficients: Array
    """(member, feature, sensor)"""
    covariance: Array
    noise: Array
    """Each member's error variance at each sensor."""
    centres: Array
    activity: Array
    products: Array
    """For each sensor, running products of the members' errors."""
    mix: Array
    """(sensor, member)"""
    offset: Array
    """Lasting shifts of single sensors, taken off their readings."""
    stride: Array
    """The largest recent move of each input and sensor."""
    reach: Array
    """The largest recent reading of each sensor."""
    doubt: Array
    """How far, at each step, the estimate of a missing reading is drawn back to the last one."""
    counts: Indices


class Past(NamedTuple):
    """A view of one state. Lags run newest first."""

    y: Array
    """(member, lag, sensor)"""
    u: Array
    guesses: Array
    """Each member's latest prediction."""
    held: Array
    """Each sensor's last reading."""
    missed: Array
    """For each sensor, how many readings in a row have been missing, or -1 after a suspect one."""
    trusted: Array
    """How many of the lags were really measured."""
    jumped: Array
    """Whether the first member makes the next prediction alone."""


class Work(NamedTuple):
    """Scratch space for one row."""

    features: Array
    gains: Array
    """Each member's Pf."""
    leverage: Array
    """Each member's S = 1 + fᵀPf: the variance of its error, in units of the noise. A frozen model takes it as 1."""
    point: Array
    """Where the rules are read."""
    error: Array
