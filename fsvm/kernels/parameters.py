"""The numbers in a kernel's expression, and their names.

An expression such as `2.0 * gaussian(1.0) + 3.0` is a tree. Its parameters are the numbers in the
tree, from left to right. `all_parameters` lists them in that order, and `with_values` takes new
ones in the same order. `Kernel.replace` and `tune` are built on those two.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import NamedTuple, Self, TypeGuard


class Parameter(NamedTuple):
    """One number in an expression.

    Attributes:
        name: Its name, which another parameter may have too until they are `numbered`.
        value: The number.
        is_continuous: Whether `tune` may move it.
    """

    name: str
    value: float
    is_continuous: bool


class Expression:
    """A kernel or a feature. In a dataclass, the fields that are numbers are its parameters."""

    def named_fields(self) -> dict[str, object]:
        """The fields of the dataclass by name, or nothing if it is no dataclass.

        :meta private:
        """
        if not is_dataclass(self):
            return {}
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def children(self) -> Iterator["Expression"]:
        """The kernels and features that lie directly within it, from left to right.

        :meta private:
        """
        for value in self.named_fields().values():
            yield from _expressions_in(value)

    @property
    def is_trusted(self) -> bool:
        """Whether it is known to be sound on any points, so that training need not look at it.

        :meta private:
        """
        return all(child.is_trusted for child in self.children())

    @property
    def awaits_training(self) -> bool:
        """Whether it has settings that the training points should decide, as `with_calendar` may.

        :meta private:
        """
        return any(child.awaits_training for child in self.children())

    def all_parameters(self) -> Iterator[Parameter]:
        """Its numbers and those of its parts, from left to right.

        :meta private:
        """
        for name, value in self.named_fields().items():
            if is_parameter(value):
                yield Parameter(name, value, is_continuous=type(value) is float)
            for part in _expressions_in(value):
                yield from part.all_parameters()

    def with_values(self, numbers: Iterator[float]) -> Self:
        """The same expression with the next of these numbers for each parameter.

        It takes only as many as it needs, and leaves the rest for the parts to its right.

        :meta private:
        """
        changes: dict[str, object] = {}
        for name, value in self.named_fields().items():
            if is_parameter(value):
                changes[name] = next(numbers)
            elif isinstance(value, Expression):
                changes[name] = value.with_values(numbers)
            elif parts := _expressions_in(value):
                changes[name] = tuple(part.with_values(numbers) for part in parts)
        # Only a dataclass has fields to change, though mypy cannot see that.
        return replace(self, **changes) if changes else self  # type: ignore[type-var]


def is_parameter(value: object) -> TypeGuard[float]:
    """Whether a field or an argument is a plain number, as a boolean is not."""
    return type(value) in (int, float)


def _expressions_in(value: object) -> tuple[Expression, ...]:
    """The expressions in one field, which may hold one, or a tuple of them, or something else."""
    if isinstance(value, Expression):
        return (value,)
    if isinstance(value, tuple) and value and isinstance(value[0], Expression):
        return value
    return ()


def numbered(parameters: Iterable[Parameter]) -> list[Parameter]:
    """The parameters with distinct names: sigma and sigma become sigma_1 and sigma_2."""
    given = list(parameters)
    uses = Counter(parameter.name for parameter in given)
    last_number = Counter[str]()

    def distinct(name: str) -> str:
        if uses[name] == 1:
            return name
        # A number is skipped if some parameter is called by that very name already.
        candidate = name
        while candidate in uses:
            last_number[name] += 1
            candidate = f"{name}_{last_number[name]}"
        return candidate

    return [parameter._replace(name=distinct(parameter.name)) for parameter in given]
