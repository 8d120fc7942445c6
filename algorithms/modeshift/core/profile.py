"""What a model remembers of the data that it came from: statistics, never rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from modeshift.data.recording import Array, Recording, Signal
from modeshift.errors import InputError

QUANTILES = np.linspace(0, 1, 11)
SUDDEN = 2


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Channel(Frozen):
    """One signal in the training data."""

    name: str
    unit: str | None = None
    mean: float
    std: float = Field(ge=0)
    quantiles: tuple[float, ...] = Field(min_length=2)
    """Evenly spaced, from the minimum to the maximum."""
    memory: float = Field(ge=0)
    """Samples until the autocorrelation falls to 1/e."""
    largest_move: float = Field(ge=0)
    """From one sample to the next."""

    @classmethod
    def of(cls, signal: Signal, column: Array) -> Channel:
        valid = column[np.isfinite(column)]
        if not len(valid):
            raise InputError(f"'{signal.name}' has no valid value.")
        faded = np.flatnonzero(autocorrelation(valid[:50_000]) < np.exp(-1))
        return cls(
            name=signal.name,
            unit=signal.unit,
            mean=valid.mean(),
            std=valid.std() if np.ptp(valid) else 0.0,
            quantiles=tuple(np.quantile(valid, QUANTILES)),
            memory=faded[0] - 0.5 if len(faded) else len(valid),
            largest_move=np.abs(np.diff(valid)).max(initial=0),
        )

    @property
    def signal(self) -> Signal:
        return Signal(self.name, self.unit)

    @property
    def low(self) -> float:
        return self.quantiles[0]

    @property
    def high(self) -> float:
        return self.quantiles[-1]

    @property
    def scale(self) -> float:
        """The deviation, or 1 for a constant signal: safe to divide by."""
        return self.std or 1.0

    def too_sudden(self, moves: Any) -> Any:
        """Whether moves are far beyond any in training. A fit to a smooth input may answer a step with nonsense."""
        return abs(moves) > (SUDDEN * self.largest_move or np.inf)


class Origin(Frozen):
    """One step in a model's lineage."""

    plugin: str
    params: dict[str, Any]
    seed: int
    parent: str | None = None
    """The checksum of the model that this step started from."""


class Profile(Frozen):
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...] = Field(min_length=1)
    sample_time: float | None = Field(None, gt=0)
    rows: int
    correlation: tuple[tuple[float, ...], ...]
    """Between all channels, inputs first."""
    conditions: dict[str, float] = {}
    simulated: bool = False
    lineage: tuple[Origin, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        count = len(self.channels)
        if len({channel.name for channel in self.channels}) != count:
            raise ValueError("a signal is named twice")
        if np.shape(self.correlation) != (count, count):
            raise ValueError("the correlation matrix does not match the signals")
        return self

    @classmethod
    def of(cls, data: Recording) -> Profile:
        """Summarise a recording whose inputs and outputs have been selected."""
        channels = [Channel.of(data.signal(name), data[name]) for name in (*data.inputs, *data.outputs)]
        standard = np.nan_to_num(np.column_stack([(data[c.name] - c.mean) / c.scale for c in channels]))
        correlation = standard.T @ standard / len(standard)
        np.fill_diagonal(correlation, 1.0)
        return cls(
            inputs=tuple(channels[: len(data.inputs)]),
            outputs=tuple(channels[len(data.inputs) :]),
            sample_time=data.sample_time,
            rows=len(data),
            correlation=correlation.tolist(),
            conditions=dict(data.conditions),
            simulated=data.simulated,
        )

    @property
    def channels(self) -> tuple[Channel, ...]:
        return (*self.inputs, *self.outputs)

    def probe(self, rows: int = 2000) -> Array:
        """Synthetic inputs with the training inputs' distributions, speeds and correlations."""
        count = len(self.inputs)
        values, vectors = np.linalg.eigh(np.array(self.correlation)[:count, :count])
        root = vectors * np.sqrt(values.clip(0)) @ vectors.T
        noise = np.random.default_rng(0).standard_normal((rows, count)) @ root
        poles = np.exp(-1 / np.array([max(channel.memory, 0.1) for channel in self.inputs]))
        low_pass = 1 / (1 - poles * np.exp(-2j * np.pi * np.fft.rfftfreq(rows))[:, None])
        u = np.fft.irfft(np.fft.rfft(noise, axis=0) * low_pass, rows, axis=0)
        for column, channel in zip(u.T, self.inputs, strict=True):
            ranks = column.argsort().argsort() / max(rows - 1, 1)
            column[:] = np.interp(ranks, np.linspace(0, 1, len(channel.quantiles)), channel.quantiles)
        return np.ascontiguousarray(u)


def stat(channels: Sequence[Channel], name: str) -> Array:
    """One statistic of each channel, such as `stat(profile.outputs, "mean")`."""
    return np.array([getattr(channel, name) for channel in channels], np.float64)


def autocorrelation(x: Array) -> Array:
    """At lags 0 to n - 1. A constant signal has 1 at every lag."""
    if not np.ptp(x):
        return np.ones(len(x))
    size = 2 << len(x).bit_length()
    power = np.abs(np.fft.rfft(x - x.mean(), size)) ** 2
    covariance = np.fft.irfft(power, size)[: len(x)]
    return covariance / covariance[0]
