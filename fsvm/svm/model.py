"""What a model is, and the three curried functions that use one."""

from collections.abc import Callable
from dataclasses import Field
from typing import Any, ClassVar, Protocol, TypeAlias, runtime_checkable

import numpy as np

from fsvm._base.arrays import Array, frozen
from fsvm._base.currying import curried2
from fsvm.points.forms import Points, PointsLike, as_given
from fsvm.solver.report import Report


@runtime_checkable
class Model(Protocol):
    """Anything with `decision(xs)`. One that classifies also has sorted `classes`."""

    def decision(self, xs: Any, /) -> Array: ...


# A learner is a function from data to a model. learner.py has more to say.
LearnerLike: TypeAlias = Callable[..., Model]


@runtime_checkable
class Predictor(Protocol):
    """A model that turns its own decisions into predictions."""

    def predict(self, xs: Any, /) -> Array: ...


@runtime_checkable
class Probabilistic(Protocol):
    """A model that gives a probability for each class."""

    def probability(self, xs: Any, /) -> Array: ...


class Frozen:
    """A base for the dataclasses of models. Their arrays are read-only."""

    __dataclass_fields__: ClassVar[dict[str, Field[object]]]

    def __post_init__(self) -> None:
        """Make the arrays read-only."""
        attributes = vars(self)
        for name, value in attributes.items():
            attributes[name] = _read_only(value) if isinstance(value, np.ndarray) else value

    def check_fields(self) -> None:
        """Raise ValueError if fields that came from a file do not fit together."""


def _read_only(array: Array) -> Array:
    """The array in C order, so that a model computes the same bits before and after saving."""
    if array.flags.c_contiguous and not array.flags.writeable:
        return array
    return frozen(np.asanyarray(array, order="C"))


class Fitted(Frozen):
    """One of our own models. Its methods are all that the rest of fsvm may ask of it."""

    def decision(self, xs: PointsLike) -> Array:
        raise NotImplementedError

    def predict(self, xs: PointsLike) -> Array:
        raise NotImplementedError

    def __call__(self, xs: PointsLike) -> Array:
        """A model is a function from points to predictions: this is `predict(model, xs)`."""
        return self.predict(xs)

    def part_decisions(self, points: Points) -> Array:
        """The decisions before any voting or calibration, with a column for each part."""
        return np.column_stack([self.decision(points)])

    @property
    def learner(self) -> LearnerLike:
        """What `tuned` or `automatic` chose, ready to fit the caller's rows with no tuning."""
        raise AttributeError(
            "only a model that tuned or automatic made has a learner; to refit any other, call the "
            "learner that you trained it with"
        )


def as_model(model: object) -> Model:
    """The model, or a TypeError that says what it is instead."""
    # Our own class comes first, since testing for a protocol would slow the prediction of a row.
    if isinstance(model, (Fitted, Model)):
        return model
    hint = "; an estimator keeps it in model_" if "model_" in dir(model) else ""
    raise TypeError(f"expected a trained model first, not {type(model).__name__}{hint}")


def require_fitted(model: object) -> Fitted:
    """The model, which must be one that fsvm trained."""
    model = as_model(model)
    if not isinstance(model, Fitted):
        raise ValueError(f"this needs one of fsvm's own models, not a {type(model).__name__}")
    return model


# A user's own model need have nothing but `decision`. The next functions ask any model.


def part_decisions(model: Model, points: Points) -> Array:
    """The decisions before any voting or calibration, with a column for each part."""
    if isinstance(model, Fitted):
        return model.part_decisions(points)
    return np.column_stack([decision(model, points)])


def classes_of(model: Model) -> Array | None:
    """The sorted labels of a classifier, or None for any other model."""
    classes = getattr(model, "classes", None)
    return None if classes is None else np.asarray(classes)


def report_of(model: Model | None) -> Report | None:
    """How the model's training ended, if fsvm's solver trained it."""
    report = getattr(model, "report", None)
    return report if isinstance(report, Report) else None


@curried2
def decision(model: Model, xs: PointsLike) -> Array:
    """The model's scores. For two classes, one a point and positive for the larger label.

    With more classes there is a column for each, in the order of `model.classes`.

    Args:
        model: A trained model.
        xs: The points.

    Returns:
        An array with a row for each point.

    Raises:
        ValueError: If a point lacks a column that the kernel reads, or holds a gap there.

    Examples:
        >>> from fsvm import dot, svc
        >>> model = svc(dot, C=10)([[0, 0], [4, 0]], [-1, 1])
        >>> decision(model, [[0, 0], [6, 1]]).round(6).tolist()
        [-1.0, 2.0]
    """
    return np.asarray(as_model(model).decision(_in_its_form(model, xs)))


@curried2
def predict(model: Model, xs: PointsLike) -> Array:
    """A label for each point; a value in regression; 1 or −1 for an inlier or an outlier.

    Args:
        model: A trained model.
        xs: The points.

    Returns:
        An array with one for each point.

    Raises:
        ValueError: If a point lacks a column that the kernel reads, or holds a gap there.

    Examples:
        >>> from fsvm import dot, svc
        >>> model = svc(dot, C=10)([[0], [1], [3], [4]], ["low", "low", "high", "high"])
        >>> predict(model, [[1.5], [2.5]]).tolist()
        ['low', 'high']
    """
    model = as_model(model)
    if isinstance(model, (Fitted, Predictor)):
        return np.asarray(model.predict(_in_its_form(model, xs)))
    return labels_from(classes_of(model), decision(model, xs))


@curried2
def probability(model: Model, xs: PointsLike) -> Array:
    """Each class's probability, in the order of `model.classes`. It needs `calibrated`.

    Args:
        model: A trained model.
        xs: The points.

    Returns:
        An array with a row for each point, which sums to 1.

    Raises:
        TypeError: If the model was not calibrated, or is not a classifier.

    Examples:
        >>> from fsvm import calibrated, dot, svc
        >>> xs, labels = [[x] for x in range(20)], [x >= 10 for x in range(20)]
        >>> probability(calibrated(svc(dot))(xs, labels), [[0]]).round().tolist()
        [[1.0, 0.0]]
    """
    model = as_model(model)
    if not isinstance(model, Probabilistic):
        raise TypeError(_why_no_probabilities(model))
    return np.asarray(model.probability(_in_its_form(model, xs)))


def _why_no_probabilities(model: Model) -> str:
    """The message for a model without probabilities. Only a classifier can be given them."""
    if classes_of(model) is None:
        return (
            "this model has no classes: regressions have no probabilities, and nor do one-class "
            "models; decision(model, xs) gives its values, and for a regression's ranges, train "
            "with conformal(learner) and call interval(model, xs)"
        )
    return "this model has no probabilities; train it with calibrated(learner)"


def labels_from(classes: Array | None, decisions: Array) -> Array:
    """The class that each row's decisions favour. With no classes, the decisions themselves."""
    if classes is None:
        return decisions
    has_a_column_for_each_class = decisions.ndim > 1
    winners = decisions.argmax(axis=1) if has_a_column_for_each_class else decisions > 0
    return np.asarray(classes[winners.astype(int)])


def _in_its_form(model: object, xs: PointsLike) -> object:
    """The points as the model expects them. A user's own model knows nothing of our forms."""
    return xs if isinstance(model, Fitted) else as_given(xs)
