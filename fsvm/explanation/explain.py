"""One decision, split exactly.

A machine's decision is bias + Σⱼ βⱼ·k(xⱼ, x), with a coefficient βⱼ for each support vector xⱼ.
That sum can be split by j, which gives `rows`, or by the summands of k, which gives `terms`.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.currying import curried2
from fsvm.explanation.amounts import Amounts, largest_first
from fsvm.explanation.contrast import contrast_at, meaning_of
from fsvm.explanation.terms import terms_of
from fsvm.kernels.evaluation.prepared import block, prepare
from fsvm.layers.calibrated import CALIBRATED
from fsvm.layers.layered import Layered
from fsvm.layers.questions import output_map
from fsvm.layers.step import OutputMap
from fsvm.points.forms import Point, Points, as_one_point
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.model import Model, require_fitted

# With these many of each, an explanation fits on one screen.
TERMS_SHOWN = 12
ROWS_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Explanation:
    """A decision, as `bias + sum(terms.values())` and as `bias + sum(rows.values())`.

    Attributes:
        decision: The number that is explained.
        bias: The part of it that is the same for every point.
        terms: The part from each summand of the kernel, or from each column if that is linear.
        rows: The part from each support vector, by its row number in the training data.
        label: The class that a positive decision favours, if the model has classes.
        against: The class that a negative one favours; None if that is all the rest.
    """

    decision: float
    bias: float
    terms: Amounts
    rows: Amounts
    label: Any = None
    against: Any = None

    @property
    def headline(self) -> str:
        """The decision and its meaning, in a line."""
        if self.label is None:
            return f"decision {self.decision:.6g}"
        return f"decision {self.decision:+.4g}: {meaning_of(self.label, self.against)}"

    def __repr__(self) -> str:
        terms = self.terms.lines(TERMS_SHOWN)
        rows = self.rows.lines(ROWS_SHOWN, prefix="row ")
        bias = Amounts(bias=self.bias).lines(1)
        return "\n".join([self.headline, *bias, "by term:", *terms, "by training row:", *rows])


def _mapped(why: Explanation, change: OutputMap) -> Explanation:
    """The explanation of slope·decision + offset. The offset joins the bias.

    This carries an explanation out through a layer, or reverses which class it favours.
    """
    slope, offset = change
    return replace(
        why,
        decision=slope * why.decision + offset,
        bias=slope * why.bias + offset,
        terms=Amounts((name, slope * value) for name, value in why.terms.items()),
        rows=Amounts((row, slope * value) for row, value in why.rows.items()),
    )


def _explain_machine(machine: Machine, point: Points) -> Explanation:
    """The explanation for a single SVM, in which support vector j contributes βⱼ·k(xⱼ, x)."""
    total = float(machine.decision(point)[0])
    contributions = np.zeros(0)
    if len(machine.support):
        vectors, prepare_others = prepare(machine.kernel, machine.support_vectors)
        # The block has a row for each support vector, and one column for the one point.
        kernel_values = block(machine.kernel, vectors, prepare_others(point))[:, 0]
        contributions = machine.coefficients * kernel_values
    return Explanation(
        decision=total,
        bias=machine.bias,
        terms=largest_first(terms_of(machine, point).items()),
        rows=largest_first(zip(machine.support.tolist(), contributions.tolist(), strict=True)),
    )


def _explain_part(model: Model, point: Points, part: int) -> Explanation:
    """The decision of one of the model's two-class machines, through all the layers around it."""
    model = require_fitted(model)
    if not isinstance(model, Layered):
        return _explain_bare_part(model, point, part)
    # A sigmoid is fitted to the part's own decision, so it replaces any calibration inside it.
    explain_inner = _explain_bare_part if model.step is CALIBRATED else _explain_part
    return _mapped(
        explain_inner(model.inner, model.transform(point), part), output_map(model, part)
    )


def _explain_bare_part(model: Model, point: Points, part: int) -> Explanation:
    """One column of `part_decisions`, for which layers change the point but not the decision."""
    model = require_fitted(model)
    if isinstance(model, Layered):
        return _explain_bare_part(model.inner, model.transform(point), part)
    if isinstance(model, Multiclass):
        why = _explain_part(model.parts.model(part), point, part=0)
        # A part that was trained on only some of the rows numbers them among themselves.
        callers_rows = model.rows_of_part(part)
        if callers_rows is None:
            return why
        rows = Amounts((callers_rows[row], value) for row, value in why.rows.items())
        return replace(why, rows=rows)
    assert isinstance(model, Machine)
    return _explain_machine(model, point)


@curried2
def explain(model: Model, x: Point, *, label: object = None, against: object = None) -> Explanation:
    """Split the model's decision for one point, by the kernel's summands and by training rows.

    With two classes or in regression, it is the number that `decision` gives. With more classes it
    is that of one two-class part: by default the predicted class against the runner-up, or against
    the rest for `one_vs_all`. Under `standardized`, a column's term is 0 at the column's mean.

    Args:
        model: A model that fsvm trained, with any layers.
        x: One point, as the model takes them.
        label: The class that a positive decision should favour.
        against: The class to set it against.

    Returns:
        An `Explanation`, which prints as a table.

    Raises:
        ValueError: If `x` is several points, or a class is unknown.

    Examples:
        >>> from fsvm import dot, svc
        >>> model = svc(dot, C=10)([{"a": 0, "b": 0}, {"a": 2, "b": 0}], ["no", "yes"])
        >>> why = explain(model, {"a": 3, "b": 5})
        >>> why.decision, why.bias, why.terms
        (2.0, -1.0, {'a': 3.0, 'b': 0.0})
    """
    point = as_one_point(x)
    if point.shape[0] != 1:
        raise ValueError(f"explain takes one point, not {point.shape[0]}")
    contrast = contrast_at(require_fitted(model), point, label, against)
    why = _mapped(_explain_part(model, point, contrast.part), OutputMap(slope=contrast.sign))
    return replace(why, label=contrast.label, against=contrast.against)
