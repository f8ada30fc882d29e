"""Cross-validation: a learner's scores, or its outputs, on rows that it was not trained on."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.currying import curried3
from fsvm._base.errors import ConvergenceWarning, warn
from fsvm.kernels.evaluation.remembered import remembering_images
from fsvm.layers.held_out import (
    FoldResult,
    Path,
    in_order_of_rows,
    model_and_points,
    over_folds,
    solved,
)
from fsvm.layers.layer import kind_of_learner
from fsvm.layers.splitting import Folds, Split, splits_of
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelKind, LabelsLike, encode_labels, kind_of_labels
from fsvm.selection.mistakes import checked_score
from fsvm.selection.scoring import Score, output_for, scored
from fsvm.solver.report import ADVICE, Status
from fsvm.svm.data import Data, as_data
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.model import Model, decision, predict, probability


def score_for(
    learner: Learner[Model], data: Data, score: Score | None, *, chooses: bool
) -> Score | None:
    """The score, checked against what this learner will learn from this data."""
    # A user's function does not say whether it regresses, but its targets may.
    has_classes = not learner.regresses and kind_of_labels(data.targets) is LabelKind.CLASSES
    classes = encode_labels(data.targets)[0] if has_classes else None
    detects = kind_of_learner(learner) == "one_class"
    return checked_score(score, data, classes, detects=detects, chooses=chooses)


def fold_scores(
    score: Score | None,
    paths: Sequence[Path],
    data: Data,
    splits: list[Split],
    executor: Executor | None,
    progress: bool,
) -> Iterator[FoldResult]:
    """Each candidate's result on each fold, with its score for `outputs`, or NaN after an error."""
    output = output_for(score)
    is_a_scorer = output is model_and_points
    results = over_folds(
        output, paths, data, splits, executor=executor, progress=progress, needs_points=is_a_scorer
    )
    for result in results:
        _, test_rows = splits[result.fold]
        truth = data.targets[test_rows]
        value = nan if result.error else scored(score, truth, result.outputs, result.classes)
        yield result._replace(outputs=value)


def warn_of_short_fits(results: Sequence[FoldResult]) -> None:
    """Give one warning for all the fits that did not converge."""
    if short := [result.status for result in results if result.status != Status.CONVERGED]:
        message = f"{len(short)} of {len(results)} fits stopped short: {ADVICE[short[0]]}"
        warn(message, ConvergenceWarning)


@curried3
def cross_validate(
    learner: LearnerLike,
    xs: PointsLike,
    targets: LabelsLike,
    *,
    folds: Folds = 5,
    groups: LabelsLike | None = None,
    seed: int = 0,
    score: Score | None = None,
    weights: ArrayLike | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Array:
    """Train on all the folds but one, and score on that one, for each fold.

    Args:
        learner: Any learner. All that it does, standardising included, sees training rows only.
        xs: The points.
        targets: Their labels or values.
        folds: A number of stratified folds, a scikit-learn splitter, or pairs of (training rows,
            test rows).
        groups: A label for each row. Rows of one group stay on the same side of every split.
        seed: Fixes the folds.
        score: `score(truth, outputs)`; by default, accuracy or R². It gets decisions if its second
            parameter is called `decisions` or `y_score`, probabilities if `probabilities` or
            `y_proba`, and otherwise predictions. It may also be a scikit-learn scorer,
            `score(estimator, X, y)`.
        weights: One for each row. They apply to training only.
        executor: A pool of threads or processes, or Dask's, to share the fits between.
        progress: Whether to show a bar.

    Returns:
        The score on each held-out fold.

    Raises:
        ValueError: If the folds do not fit the data, a fold has no solution, or the score would get
            labels though it needs probabilities.

    Examples:
        >>> from fsvm import dot, roc_auc, svc
        >>> xs, labels = [[x] for x in range(8)], list("aaaabbbb")
        >>> cross_validate(svc(dot), xs, labels, folds=2, score=roc_auc).tolist()
        [1.0, 1.0]
    """
    learn = as_learner(learner)
    data = as_data(xs, targets, weights, groups)
    splits = splits_of(folds, data, learn, seed)
    score = score_for(learn, data, score, chooses=False)
    with remembering_images():
        results = list(solved(fold_scores(score, [{0: learn}], data, splits, executor, progress)))
    warn_of_short_fits(results)
    return np.array([result.outputs for result in results])


@curried3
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
    with remembering_images():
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
