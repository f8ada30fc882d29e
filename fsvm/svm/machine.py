"""A single support vector machine: two classes, regression, or one class."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.vector import dot
from fsvm.points.forms import Points, PointsLike, is_stored_form
from fsvm.points.layouts import layout_of
from fsvm.solver.report import Report
from fsvm.svm.expansion import Expansion, in_chunks
from fsvm.svm.model import Fitted, labels_from

# This is the report of a model that another program trained. Its type is left open, so that users
# need not test for None before they read the report of a model of their own.
NO_REPORT: Any = None

BUILT_IN_TASKS = ("svc", "nu_svc", "svr", "nu_svr", "one_class")


@schema.saved_as(
    "machine",
    task=str,
    kernel=Kernel,
    support=schema.integers,
    support_vectors=is_stored_form,
    coefficients=schema.floats,
    bias=schema.number,
    report=Report | None,
    threshold=schema.number,
    epsilon=schema.optional(schema.number),
    noise_scale=schema.optional(schema.number),
    density_marks=schema.optional(schema.floats),
    classes=schema.optional(schema.labels),
)
@dataclass(frozen=True, eq=False, repr=False)
class Machine(Fitted):
    """decision(x) = Σⱼ coefficients[j]·kernel(support_vectors[j], x) + bias.

    Attributes:
        task: The name of the task that trained it, such as "svc", or of a `learner_family`.
        kernel: The kernel that it was trained with.
        support: The support vectors' row numbers in the training data.
        support_vectors: The training points whose coefficients are not zero.
        coefficients: Their signed dual coefficients β. For two classes, β = y·α.
        bias: The constant term of the decision.
        report: How training ended.
        classes: The sorted labels if it classifies, and None otherwise.
        threshold: Decisions above this mean the larger label, or an inlier.
        epsilon: In regression, half the width of the tube within which errors cost nothing.
        noise_scale: In regression, the scale of the Laplace noise that LIBSVM's -b 1 stores.
        density_marks: For one class, the decisions that LIBSVM's -b 1 stores to rank others by.
    """

    task: str
    kernel: Kernel
    support: Array
    support_vectors: Points
    coefficients: Array
    bias: float
    report: Report
    classes: Any = None
    threshold: float = 0.0
    epsilon: float | None = None
    noise_scale: float | None = None
    density_marks: Array | None = field(default=None, kw_only=True)

    def decision(self, xs: PointsLike) -> Array:
        return in_chunks(self._decision_without_bias, xs) + self.bias

    def predict(self, xs: PointsLike) -> Array:
        """A label for each point; a value in regression; 1 or −1 for an inlier or an outlier."""
        if self.task == "one_class":
            return np.where(self.decision(xs) > self.threshold, 1, -1)
        return labels_from(self.classes, self.decision(xs) - self.threshold)

    @property
    def models(self) -> tuple["Machine", ...]:
        """This machine alone, so that callers can loop over it as over a multiclass model's."""
        return (self,)

    def check_fields(self) -> None:
        """Refuse a loaded machine whose arrays differ in length, or whose classes are wrong."""
        count = self.support_vectors.shape[0]
        schema.expect(len(self.support) == len(self.coefficients) == count)
        if self.task in BUILT_IN_TASKS:
            schema.expect(self.task.endswith("svc") == (self.classes is not None))
        if self.classes is not None:
            # LIBSVM can train on a single class, which gives a model with no support vectors.
            is_constant = len(self.classes) == 1 and count == 0
            schema.expect(len(self.classes) == 2 or is_constant)

    def _decision_without_bias(self, points: Points) -> Array:
        if not len(self.coefficients) and self.kernel == dot:
            # No product will be taken that would refuse points of the wrong width, so this does.
            layout_of(self.support_vectors).conform(points)
        # An expansion gives a column for each machine, and here there is only one.
        return self._expansion(points)[:, 0]

    @cached_property
    def _expansion(self) -> Expansion:
        """What computes Σⱼ βⱼ·k(xⱼ, x). It is kept, so the vectors are prepared only once."""
        return Expansion.single(self.kernel, self.support_vectors, self.coefficients)

    def __repr__(self) -> str:
        of_classes = "" if self.classes is None else f" of {self.classes.tolist()}"
        status = f", {self.report.status}" if self.report else ""
        counts = f"{len(self.support)} support vectors, bias {self.bias:.6g}"
        return f"<{self.task} model{of_classes}: {self.kernel}, {counts}{status}>"
