"""The kernels within a kernel's expression, and where their parameters are.

The parameters' places run from left to right, so those of a subkernel are consecutive. Tuning uses
this to vary or to examine one part of a kernel at a time.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import toolz

from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.kernels.kernel import InFeatureSpace, Kernel, Offset, On, Prefixed, Product, Scale, Sum
from fsvm.kernels.sets import OnSets

# Each of these is an affine function of any one kernel within it.
AFFINE = (Sum, Product, Scale, Offset, On, Prefixed)


class Subkernel(NamedTuple):
    """A kernel within a larger one, the whole.

    Attributes:
        kernel: The subkernel itself.
        places: The places of its parameters among those of the whole.
        features: The features that the points go through before they reach it, outermost first.
        in_context: A function that puts another kernel in this one's stead, and gives the whole.
            Its results are only for subtracting from each other in finite differences, so it
            leaves out the summands that would cancel. For b in 2 * (a + b) + c, it takes k to
            2 * k.
        lifted: If the subkernel compares the elements of sets, or images in a feature space, a
            function that makes of such a kernel one on the whole's points. Then `features` has only
            those that come after that step.
    """

    kernel: Kernel
    places: range
    features: tuple[Feature, ...]
    in_context: Callable[[Kernel], Kernel]
    lifted: Callable[[Kernel], Kernel] | None = None

    @property
    def feature(self) -> Feature | None:
        """The feature, if this subkernel is `inner.on(feature)`."""
        return self.kernel.feature if isinstance(self.kernel, On) else None

    @property
    def feature_places(self) -> range:
        """The places of that feature's parameters, which follow those of `inner`."""
        if not isinstance(self.kernel, On):
            return range(0)
        return self.places[_parameter_count(self.kernel.kernel) :]

    @property
    def alone(self) -> Kernel:
        """The subkernel with its features, so that it takes the same points as the whole."""
        return self.on_whole_points(self.kernel)

    def on_whole_points(self, kernel: Kernel) -> Kernel:
        """A kernel on this subkernel's points, as one on the whole's."""
        on_features = reduce(On, reversed(self.features), kernel)
        return on_features if self.lifted is None else self.lifted(on_features)

    @property
    def has_factors(self) -> bool:
        """Whether it is a kernel on the sample's columns with a factor each, as `scaled` gives."""
        return self.lifted is None and self.feature is not None and self.feature.has_factors


def _parameter_count(kernel: Kernel) -> int:
    return int(toolz.count(kernel.all_parameters()))


def with_values(kernel: Kernel, values: Array) -> Kernel:
    """The kernel with these values for its continuous parameters. The others stay as they are."""
    pairs = zip(kernel.all_parameters(), values.tolist(), strict=True)
    return kernel.with_values(new if old.is_continuous else old.value for old, new in pairs)


def accepts(kernel: Kernel, values: Array) -> bool:
    """Whether the kernel can be built and evaluated with these values of its parameters.

    A formula may refuse the values at which it would not be a valid kernel.
    """
    try:
        # This runs the formula on dummy values, so it needs no points.
        needs_of(with_values(kernel, values))
    except ValueError:
        return False
    return True


def subkernels_of(kernel: Kernel) -> list[Subkernel]:
    """The kernel and every kernel within it. Each comes before those that it contains."""
    places = range(_parameter_count(kernel))
    whole = Subkernel(kernel, places, features=(), in_context=toolz.identity)
    return list(_descendants(whole, is_context_affine=True))


def _descendants(parent: Subkernel, is_context_affine: bool) -> Iterator[Subkernel]:
    """The parent and all the kernels within it.

    `is_context_affine` says whether the whole is u·parent + v, for some u and v that do not depend
    on the parent. Only then do the other summands of a sum cancel from a difference.
    """
    yield parent
    kernel = parent.kernel
    is_affine = is_context_affine and isinstance(kernel, AFFINE)
    features = parent.features if parent.feature is None else (*parent.features, parent.feature)
    for index, (child, offset, in_parent) in enumerate(_children(kernel)):
        if is_affine and isinstance(kernel, Sum):
            # The other summands add the same to the whole, whatever this one is.
            in_context = parent.in_context
        else:
            in_context = toolz.compose(parent.in_context, in_parent)
        places = parent.places[offset : offset + _parameter_count(child)]
        subkernel = Subkernel(child, places, features, in_context, parent.lifted)
        # The first child of these two forms does not see its parent's points.
        if isinstance(kernel, OnSets | InFeatureSpace) and index == 0:
            lifted = toolz.compose(parent.on_whole_points, in_parent)
            subkernel = subkernel._replace(features=(), lifted=lifted)
        yield from _descendants(subkernel, is_affine)


def _children(kernel: Kernel) -> Iterator[tuple[Kernel, int, Callable[[Kernel], Kernel]]]:
    """Each kernel directly inside this one, with two things that locate it.

    The first is the number of this kernel's parameters that come before the child's. The second is
    a function that gives this kernel with another in the child's stead.
    """
    offset = 0
    for name, value in kernel.named_fields().items():
        if type(value) in (int, float):
            # A field that is a number is one of this kernel's own parameters.
            offset += 1
        items = value if isinstance(value, tuple) else (value,)
        for index, item in enumerate(items):
            if isinstance(item, Kernel):
                yield item, offset, partial(_with_child, kernel, name, index)
                offset += _parameter_count(item)


def _with_child(kernel: Kernel, name: str, index: int, child: Kernel) -> Kernel:
    """The kernel with `child` as its field of this name, or at this index if that is a tuple."""
    old = kernel.named_fields()[name]
    new = (*old[:index], child, *old[index + 1 :]) if isinstance(old, tuple) else child
    return replace(kernel, **{name: new})  # type: ignore[type-var]
