"""Calling a scorer, such as `get_scorer("roc_auc")` gives.

It expects a fitted scikit-learn estimator, so the model is given the methods of one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from fsvm._base.arrays import Array
from fsvm._base.errors import require
from fsvm.layers.layer import kind_of_model
from fsvm.layers.questions import has_probabilities
from fsvm.points.forms import Points, PointsLike, as_given
from fsvm.selection.metrics import ValuesLike, accuracy, r_squared
from fsvm.svm.model import Model, classes_of, decision, predict, probability

# These are scikit-learn's names for the kinds of model.
ESTIMATOR_TYPES = {
    "classifier": "classifier",
    "regression": "regressor",
    "one_class": "outlier_detector",
}


@dataclass(frozen=True)
class FittedEstimator:
    """A model, under the names that scikit-learn uses."""

    model_: Model

    @property
    def classes_(self) -> Array | None:
        return classes_of(self.model_)

    def predict(self, X: PointsLike) -> Array:
        return predict(self.model_, X)

    def decision_function(self, X: PointsLike) -> Array:
        return decision(self.model_, X)

    def score(self, X: PointsLike, y: ValuesLike) -> float:
        metric = r_squared if self.classes_ is None else accuracy
        return metric(y, self.predict(X))

    def __sklearn_tags__(self) -> object:
        """Which kind of estimator this is. Only scikit-learn asks, so it is imported already."""
        utils = require("sklearn.utils", "sklearn")
        kind = ESTIMATOR_TYPES[kind_of_model(self.model_)]
        return utils.Tags(estimator_type=kind, target_tags=utils.TargetTags(required=False))


class CalibratedEstimator(FittedEstimator):
    """The same with probabilities. A scorer chooses its outputs by the methods that it finds."""

    def predict_proba(self, X: PointsLike) -> Array:
        return probability(self.model_, X)


def by_scorer(scorer: Callable[..., float], model: Model, points: Points, truth: Array) -> float:
    """The scorer's verdict on the model. It gets the points in the form that the caller gave."""
    if has_probabilities(model):
        return float(scorer(CalibratedEstimator(model), as_given(points), truth))
    try:
        return float(scorer(FittedEstimator(model), as_given(points), truth))
    except AttributeError as error:
        if "predict_proba" not in str(error):
            raise
        raise TypeError("this score needs probabilities; train with calibrated(learner)") from error
