"""Running many fits on any `concurrent.futures` executor: threads, processes, or Dask's.

The jobs are cut into one *batch* for each worker. An executor cannot cancel a batch that has begun,
so after Ctrl-C or an error its workers would go on for minutes. They are told to stop through a
*stop file*, which threads and processes can all see: each looks for it before it begins a fit.
"""

import atexit
import os
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, wait
from contextvars import ContextVar
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from fsvm._base.errors import warn
from fsvm.kernels.evaluation.remembered import remembering_images
from fsvm.solver.limits import Limits

# Waiting for a worker is broken off this often, so that Ctrl-C seems to act at once.
SECONDS_BETWEEN_LOOKS = 0.1

Item = TypeVar("Item")
Result = TypeVar("Result")

# A function that does a batch of jobs, and yields a result for each.
Work = Callable[[Sequence[Item]], Iterable[Result]]

# Each thread has its own value, which is None unless it is working on a batch.
_stop_file: ContextVar[Path | None] = ContextVar("stop_file", default=None)


def distribute(
    work: Work[Item, Result], jobs: Sequence[Item], executor: Executor | None
) -> Iterator[Result]:
    """The results of `work(jobs)`, in order, with a batch of neighbouring jobs for each worker.

    `work` carries the data, so the data is sent to each worker only once. Whatever the executor
    fails to do is done here instead, where an error of the job's own comes with its true traceback.
    """
    # A worker that waited for its own pool could wait for ever, so it does nested work itself.
    is_in_a_worker = _stop_file.get() is not None
    if executor is None or is_in_a_worker:
        yield from work(jobs)
        return
    batches = _batches(jobs, _worker_count(executor))
    stop_file = Path(tempfile.gettempdir(), f"fsvm-stop-{uuid.uuid4().hex}")
    futures: list[Future[list[Result]]] = []
    failures: list[BaseException] = []
    try:
        for batch in batches:
            futures.append(_submit(executor, partial(_run_in_worker, work, stop_file), batch))
        for batch, future in zip(batches, futures, strict=True):
            if not _ends_before_ctrl_c(future):
                # Here the time limit has passed, so the batch is soon finished.
                _abandon(futures, stop_file)
                yield from work(batch)
            elif (error := _failure_of(future)) is not None:
                failures.append(error)
                yield from work(batch)
            else:
                yield from future.result()
    finally:
        _abandon(futures, stop_file)
    if failures:
        warn(f"the executor failed ({failures[0]!r:.200}), so the work was finished locally")


def _ends_before_ctrl_c(future: Future[list[Result]]) -> bool:
    """Wait for the future, or for Ctrl-C."""
    limits = Limits()
    while not future.done() and not limits.is_out_of_time:
        wait([future], timeout=SECONDS_BETWEEN_LOOKS)
    # Ctrl-C in a terminal reaches a worker's process too, so it may be what ended the batch.
    return not limits.is_out_of_time


def _failure_of(future: Future[list[Result]]) -> BaseException | None:
    """Why a future that is done has no result. Dask cancels those of a cluster that it has lost."""
    return CancelledError() if future.cancelled() else future.exception()


def stop_if_abandoned() -> None:
    """In a worker, end the batch if nobody waits for it any longer. Elsewhere, do nothing."""
    stop_file = _stop_file.get()
    if stop_file is not None and stop_file.exists():
        raise CancelledError


def _batches(jobs: Sequence[Item], workers: int) -> list[Sequence[Item]]:
    """The jobs cut into at most this many runs, of nearly equal length and none of them empty."""
    if len(jobs) == 0:
        return []
    count = min(len(jobs), workers)
    edges = [len(jobs) * number // count for number in range(count + 1)]
    return [jobs[start:stop] for start, stop in pairwise(edges)]


def _run_in_worker(
    work: Work[Item, Result], stop_file: Path, batch: Sequence[Item]
) -> list[Result]:
    """The batch's results as a list, since a generator cannot be sent back from a process."""
    _stop_file.set(stop_file)
    try:
        with remembering_images():
            return list(work(batch))
    finally:
        _stop_file.set(None)


def _submit(
    executor: Executor, run: Callable[[Sequence[Item]], list[Result]], batch: Sequence[Item]
) -> Future[list[Result]]:
    """The future of `run(batch)`. A pool that is broken already gives a future that has failed."""
    try:
        return executor.submit(run, batch)
    except Exception as error:
        failed: Future[list[Result]] = Future()
        failed.set_exception(error)
        return failed


def _abandon(futures: Sequence[Future[list[Result]]], stop_file: Path) -> None:
    """Cancel the batches that have not begun, and tell the workers on the others to stop."""
    if all(future.done() for future in futures):
        return
    stop_file.touch()
    # Dask calls a batch cancelled while its worker goes on, so there is no telling when the last
    # worker has seen the file. It stays until this program ends.
    atexit.register(stop_file.unlink, missing_ok=True)
    for future in futures:
        future.cancel()


def _worker_count(executor: Any) -> int:
    """How many batches the executor can run at once.

    Executors have no public size. This reads that of the standard library's pools, then that of
    Dask's. Any other executor is taken to have a worker for each core.
    """
    try:
        pool_size = getattr(executor, "_max_workers", 0)
        if pool_size:
            return int(pool_size)
        threads_by_worker = executor._client.nthreads()  # noqa: SLF001
        return max(int(sum(threads_by_worker.values())), 1)
    except Exception:
        return os.cpu_count() or 1
