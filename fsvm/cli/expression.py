"""Kernel expressions as text, for --kernel. They are parsed and walked, and never given to `eval`.

An expression is written as in Python, so a kernel's repr can be pasted in. But it may only use the
built-in kernels and features, plain values, arithmetic, and the methods `on` and `named`.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

import fsvm
from fsvm._base.schema import import_every_kind
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.family import BUILT_IN
from fsvm.kernels.kernel import Kernel, as_kernel

# These two limits are far above any real need. They keep a slip from exhausting the memory.
MOST_CHARACTERS = 2000
LONGEST_RANGE = 10**6

_FEATURES = ["columns", "scaled", "ngrams", "with_ranks"]
_OPERATORS: dict[type[ast.operator], Callable[..., object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def parse_kernel(text: str) -> Kernel:
    """The kernel that the text stands for, or a ValueError.

    >>> parse_kernel("radial_bias(10) + 0.1 * dot")
    radial_bias(10.0) + 0.1 * dot
    """
    try:
        return _kernel_in(text)
    except SyntaxError as error:
        # Its whole message would name a file and a line, and there are none.
        fault = error.msg
    except (ValueError, TypeError, ArithmeticError, RecursionError, MemoryError) as error:
        fault = str(error)
    raise ValueError(f"cannot read the kernel {text[:60]!r}: {fault}")


def _kernel_in(text: str) -> Kernel:
    """The kernel that the text stands for. `parse_kernel` gives its errors a common wording."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"it is longer than {MOST_CHARACTERS} characters")
    # Python's parser warns of odd literals, which would add lines to an error that has just one.
    with warnings.catch_warnings(action="ignore"):
        value = _value(ast.parse(text.strip(), mode="eval").body)
    # `as_kernel` explains the usual slips, such as `radial_bias` without its argument. But it would
    # accept any other function, such as `range`.
    kernel: Kernel = as_kernel(value)
    if not isinstance(value, Kernel):
        raise ValueError("it is not a kernel")
    return kernel


def _range(*bounds: int) -> range:
    """Python's `range`, as in `columns(range(9))`, but of a limited length."""
    numbers = range(*bounds)
    if len(numbers) > LONGEST_RANGE:
        raise ValueError("that range is too long")
    return numbers


def _named(name: str) -> object:
    """What a name in an expression stands for."""
    plain_values = {"range": _range, "inf": math.inf}
    if name in plain_values:
        return plain_values[name]
    # A built-in kernel is listed only once its file has been imported, which this does.
    value = getattr(fsvm, name) if name in dir(fsvm) else None
    if name not in _known_names():
        import_every_kind()
        raise ValueError(f"{name} is unknown; choose from {', '.join(_known_names())}")
    return value


def _known_names() -> list[str]:
    return [*sorted(BUILT_IN), "exponential", "normalized", *_FEATURES]


def _value(node: ast.expr) -> Any:
    """What a node of the syntax tree stands for. Any syntax that is not listed here is refused.

    The value may be of any type. If it is of the wrong one, whatever uses it raises a TypeError.
    """
    match node:
        case ast.Constant(value=int() | float() | str() as constant):
            return constant
        case ast.Name(id=name):
            return _named(name)
        case ast.List(elts=items):
            return [_value(item) for item in items]
        # A key of None stands for ** in a dict, which is not allowed.
        case ast.Dict(keys=keys, values=values) if None not in keys:
            entries = zip(keys, values, strict=True)
            return {_value(key): _value(value) for key, value in entries if key is not None}
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.BinOp(left=left, op=symbol, right=right) if type(symbol) in _OPERATORS:
            return _combined(_OPERATORS[type(symbol)], _value(left), _value(right))
        case ast.Call(func=ast.Attribute(value=kernel, attr="on"), args=[argument], keywords=[]):
            feature = _value(argument)
            if not isinstance(feature, Feature | Kernel):
                raise ValueError(f".on takes a kernel, or a feature: {', '.join(_FEATURES)}")
            return as_kernel(_value(kernel)).on(feature)
        case ast.Call(func=ast.Attribute(value=kernel, attr="named"), args=[argument], keywords=[]):
            return as_kernel(_value(kernel)).named(_value(argument))
        case ast.Call(func=ast.Name() as function, args=arguments, keywords=keywords):
            options = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
            return _value(function)(*map(_value, arguments), **options)
    raise ValueError(f"{ast.unparse(node)!r:.60} is not allowed")


def _combined(operation: Callable[..., object], left: object, right: object) -> object:
    """Arithmetic on kernels and numbers alone. On a string or a list, * could fill the memory."""
    if not all(isinstance(side, int | float) or callable(side) for side in (left, right)):
        raise ValueError("only kernels and numbers can be combined")
    return operation(_as_operand(left), _as_operand(right))


def _as_operand(value: object) -> Kernel | float:
    """One side of an arithmetic operation, checked if it is a kernel, and otherwise a float."""
    if callable(value):
        kernel: Kernel = as_kernel(value)
        return kernel
    assert isinstance(value, int | float)
    # As floats, 9**9**9 overflows at once. As integers, it would be worked out for hours.
    return float(value)
