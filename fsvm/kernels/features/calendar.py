"""The feature that turns a column of dates into elapsed time and the cycles of the calendar."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array
from fsvm._base.errors import BadPoint
from fsvm.kernels.evaluation.measure import Feature, Reads
from fsvm.kernels.features.selection import Columns, as_key, is_key
from fsvm.kernels.features.times import Days, TimeKind, clock_of, day_comes_first, read_days
from fsvm.kernels.features.wild import tame_range
from fsvm.kernels.parameters import Parameter
from fsvm.points.forms import Point, Points, has_fixed_columns
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key, Table

# This is the length of each cycle, in days.
PERIODS = {"day": 1.0, "week": 7.0, "year": 365.2425}
# Data spans a cycle if it covers this share of it. The dates of one year cover a day less than all.
SPANNED = 0.85
# Within a cycle, times that differ by less than this share of it count as the same.
SAME_PHASE = 1e-6


def _are_cycles(cycles: object) -> bool:
    return type(cycles) is tuple and all(cycle in PERIODS for cycle in cycles)


@schema.saved_as(
    "with_calendar",
    key=is_key,
    origin=schema.optional(schema.number),
    unit=schema.optional(schema.number),
    cycles=schema.optional(_are_cycles),
    day_first=schema.optional(bool),
    zone=schema.optional(str),
)
@dataclass(frozen=True, repr=False)
class WithCalendar(Feature):
    """A record with numbers in place of its field `key`. Settings that are None await training."""

    key: Key
    origin: float | None = None
    unit: float | None = None
    cycles: tuple[str, ...] | None = None
    day_first: bool | None = None
    zone: str | None = None

    # It passes the other columns on, so they are read however the kernel inside reads them.
    reads = None

    def __post_init__(self) -> None:
        if self.unit is not None:
            checks.positive("unit", self.unit)

    def __repr__(self) -> str:
        settings = {name: x for name, x in vars(self).items() if name != "key" and x is not None}
        shown = "".join(f", {name}={value!r}" for name, value in settings.items())
        return f"with_calendar({self.key!r}{shown})"

    def all_parameters(self) -> Iterator[Parameter]:
        """Its numbers describe the data, so there is nothing to tune."""
        return iter(())

    def with_values(self, numbers: Iterator[float]) -> "WithCalendar":
        return self

    @property
    def field_names(self) -> list[str]:
        """The names of the fields that it adds."""
        names = [f"elapsed({self.key})"]
        for cycle in self._cycles:
            names += [f"{cycle}_cos({self.key})", f"{cycle}_sin({self.key})"]
        return names

    @property
    def _cycles(self) -> tuple[str, ...]:
        return tuple(PERIODS) if self.cycles is None else self.cycles

    def sources(self, points: Points) -> dict[Key, Key]:
        (column,) = Columns((self.key,)).keys_in(points)
        return dict.fromkeys(self.field_names, column)

    def reads_in(self, key: Key) -> Reads:
        return Reads.TIMES

    @property
    def awaits_training(self) -> bool:
        return self.origin is None or self.unit is None or self.cycles is None

    def fitted(self, points: Points) -> "WithCalendar":
        (column,) = Columns((self.key,)).keys_in(points)
        cells = layout_of(points).as_table(points, [column]).columns[column]
        day_first = day_comes_first(cells) if self.day_first is None else self.day_first
        days = _days_in(cells, column, day_first, self.zone)
        is_tame = days.instants == days.instants.clip(*tame_range(days.instants))
        tame = Days(days.instants[is_tame], days.local[is_tame], days.kind)
        origin, unit = _origin_and_unit(tame.instants)
        return replace(
            self,
            origin=origin if self.origin is None else self.origin,
            unit=unit if self.unit is None else self.unit,
            cycles=_cycles_spanned(tame) if self.cycles is None else self.cycles,
            day_first=day_first,
            zone=days.zone,
        )

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        layout = layout_of(reference)
        (column,) = Columns((self.key,)).keys_in(reference)
        if not has_fixed_columns(reference):
            raise ValueError("with_calendar needs records that all have the same fields")
        if taken := [name for name in self.field_names if name in layout.keys]:
            raise ValueError(f"the points already have a column {taken[0]!r}")

        def with_numbers_for_times(points: Points) -> Table:
            table = layout.whole_table(points)
            cells = table.select([column]).columns[column]
            values = self._field_values(_days_in(cells, column, self.day_first, self.zone))
            others = [key for key in table.columns if key != column]
            return table.select(others).with_columns(
                dict(zip(self.field_names, values, strict=True))
            )

        return with_numbers_for_times

    def _field_values(self, days: Days) -> list[Array]:
        unit = PERIODS["year"] if self.unit is None else self.unit
        values = [(days.instants - (self.origin or 0.0)) / unit]
        for cycle in self._cycles:
            angles = 2 * np.pi * _phases(days.local, PERIODS[cycle])
            values += [np.cos(angles), np.sin(angles)]
        # A missing time lies at the origin, and at the centre of each circle.
        return [np.nan_to_num(column) for column in values]


def _days_in(cells: Array, column: Key, day_first: bool | None, zone: str | None) -> Days:
    """The column's times, or an error that names it."""
    try:
        return read_days(cells, day_first, zone)
    except BadPoint as error:
        raise BadPoint(f"in column {column!r}, {error.template}", error.row) from None
    except ValueError as error:
        raise ValueError(f"in column {column!r}, {error}") from None


def _phases(days: Array, period: float) -> Array:
    """How far through its cycle each time is, from 0 to 1."""
    return np.asarray(np.mod(days, period) / period)


def _origin_and_unit(days: Array) -> tuple[float, float]:
    """The mean and the standard deviation, to few enough digits that they are short to print."""
    if not len(days) or days.min() == days.max():
        return (float(days[0]) if len(days) else 0.0), 1.0
    unit = float(f"{days.std():.3g}")
    decimals = 2 - math.floor(math.log10(unit))
    return round(float(days.mean()), decimals), unit


def _cycles_spanned(days: Days) -> tuple[str, ...]:
    """The cycles that the times go all the way round, and within which they differ.

    Over less than one cycle, elapsed time says all that the cycle could.
    """
    if days.kind is TimeKind.DURATIONS or not len(days.local):
        return ()
    if days.kind is TimeKind.TIMES_OF_DAY:
        return ("day",)
    return tuple(
        cycle
        for cycle, period in PERIODS.items()
        if np.ptp(days.local) >= SPANNED * period
        and np.ptp(_phases(days.local, period)) > SAME_PHASE
    )


def with_calendar(
    column: Key,
    *,
    cycles: Iterable[str] | None = None,
    origin: float | None = None,
    unit: float | None = None,
    day_first: bool | None = None,
    zone: str | None = None,
) -> Callable[[Point], Point]:
    """The feature that replaces a column of dates, times or durations by numbers.

    For a column "when", it gives the field `elapsed(when)`. For each cycle it gives a point on a
    circle, such as `week_cos(when)` and `week_sin(when)`, so that Sunday is next to Monday. Cycles
    follow the clock of the training rows' time zone. A missing time gives 0 in every field.
    Rows from many zones each keep their own clock. A year of two digits lies from 1940 to 2039.

    Training fills in the settings that you leave out, and `model.kernel` shows them. It keeps the
    cycles that the data spans, and gives elapsed time a mean of 0 and a deviation of 1. Outside a
    model, the feature has all three cycles, and counts years from 1970.

    Args:
        column: The column's name or position. It may hold text such as "2024-01-31 09:30".
        cycles: Any of "day", "week" and "year".
        origin: Where elapsed time is 0, in days since 1970 began.
        unit: The number of days in which elapsed time grows by 1.
        day_first: For text such as "01/02/2024", whether the day comes before the month.
        zone: The time zone to which times are taken, such as "Europe/Paris" or "+01:00".

    Returns:
        A feature, for `kernel.on`.

    Raises:
        ValueError: If a cycle is unknown; or, in use, if a cell is no date, time or duration.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> rows = [{"when": f"2024-01-{day:02}"} for day in range(1, 29)]
        >>> weekend = [day % 7 in (6, 0) for day in range(1, 29)]
        >>> model = svc(radial_bias(1.0).on(with_calendar("when")), C=10)(rows, weekend)
        >>> model.kernel
        radial_bias(1.0).on(with_calendar('when', origin=19736.5, unit=8.08, cycles=('week',)))
        >>> model.predict([{"when": "2024-01-31"}, {"when": "2024-02-03"}]).tolist()
        [False, True]
    """
    chosen = (cycles,) if isinstance(cycles, str) else cycles
    names = None if chosen is None else tuple(dict.fromkeys(chosen))
    if names is not None and not _are_cycles(names):
        raise ValueError(f"cycles must be among {list(PERIODS)}, not {list(names)}")
    if zone is not None:
        # An unknown zone is refused now, and not on first use.
        clock_of(zone)
    return WithCalendar(
        key=as_key(column),
        origin=None if origin is None else checks.number("origin", origin),
        unit=None if unit is None else checks.positive("unit", unit),
        cycles=names,
        day_first=None if day_first is None else bool(day_first),
        zone=zone,
    )
