"""scikit-learn's rules for X and y, and for weights, as far as they suit any learner.

Its own `validate_data` would turn X into numbers, and so lose text, dates and graphs. These checks
leave X as it is. Their errors use scikit-learn's words, which its tools and its users look for.
"""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import toolz
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import _check_sample_weight

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm._base.matrices import is_sparse
from fsvm.kernels.evaluation.measure import Reads
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.layers.questions import steps_of
from fsvm.layers.standardized import STANDARDIZED
from fsvm.points.forms import PointsLike, is_frame
from fsvm.points.labels import LabelKind, LabelsLike, as_labels, kind_of_labels, merged_spellings
from fsvm.svm.learner import Learner

T = TypeVar("T")

# With fewer rows than this to the average value, fractions cannot be meant as classes.
FEWEST_ROWS_PER_FRACTION = 2


def as_iterable(values: T) -> T | Array | list[Any]:
    """The values, in a form that can be read more than once. Most are left as they are."""
    if isinstance(values, Iterator):
        return list(values)
    # scikit-learn takes any object with numpy's protocol, even if it cannot be iterated over.
    if hasattr(values, "__array__") and not isinstance(values, Iterable) and not is_frame(values):
        return np.asarray(values)
    return values


def checked_points(X: PointsLike) -> PointsLike:
    """The training points, unless they are an array that no learner can use."""
    X = as_iterable(X)
    if isinstance(X, np.ndarray) and np.iscomplexobj(X):
        raise ValueError("Complex data not supported; give the real and imaginary parts as columns")
    if isinstance(X, np.ndarray) and X.shape[1:] == (0,):
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def checked_targets(y: LabelsLike | None, regresses: bool, asker: str) -> Array:
    """The targets of a classifier or a regression, as a flat array."""
    if y is None:
        raise ValueError(f"{asker} requires y to be passed, but the target y is None")
    given = as_iterable(y)
    targets = as_labels(given)
    if is_frame(given) or (isinstance(given, np.ndarray) and given.ndim == 2):
        message = "A column-vector y was passed when a 1d array was expected; give y.ravel()"
        warn(message, DataConversionWarning)
    if not regresses and _are_continuous(targets):
        raise ValueError("Unknown label type: continuous; to predict amounts, use svr, not svc")
    require_one_spelling(targets)
    return targets


def require_one_spelling(labels: Iterable[object]) -> None:
    """Refuse spellings that fsvm takes for one class, since scikit-learn's scores would not."""
    texts = np.array([label for label in labels if isinstance(label, str)], dtype=str)
    for given, merged in zip(texts.tolist(), merged_spellings(texts).tolist(), strict=True):
        if given != merged:
            raise ValueError(
                f"the labels {given!r} and {merged!r} are one class to fsvm, but two to "
                "scikit-learn's scores; spell them alike, or give them clearly different names"
            )


def _are_continuous(targets: Array) -> bool:
    """Whether these are many fractions that seldom repeat."""
    if kind_of_labels(targets) is not LabelKind.AMOUNTS:
        return False
    return len(np.unique(targets)) * FEWEST_ROWS_PER_FRACTION > len(targets)


def row_weights_of(sample_weight: object, count: int) -> Array | None:
    """The weights of `count` rows, checked by scikit-learn, with any negative ones set to zero."""
    if sample_weight is None:
        return None
    # The check only counts the rows of X, and might refuse points that are not numbers.
    stand_in_for_X = [0] * count
    row_weights: Array = _check_sample_weight(as_iterable(sample_weight), stand_in_for_X)
    if (row_weights < 0).any():
        warn("rows with negative weights are left out, as in scikit-learn")
        return row_weights.clip(0)
    return row_weights


def forget_columns(estimator: object) -> None:
    """Remove what an earlier fit recorded of X, since the next X may have no columns at all."""
    vars(estimator).pop("n_features_in_", None)
    vars(estimator).pop("feature_names_in_", None)


def fault_in_shape(X: PointsLike, width: int | None, asker: str) -> str | None:
    """How a matrix differs from training points of this width, or None if it does not."""
    if width is None or not (isinstance(X, np.ndarray) or is_sparse(X)):
        return None
    if X.ndim == 1 and X.dtype.kind in "biuf":
        return "X has one dimension. Reshape your data, with X.reshape(1, -1) if it is one point"
    if X.ndim == 2 and X.shape[1] != width:
        return f"X has {X.shape[1]} features, but {asker} is expecting {width} features as input"
    return None


def may_take_gaps(learner: object) -> bool:
    """Whether X may hold NaN. Ensembles refuse it on our behalf if not, so any doubt means yes.

    It is sure to be refused only if nothing can fill it, and the kernel needs numbers throughout.
    """
    if not isinstance(learner, Learner) or learner.task is None:
        return True
    if any(step.points not in (None, STANDARDIZED.points) for step in steps_of(learner)):
        return True
    measures_of_whole_points = toolz.concat(needs_of(learner.task.kernel).spaces.values())
    return all(measure.reads is not Reads.NUMBERS for measure in measures_of_whole_points)
