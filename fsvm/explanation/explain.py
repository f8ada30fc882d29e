"""One decision, split exactly."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm.combinators.one_vs_one import OneVsOne
from fsvm.explanation.amounts import Amounts, largest_first
from fsvm.explanation.terms import terms_of
from fsvm.kernels.evaluation.prepared import block, prepare
from fsvm.models.machine import Machine
from fsvm.models.model import decision, predict, require_fitted
from fsvm.models.multiclass import Multiclass
from fsvm.models.parts import pairs
from fsvm.points.forms import Points, as_one_point

TERMS_SHOWN, ROWS_SHOWN = 12, 5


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
        other = "the rest" if self.against is None else repr(self.against)
        return f"decision {self.decision:+.4g}: positive favours {self.label!r} over {other}"

    def __repr__(self) -> str:
        terms, rows = self.terms.lines(TERMS_SHOWN), self.rows.lines(ROWS_SHOWN, "row ")
        bias = Amounts(bias=self.bias).lines(1)
        return "\n".join([self.headline, *bias, "by term:", *terms, "by training row:", *rows])


def _mapped(why: Explanation, slope: float, offset: float) -> Explanation:
    terms, rows = (Amounts((k, slope * v) for k, v in x.items()) for x in (why.terms, why.rows))
    total, bias = slope * why.decision + offset, slope * why.bias + offset
    return replace(why, decision=total, bias=bias, terms=terms, rows=rows)


def _of_machine(machine: Machine, point: Points) -> Explanation:
    total, pushes = float(machine.decision(point)[0]), np.zeros(0)
    if len(machine.support):
        side, encode = prepare(machine.kernel, machine.support_vectors)
        pushes = machine.coefficients * block(machine.kernel, side, encode(point))[:, 0]
    rows = largest_first(zip(machine.support.tolist(), pushes.tolist(), strict=True))
    return Explanation(total, machine.bias, largest_first(terms_of(machine, point).items()), rows)


def _of_part(model: Any, point: Points, part: int) -> Explanation:
    """The decision of one two-class part, through all the wrappers around it."""
    if isinstance(require_fitted(model), Machine):
        return _of_machine(model, point)
    if not isinstance(model, Multiclass):
        return _mapped(_of_part(model.model, model.transform(point), part), *model.output_map(part))
    why = _of_part(model.parts.model(part), point, 0)
    if (numbers := model.rows_of_part(part)) is None:
        return why
    return replace(why, rows=Amounts((int(numbers[row]), v) for row, v in why.rows.items()))


def _question(model: Any, point: Points, label: Any, against: Any) -> tuple[int, int | None]:
    """The positions of the class to explain, and of the one that it is set against."""
    classes = model.classes.tolist()
    if unknown := [each for each in (label, against) if each is not None and each not in classes]:
        raise ValueError(f"{unknown[0]!r} is not among the model's classes, {classes}")
    if len(classes) == 2:
        ranking = [1, 0]
    else:
        scores: Array = decision(model, point)[0]
        best = classes.index(predict(model, point).tolist()[0])
        ranking = [best, *(at for at in np.argsort(-scores).tolist() if at != best)]
    if label is None:
        label = next(classes[at] for at in ranking if classes[at] != against)
    if len(classes) > 2 and not isinstance(list(model.layers())[-1], OneVsOne):
        if against is not None:
            raise ValueError("this model sets each class against all the rest; leave out against=")
        return classes.index(label), None
    if against is None:
        against = next(classes[at] for at in ranking if classes[at] != label)
    if label == against:
        raise ValueError("label and against must be different classes")
    return classes.index(label), classes.index(against)


def explain(model: Any, x: Any, *, label: Any = None, against: Any = None) -> Explanation:
    """Split the model's decision for one point, by the kernel's summands and by training rows.

    With two classes or in regression, it is the number that `decision` gives. With more classes it
    is that of one two-class part: by default the predicted class against the runner-up, or against
    the rest for `one_vs_all`. Under `standardized`, a column's term is 0 at the column's mean.

    Args:
        model: A model that fsvm trained, with any wrappers.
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
    classes = getattr(require_fitted(model), "classes", None)
    if classes is None or len(classes) < 2:
        if (label, against) != (None, None):
            raise ValueError("this model has no classes to choose between")
        return _of_part(model, point, 0)
    first, second = _question(model, point, label, against)
    names = classes.tolist()
    if second is None:
        return replace(_of_part(model, point, first), label=names[first])
    part = pairs(len(names)).index((min(first, second), max(first, second)))
    why = _mapped(_of_part(model, point, part), 1.0 if first > second else -1.0, 0.0)
    return replace(why, label=names[first], against=names[second])
