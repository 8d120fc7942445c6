"""A NARX model that is a sum of products of lagged values."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.lags import LaggedModel
from modeshift.core.model import Floats, Ints, check_shapes
from modeshift.data.recording import Array, Indices
from modeshift.narx.kernels import run_polynomial, whole_tapes

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

MAX_DEGREE = 3


class Polynomial(LaggedModel):
    """y = sum over terms of coefficient * product of f[factors], where f = [r - centres, 1]. It has one output."""

    kind = "poly-narx"

    centres: Floats
    factors: Ints
    coefficients: Floats

    @model_validator(mode="after")
    def _check(self) -> Self:
        count = self.coefficients.size
        check_shapes(
            centres=(self.centres, self.lags.shape),
            factors=(self.factors, (count, MAX_DEGREE)),
            coefficients=(self.coefficients, (count,)),
        )
        if len(self.profile.outputs) != 1:
            raise ValueError("a polynomial has one output")
        if ((self.factors < 0) | (self.factors > len(self.lags))).any():
            raise ValueError("a term's factor is out of range")
        return self

    def describe(self) -> str:
        degree = (self.factors < len(self.lags)).sum(axis=1).max(initial=0)
        return f"Polynomial NARX of degree {degree} with {len(self.coefficients)} terms"

    @property
    def monomials(self) -> list[str]:
        """Each term's name, such as "u[k-1]^2 * (T[k-2] - 300)". The constant's is empty."""
        names = [
            f"({name} {'-' if centre > 0 else '+'} {abs(centre):.12g})" if centre else name
            for name, centre in zip(self.terms, self.centres, strict=True)
        ]
        powers = [Counter(names[j] for j in term if j < len(names)) for term in self.factors]
        return [" * ".join(name if n == 1 else f"{name}^{n}" for name, n in term.items()) for term in powers]

    @property
    def equation(self) -> str:
        terms = zip(self.coefficients, self.monomials, strict=True)
        right = " ".join(f"{'-' if c < 0 else '+'} {abs(c):.9g}{name and ' * '}{name}" for c, name in terms)
        return f"{self.outputs[0]}[k] = {right.removeprefix('+ ')}"

    def fill(self, tapes: Array, predicted: Array) -> None:
        tape, pieces = whole_tapes(tapes, self.history)
        terms, scratch = (self.centres, self.factors, self.coefficients), np.empty((1, len(self.lags) + 1))
        run_polynomial(tape, pieces, self._behind, *terms, False, predicted.reshape(-1, 1), scratch)

    def weights(self) -> Array:
        return self.coefficients.copy()

    def with_weights(self, weights: Array) -> Self:
        return self.replace(coefficients=weights)

    def onnx_predict(self, graph: Graph, r: Tensor) -> Tensor:
        f = graph.concat(r - self.centres, [1.0])
        return self.coefficients[None] @ (f[self.factors[:, 0]] * f[self.factors[:, 1]] * f[self.factors[:, 2]])

    @cached_property
    def _behind(self) -> Indices:
        return self.lags * self.width - self.columns
