"""The unit of the tolerance, for tasks whose outputs may be of any size.

A classifier's decisions are ±1 on the margin, so a KKT gap of 0.001 always means the same. The
outputs of a regression are in the targets' units, and those of a one-class SVM grow with ν and the
rows' weights. There, 0.001 may be larger than every output, or smaller than their rounding errors.
"""

# The unit is at least this share of the inputs' size, so that float64 can confirm the tolerance.
FINEST_UNIT = 1e-6


def tolerance_unit(*, output_size: float, input_size: float) -> float:
    """What a tolerance of 1 stands for.

    It is 1 for ordinary problems, as in LIBSVM. It shrinks with small outputs, and grows once the
    inputs, which are the targets or the rows' weights, are too large for floating point.
    """
    usual_unit = max(1.0, input_size * FINEST_UNIT)
    return float(min(output_size, usual_unit))
