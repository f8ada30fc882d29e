"""When a run must end, and who is told how it is going. Only this file reads the clock.

Ctrl-C counts as a deadline that has just passed, so a loop that checks the time needs nothing more.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf
from threading import get_ident
from time import monotonic
from typing import TypeAlias

from fsvm._base.ctrl_c import is_interrupted
from fsvm.solver.problem import Problem, State
from fsvm.solver.report import Status

Watcher: TypeAlias = Callable[[Problem, State], object]


class OutOfTime(Exception):
    """Ends work that is of no use unfinished. Whoever began that work catches it."""


@dataclass(frozen=True)
class Limits:
    """The limits of one run, which every long loop receives and checks.

    Attributes:
        deadline: The reading of the monotonic clock at which to stop.
        max_pivots: The most pivots, or steps of SMO, that the solver may make.
        progress: Whether to show a progress bar.
        trace: A function that is called after every pivot, with the problem it was made in.
        thread: The id of the thread that began the run. Only its Ctrl-C counts.
    """

    deadline: float = inf
    max_pivots: float = inf
    progress: bool = False
    trace: Watcher | None = None
    thread: int = field(default_factory=get_ident, compare=False)

    def ending_in(self, seconds: float | None) -> "Limits":
        """These limits, with a deadline this many seconds from now. None means no deadline."""
        return replace(self, deadline=inf if seconds is None else monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return 0.0 if is_interrupted(self.thread) else max(self.deadline - monotonic(), 0)

    @property
    def is_out_of_time(self) -> bool:
        return monotonic() > self.deadline or is_interrupted(self.thread)

    @property
    def early_status(self) -> Status:
        """What to report of a run that ended because it was out of time."""
        return Status.INTERRUPTED if is_interrupted(self.thread) else Status.TIME_LIMIT

    def require_time(self) -> None:
        """Raise `OutOfTime` if the deadline has passed."""
        if self.is_out_of_time:
            raise OutOfTime

    def __reduce__(self) -> tuple[object, ...]:
        """A worker on another machine has another clock, so it is sent the time that is left."""
        return _restarted, (self.seconds_left, self.max_pivots, self.progress, self.trace)


def _restarted(seconds: float, max_pivots: float, progress: bool, trace: Watcher | None) -> Limits:
    """Unpickle `Limits`, with a deadline by this machine's clock."""
    return Limits(max_pivots=max_pivots, progress=progress, trace=trace).ending_in(seconds)


NO_LIMITS = Limits()
