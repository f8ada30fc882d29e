"""The reports of a model's two-class machines, as a few arrays.

300 classes have 44,850 pairs, each with a report. A JSON object for each would take longer to write
than the model takes to train, and would be most of the file.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.schema import expect, integers, saved_as, tuple_of
from fsvm.solver.report import Report, Status


class ReportColumns(NamedTuple):
    """Many reports, field by field. An *ending* is a status with its cause, and few are distinct.

    Attributes:
        statuses: The status of each distinct ending.
        causes: The cause of each distinct ending.
        endings: For each report, the position of its ending in those two.
        pivots: Each report's count of pivots. The remaining arrays are likewise its fields.
    """

    statuses: tuple[str, ...]
    causes: tuple[str, ...]
    endings: Array
    pivots: Array
    kkt_gaps: Array
    objectives: Array
    duality_gaps: Array


def as_columns(given: Iterable[Report]) -> ReportColumns:
    """One or more reports, as they are saved."""
    reports = list(given)
    endings = [(report.status, report.cause) for report in reports]
    position_of = {ending: position for position, ending in enumerate(dict.fromkeys(endings))}
    return ReportColumns(
        statuses=tuple(status for status, _ in position_of),
        causes=tuple(cause for _, cause in position_of),
        endings=_in_fewest_bytes([position_of[ending] for ending in endings]),
        pivots=_in_fewest_bytes([report.pivots for report in reports]),
        kkt_gaps=np.array([report.kkt_gap for report in reports], dtype=float),
        objectives=np.array([report.objective for report in reports], dtype=float),
        duality_gaps=np.array([report.duality_gap for report in reports], dtype=float),
    )


def _in_fewest_bytes(counts: list[int]) -> Array:
    """The counts, in the smallest type of integer that holds them."""
    return np.array(counts, dtype=np.min_scalar_type(max(counts)))


def _are_floats(value: object) -> bool:
    """The test for a flat array of floats. A run that overflowed may report some as not finite."""
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim == 1


def as_reports(columns: ReportColumns) -> tuple[Report, ...]:
    """The reports that were saved as these columns."""
    endings = list(zip(map(Status, columns.statuses), columns.causes, strict=True))
    expect(((columns.endings >= 0) & (columns.endings < len(endings))).all())
    rows = zip(
        [endings[position] for position in columns.endings.tolist()],
        columns.pivots.tolist(),
        columns.kkt_gaps.tolist(),
        columns.objectives.tolist(),
        columns.duality_gaps.tolist(),
        strict=True,
    )
    return tuple(
        Report(status, pivots, kkt_gap, objective, duality_gap, cause)
        for (status, cause), pivots, kkt_gap, objective, duality_gap in rows
    )


saved_as(
    "reports",
    statuses=tuple_of(str),
    causes=tuple_of(str),
    endings=integers,
    pivots=integers,
    kkt_gaps=_are_floats,
    objectives=_are_floats,
    duality_gaps=_are_floats,
)(ReportColumns)
