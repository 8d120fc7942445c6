"""What the field models share: sensors, perhaps with positions, and a base of fuzzy rules."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from modeshift.core.model import Model
from modeshift.core.profile import Channel
from modeshift.data.recording import Array
from modeshift.errors import InputError


class Rules(NamedTuple):
    """One row for each rule, in the data's units."""

    u: Array
    y: Array
    """With `u`, the previous sample at which the rule fires fully."""
    effect: Array
    """What it then adds to each sensor's prediction: the rule's spatial shape."""


class FieldModel(Model):
    holds_rows = True  # Rule centres are training rows.
    base_rule: ClassVar[str]
    """What the model predicts before any fuzzy rule adds to it, in words."""

    positions: tuple[float, ...] | None = None
    """Of the sensors, along the body."""

    @model_validator(mode="after")
    def _check_positions(self) -> Self:
        if self.positions and not len(set(self.positions)) == len(self.positions) == len(self.outputs):
            raise ValueError("every sensor needs a position of its own")
        return self

    @property
    @abstractmethod
    def tally(self) -> dict[str, int]:
        """Counts of rows `learned` and `skipped`, of `rules`, and perhaps more."""

    @abstractmethod
    def rules(self) -> Rules: ...

    def interpolate(self, y: ArrayLike, at: ArrayLike) -> Array:
        """The field at positions `at`, from sensor values along the last axis of `y`.

        The curve never overshoots. It bridges missing sensors, and is NaN beyond the outermost that have a value.
        """
        from scipy.interpolate import PchipInterpolator

        if not self.positions:
            raise InputError("Interpolation needs the sensors' positions. Fit the model with the setting 'positions'.")
        order, at, y = np.argsort(self.positions), np.asarray(at, float), np.asarray(y, float)
        places, rows = np.array(self.positions)[order], y[..., order].reshape(-1, len(order))
        field = np.full((len(rows), *at.shape), np.nan)
        patterns, pattern_of = np.unique(np.isfinite(rows), axis=0, return_inverse=True)
        for number, live in enumerate(patterns):
            if live.sum() > 1:
                alike = pattern_of == number
                field[alike] = PchipInterpolator(places[live], rows[alike][:, live], axis=1, extrapolate=False)(at)
        return field.reshape(y.shape[:-1] + at.shape)

    @cached_property
    def centre(self) -> Array:
        """With `scale`, what standardises each signal, inputs first."""
        return np.array([np.median(channel.quantiles) for channel in self.profile.channels])

    @cached_property
    def scale(self) -> Array:
        return np.array([*map(_scale, self.profile.inputs), *map(_sensor_scale, self.profile.outputs)])

    def _check_rows(self, u: Array, y: Array) -> None:
        """Compiled code checks no bounds."""
        if u.shape[-1] != len(self.profile.inputs) or y.shape != (*u.shape[:-1], len(self.profile.outputs)):
            raise InputError(
                f"Give equally many rows of {len(self.inputs)} inputs and {len(self.outputs)} outputs; "
                f"got shapes {u.shape} and {y.shape}."
            )


def _scale(channel: Channel) -> float:
    """The deviation, unless a few wild values make up most of it. A constant signal is scaled by its size."""
    rounding, bulk = 1e-12 * abs(channel.mean), channel.quantiles[-2] - channel.quantiles[1]
    if channel.std <= rounding:
        return abs(channel.mean) or 1.0
    return min(channel.std, 10 * bulk) if bulk > rounding else channel.std


def _sensor_scale(channel: Channel) -> float:
    """A sensor that leaps to a far value and stays a while, as in an outage, is scaled by its usual readings."""
    middle = channel.quantiles[-3] - channel.quantiles[2]
    outage = 1e-12 * abs(channel.mean) < middle < channel.std / 3 and channel.largest_move > channel.std
    return middle if outage else _scale(channel)
