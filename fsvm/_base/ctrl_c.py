"""Ctrl-C during training, which makes the time limit pass. No other file handles it.

Every long loop checks its `Limits` already, and every learner can return early with the best model
so far. So the first Ctrl-C only sets a flag, which `Limits` reads. Training returns as it would at
a time limit, and the result is then raised inside `Interrupted`. A second Ctrl-C stops at once.
"""

import os
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

from fsvm._base.errors import Interrupted

Result = TypeVar("Result")

# This holds the id of the thread whose work Ctrl-C is ending. Other threads' fits go on.
_interrupted_threads: set[int] = set()


def is_interrupted(thread: int) -> bool:
    """Whether Ctrl-C has come during the work of the thread with this id."""
    return thread in _interrupted_threads


def until_ctrl_c(
    work: Callable[[], Result], interrupted: Callable[[Result | None], Interrupted]
) -> Result:
    """The result of `work()`. After Ctrl-C it raises `interrupted(result)` instead.

    That result is None if the work was stopped before it had one. Only the outermost call raises
    if there is a result, so that a user's learner that calls ours can finish its model too.
    """
    thread = threading.get_ident()
    is_outermost = _can_listen()
    try:
        if is_outermost:
            signal.signal(signal.SIGINT, _on_first_ctrl_c)
        result = work()
    except BaseException as error:
        # Work that Ctrl-C has hurried may fail in any way, such as by running out of time.
        if isinstance(error, KeyboardInterrupt) or is_interrupted(thread):
            raise interrupted(None) from None
        raise
    else:
        if is_outermost and is_interrupted(thread):
            raise interrupted(result)
        return result
    finally:
        if is_outermost:
            _stop_listening()


def _can_listen() -> bool:
    """Only the main thread gets signals, and a handler of the caller's own is left in place."""
    if threading.current_thread() is not threading.main_thread() or _interrupted_threads:
        return False
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _on_first_ctrl_c(signal_number: int, frame: FrameType | None) -> None:
    _interrupted_threads.add(threading.get_ident())
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _stop_listening() -> None:
    _interrupted_threads.clear()
    if signal.getsignal(signal.SIGINT) is _on_first_ctrl_c:
        signal.signal(signal.SIGINT, signal.default_int_handler)


# A worker that is forked during a fit would otherwise listen for ever. Windows cannot fork.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_stop_listening)
