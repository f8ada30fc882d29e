"""The learner that builds its own kernel from a table."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, is_sparse
from fsvm.combinators.imputed import Imputing
from fsvm.combinators.standardized import Standardizing
from fsvm.kernels.evaluation.reading import EVERYTHING, Reading
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.vector import dot
from fsvm.points.columns import in_columns
from fsvm.points.forms import Points
from fsvm.selection.splitting import Folds
from fsvm.solver.limits import NO_LIMITS, Limits
from fsvm.training.data import Data
from fsvm.training.learner import Combinator, Learner, LearnerLike
from fsvm.tuning.first_kernel import kernel_for, kernel_for_whole, kinds_of, quantiles_of
from fsvm.tuning.objective import staged
from fsvm.tuning.tune import SAMPLE, tuned

ROUNDS = 14  # from a start that suits standardised columns, more only fit the folds' noise
MOST_CLASSES = 20  # numeric labels with more values may be a regression's targets
MOST_DENSE_COLUMNS, MOST_DENSE_CELLS = 1000, 2**27  # of sparse points that count as a table


def _are_many_fractions(labels: Array) -> bool:
    are_fractional = labels.dtype == np.float64 and (labels % 1 > 0).any()
    return bool(are_fractional and len(np.unique(labels)) > MOST_CLASSES)


@dataclass(frozen=True, repr=False)
class AutomaticLearner(Combinator[Any]):
    """`inner` is the tuned learner, with a stand-in for its kernel."""

    @property
    def task(self) -> None:
        return None  # there is no kernel before there is data

    def reading(self, points: Points) -> Reading:
        return EVERYTHING

    def limits(self) -> Limits:
        return NO_LIMITS

    def _learner(self, kernel: Kernel, has_amounts: bool) -> Learner[Any]:
        learner = self.inner.with_options(kernel=kernel)
        if has_amounts or self.regresses:
            learner = Standardizing(learner, None, self.regresses, features=has_amounts)
        return Imputing(learner) if has_amounts else learner

    def train(self, data: Data, start: Any) -> Any:
        if not self.regresses and _are_many_fractions(data.targets):
            raise ValueError("the labels look like amounts, not classes; use automatic(svr)")
        points = in_columns(data.points)
        if is_sparse(points) and points.shape[1] <= min(
            MOST_DENSE_COLUMNS, MOST_DENSE_CELLS / len(data)
        ):
            points = points.toarray()
        data = replace(data, points=points)
        if kernel := kernel_for_whole(points):
            return self._learner(kernel, False).train(data, start)
        kinds = kinds_of(points[data.weighted_rows])
        plain = self._learner(kernel_for(kinds, {}), bool(kinds.amounts))
        quantiles = quantiles_of(staged(plain, data).points[data.weighted_rows], kinds.amounts)
        return self._learner(kernel_for(kinds, quantiles), bool(kinds.amounts)).train(data, start)

    def __repr__(self) -> str:
        return f"automatic({self.inner.task.name})"


def automatic(
    task: Callable[[Kernel], LearnerLike],
    *,
    folds: Folds = 5,
    sample: int = SAMPLE,
    seed: int = 0,
    time_limit: float | None = None,
    progress: bool = False,
    executor: Executor | None = None,
) -> Learner[Any]:
    """The learner that needs no choices: it reads a table, builds a kernel, tunes it and fits.

    Gaps are filled, numbers standardised, and each column gets a scale of its own. Text and
    booleans are categories, and a column of sentences is a bag of words. A column of any other
    kind, such as dates, is left out with a warning.

    Args:
        task: `svc` or `svr`, or a function from a kernel to either, such as
            `lambda kernel: calibrated(svc(kernel, class_weight="balanced"))`.
        folds: As in `tune`.
        sample: As in `tune`.
        seed: As in `tune`.
        time_limit: As in `tune`.
        progress: As in `tune`.
        executor: As in `tune`.

    Returns:
        A learner whose models have the `kernel` and the `parameters` that were chosen. The kernel
        is for use under `imputed(standardized(...))`.

    Raises:
        TypeError: If `task` is a learner already.
        ValueError: If it makes a learner that cannot be tuned.

    Examples:
        >>> from fsvm import svc
        >>> rows = [{"age": age, "sex": sex} for age in range(5, 65, 3) for sex in "fm"]
        >>> saved = [row["sex"] == "f" or row["age"] < 15 for row in rows]
        >>> automatic(svc)(rows, saved).predict([{"age": 40, "sex": "m"}]).tolist()
        [False]
    """
    if isinstance(task, Learner | Kernel) or not callable(task):
        raise TypeError(f"automatic chooses the kernel, so give it svc or svr, not {task!r:.60}")
    options: Any = {"time_limit": time_limit, "progress": progress, "executor": executor}
    return AutomaticLearner(
        tuned(task(dot), folds=folds, rounds=ROUNDS, sample=sample, seed=seed, **options)
    )
