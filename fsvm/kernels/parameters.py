"""The numbers in a kernel's expression, and their names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, NamedTuple, Self


class Parameter(NamedTuple):
    name: str
    value: float
    is_continuous: bool
    is_ambiguous: bool = False  # an integer, where no annotation says that it must be one


class Expression:
    """A kernel or a feature. In a dataclass, the fields that are numbers are its parameters."""

    def named_fields(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)} if is_dataclass(self) else {}

    def all_parameters(self) -> Iterator[Parameter]:
        """Its numbers and those of its parts, from left to right."""
        for name, value in self.named_fields().items():
            if type(value) in (int, float):
                yield Parameter(name, value, type(value) is float)
            for part in _parts(value):
                yield from part.all_parameters()

    def with_values(self, numbers: Iterator[float]) -> Self:
        """The same expression with the next of these numbers for each parameter."""
        changes: dict[str, Any] = {}
        for name, value in self.named_fields().items():
            if type(value) in (int, float):
                changes[name] = next(numbers)
            elif parts := tuple(part.with_values(numbers) for part in _parts(value)):
                changes[name] = parts if isinstance(value, tuple) else parts[0]
        return replace(self, **changes) if changes else self  # type: ignore[type-var]

    def children(self) -> Iterator[Any]:
        return (part for value in self.named_fields().values() for part in _parts(value))


def _parts(value: Any) -> list[Expression]:
    items = value if isinstance(value, tuple) else [value]
    return list(items) if items and isinstance(items[0], Expression) else []


def numbered(parameters: Iterable[Parameter]) -> list[Parameter]:
    """The parameters with distinct names: sigma and sigma become sigma_1 and sigma_2."""
    found = list(parameters)
    totals, seen, result = Counter(p.name for p in found), Counter[str](), []
    for parameter in found:
        name = parameter.name
        while totals[parameter.name] > 1 and name in totals:
            seen[parameter.name] += 1
            name = f"{parameter.name}_{seen[parameter.name]}"
        result.append(parameter._replace(name=name))
    return result
