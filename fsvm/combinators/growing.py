"""Keeping `low_rank` within a time limit, by fits of growing size.

Nyström's method has no model at all until every row has its features, and that alone may take
longer than the limit. So under a limit it first fits a few rows with a few landmarks, and then more
of both. When the time runs out, the largest finished fit is the answer, and its report says so.

Each size is four to eight times the work of the one before, so all the smaller fits together add
about a third to the whole one, at most. They are skipped once the whole fit is sure to have time.
"""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import NamedTuple

from fsvm._base.errors import NoSolution
from fsvm.models.machine import Machine
from fsvm.models.model import Model, report_of
from fsvm.models.multiclass import Multiclass
from fsvm.models.parts import Fused
from fsvm.solver.limits import Limits, OutOfTime
from fsvm.solver.report import Report, Status

# A fit of fewer rows, or with fewer landmarks, would be of little use as a model.
LEAST_ROWS = 50
LEAST_RANK = 10

# With more rows than this for each landmark, a model misses rows less than it misses landmarks.
ROWS_PER_LANDMARK = 32

# The whole fit is begun at once if the time that is left is this many times its estimate.
SAFETY_FACTOR = 2

# An unfinished fit is as good as finished if its duality gap is within this share of its objective.
NEARLY_SOLVED = 0.05

# From this rank on, the landmarks' eigenvectors take a second or more, and cannot be stopped.
SLOW_RANK = 2000


class Size(NamedTuple):
    """How many rows a fit is trained on, and how many of those are landmarks."""

    rows: int
    rank: int

    @property
    def work(self) -> int:
        """The multiplications that give the features, to which a fit's time is proportional."""
        return self.rows * self.rank**2


def growing_sizes(whole: Size, least_rows: int) -> list[Size]:
    """The sizes to try, from the smallest to `whole`. Only `whole` may be below `least_rows`."""
    sizes = [whole]
    while True:
        rows, rank = sizes[-1]
        if rows > ROWS_PER_LANDMARK * rank:
            smaller = Size(rows // 4, rank)
        else:
            smaller = Size(rows // 2, max(rank // 2, min(rank, LEAST_RANK)))
        if smaller.rows < max(least_rows, LEAST_ROWS):
            return sizes[::-1]
        sizes.append(smaller)


def largest_fit(
    fit: Callable[[Size, bool], Model], sizes: list[Size], limits: Limits
) -> tuple[Model, Size]:
    """The model of the largest size for which there is time, and that size.

    `fit(size, may_give_up)` trains one model. It may raise `OutOfTime` only if `may_give_up`, which
    is true once there is a smaller model to fall back on.
    """
    whole = sizes[-1]
    best: tuple[Model, Size] | None = None
    status = Status.TIME_LIMIT
    seconds = 0.0
    has_time_for_whole = False
    for size in sizes:
        if has_time_for_whole and size != whole:
            continue
        seconds_before = limits.seconds_left
        # A slow start is not made with less time than the smaller fit took.
        needed = seconds if size.rank >= SLOW_RANK else 0
        if best is not None and seconds_before <= needed:
            break
        try:
            model = fit(size, best is not None)
        except OutOfTime:
            break
        except NoSolution:
            # A sample may have no solution though the whole has one, as with a large ν.
            if size == whole:
                raise
            continue
        except KeyboardInterrupt:
            if best is None:
                raise
            status = Status.INTERRUPTED
            break
        report = report_of(model)
        assert report is not None, "a task's model has a report"
        if best is None or _is_usable(report):
            best = model, size
        if report.status in (Status.TIME_LIMIT, Status.INTERRUPTED):
            status = report.status
            break
        seconds = seconds_before - limits.seconds_left
        estimate = seconds * whole.work / size.work
        has_time_for_whole = SAFETY_FACTOR * estimate < limits.seconds_left

    assert best is not None, "the first fit never gives up"
    model, size = best
    if size == whole:
        return best
    cause = (
        f"low_rank got only as far as {size.rank} of {whole.rank} landmarks"
        f" and {size.rows} of {whole.rows} rows"
    )
    return _as_unfinished(model, status, cause), size


def _is_usable(report: Report) -> bool:
    """Whether a fit got far enough to be preferred to a smaller one that finished."""
    if report.status not in (Status.TIME_LIMIT, Status.INTERRUPTED):
        return True
    return report.duality_gap <= NEARLY_SOLVED * abs(report.objective)


def _as_unfinished(model: Model, status: Status, cause: str) -> Model:
    """The model of a smaller fit, reported as an unfinished answer to the whole one.

    Its gaps on the whole problem were never measured, so they are given as infinite.
    """

    def unfinished(report: Report) -> Report:
        return replace(report, status=status, cause=cause, kkt_gap=inf, duality_gap=inf)

    if isinstance(model, Machine):
        assert model.report is not None, "a task's model has a report"
        return replace(model, report=unfinished(model.report))
    # A bare task's parts are always fused.
    assert isinstance(model, Multiclass) and isinstance(model.parts, Fused)
    reports = tuple(unfinished(report) for report in model.parts.reports if report is not None)
    return replace(model, parts=replace(model.parts, reports=reports))
