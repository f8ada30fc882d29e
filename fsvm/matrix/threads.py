"""Running tiles on all the cores that the caller allows.

BLAS, the library behind numpy's matrix products, is held to one thread while ours split the tiles.
That makes `exp` parallel too, and makes results independent of the number of cores. We use as many
threads as the caller had allowed BLAS, so `threadpoolctl` and OMP_NUM_THREADS limit us as well.

Some BLAS libraries have one setting for the whole process, and others have one for each thread.
Several fits may run at once in a user's threads, so a process-wide setting is saved by the first
fit to begin, and restored by the last one to end.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import repeat
from typing import TypeVar

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

from fsvm._base import costs

T = TypeVar("T")
R = TypeVar("R")


@cache
def _blas_libraries(per_thread: bool) -> list[LibController]:
    """The BLAS libraries whose setting belongs to each thread, or those where it is global."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [library for library in libraries if _is_set_per_thread(library) == per_thread]


def _is_set_per_thread(library: LibController) -> bool:
    """Whether a change in this library's number of threads affects only the calling thread."""
    return bool(library.internal_api == "mkl" or library.info().get("threading_layer") == "openmp")


def _thread_counts(libraries: list[LibController]) -> list[int]:
    """How many threads each library may use now. One that cannot tell is taken to use one."""
    return [library.num_threads or 1 for library in libraries]


def _set_threads(libraries: list[LibController], counts: Iterable[int]) -> None:
    for library, count in zip(libraries, counts, strict=False):
        library.set_num_threads(count)
        # Some versions of threadpoolctl would now ignore every thread but this one. Yet any thread
        # may run the last fit to end, which has to restore the setting.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


class _ThreadState(threading.local):
    """What each thread knows for itself."""

    # While this thread holds BLAS, this is how many threads it may use. Otherwise it is 0.
    allowed = 0


class _ProcessState:
    """What all the fits in this process share.

    Attributes:
        lock: It guards `holders` and `saved_counts`.
        holders: The threads that are now holding BLAS to one thread.
        saved_counts: The process-wide settings from before the first of them began.
        this_thread: The state of whichever thread reads it.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders: set[int] = set()
        self.saved_counts: list[int] = []
        self.this_thread = _ThreadState()

    @cached_property
    def pool(self) -> futures.Executor:
        """The threads that help with tiles. None can be had once the main thread has ended."""
        return futures.ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="fsvm")


_shared = _ProcessState()


def _after_fork() -> None:
    """Start afresh: a child inherits the lock, the pool and the hold on BLAS, but no threads."""
    global _shared
    if _shared.holders:
        _set_threads(_blas_libraries(per_thread=False), _shared.saved_counts)
    _shared = _ProcessState()


# Windows cannot fork.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number that the caller had allowed it. It may nest."""
    shared = _shared
    if shared.this_thread.allowed:
        yield shared.this_thread.allowed
        return
    own_counts = _thread_counts(_blas_libraries(per_thread=True))
    try:
        shared.this_thread.allowed = _hold_blas(shared, own_counts)
        yield shared.this_thread.allowed
    finally:
        try:
            _release_blas(shared, own_counts)
        except KeyboardInterrupt:
            # Ctrl-C must not leave the caller's BLAS with one thread for good.
            _release_blas(shared, own_counts)
            raise


def _hold_blas(shared: _ProcessState, own_counts: list[int]) -> int:
    """Set every BLAS to one thread, and give the number of threads that we may use instead.

    `own_counts` are this thread's settings from before. Every setting is saved before it is
    changed, so `_release_blas` works wherever Ctrl-C may have stopped this function.
    """
    process_wide = _blas_libraries(per_thread=False)
    per_thread = _blas_libraries(per_thread=True)
    with shared.lock:
        if not shared.holders:
            shared.saved_counts = _thread_counts(process_wide)
        shared.holders.add(threading.get_ident())
        _set_threads(process_wide, repeat(1))
    _set_threads(per_thread, repeat(1))
    # A BLAS that cannot be held, such as Apple's, has its own threads. We then add none.
    is_held = set(_thread_counts(process_wide + per_thread)) == {1}
    return min(shared.saved_counts + own_counts) if is_held else 1


def _release_blas(shared: _ProcessState, own_counts: list[int]) -> None:
    """Undo `_hold_blas`, or as much of it as was done. It is safe to call twice."""
    shared.this_thread.allowed = 0
    _set_threads(_blas_libraries(per_thread=True), own_counts)
    thread = threading.get_ident()
    with shared.lock:
        is_last_holder = shared.holders == {thread}
        if is_last_holder:
            _set_threads(_blas_libraries(per_thread=False), shared.saved_counts)
        shared.holders.discard(thread)


def mapped(task: Callable[[T], R], tiles: Sequence[T], nanoseconds: float) -> list[R]:
    """The result of `task` for every tile, in order. An error abandons the tiles not yet begun.

    `nanoseconds` estimates the whole work, and decides how many threads join the calling one.
    """
    if len(tiles) == 1:
        return [task(tiles[0])]
    results: dict[int, R] = {}
    waiting = deque(enumerate(tiles))
    with one_blas_thread() as allowed:
        threads_repaid = 1 + int(nanoseconds / costs.WORTH_A_THREAD)
        thread_count = min(allowed, len(tiles), threads_repaid)
        workers: list[futures.Future[None]] = []
        try:
            # Once the main thread has ended, a pool takes no work. This thread then does it all.
            with suppress(RuntimeError):
                for _ in range(thread_count - 1):
                    workers.append(_shared.pool.submit(_work_through, task, waiting, results))
            _work_through(task, waiting, results)
        finally:
            waiting.clear()
            # Only a worker that has not begun can be cancelled. The others finish their tiles.
            begun = [worker for worker in workers if not worker.cancel()]
            if begun:
                futures.wait(begun)
        for worker in begun:
            # This raises the worker's error, if it had one.
            worker.result()
    return [results[position] for position in range(len(tiles))]


def _work_through(
    task: Callable[[T], R], waiting: deque[tuple[int, T]], results: dict[int, R]
) -> None:
    """Take tiles from a queue that other threads take from too, until it is empty."""
    try:
        with one_blas_thread(), np.errstate(all="ignore"):
            while True:
                # Testing for a tile first would not do, since another thread might then take it.
                try:
                    position, tile = waiting.popleft()
                except IndexError:
                    return
                results[position] = task(tile)
    finally:
        # After an error, this stops the other threads as well.
        waiting.clear()
