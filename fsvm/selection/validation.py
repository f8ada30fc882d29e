"""Scoring learners on held-out folds, with as much shared between the fits as they allow."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import groupby
from math import nan
from operator import not_
from typing import Any, NamedTuple

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import ConvergenceWarning, NoSolution, numbered_as, warn
from fsvm.models.model import report_of
from fsvm.selection.scoring import Outputs, Score, outputs_of, scored, wanted_by
from fsvm.selection.splitting import Folds, Split, splits_of
from fsvm.solver.report import ADVICE, Status
from fsvm.training.data import Data, as_data
from fsvm.training.learner import Learner, LearnerLike, as_learner, was_interrupted
from fsvm.training.parallel import distribute
from fsvm.training.progress import with_bar
from fsvm.training.sharing import by_row_numbers, can_share


class Job(NamedTuple):
    """Learners with one kernel, in order of C, to train one after another on one fold."""

    chain: int
    cells: list[tuple[int, Learner[Any]]]
    fold: int


class Outcome(NamedTuple):
    cell: int
    fold: int
    outputs: Outputs | NoSolution
    status: Status = Status.CONVERGED


class Trial(NamedTuple):
    """One learner's score on one fold."""

    cell: int
    fold: int
    score: float
    status: Status
    error: NoSolution | None = None


def held_out(
    learners: Sequence[Learner[Any]],
    data: Data,
    splits: list[Split],
    executor: Executor | None,
    progress: bool,
    wanted: str = "labels",
) -> Iterator[Outcome]:
    """Every learner's outputs on every fold."""
    chains = toolz.groupby(lambda cell: _chain(*cell), enumerate(learners)).values()
    ordered = [sorted(cells, key=lambda cell: getattr(cell[1].task, "C", 0)) for cells in chains]
    jobs = [Job(at, cells, fold) for at, cells in enumerate(ordered) for fold in range(len(splits))]
    outcomes = toolz.concat(distribute(partial(_run, data, splits, wanted), jobs, executor))
    yield from with_bar(outcomes, len(learners) * len(splits), "fit", progress)


def _chain(cell: int, learner: Learner[Any]) -> Any:
    """Learners with equal keys can start from each other's models."""
    task = learner.task
    by_class = getattr(task, "class_weight", None)
    dropped = frozenset(toolz.valfilter(not_, by_class) if isinstance(by_class, dict) else ())
    return (task.kernel, dropped, *map(type, learner.layers())) if task else cell


def _run(
    data: Data, splits: list[Split], wanted: str, jobs: Sequence[Job]
) -> Iterator[list[Outcome]]:
    known: dict[Any, Any] = {}
    for _, chain in groupby(jobs, key=lambda job: job.chain):
        yield from _run_chain(data, splits, wanted, list(chain), known)


def _run_chain(
    data: Data, splits: list[Split], wanted: str, jobs: list[Job], known: dict[Any, Any]
) -> Iterator[list[Outcome]]:
    cells = [(cell, learner.with_options(progress=False)) for cell, learner in jobs[0].cells]
    if all(can_share(learner) for _, learner in cells):
        options, data = by_row_numbers(cells[0][1].task, data, len(jobs) * len(cells), known)
        cells = [(cell, learner.with_options(**options)) for cell, learner in cells]
    for job in jobs:
        train, test = (data[rows] for rows in splits[job.fold])
        outcomes, model, last = list[Outcome](), None, None
        for cell, learner in cells:
            if last and last.stays_optimal(model, learner, train):
                outcomes.append(outcomes[-1]._replace(cell=cell))
                continue
            try:
                model, last = learner.train(train, model), learner
            except NoSolution as error:
                outcomes.append(Outcome(cell, job.fold, error))
                last = None
                continue
            if was_interrupted(model):
                raise KeyboardInterrupt
            status = getattr(report_of(model), "status", Status.CONVERGED)
            with numbered_as(test.rows):
                outputs = outputs_of(model, test.points, wanted)
            outcomes.append(Outcome(cell, job.fold, outputs, status))
        yield outcomes


def trials(
    outcomes: Iterable[Outcome], data: Data, splits: list[Split], score: Score | None
) -> Iterator[Trial]:
    """The outcomes scored. That happens here and not in a worker, so `score` may be a lambda."""
    truths = [data.targets[test] for _, test in splits]
    for cell, fold, outputs, status in outcomes:
        if isinstance(outputs, NoSolution):
            yield Trial(cell, fold, nan, status, outputs)
        else:
            yield Trial(cell, fold, scored(score, truths[fold], outputs), status)


def warn_of_short_fits(statuses: Sequence[Status]) -> None:
    """One warning for all the fits that did not converge."""
    if short := [status for status in statuses if status != Status.CONVERGED]:
        message = f"{len(short)} of {len(statuses)} fits stopped short: {ADVICE[short[0]]}"
        warn(message, ConvergenceWarning)


def cross_validate(
    learner: LearnerLike,
    xs: Any,
    targets: Any,
    *,
    folds: Folds = 5,
    groups: Any = None,
    seed: int = 0,
    score: Score | None = None,
    weights: Any = None,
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
            if `probabilities` or `y_proba`, and otherwise predictions.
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
    learn, data = as_learner(learner), as_data(xs, targets, weights, groups)
    splits = splits_of(folds, data, learn, seed)
    outcomes = held_out([learn], data, splits, executor, progress, wanted_by(score))
    done = list(trials(outcomes, data, splits, score))
    for trial in done:
        if trial.error:
            raise trial.error
    warn_of_short_fits([trial.status for trial in done])
    return np.array([trial.score for trial in done])


def held_out_predictions(learner: Learner[Any], data: Data, folds: int, progress: bool) -> Array:
    """Each point's prediction, by a model that did not see it."""
    splits = splits_of(folds, data, learner, seed=0)
    outcomes = list(held_out([learner], data, splits, None, progress))
    values = []
    for outcome in outcomes:
        if isinstance(outcome.outputs, NoSolution):
            raise outcome.outputs
        values.append(outcome.outputs.values)
    warn_of_short_fits([outcome.status for outcome in outcomes])
    return np.concatenate(values)[np.argsort(np.concatenate([test for _, test in splits]))]
