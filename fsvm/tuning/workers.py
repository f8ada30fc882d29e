"""Solving a round's folds on an executor, without sending the kernel matrix in every round.

The matrix has n² values and changes in each round, but the points that it comes from do neither. So
a worker in another process is sent the points once, keeps them under a *token* that names this
tuning, and computes each round's matrix itself. An executor does not say which worker gets a job,
so a worker that lacks the points says so, and that job is sent again with them.
"""

import pickle
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias, TypeVar

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import Kernel
from fsvm.matrix.stoppable import never_stop
from fsvm.points.forms import Points
from fsvm.svm.parallel import distribute
from fsvm.tuning.store import MeasureStore, kernel_matrix

Job = TypeVar("Job")
Result = TypeVar("Result")

# A function from the kernel matrix and some jobs, to a result for each.
WorkOnMatrix: TypeAlias = Callable[[Array, Sequence[Job]], Iterable[Result]]


class _WorkerCache(threading.local):
    """A worker's points and their measures. It keeps only the latest tuning's, to bound memory."""

    token: str | None = None
    store: MeasureStore


_cache = _WorkerCache()


@dataclass(frozen=True, eq=False)
class Workers:
    """An executor, if there is one, and the points over which its jobs need kernel matrices."""

    executor: Executor | None
    points: Points
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def results(
        self, work: WorkOnMatrix[Job, Result], jobs: Sequence[Job], kernel: Kernel, K: Array
    ) -> list[Result]:
        """`work(K, jobs)`, where K is the kernel's matrix over the points."""
        shares_memory = self.executor is None or isinstance(self.executor, ThreadPoolExecutor)
        if shares_memory or not _is_cheaper_to_send(kernel, K):
            return list(distribute(partial(work, K), jobs, self.executor))

        in_worker = partial(_work_on_kept_points, work, kernel, self.token)
        first = list(distribute(partial(in_worker, None), jobs, self.executor))
        undone = [job for job, result in zip(jobs, first, strict=True) if result is None]
        second = iter(list(distribute(partial(in_worker, self.points), undone, self.executor)))
        results = (next(second) if result is None else result for result in first)
        return [result for result in results if result is not None]


def _is_cheaper_to_send(kernel: Kernel, K: Array) -> bool:
    """Whether the kernel pickles, as a lambda does not, and is smaller than its matrix."""
    try:
        return len(pickle.dumps(kernel)) < K.nbytes
    except (pickle.PicklingError, AttributeError, TypeError):
        return False


def _work_on_kept_points(
    work: WorkOnMatrix[Job, Result],
    kernel: Kernel,
    token: str,
    points: Points | None,
    jobs: Sequence[Job],
) -> Iterator[Result | None]:
    """In a worker: each job's result, or None for each if it has not been sent the points."""
    if _cache.token != token:
        if points is None:
            yield from (None for _ in jobs)
            return
        _cache.store = MeasureStore(points, never_stop)
        _cache.token = token
    yield from work(kernel_matrix(kernel, _cache.store), jobs)
