"""Keeping a fit within a time limit, by fits of growing size.

Some fits have no model at all until late: `low_rank` must first give every row its features, a slow
kernel must fill its matrix, and a large linear fit must finish its first step. That alone may take
longer than the limit. So under a limit they first fit a small random sample of the rows, and then
larger ones. When the time runs out, the largest finished fit is the answer, and its report says so.

Each fit is about four times the work of the one before, so all the smaller fits together add about
a third to the whole one. They are skipped once the whole fit is sure to have time.
"""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import NoSolution
from fsvm.solver.limits import Limits, OutOfTime
from fsvm.solver.report import STOPPED_BY_USER, Report
from fsvm.svm.data import Data
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused
from fsvm.svm.model import Model, report_of
from fsvm.svm.sampling import sampling_order

# A sample has this many rows of each class, if there are so many, so that each can be learned.
LEAST_ROWS_PER_CLASS = 3

# An exact fit to fewer rows would be of little use as a model.
LEAST_SAMPLE = 20

# Each sample on offer has this share of the rows of the next. They are close together so that the
# last one can be chosen to suit the time that is left.
SAMPLE_RATIO = 0.8

# A fit is at most this many times the work of the one before, if any such size is on offer.
MOST_GROWTH = 4

# The whole fit is begun at once if the time that is left is this many times its estimate.
SAFETY_FACTOR = 2

# An unfinished fit is as good as finished if its duality gap is within this share of its objective.
NEARLY_SOLVED = 0.05


class Size(NamedTuple):
    """The size of one fit.

    Attributes:
        rows: How many rows it is trained on.
        work: A number to which its time is roughly proportional.
        landmarks: For `low_rank`, how many of the rows are landmarks.
        stops_promptly: Whether it can be given up at any time. If not, it is begun only when it is
            expected to finish.
    """

    rows: int
    work: int
    landmarks: int = 0
    stops_promptly: bool = False


def rows_to_sample(
    data: Data, has_classes: bool, seed: int, first_of_each: int = LEAST_ROWS_PER_CLASS
) -> Array:
    """The rows that count, in a random order but for a few of each class, which come first."""
    rows = data.counted_rows
    codes = data.classes()[1][rows] if has_classes else np.zeros(len(rows), int)
    return np.asarray(rows[sampling_order(codes, seed, first_of_each)])


def sample_sizes(row_count: int, power: int) -> list[Size]:
    """The sizes of exact fits, up to `row_count`, if their time grows as this power of the rows."""
    counts = [row_count]
    while (smaller := int(counts[-1] * SAMPLE_RATIO)) >= LEAST_SAMPLE:
        counts.append(smaller)
    return [Size(rows, work=rows**power) for rows in reversed(counts)]


def largest_fit(
    fit: Callable[[Size, bool], Model], sizes: list[Size], limits: Limits
) -> tuple[Model, Size]:
    """The model of the largest size for which there is time, and that size.

    `sizes` rise to that of the whole fit. `fit(size, may_give_up)` trains one model. It may raise
    `OutOfTime` only if `may_give_up`, which is true once there is a smaller model to fall back on.
    """
    whole = sizes[-1]
    best: tuple[Model, Size] | None = None
    size: Size | None = sizes[0]
    while size is not None:
        seconds_before = limits.seconds_left
        try:
            model = fit(size, best is not None)
        except OutOfTime:
            break
        except NoSolution:
            # A sample may have no solution though the whole has one, as with a large ν.
            if size == whole:
                raise
            if best is not None and limits.is_out_of_time:
                break
            size = sizes[sizes.index(size) + 1]
            continue
        report = report_of(model)
        assert report is not None, "a task's model has a report"
        if best is None or _is_usable(report):
            best = model, size
        if report.status in STOPPED_BY_USER:
            break
        seconds_left = limits.seconds_left
        size = _next_size(sizes, size, seconds_before - seconds_left, seconds_left)

    assert best is not None, "the first fit never gives up"
    model, size = best
    if size == whole:
        return best
    cause = f"it had fitted only {size.rows} of {whole.rows} rows"
    if size.landmarks:
        cause = f"{cause}, with {size.landmarks} of {whole.landmarks} landmarks"

    def unfinished(report: Report) -> Report:
        # Its gaps on the whole problem were never measured, so they are given as infinite.
        status = limits.early_status
        return replace(report, status=status, cause=cause, kkt_gap=inf, duality_gap=inf)

    return with_reports(model, unfinished), size


def _next_size(sizes: list[Size], last: Size, seconds: float, seconds_left: float) -> Size | None:
    """The size to try after `last`, which took `seconds`. It is None if there is time for none."""
    larger = sizes[sizes.index(last) + 1 :]
    if not larger or seconds_left <= 0:
        return None

    def estimate(size: Size) -> float:
        return seconds * size.work / last.work

    whole = larger[-1]
    if SAFETY_FACTOR * estimate(whole) < seconds_left:
        return whole
    near = [size for size in larger if size.work <= MOST_GROWTH * last.work] or larger[:1]
    in_time = [size for size in near if size.stops_promptly or estimate(size) < seconds_left]
    return in_time[-1] if in_time else None


def _is_usable(report: Report) -> bool:
    """Whether a fit got far enough to be preferred to a smaller one that finished."""
    if report.status not in STOPPED_BY_USER:
        return True
    return report.duality_gap <= NEARLY_SOLVED * abs(report.objective)


def fused_parts(model: Model) -> Fused:
    """The parts of a bare task's model of many classes, which are always fused."""
    assert isinstance(model, Multiclass) and isinstance(model.parts, Fused)
    return model.parts


def with_fields(model: Model, **changes: Any) -> Model:
    """A task's model, with these fields changed in its one machine, or in its fused parts."""
    if isinstance(model, Multiclass):
        return replace(model, parts=replace(fused_parts(model), **changes))
    assert isinstance(model, Machine)
    return replace(model, **changes)


def with_reports(model: Model, change: Callable[[Report], Report]) -> Model:
    """A task's model, with this change made to the report of each of its two-class machines."""
    if isinstance(model, Machine):
        return replace(model, report=change(model.report))
    reports = tuple(change(report) for report in fused_parts(model).reports if report is not None)
    return with_fields(model, reports=reports)


def renumbered(model: Model, rows: Array) -> Model:
    """A task's model of the sample `rows`, whose `support` counts the rows of the whole data."""
    assert isinstance(model, Machine | Multiclass)
    return with_fields(model, support=rows[model.support])
