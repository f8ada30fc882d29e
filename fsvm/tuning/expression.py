"""Finding the parts of a kernel's expression, and their parameters."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import toolz

from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.kernels.kernel import Kernel, On
from fsvm.kernels.parameters import Expression


class Part(NamedTuple):
    """A kernel within a larger one."""

    kernel: Kernel
    first: int  # the place of its first parameter among all of them
    features: tuple[Feature, ...]  # through which it sees the points, outermost first
    put: Callable[[Kernel], Kernel]  # the whole, with another kernel in its place

    @property
    def feature_places(self) -> range:
        """For `kernel.on(feature)`, the places of the feature's parameters."""
        assert isinstance(self.kernel, On)
        return range(self.first + count(self.kernel.kernel), self.first + count(self.kernel))


def count(expression: Expression) -> int:
    return sum(1 for _ in expression.all_parameters())


def refilled(kernel: Kernel, values: Array) -> Kernel:
    """The kernel with these values for its continuous parameters. The others stay."""
    pairs = zip(kernel.all_parameters(), values.tolist(), strict=False)
    return kernel.with_values(new if old.is_continuous else old.value for old, new in pairs)


def accepts(kernel: Kernel, values: Array) -> bool:
    """Whether its formulas take these values. One may refuse those at which it is no kernel."""
    try:
        needs_of(refilled(kernel, values))
    except ValueError:
        return False
    return True


def parts_of(kernel: Kernel) -> list[Part]:
    """The kernel, and every kernel within it."""
    return list(_within(Part(kernel, 0, (), toolz.identity)))


def _within(part: Part) -> Iterator[Part]:
    yield part
    kernel, first = part.kernel, part.first
    features = (*part.features, kernel.feature) if isinstance(kernel, On) else part.features
    for name, value in kernel.named_fields().items():
        first += type(value) in (int, float)
        for at, child in enumerate(value if isinstance(value, tuple) else [value]):
            if isinstance(child, Kernel):
                put = toolz.compose(part.put, partial(_with_child, kernel, name, at))
                yield from _within(Part(child, first, features, put))
                first += count(child)


def _with_child(kernel: Any, name: str, at: int, child: Kernel) -> Kernel:
    old = getattr(kernel, name)
    new = (*old[:at], child, *old[at + 1 :]) if isinstance(old, tuple) else child
    return replace(kernel, **{name: new})  # type: ignore[no-any-return]
