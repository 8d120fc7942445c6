"""A small builder of float64 ONNX graphs, so that a model's export reads like its equations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. Arithmetic with tensors, arrays and numbers adds nodes, and broadcasts as in NumPy."""

    graph: Graph
    name: str

    __array_ufunc__ = None  # Makes NumPy defer to the reflected operators.

    def __add__(self, other: Tensor | ArrayLike) -> Tensor:
        return self.graph.op("Add", self, other)

    def __sub__(self, other: Tensor | ArrayLike) -> Tensor:
        return self.graph.op("Sub", self, other)

    def __mul__(self, other: Tensor | ArrayLike) -> Tensor:
        return self.graph.op("Mul", self, other)

    def __truediv__(self, other: Tensor | ArrayLike) -> Tensor:
        return self.graph.op("Div", self, other)

    def __matmul__(self, other: Tensor | ArrayLike) -> Tensor:
        return self.graph.op("MatMul", self, other)

    def __rsub__(self, other: ArrayLike) -> Tensor:
        return self.graph.op("Sub", other, self)

    def __rmatmul__(self, other: ArrayLike) -> Tensor:
        return self.graph.op("MatMul", other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __getitem__(self, index: slice | ArrayLike) -> Tensor:
        """Along the first axis, by indices of any shape, or by a slice that states its stop."""
        if isinstance(index, slice):
            index = np.arange(index.start or 0, index.stop, index.step)
        return self.graph.op("Gather", self, self.graph.constant(index, np.int64))

    def reshape(self, *shape: int) -> Tensor:
        return self.graph.op("Reshape", self, self.graph.constant(shape, np.int64))

    def clip(self, low: ArrayLike, high: ArrayLike) -> Tensor:
        return self.graph.op("Min", self.graph.op("Max", self, low), high)

    def sum(self, axis: int) -> Tensor:
        return self.graph.op("ReduceSum", self, self.graph.constant([axis], np.int64), keepdims=0)


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: ArrayLike, dtype: type = np.float64) -> Tensor:
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), f"c{len(self.constants)}"))
        return Tensor(self, self.constants[-1].name)

    def op(self, operator: str, *operands: Tensor | ArrayLike, results: int = 1, **attributes: Any) -> Tensor:
        """Add any ONNX operator, and return the first of its `results`. Arrays become float64 constants."""
        names = [(operand if isinstance(operand, Tensor) else self.constant(operand)).name for operand in operands]
        outputs = [f"t{len(self.nodes)}_{i}" for i in range(results)]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return Tensor(self, outputs[0])

    def concat(self, *parts: Tensor | ArrayLike) -> Tensor:
        return self.op("Concat", *parts, axis=0)

    def median(self, votes: Tensor, count: int) -> Tensor:
        """Along the first axis, whose length is `count`."""
        ranked = self.op("TopK", votes, self.constant([count], np.int64), results=2, axis=0, largest=0)
        return (ranked[(count - 1) // 2] + ranked[count // 2]) / 2
