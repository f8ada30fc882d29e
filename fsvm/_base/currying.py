"""Currying that `help`, `pickle` and type checkers can all see through."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, Protocol, Self, TypeVar, cast, overload

import toolz

# A, B, C and D are a function's positional arguments, and R is its result. `Whole` is its whole
# signature, and `FromB` is the signature from B on. Both keep the names, for calls by keyword.
A = TypeVar("A", contravariant=True)
B = TypeVar("B", contravariant=True)
C = TypeVar("C", contravariant=True)
D = TypeVar("D", contravariant=True)
Whole = ParamSpec("Whole")
FromB = ParamSpec("FromB")
FromC = ParamSpec("FromC")
FromD = ParamSpec("FromD")
Options = ParamSpec("Options")
R = TypeVar("R", covariant=True)
F = TypeVar("F", bound=Callable[..., object])


def curried(function: F) -> F:
    """Let `function` take its required arguments a few at a time, as F# functions do.

    >>> add = curried(lambda a, b: a + b)
    >>> add(1, 2), add(1)(2)
    (3, 3)
    """
    signature = inspect.signature(function)
    required = [
        parameter.name
        for parameter in signature.parameters.values()
        if parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL
    ]

    @wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        not_given_by_position = required[len(arguments) :]
        if not not_given_by_position or all(name in keywords for name in not_given_by_position):
            return function(*arguments, **keywords)
        if unknown := keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__name__} takes {required}, and not {min(unknown)!r}")
        # This refuses an argument that is given twice now, and not at the last call.
        signature.bind_partial(*arguments, **keywords)
        return toolz.curry(call, *arguments, **keywords)

    return cast(F, call)


# The rest of this file is for type checkers. Python cannot say "curried, for any number of
# arguments", so there is a type for each number. A partial call gives the type for what is left.


class Curried1(Protocol[Whole, Options, R]):
    """A function that awaits one argument. Its options may come first."""

    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, *args: Options.args, **kwargs: Options.kwargs) -> Self: ...


class Curried2(Protocol[A, Whole, FromB, Options, R]):
    """A function that awaits two arguments."""

    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, *args: Options.args, **kwargs: Options.kwargs) -> Self: ...
    @overload
    def __call__(
        self, a: A, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Curried1[FromB, Options, R]: ...


class Curried3(Protocol[A, B, Whole, FromB, FromC, Options, R]):
    """A function that awaits three arguments."""

    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, *args: Options.args, **kwargs: Options.kwargs) -> Self: ...
    @overload
    def __call__(
        self, a: A, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Curried2[B, FromB, FromC, Options, R]: ...
    @overload
    def __call__(
        self, a: A, b: B, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Curried1[FromC, Options, R]: ...


class Curried4(Protocol[A, B, C, D, Whole, FromB, FromC, FromD, Options, R]):
    """A function that awaits four arguments. An F# solver, given its last two, is a learner."""

    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, *args: Options.args, **kwargs: Options.kwargs) -> Self: ...
    @overload
    def __call__(
        self, a: A, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Curried3[B, C, FromB, FromC, FromD, Options, R]: ...
    @overload
    def __call__(
        self, a: A, b: B, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Curried2[C, FromC, FromD, Options, R]: ...
    @overload
    def __call__(
        self, a: A, b: B, c: C, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Curried1[FromD, Options, R]: ...
    @overload
    def __call__(self, *, kernel: C, parameters: D, seed: int = 0) -> Callable[[A, B], R]: ...


# A plain function fits all the overloads of one of the next types. To match it with each of them, a
# type checker must cut its signature at each argument, and so finds the parts that are named above.


class _Takes1(Protocol[Whole, Options, R]):
    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, a: Any, /, *args: Options.args, **kwargs: Options.kwargs) -> R: ...


class _Takes2(Protocol[A, Whole, FromB, Options, R]):
    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, a: A, /, *args: FromB.args, **kwargs: FromB.kwargs) -> R: ...
    @overload
    def __call__(self, a: A, b: Any, /, *args: Options.args, **kwargs: Options.kwargs) -> R: ...


class _Takes3(Protocol[A, B, Whole, FromB, FromC, Options, R]):
    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, a: A, /, *args: FromB.args, **kwargs: FromB.kwargs) -> R: ...
    @overload
    def __call__(self, a: A, b: B, /, *args: FromC.args, **kwargs: FromC.kwargs) -> R: ...
    @overload
    def __call__(
        self, a: A, b: B, c: Any, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> R: ...


class _Takes4(Protocol[A, B, C, D, Whole, FromB, FromC, FromD, Options, R]):
    @overload
    def __call__(self, *args: Whole.args, **kwargs: Whole.kwargs) -> R: ...
    @overload
    def __call__(self, a: A, /, *args: FromB.args, **kwargs: FromB.kwargs) -> R: ...
    @overload
    def __call__(self, a: A, b: B, /, *args: FromC.args, **kwargs: FromC.kwargs) -> R: ...
    @overload
    def __call__(self, a: A, b: B, c: C, /, *args: FromD.args, **kwargs: FromD.kwargs) -> R: ...
    @overload
    def __call__(
        self, a: A, b: B, c: C, d: D, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> R: ...


def options_first(function: _Takes1[Whole, Options, R]) -> Curried1[Whole, Options, R]:
    """`curried`, typed for a function of one argument, whose keyword options may come first."""
    return cast("Curried1[Whole, Options, R]", curried(function))


def curried2(
    function: _Takes2[A, Whole, FromB, Options, R],
) -> Curried2[A, Whole, FromB, Options, R]:
    """`curried`, typed for a function of two arguments."""
    return cast("Curried2[A, Whole, FromB, Options, R]", curried(function))


def curried3(
    function: _Takes3[A, B, Whole, FromB, FromC, Options, R],
) -> Curried3[A, B, Whole, FromB, FromC, Options, R]:
    """`curried`, typed for a function of three arguments."""
    return cast("Curried3[A, B, Whole, FromB, FromC, Options, R]", curried(function))


def curried4(
    function: _Takes4[A, B, C, D, Whole, FromB, FromC, FromD, Options, R],
) -> Curried4[A, B, C, D, Whole, FromB, FromC, FromD, Options, R]:
    """`curried`, typed for a function of four arguments."""
    return cast("Curried4[A, B, C, D, Whole, FromB, FromC, FromD, Options, R]", curried(function))
