"""Cross-validation: scoring a learner on rows that it was not trained on."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.errors import ConvergenceWarning, warn
from fsvm.layers.held_out import FoldResult, over_folds, solved
from fsvm.layers.layer import kind_of_learner
from fsvm.layers.splitting import Folds, Split, splits_of
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelKind, LabelsLike, encode_labels, kind_of_labels
from fsvm.selection.mistakes import checked_score
from fsvm.selection.paths import paths_of
from fsvm.selection.scorers import model_and_points
from fsvm.selection.scoring import Score, output_for, scored
from fsvm.solver.report import ADVICE, Status
from fsvm.svm.data import Data, as_data
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.model import Model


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
    learners: Sequence[Learner[Model]],
    data: Data,
    splits: list[Split],
    executor: Executor | None,
    progress: bool,
) -> Iterator[FoldResult]:
    """Each learner's result on each fold, with its score for `outputs`, or NaN after an error."""
    output = output_for(score)
    paths = paths_of(learners)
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
    results = list(solved(fold_scores(score, [learn], data, splits, executor, progress)))
    warn_of_short_fits(results)
    return np.array([result.outputs for result in results])
