"""Telling a width that was typed as an integer, as in `cauchy(100)`, from a degree or a count.

A formula need not annotate its parameters, so it is asked. If it gives nearly the same values at
the very next float, then the parameter is a real number, and has a slope. A degree fails that test,
since a negative number has no fractional power. So does a count of terms, or a choice of a case.
"""

from collections.abc import Container

import numpy as np

from fsvm.kernels.evaluation.measure import Measure, Values
from fsvm.kernels.evaluation.prepared import Needs
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import Kernel
from fsvm.tuning.expression import subkernels_of

# The formula is tried on measures of every size. Dot products get the negative ones too.
SIZES = 10.0 ** np.arange(-6, 10)
# Kernel values are nearly the same if they differ by less than this.
SLIGHT_CHANGE = 1e-3


class _EverySize(Needs):
    """A pair for which each measure takes all those values."""

    def __getitem__(self, measure: Measure) -> Values:
        return np.concatenate([-SIZES, SIZES])


def with_real_parameters(kernel: Kernel, fixed_places: Container[int]) -> Kernel:
    """The kernel with a float for each integer that need not be whole, unless that is fixed."""
    values = [parameter.value for parameter in kernel.all_parameters()]
    for subkernel in subkernels_of(kernel):
        leaf = subkernel.kernel
        if not isinstance(leaf, Member) or leaf.is_built_in:
            continue
        for place, name in zip(subkernel.places, leaf.parameters, strict=True):
            # Tuning multiplies, so it could not move a zero.
            may_move = type(values[place]) is int and values[place] and place not in fixed_places
            if may_move and _is_continuous_in(leaf, name):
                values[place] = float(values[place])
    return kernel.with_values(iter(values))


def _is_continuous_in(leaf: Member, name: str) -> bool:
    next_float = float(np.nextafter(leaf.parameters[name], np.inf))
    try:
        with np.errstate(all="ignore"):
            before = leaf.evaluate(_EverySize())
            after = leaf.replace(**{name: next_float}).evaluate(_EverySize())
    except (TypeError, ValueError):
        return False
    return bool(np.allclose(after, before, SLIGHT_CHANGE, SLIGHT_CHANGE, equal_nan=True))
