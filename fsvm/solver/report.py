"""How a run ended: its status, its distance from the optimum, and advice if it fell short."""

from collections.abc import Iterable, Iterator
from dataclasses import Field, dataclass, fields
from enum import StrEnum
from math import inf

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.solver.optimality import decision_unit, duality_gap, kkt_gap, objective
from fsvm.solver.problem import Problem, Provisional, State

# A point this many times the typical length is an outlier: its kernel values swamp six digits of
# the others'.
OUTLYING = 1e3
# The rounding of a kernel value this large, summed over many points, nears the usual tolerance.
HUGE = 1e9


@schema.pickled_as("status")
class Status(StrEnum):
    """Why a run ended. `ADVICE` says what each means."""

    CONVERGED = "converged"
    DEPTH = "depth"
    TIME_LIMIT = "time_limit"
    INTERRUPTED = "interrupted"
    ROUNDING = "rounding"
    ILL_CONDITIONED = "ill_conditioned"
    STALLED = "stalled"
    STOPPED = "stopped"

    # A status is shown as the plain string that it equals.
    __repr__ = str.__repr__

    def __reduce_ex__(self, protocol: object) -> schema.Reduction:
        return schema.pickled("status", value=self.value)


# These are the ways in which floating point, and not a limit of the user's, can end a run.
NUMERICAL = Status.ROUNDING, Status.ILL_CONDITIONED, Status.STALLED
# These are the ways in which the user's clock or keyboard can end a run.
STOPPED_BY_USER = Status.TIME_LIMIT, Status.INTERRUPTED
# These are the ways in which a run can be ended while it is still making progress.
CUT_SHORT = *STOPPED_BY_USER, Status.DEPTH
ADVICE = {
    Status.CONVERGED: "the KKT conditions hold within the tolerance",
    Status.DEPTH: "it used all the steps that depth (or t_max) allows; raise that limit",
    Status.TIME_LIMIT: "it reached its time limit; raise that, or pass the model as start=",
    Status.INTERRUPTED: "it was interrupted; pass the model as start= to go on",
    Status.ROUNDING: "rounding was the limit; raise the tolerance, scale the features, or lower C",
    Status.ILL_CONDITIONED: "the weights outgrew floating point; scale the features, or lower C",
    Status.STALLED: "it was making too little progress; scale the features, or lower C",
    Status.STOPPED: "the run ended before the optimum",
}


@schema.saved_as(
    "report", status=str, pivots=int, kkt_gap=float, objective=float, duality_gap=float, cause=str
)
@dataclass(frozen=True)
class Report:
    """How training ended.

    Attributes:
        status: Why it ended.
        pivots: How many steps of SMO it took.
        kkt_gap: The largest violation of the KKT conditions by any pair of points.
        objective: The dual objective, as maximised.
        duality_gap: The primal objective minus the dual.
        cause: What in the data defeated floating point, if that is plain to see. For a large,
            slow or low-rank fit that was stopped, how far it had got.

    A fit that is stopped before it has measured its gaps on all the points gives infinity. With
    many classes, the status and the KKT gap are the worst of the parts', and the rest are sums.
    With `C=inf`, the duality gap is that of the soft margin whose C is the largest weight.

    The KKT gap is in the units of the decision. In regression and `one_class`, the tolerance on it
    shrinks with tiny outputs, and grows with targets that spread over millions.
    """

    status: Status
    pivots: int
    kkt_gap: float
    objective: float
    duality_gap: float
    cause: str = ""

    def __post_init__(self) -> None:
        # A caller, or a saved file, may give the status as a plain string.
        if type(self.status) is not Status:
            object.__setattr__(self, "status", Status(self.status))

    @property
    def converged(self) -> bool:
        """Whether a float64 check found the KKT gap, plus its rounding, within the tolerance."""
        return self.status == Status.CONVERGED

    @property
    def is_resumable(self) -> bool:
        """Whether the run was stopped in a state from which `start=` goes straight on."""
        return self.status in STOPPED_BY_USER and not self.cause

    @property
    def advice(self) -> str:
        """Why training ended, and what to do about it."""
        advice = ADVICE[self.status]
        if not self.cause:
            return advice
        if self.status in NUMERICAL:
            return f"{self.cause}, so {advice}"
        if self.status == Status.TIME_LIMIT:
            return f"the time limit came when {self.cause}; raise it for a better model"
        if self.status == Status.INTERRUPTED:
            return f"it was interrupted when {self.cause}"
        return f"{self.cause} when {advice}"


@dataclass(frozen=True, eq=False)
class Reports:
    """Many reports, which are read like a tuple. A `Report` is made only when it is asked for.

    300 classes have 44,850 pairs, and making an object for each would slow their fit.

    Attributes:
        columns: For each field of a `Report`, by name and in order, an array of its values.
    """

    columns: dict[str, Array]

    def __len__(self) -> int:
        return len(self.columns["status"])

    def __getitem__(self, position: int) -> Report:
        return Report(*(column.item(position) for column in self.columns.values()))

    def __iter__(self) -> Iterator[Report]:
        return map(Report, *(column.tolist() for column in self.columns.values()))

    def __reduce__(self) -> schema.Reduction:
        # A pickle must not depend on the place of this class.
        return tuple, (list(self),)


def in_columns(reports: Iterable[Report | None]) -> Reports:
    """The reports that are not None, as a `Reports`."""
    if isinstance(reports, Reports):
        return reports
    known = [each for each in reports if each is not None]

    def column(field: Field[object]) -> Array:
        dtype = field.type if field.type in (int, float) else object
        return np.array([getattr(each, field.name) for each in known], dtype)

    return Reports({field.name: column(field) for field in fields(Report)})


def report(problem: Problem, state: State, status: Status) -> Report:
    """The report on a state, in the units of the final model."""
    # ν-SVC's coefficients will be divided by its margin, and objectives are quadratic in them.
    margin = decision_unit(problem, state)
    scale = margin if margin != 0 else 1.0
    if isinstance(state, Provisional):
        seen = f"it had taken in {state.share_seen:.1%} of the rows" if state.share_seen < 1 else ""
        return Report(status, state.pivots, inf, state.objective / scale / scale, inf, cause=seen)
    return Report(
        status=status,
        pivots=state.pivots,
        kkt_gap=kkt_gap(problem, state) / scale,
        objective=objective(problem, state) / scale / scale,
        duality_gap=duality_gap(problem, state) / scale / scale,
    )


def combined_report(reports: Iterable[Report | None]) -> Report | None:
    """One report for many binary subproblems: the worst status and KKT gap, and sums of the rest.

    A user's own model may have no report. If none of them has one, there is no summary.
    """
    known = in_columns(reports).columns
    if not len(known["status"]):
        return None
    is_unconverged = known["status"] != Status.CONVERGED
    # An interruption outranks every other ending, since whoever pressed Ctrl-C needs no warning.
    is_interrupted = known["status"] == Status.INTERRUPTED
    worst = (is_interrupted if is_interrupted.any() else is_unconverged).argmax()
    return Report(
        status=known["status"][worst],
        pivots=int(known["pivots"].sum()),
        kkt_gap=float(known["kkt_gap"].max()),
        objective=float(known["objective"].sum()),
        duality_gap=float(known["duality_gap"].sum()),
        cause=known["cause"][worst],
    )


def outlier_description(diagonal: Array, rows: Array | None) -> str:
    """A description of the point that is far longer than the rest, or "" if there is none.

    `diagonal` holds k(x, x) for each point, and `rows` the numbers by which the user knows them.
    """
    radii = np.sqrt(np.abs(diagonal))
    longest = int(radii.argmax())
    typical = float(np.median(radii))
    if not (typical > 0 and radii[longest] > OUTLYING * typical):
        return ""
    row = longest if rows is None else rows[longest]
    return f"row {row} is an outlier, {radii[longest] / typical:.2g} times as long as most points"


def numerical_cause(diagonal: Array, rows: Array | None) -> str:
    """What about these points is hard for floating point, or "", for a report's `cause`."""
    if description := outlier_description(diagonal, rows):
        return description
    largest = float(np.abs(diagonal).max())
    return f"kernel values reach {largest:.1g}" if largest > HUGE else ""
