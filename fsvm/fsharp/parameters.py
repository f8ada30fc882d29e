"""What the post's solvers are given: `Parameters`, and points whose labels are +1 or −1."""

from dataclasses import dataclass

import numpy as np

from fsvm._base import checks
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelsLike
from fsvm.svm.data import Data, as_data


@dataclass(frozen=True)
class Parameters:
    """The price of slack, the KKT gap at which to stop, and a limit on the work, if any.

    Args:
        C: The price of slack. It may be infinite, for a hard margin.
        tolerance: The KKT gap at which to stop.
        depth: For `platt_smo`, the most passes; for `smo`, the most steps of SMO, as a multiple of
            the number of points; for `simple_smo`, the most points in a row that give no step.

    Raises:
        ValueError: If one of them is not positive.

    Examples:
        >>> Parameters(5.0, depth=20)
        Parameters(C=5.0, tolerance=0.001, depth=20)
    """

    C: float
    tolerance: float = 1e-3
    depth: int | None = None

    def __post_init__(self) -> None:
        checks.positive("C", self.C, infinite=True)
        checks.positive("tolerance", self.tolerance)
        if self.depth is not None:
            # A depth such as 20.0 is stored as an int, which a frozen class allows only this way.
            object.__setattr__(self, "depth", checks.whole("depth", self.depth))


def check_parameters(parameters: object) -> None:
    """Raise a clear error for something else in their place, such as a bare C."""
    if not isinstance(parameters, Parameters):
        raise TypeError(f"expected Parameters(C=...), not {type(parameters).__name__}")


def signed_data(dataset: PointsLike, labels: LabelsLike) -> Data:
    """Checked data whose labels are all +1 or −1. True equals 1 in Python, but is refused."""
    data = as_data(dataset, labels)
    if data.targets.dtype == bool or not np.isin(data.targets, (-1, 1)).all():
        found = next(label for label in data.targets.tolist() if not _is_sign(label))
        raise ValueError(f"labels must be +1 or -1, not {found!r}; svc takes labels of any kind")
    return data


def _is_sign(label: object) -> bool:
    return label in (-1, 1) and not isinstance(label, bool)
