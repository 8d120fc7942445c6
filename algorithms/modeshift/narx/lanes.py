"""Eight floats that compiled code treats as one number, in the processor's vector registers.

numba vectorises long loops, but not the short ones of a recurrence. Lanes take + - * / with one another and with
floats, `min`, `max` and `np.sqrt`. Where registers are narrower, LLVM uses several.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from modeshift.data.recording import Array

LANES = 8
_intrinsic: Callable[..., Any] = intrinsic  # Callers leave out the first argument.
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def zeros(*shape: int) -> Array:
    """An array of `shape` by `LANES`, in which no set of lanes straddles two cache lines."""
    room = np.zeros((math.prod(shape) + 1) * LANES)
    skip = -room.ctypes.data // 8 % LANES
    return room[skip : skip - LANES].reshape(*shape, LANES)


@_intrinsic
def load(typing: Any, array: Any, place: Any) -> Any:
    """`array.reshape(-1, LANES)[place]`, with no check of bounds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=8)

    return _lanes(array, types.intp), emit


@_intrinsic
def store(typing: Any, array: Any, place: Any, value: Any) -> Any:
    """`array.reshape(-1, LANES)[place] = value`, with no check of bounds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(_spread(builder, args[2]), _address(context, builder, array, *args[:2]), align=8)

    return types.void(array, types.intp, value), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [place])


def _spread(builder: Any, value: Any) -> Any:
    """A float goes into every lane."""
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Let `function` take two sets of lanes, or one and a float."""
    pairs = [(_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)]
    type_callable(function)(lambda context: lambda a, b: _lanes if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(function, *pair)(lambda _, builder, __, args: emit(builder, *(_spread(builder, x) for x in args)))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))
type_callable(np.sqrt)(lambda context: lambda x: _lanes if x == _lanes else None)


@lower_builtin(np.sqrt, _lanes)
def _sqrt(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    root = get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{LANES}f64")
    return builder.call(root, args)
