"""The learner that builds its own kernel from a table."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

from fsvm._base.errors import numbered_as
from fsvm._base.matrices import is_sparse
from fsvm.combinators.clipped import CLIPPING
from fsvm.combinators.imputed import imputed
from fsvm.combinators.standardized import standardized_learner
from fsvm.combinators.tabulated import TABULATION
from fsvm.kernels.evaluation.reading import EVERYTHING, Reading
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.vector import dot
from fsvm.models.model import Model
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points
from fsvm.points.labels import LabelKind, kind_of_labels
from fsvm.points.reshaping import are_arrays, are_incomplete_records
from fsvm.solver.limits import NO_LIMITS, Limits
from fsvm.training.data import Data
from fsvm.training.learner import Combinator, Learner, LearnerLike
from fsvm.training.splitting import Folds
from fsvm.tuning.first_kernel import kernel_for, kernel_for_whole, quantiles_of
from fsvm.tuning.objective import staged, task_of
from fsvm.tuning.roles import Roles, roles_of
from fsvm.tuning.tune import SAMPLE, tuned

# From a start that suits standardised columns, more rounds would only fit the folds' noise.
ROUNDS = 14
# Sparse points within both limits are treated as a table. Such a table takes at most 1 GB.
MOST_DENSE_COLUMNS = 1000
MOST_DENSE_CELLS = 2**27


@dataclass(frozen=True, repr=False)
class AutomaticLearner(Combinator[Model]):
    """`inner` is the tuned learner, with a stand-in for the kernel that the data will decide."""

    @property
    def task(self) -> None:
        """There is no kernel before there is data, so there is no task for others to look at."""
        return None

    def reading(self, points: Points) -> Reading:
        return EVERYTHING

    def limits(self) -> Limits:
        return NO_LIMITS

    def preprocess(self, data: Data) -> Data:
        raise ValueError(f"tune cannot see through {self!r:.60}; search with grid_search")

    def train(self, data: Data, start: Model | None) -> Model:
        if not self.regresses and kind_of_labels(data.targets) is LabelKind.AMOUNTS:
            raise ValueError("the labels look like amounts, not classes; use automatic(svr)")
        data = replace(data, points=_as_table_if_small(in_columns(data.points)))
        if are_incomplete_records(data.points) or are_arrays(data.points):
            return TABULATION(self).train(data, start)
        return self._learner_for(data).train(data, start)

    def _learner_for(self, data: Data) -> Learner[Model]:
        """The tuned learner with a kernel that suits this data, and its preprocessing."""
        whole_kernel = kernel_for_whole(data.points)
        if whole_kernel is not None:
            return self._learner_with(whole_kernel, roles=None)
        counted = data[data.counted_rows]
        with numbered_as(counted.rows):
            roles = roles_of(counted.points)
        # The kernel sees filled and standardised columns, so the quantiles must be of those.
        without_ranks = self._learner_with(kernel_for(roles, counted.points, quantiles={}), roles)
        quantiles = quantiles_of(staged(without_ranks, counted).points, roles.amounts)
        return self._learner_with(kernel_for(roles, counted.points, quantiles), roles)

    def _learner_with(self, kernel: Kernel, roles: Roles | None) -> Learner[Model]:
        """The tuned learner with this kernel, inside whatever preprocessing the data needs."""
        learner = self.inner.with_options(kernel=kernel)
        if roles is not None and roles.amounts:
            learner = standardized_learner(learner, columns=None, targets=self.regresses)
            return imputed(CLIPPING(learner) if roles.wild else learner)
        if self.regresses:
            return standardized_learner(learner, columns=(), targets=True)
        return learner

    def __repr__(self) -> str:
        return f"automatic({task_of(self.inner).name})"


def _as_table_if_small(points: Points) -> Points:
    """Sparse points as a dense matrix, if they have few enough columns to get a scale each."""
    if not is_sparse(points):
        return points
    count, width = points.shape
    is_small = width <= MOST_DENSE_COLUMNS and count * width <= MOST_DENSE_CELLS
    return points.toarray() if is_small else points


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

    Numbers are standardised, and each column gets a scale of its own. Missing values are filled and
    flagged, and wild ones clipped. Strings and booleans are categories, sentences are bags of
    words, and dates become elapsed time and cycles. A warning names any column that is left out,
    such as an id.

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
    tuned_learner = tuned(
        task(dot),
        folds=folds,
        rounds=ROUNDS,
        sample=sample,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
        executor=executor,
    )
    return AutomaticLearner(tuned_learner)
