"""Models of many classes, made of two-class parts."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import Kernel
from fsvm.models.model import Fitted, Model
from fsvm.models.parts import Fused, Separate, pairs
from fsvm.points.forms import Points
from fsvm.solver.report import Report, summary


@dataclass(frozen=True, eq=False, repr=False)
class Multiclass(Fitted):
    """`parts(points)` gives a column of decisions for each two-class part."""

    classes: Array
    parts: Fused | Separate
    scheme: ClassVar[str]

    @cached_property
    def report(self) -> Report:
        return cast(Report, summary(list(self.parts.reports)))

    @property
    def models(self) -> tuple[Model, ...]:
        """The two-class parts."""
        return self.parts.models

    @property
    def _fused(self) -> Fused:
        if not isinstance(self.parts, Fused):
            raise AttributeError("these parts share no kernel or support vectors; see .models")
        return self.parts

    @property
    def kernel(self) -> Kernel:
        return self._fused.kernel

    @property
    def support(self) -> Array:
        return self._fused.support

    @property
    def support_vectors(self) -> Points:
        return self._fused.support_vectors

    def part_decisions(self, points: Points) -> Array:
        return self.parts(points)

    def rows_of_part(self, part: int) -> Array | None:
        """The training rows that a part saw, if its `support` counts only those."""
        if isinstance(self.parts, Fused):
            return None
        if (codes := self.parts.codes) is None:
            raise ValueError("this model does not record its parts' rows; train it again")
        is_pair = self.scheme == "one_vs_one"
        return np.flatnonzero(
            np.isin(codes, pairs(len(self.classes))[part]) if is_pair else codes >= 0
        )

    def __repr__(self) -> str:
        fused = isinstance(self.parts, Fused)
        detail = f": {self.kernel}, {len(self.support)} support vectors" if fused else ""
        status = f", {self.report.status}" if self.report else ""
        return f"<{self.scheme} model of {len(self.classes)} classes{detail}{status}>"
