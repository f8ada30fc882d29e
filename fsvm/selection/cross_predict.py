"""Each row's output from a model that was trained without that row's fold."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm.layers.held_out import in_order_of_rows, over_folds, solved
from fsvm.layers.splitting import Folds, Split, splits_of
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelsLike
from fsvm.selection.validation import warn_of_short_fits
from fsvm.svm.data import Data, as_data
from fsvm.svm.learner import LearnerLike, as_learner
from fsvm.svm.model import decision, predict, probability


def cross_predict(
    learner: LearnerLike,
    xs: PointsLike,
    targets: LabelsLike,
    *,
    folds: Folds = 5,
    groups: LabelsLike | None = None,
    using: Callable[..., object] = predict,
    seed: int = 0,
    weights: ArrayLike | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Array:
    """Each row's prediction, decision or probabilities, from a model that did not see that row.

    Use them to draw curves, to look at the errors, or to choose a threshold.

    Args:
        learner: Any learner. All that it does, standardising included, sees training rows only.
        xs: The points.
        targets: Their labels or values.
        folds: As in `cross_validate`, but they must test each row exactly once.
        groups: A label for each row. Rows of one group stay on the same side of every split.
        using: One of the functions `predict`, `decision` and `probability`.
        seed: Fixes the folds.
        weights: One for each row. They apply to training only.
        executor: A pool of threads or processes, or Dask's, to share the fits between.
        progress: Whether to show a bar.

    Returns:
        An array in the order of the rows. Any columns are in the order of the sorted labels.

    Raises:
        ValueError: If the folds leave a row untested or test it twice, or if decisions or
            probabilities are wanted and a fold has some class missing from its training rows.

    Examples:
        >>> from fsvm import dot, svc
        >>> xs, labels = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
        >>> cross_predict(svc(dot), xs, labels, folds=3).tolist()
        ['a', 'a', 'a', 'b', 'b', 'b']
    """
    if using not in (predict, decision, probability):
        raise TypeError(
            f"using= takes the function predict, decision or probability, not {using!r:.60}"
        )
    learn = as_learner(learner)
    data = as_data(xs, targets, weights, groups)
    splits = splits_of(folds, data, learn, seed)
    _require_one_test_of_each_row(splits, len(data))
    paths = [{0: learn}]
    results = list(
        solved(over_folds(using, paths, data, splits, executor=executor, progress=progress))
    )
    for result in results:
        if using is not predict and result.classes is not None:
            _require_every_class(result.classes, data, result.fold)
    warn_of_short_fits(results)
    _, outputs = in_order_of_rows(results, splits)
    return outputs


def _require_one_test_of_each_row(splits: list[Split], row_count: int) -> None:
    tests = np.bincount(np.concatenate([test for _, test in splits]), minlength=row_count)
    if (tests == 1).all():
        return
    row = np.argmax(tests != 1)
    fault = f"never test row {row}" if tests[row] == 0 else f"test row {row} more than once"
    raise ValueError(
        f"cross_predict needs folds that test each row once, but these {fault}; "
        "cross_validate takes any folds"
    )


def _require_every_class(model_classes: Array, data: Data, fold: int) -> None:
    """Refuse a model that lacks a class, since its columns would stand for the wrong ones."""
    classes, _ = data.classes()
    known = model_classes.tolist()
    if absent := [label for label in classes.tolist() if label not in known]:
        raise ValueError(
            f"fold {fold} has no row of class {absent[0]!r} to train on, so its outputs would not "
            "line up with the other folds'; use predict, or folds that each train on every class"
        )
