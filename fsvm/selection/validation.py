"""Cross-validation: scoring a learner on rows that it was not trained on."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.errors import ConvergenceWarning, NoSolution, warn
from fsvm.layers.splitting import Folds, Split, splits_of
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelsLike
from fsvm.selection.held_out import FoldResult, held_out
from fsvm.selection.mistakes import warn_if_denied_probabilities
from fsvm.selection.scoring import scored
from fsvm.selection.signatures import Score, wanted_by
from fsvm.solver.report import ADVICE, Status
from fsvm.svm.data import Data, as_data
from fsvm.svm.learner import LearnerLike, as_learner


class FoldScore(NamedTuple):
    """The score on one fold of the learner whose index is `candidate`. An `error` makes it NaN."""

    candidate: int
    fold: int
    score: float
    status: Status
    error: NoSolution | None = None


def fold_scores(
    results: Iterable[FoldResult], data: Data, splits: list[Split], score: Score | None
) -> Iterator[FoldScore]:
    """Each result's score. This runs here and not in a worker, so that `score` may be a lambda."""
    truths = [data.targets[test] for _, test in splits]
    for candidate, fold, outputs, status in results:
        if isinstance(outputs, NoSolution):
            yield FoldScore(candidate, fold, nan, status, error=outputs)
        else:
            yield FoldScore(candidate, fold, scored(score, truths[fold], outputs), status)


def warn_of_short_fits(statuses: Sequence[Status]) -> None:
    """Give one warning for all the fits that did not converge."""
    if short := [status for status in statuses if status != Status.CONVERGED]:
        message = f"{len(short)} of {len(statuses)} fits stopped short: {ADVICE[short[0]]}"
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
        score: `score(truth, outputs)`, for which more is better; by default, accuracy or R². It
            gets decisions if its second parameter is called `decisions` or `y_score`, probabilities
            if `probabilities` or `y_proba`, and otherwise predictions. It may also be a
            scikit-learn scorer, `score(estimator, X, y)`.
        weights: One for each row. They apply to training only.
        executor: A pool of threads or processes, or Dask's, to share the fits between.
        progress: Whether to show a bar.

    Returns:
        The score on each held-out fold.

    Raises:
        ValueError: If the folds do not fit the data, or a fold has no solution.

    Examples:
        >>> from fsvm import dot, roc_auc, svc
        >>> xs, labels = [[x] for x in range(8)], list("aaaabbbb")
        >>> cross_validate(svc(dot), xs, labels, folds=2, score=roc_auc).tolist()
        [1.0, 1.0]
    """
    learn = as_learner(learner)
    data = as_data(xs, targets, weights, groups)
    splits = splits_of(folds, data, learn, seed)
    results = held_out([learn], data, splits, executor, progress, wanted_by(score))
    _, first_test_rows = splits[0]
    warn_if_denied_probabilities(score, data, first_test_rows, learn.regresses)
    scores = list(fold_scores(results, data, splits, score))
    for fold_score in scores:
        if fold_score.error:
            raise fold_score.error
    warn_of_short_fits([fold_score.status for fold_score in scores])
    return np.array([fold_score.score for fold_score in scores])
