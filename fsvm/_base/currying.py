"""Currying that `help`, `pickle` and type checkers can all see through."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

import toolz

P = ParamSpec("P")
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
        if all(name in keywords for name in not_given_by_position):
            return function(*arguments, **keywords)
        if unknown := keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__name__} takes {required}, and not {min(unknown)!r}")
        # This refuses an argument that is given twice now, and not at the last call.
        signature.bind_partial(*arguments, **keywords)
        return toolz.curry(call, *arguments, **keywords)

    return cast(F, call)


class Curried(Protocol[P, R]):
    """The type of a curried function with two required arguments, whose whole signature is `P`."""

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, first: object, /, **options: object) -> Callable[..., R]: ...


class Curried4(Protocol[P, R]):
    """The type of a curried function with three or four required arguments."""

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(
        self, *, kernel: object, parameters: object, **options: object
    ) -> Callable[..., R]: ...
    @overload
    def __call__(self, a: object, /, **options: object) -> Callable[..., Any]: ...
    @overload
    def __call__(self, a: object, b: object, /, **options: object) -> Callable[..., Any]: ...
    @overload
    def __call__(
        self, a: object, b: object, c: object, /, **options: object
    ) -> Callable[[object], R]: ...


class CurriedCombinator(Protocol[P, R]):
    """The type of a function of one learner, whose options may come first."""

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, **options: object) -> Callable[[Callable[..., object]], R]: ...


def curried2(function: Callable[P, R]) -> Curried[P, R]:
    """`curried`, with a type that lets a function of two arguments take the first alone."""
    return cast(Curried[P, R], curried(function))


def curried4(function: Callable[P, R]) -> Curried4[P, R]:
    """`curried`, with a type that suits a function of three or four arguments."""
    return cast(Curried4[P, R], curried(function))


def combinator(function: Callable[P, R]) -> CurriedCombinator[P, R]:
    """`curried`, with a type that lets a function of one learner take its options first."""
    return cast(CurriedCombinator[P, R], curried(function))
