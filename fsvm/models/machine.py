"""A single support vector machine: two classes, regression, or one class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.schema import expect
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.vector import dot
from fsvm.models.expansion import Expansion, in_chunks, normal
from fsvm.models.model import Fitted, labels_from
from fsvm.points.forms import Points
from fsvm.points.layouts import layout_of
from fsvm.solver.report import Report

NO_REPORT: Any = None  # for a model that another program trained


@dataclass(frozen=True, eq=False, repr=False)
class Machine(Fitted):
    """decision(x) = Σⱼ coefficients[j]·kernel(support_vectors[j], x) + bias."""

    task: str  # svc, nu_svc, svr, nu_svr or one_class
    kernel: Kernel
    support: Array  # row numbers in the training data
    support_vectors: Points
    coefficients: Array
    bias: float
    report: Report
    classes: Any = None  # the sorted labels, if it classifies
    threshold: float = 0.0  # decisions above this mean the larger label, or an inlier
    epsilon: float | None = None  # in regression, half the width of the tube
    noise_scale: float | None = None  # in regression, the Laplace scale that LIBSVM's -b 1 stores

    def decision(self, xs: Any) -> Array:
        return in_chunks(self._outputs, xs) + self.bias

    def predict(self, xs: Any) -> Array:
        if self.task == "one_class":
            return np.where(self.decision(xs) > self.threshold, 1, -1)
        return labels_from(self.classes, self.decision(xs) - self.threshold)

    @property
    def models(self) -> tuple["Machine", ...]:
        """The two-class parts, as a model of many classes has them."""
        return (self,)

    def weight_vector(self) -> Array:
        if self.kernel != dot or not layout_of(self.support_vectors).has_fixed_columns:
            return super().weight_vector()
        return normal(self.support_vectors, self.coefficients)

    def check_fields(self) -> None:
        count = self.support_vectors.shape[0]
        expect(len(self.support) == len(self.coefficients) == count)
        expect((self.classes is None) != self.task.endswith("svc"))
        expect(
            self.classes is None or len(self.classes) == 2 or (len(self.classes), count) == (1, 0)
        )

    def _outputs(self, points: Points) -> Array:
        if self.kernel == dot and not len(self.coefficients):
            layout_of(self.support_vectors).conform(
                points
            )  # no product will say if they are the wrong width
        return self._expansion(points)[:, 0]

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion.single(self.kernel, self.support_vectors, self.coefficients)

    def __repr__(self) -> str:
        kind = "" if self.classes is None else f" of {self.classes.tolist()}"
        status = f", {self.report.status}" if self.report else ""
        counts = f"{len(self.support)} support vectors, bias {self.bias:.6g}"
        return f"<{self.task} model{kind}: {self.kernel}, {counts}{status}>"
