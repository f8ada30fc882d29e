"""Kernel expressions as text. They are parsed and walked, never evaluated."""

import ast
import math
import operator
import warnings
from typing import Any

import fsvm
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.family import BUILT_IN
from fsvm.kernels.kernel import Kernel, as_kernel

LONGEST = 2000  # characters
_FEATURES = ["columns", "scaled", "ngrams", "with_ranks"]
_NAMES = [*BUILT_IN, "exponential", "normalized", *_FEATURES]
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def _range(*bounds: int) -> range:
    if len(span := range(*bounds)) > 10**6:
        raise ValueError("that range is too long")
    return span


_VALUES = {name: getattr(fsvm, name) for name in _NAMES} | {"range": _range, "inf": math.inf}


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int() | float() | str() as constant):
            return constant
        case ast.Name(id=word):
            if word not in _VALUES:
                raise ValueError(f"{word} is unknown; choose from {', '.join(_NAMES)}")
            return _VALUES[word]
        case ast.List(elts=items):
            return list(map(_value, items))
        case ast.Dict(keys=keys, values=values) if None not in keys:
            return {
                _value(key): _value(value) for key, value in zip(keys, values, strict=True) if key
            }
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            sides = [_value(left), _value(right)]
            if not all(isinstance(side, int | float) or callable(side) for side in sides):
                raise ValueError("only kernels and numbers can be combined")
            # As floats, 9**9**9 overflows at once.
            sides = [
                float(s) if isinstance(s, int) else s if isinstance(s, float) else as_kernel(s)
                for s in sides
            ]
            return _OPERATORS[type(op)](*sides)
        case ast.Call(func=ast.Attribute(value=kernel, attr="on"), args=[feature], keywords=[]):
            if not isinstance(mapping := _value(feature), Feature):
                raise ValueError(f".on takes a feature: {', '.join(_FEATURES)}")
            return as_kernel(_value(kernel)).on(mapping)
        case ast.Call(func=ast.Attribute(value=kernel, attr="named"), args=[name], keywords=[]):
            return as_kernel(_value(kernel)).named(_value(name))
        case ast.Call(func=ast.Name() as function, args=arguments, keywords=keywords):
            options = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
            return _value(function)(*map(_value, arguments), **options)
    raise ValueError(f"{ast.unparse(node)!r:.60} is not allowed")


def parse_kernel(text: str) -> Kernel:
    """The kernel that the text stands for, or a ValueError.

    >>> parse_kernel("radial_bias(10) + 0.1 * dot")
    radial_bias(10.0) + 0.1 * dot
    """
    try:
        if len(text) > LONGEST:
            raise ValueError(f"it is longer than {LONGEST} characters")
        with warnings.catch_warnings(action="ignore"):
            value = _value(ast.parse(text.strip(), mode="eval").body)
        kernel: Kernel = as_kernel(value)
        if not isinstance(value, Kernel):
            raise ValueError("it is not a kernel")
    except (
        SyntaxError,
        ValueError,
        TypeError,
        ArithmeticError,
        RecursionError,
        MemoryError,
    ) as error:
        raise ValueError(
            f"cannot read the kernel {text[:60]!r}: {getattr(error, 'msg', error)}"
        ) from None
    return kernel
