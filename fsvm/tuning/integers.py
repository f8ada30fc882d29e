"""Telling a width that was typed as an integer, as in `cauchy(100)`, from a degree or a count.

A formula need not annotate its parameters, so it is asked. If it gives nearly the same values at
the very next float, then the parameter is a real number, and has a slope. A degree fails that test,
since a negative number has no fractional power. So does a count of terms, or a choice of a case.
A function with a bound integer, as in `partial(waves, frequency=2)`, is asked on a few real points.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fsvm.kernels.evaluation.functions import NamedFunction
from fsvm.kernels.evaluation.measure import Measure, Values
from fsvm.kernels.evaluation.prepared import Needs
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import Custom, Kernel
from fsvm.matrix.binding import gram
from fsvm.points.forms import Points
from fsvm.tuning.expression import Subkernel, subkernels_of

# The formula is tried on measures of every size. Dot products get the negative ones too.
SIZES = 10.0 ** np.arange(-6, 10)
# Kernel values are nearly the same if they differ by less than this.
SLIGHT_CHANGE = 1e-3
# A user's function may be slow, so it is tried on only this many points.
TRIED_POINTS = 6
# Points this many times as long have dot products that outweigh any usual offset.
FAR = 1e4


class _EverySize(Needs):
    """A pair for which each measure takes all those values."""

    def __getitem__(self, measure: Measure) -> Values:
        return np.concatenate([-SIZES, SIZES])


def has_bound_integers(kernel: Kernel) -> bool:
    """Whether a partial application gives one of the kernel's functions an integer."""
    functions = filter(None, map(_function_of, subkernels_of(kernel)))
    return any(type(value) is int for function in functions for value in function.numbers.values())


def _function_of(subkernel: Subkernel) -> NamedFunction | None:
    """The user's function that this subkernel is, or that it has as its feature."""
    part = subkernel.kernel.measure if isinstance(subkernel.kernel, Custom) else subkernel.feature
    return part if isinstance(part, NamedFunction) else None


def with_real_parameters(
    kernel: Kernel, is_wanted: Sequence[bool], points: Points | None
) -> Kernel:
    """The kernel with a float for each integer that need not be whole, and is wanted for tuning."""
    values = [parameter.value for parameter in kernel.all_parameters()]
    subkernels = subkernels_of(kernel)
    for place, value in enumerate(values):
        # Tuning multiplies, so it could not move a zero.
        if type(value) is int and value and is_wanted[place]:
            # A subkernel is listed before those within it, so this finds the innermost.
            owner = next(each for each in reversed(subkernels) if place in each.places)
            if _is_real(owner, place, points):
                values[place] = float(value)
    return kernel.with_values(iter(values))


def _is_real(owner: Subkernel, place: int, points: Points | None) -> bool:
    """Whether the integer at this place, which is the subkernel's own, may be a fraction."""
    kernel = owner.kernel
    name = list(kernel.parameters)[owner.places.index(place)]
    next_float = float(np.nextafter(kernel.parameters[name], np.inf))

    def agrees(evaluate: Callable[[Kernel], Values]) -> bool:
        try:
            with np.errstate(all="ignore"):
                before, after = evaluate(kernel), evaluate(kernel.replace(**{name: next_float}))
        except (TypeError, ValueError):
            return False
        return bool(np.allclose(after, before, SLIGHT_CHANGE, SLIGHT_CHANGE, equal_nan=True))

    if isinstance(kernel, Member):
        return not kernel.is_built_in and agrees(lambda each: each.evaluate(_EverySize()))
    function = _function_of(owner)
    if function is None or points is None:
        return False
    if _is_annotated_int(function, list(function.numbers)[place - owner.places.stop]):
        return False
    few = points[:TRIED_POINTS]
    if isinstance(kernel, Custom):
        few = _with_far_opposites(owner.alone, few)
    return agrees(lambda each: gram(owner._replace(kernel=each).alone, few))


def _is_annotated_int(function: NamedFunction, name: str) -> bool:
    annotations = getattr(function.rest.function, "__annotations__", {})
    return annotations.get(name) in (int, "int")


def _with_far_opposites(kernel: Kernel, points: Points) -> Points:
    """The points, and others that have large negative dot products with them, to expose a degree.

    Those are left out if the kernel refuses them, as one that compares histograms may.
    """
    if not isinstance(points, np.ndarray) or points.dtype.kind != "f":
        return points
    more = np.concatenate([points, -FAR * points])
    try:
        with np.errstate(all="ignore"):
            gram(kernel, more)
    except ValueError:
        return points
    return more
