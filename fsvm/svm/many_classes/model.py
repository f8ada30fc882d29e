"""What the models of many classes share.

How the parts' decisions choose a class is left to the subclasses, `OneVsOne` and `OneVsAll`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, cast

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points
from fsvm.solver.report import Report, combined_report
from fsvm.svm.many_classes.parts import Fused, Separate, support_of
from fsvm.svm.model import Fitted, LearnerLike, Model


@dataclass(frozen=True, eq=False, repr=False)
class Multiclass(Fitted):
    """A classifier that is made of two-class parts.

    Attributes:
        classes: The sorted labels.
        parts: The two-class machines. `parts(points)` gives a column of decisions for each.
        scheme: The name of the combinator that makes such models.
    """

    classes: Array
    parts: Fused | Separate
    scheme: ClassVar[str]

    @property
    def learner(self) -> LearnerLike:
        """There is none, since only a tuning of all the parts together gives one learner."""
        raise AttributeError(
            "only a model that tuned or automatic made has a learner; if each part was tuned by "
            f"itself, each of model.models has its own, and tuned({self.scheme}(...)) gives one"
        )

    def rows_of_part(self, part: int) -> dict[int, int] | None:
        """The caller's row for each number in a part's `support`, or None if they are the same.

        A `Separate` part was trained on a subset of the rows, and numbers them from 0. Explanations
        use this to name its support vectors by the caller's own row numbers.
        """
        if isinstance(self.parts, Fused):
            return None
        if self.parts.support_rows is None:
            raise ValueError("this model does not record its parts' rows; train it again")
        support = support_of(self.parts.models[part]).tolist()
        return dict(zip(support, self.parts.support_rows[part].tolist(), strict=True))

    def part_decisions(self, points: Points) -> Array:
        """The decisions before any voting, with a row for each point and a column for each part."""
        return self.parts(points)

    @property
    def models(self) -> tuple[Model, ...]:
        """The two-class parts."""
        return self.parts.models

    @cached_property
    def report(self) -> Report:
        """One report for all the parts. It is None only if fsvm's solver trained none of them."""
        return cast(Report, combined_report(self.parts.reports))

    @property
    def kernel(self) -> Kernel:
        return self._fused_parts.kernel

    @property
    def support(self) -> Array:
        return self._fused_parts.support

    @property
    def support_vectors(self) -> Points:
        return self._fused_parts.support_vectors

    @property
    def _fused_parts(self) -> Fused:
        """The parts, if they are stored together. Only then is there one kernel and one support."""
        if not isinstance(self.parts, Fused):
            raise AttributeError("these parts share no kernel or support vectors; see .models")
        return self.parts

    def __repr__(self) -> str:
        text = f"{self.scheme} model of {len(self.classes)} classes"
        if isinstance(self.parts, Fused):
            text += f": {self.kernel}, {len(self.support)} support vectors"
        if self.report:
            text += f", {self.report.status}"
        return f"<{text}>"
