"""Running jobs on any `concurrent.futures` executor."""

import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fsvm._base.errors import warn

Job = TypeVar("Job")
Result = TypeVar("Result")
Work = Callable[[Sequence[Job]], Iterable[Result]]
_here = threading.local()


def distribute(
    work: Work[Job, Result], jobs: Sequence[Job], executor: Executor | None
) -> Iterator[Result]:
    """`work(jobs)`, split into one run of neighbouring jobs for each worker.

    `work` carries the data, so that travels once a worker. Whatever the executor fails to do is
    done here instead, where an error of the job's own comes with its true traceback.
    """
    if executor is None or getattr(_here, "signal", None):  # waiting on its own pool would hang
        yield from work(jobs)
        return
    count = min(len(jobs), _workers(executor))
    batches = [jobs[len(jobs) * at // count : len(jobs) * (at + 1) // count] for at in range(count)]
    signal = Path(tempfile.gettempdir(), f"fsvm-stop-{uuid.uuid4().hex}")
    futures, failure = list[Future[list[Result]]](), None
    try:
        futures.extend(_submit(executor, partial(_collect, work, signal), each) for each in batches)
        for batch, future in zip(batches, futures, strict=True):
            try:
                results = future.result()
            except Exception as error:
                failure, results = failure or error, None
            yield from work(batch) if results is None else results
    finally:
        _abandon(futures, signal)
    if failure:
        warn(f"the executor failed ({failure!r:.200}), so the work was finished locally")


def _abandon(futures: list[Future[Any]], signal: Path) -> None:
    """A batch that has begun cannot be cancelled. So leave a file that tells its worker to stop."""

    def tidy(_: object) -> None:
        if all(future.done() for future in running):
            signal.unlink(missing_ok=True)

    if running := [future for future in futures if not future.cancel() and not future.done()]:
        signal.touch()
        for future in running:
            future.add_done_callback(tidy)


def stop_if_abandoned() -> None:
    """In a worker, end the batch if nobody waits for it any longer."""
    if (signal := getattr(_here, "signal", None)) and signal.exists():
        raise CancelledError


def _collect(work: Work[Job, Result], signal: Path, batch: Sequence[Job]) -> list[Result]:
    _here.signal = signal
    try:
        return list(work(batch))
    finally:
        _here.signal = None


def _submit(executor: Executor, collect: Any, batch: Sequence[Any]) -> Future[list[Any]]:
    try:
        return executor.submit(collect, batch)
    except Exception as error:  # the pool is broken already
        failed: Future[list[Any]] = Future()
        failed.set_exception(error)
        return failed


def _workers(executor: Any) -> int:
    """Executors have no public size. This reads the standard library's, and Dask's."""
    try:
        own = getattr(executor, "_max_workers", 0)
        return int(own or sum(executor._client.nthreads().values()) or 1)
    except Exception:
        return os.cpu_count() or 1
