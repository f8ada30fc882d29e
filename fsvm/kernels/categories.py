"""Kernels between records of categories. A level is one of the values that a category can take."""

from fsvm.kernels.evaluation.levels import Agreement, Mismatches
from fsvm.kernels.evaluation.measure import Pair, Values
from fsvm.kernels.family import Positive, built_in, fixed_kernel, kernel_family
from fsvm.kernels.vector import decay


@built_in
@fixed_kernel
def overlap(pair: Pair) -> Values:
    """The share of fields on which two records agree.

    A field may hold text, numbers or booleans. A missing value is a level of its own, and a level
    that training never saw matches nothing.

    Examples:
        >>> overlap({"sex": "f", "port": "S"}, {"port": "C", "sex": "f"})
        0.5
    """
    return pair[Agreement()]


@built_in
@kernel_family
def hamming(pair: Pair, width: Positive) -> Values:
    """exp(−mismatches / width), over the fields of records or the letters of strings of one length.

    Args:
        width: The number of mismatches at which the kernel has fallen to 1/e.

    Raises:
        ValueError: If the width is not positive; or, in use, if strings differ in length.

    Examples:
        >>> hamming(2.0)("GATT", "GACC") == hamming(2.0)(("a", 1, True), ("b", 2, True))
        True
    """
    return decay(1 / width, pair[Mismatches()])
