"""A kernel for a table, built from the kinds of its columns, that tuning can start from.

It is a sum of four parts. Each suits another kind of target, and tuning weighs them.

    smooth     a Matérn 3/2 on the standardised columns, for columns that act together
    rough      a Matérn 1/2 on their ramps, for steps and for narrow ranges that matter
    additive   a dot product of those ramps, which is a curve for each column
    linear     a dot product of the columns, which are clipped some way beyond their range

A column's *ramps* each rise by 1 between two of its quantiles (kernels/features/ramps.py). The
first three parts have a *factor* for each column, and see a category through its indicators. A very
wide category, a text and a vector each get a summand of their own.
"""

from dataclasses import replace
from functools import reduce

import numpy as np

from fsvm._base.arrays import Array
from fsvm.auto.roles import Roles
from fsvm.kernels.categories import overlap
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.features.ngrams import Ngrams, ngrams
from fsvm.kernels.features.ramps import ramps, ramps_name, with_ramps
from fsvm.kernels.features.ranks import WithRanks, rank_name
from fsvm.kernels.features.scaling import scaled
from fsvm.kernels.features.selection import Columns
from fsvm.kernels.features.words import is_unspaced
from fsvm.kernels.inspection import median_sigma
from fsvm.kernels.kernel import Kernel, On, Prefixed, Scale
from fsvm.kernels.vector import cosine, dot, matern, radial_bias
from fsvm.points.cells import as_floats
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points, holds_strings, leaves_out_zeros
from fsvm.points.table import Key
from fsvm.svm.tasks.classification import SVC
from fsvm.svm.tasks.regression import SVR
from fsvm.tables.kinds import Kind, kinds_of, present_cells
from fsvm.tuning.expression import subkernels_of
from fsvm.tuning.parameters import ParameterSpace, parameter_space

# These are the first factors on the summands. Together they are near the targets' variance of 1.
FIRST_SHARES = {"smooth": 0.3, "rough": 0.3, "additive": 0.1, "linear": 0.1}
WIDE_CATEGORY_SHARE = 0.1
# Later rows lie far outside a serial number's range, so tuning must be convinced to use it.
SERIAL_FACTOR = 0.05

# A column has a ramp for each of this many rows, between these numbers of ramps.
ROWS_PER_RAMP = 600
USUAL_RAMPS = 8
MOST_RAMPS = 24
# A wide table has fewer, so that it has about this many in all, but still two for each column.
MOST_RAMPS_IN_ALL = 1000
FEWEST_RAMPS = 2
# The linear part follows a trend for this share of a column's range beyond each end. Without a
# limit, one wild cell in a later row could send its prediction anywhere.
REACH = 0.25
# Knots and factors are rounded to this many digits, so that the kernel is shorter to print.
DIGITS = 3


def kernel_for(roles: Roles, points: Points) -> Kernel:
    """The first kernel for these points, which must be filled and standardised."""
    amounts = amounts_of(roles, points)
    categories = roles.categories + roles.flags
    summands = _joint_summands(amounts, categories, roles.serials) if amounts or categories else []
    summands += own_summands(roles, points)
    return on_derived_columns(sum(summands[1:], summands[0]), roles)


def reading_kernel(roles: Roles) -> Kernel:
    """A kernel that reads every column as the first kernel will.

    Filling and standardising go by what a kernel reads, and must be done before knots are chosen.
    """
    others = [*roles.categories, *roles.flags, *roles.wide_categories, *roles.texts, *roles.vectors]
    amounts = _amount_keys(roles)
    summands = [overlap.on(Columns((key,))) for key in others]
    if amounts:
        summands.append(dot.on(scaled(dict.fromkeys(amounts, 1.0))))
    return on_derived_columns(sum(summands[1:], summands[0]), roles)


def _deriving_features(roles: Roles) -> list[Feature]:
    """The features that add columns of numbers, for ordered categories and for times."""
    levels = tuple(map(tuple, roles.orders.values()))
    ranks = [WithRanks(tuple(roles.orders), levels)] if roles.orders else []
    return [*roles.calendars, *ranks]


def on_derived_columns(kernel: Kernel, roles: Roles) -> Kernel:
    """The kernel, on points to which ranks and calendars have added their columns."""
    return reduce(On, _deriving_features(roles), kernel)


def with_derived_columns(points: Points, roles: Roles) -> Points:
    """The points with those columns."""
    for feature in _deriving_features(roles):
        points = feature.encoder(points)(points)
    return points


def amounts_of(roles: Roles, points: Points) -> dict[Key, Array]:
    """The values in each column of numbers, whether it is the caller's or a derived one."""
    cells = columns_of(with_derived_columns(points, roles))
    return {key: as_floats(cells[key]) for key in _amount_keys(roles)}


def _amount_keys(roles: Roles) -> list[Key]:
    keys = [*roles.amounts, *map(rank_name, roles.orders)]
    for calendar in roles.calendars:
        keys += calendar.field_names
    return keys


def own_summands(roles: Roles, points: Points) -> list[Kernel]:
    """A summand for each very wide category, each text and each vector."""
    cells = columns_of(points)
    summands = [WIDE_CATEGORY_SHARE * overlap.on(Columns((key,))) for key in roles.wide_categories]
    summands += [1.0 * _text_kernel(cells[key]).on(Columns((key,))) for key in roles.texts]
    summands += [1.0 * _vector_kernel(cells[key]).on(Columns((key,))) for key in roles.vectors]
    return summands


def _joint_summands(
    amounts: dict[Key, Array], categories: list[Key], serials: list[Key]
) -> list[Kernel]:
    """The four parts, or those of them that these columns allow."""
    # With this factor on every column, a typical distance is near 1 however many there are.
    unit = (len(amounts) + len(categories)) ** -0.5
    units = {key: SERIAL_FACTOR * unit if key in serials else unit for key in amounts}
    category_units = dict.fromkeys(categories, unit)

    def part(name: str, kernel: Kernel, factors: dict[Key, float]) -> Kernel:
        feature = scaled(_all_rounded(factors), categories=_all_rounded(category_units))
        return (FIRST_SHARES[name] * kernel.on(feature)).named(name)

    summands = [part("smooth", matern(1.0, nu=1.5), units)]
    knots = _knots_of(amounts, taken={*amounts, *categories})
    if not knots and not categories:
        return summands
    # Together, a column's ramps then vary as much as a standardised column does.
    ramp_units: dict[Key, float] = {
        ramps_name(key): units[key] / ramps(amounts[key], corners).var(axis=0).sum() ** 0.5
        for key, corners in knots.items()
    }
    rough = part("rough", matern(1.0, nu=0.5), ramp_units)
    additive = part("additive", dot, ramp_units)
    if not knots:
        return [*summands, rough, additive]
    linear = _linear_summand({key: amounts[key] for key in knots}, units)
    return [*summands, (rough + additive).on(with_ramps(knots)), linear]


def _knots_of(amounts: dict[Key, Array], taken: set[Key]) -> dict[Key, list[float]]:
    """Evenly spaced quantiles of each column that varies, unless its ramps' name is taken."""
    knots = {}
    for key, values in amounts.items():
        count = _ramp_count(len(values), len(amounts))
        distinct, repeats = np.unique(values, return_counts=True)
        # A value that fills most rows, such as 0, must leave some quantiles to the others.
        other_rows = len(values) - repeats.max()
        capped = np.repeat(distinct, repeats.clip(max=other_rows // count + 1))
        quantiles = np.quantile(capped, np.linspace(0, 1, count + 1), method="nearest")
        corners = np.unique(quantiles.round(DIGITS))
        if len(corners) > 1 and ramps_name(key) not in taken:
            taken = taken | {ramps_name(key)}
            knots[key] = corners.tolist()
    return knots


def _ramp_count(row_count: int, column_count: int) -> int:
    for_the_rows = min(max(row_count // ROWS_PER_RAMP, USUAL_RAMPS), MOST_RAMPS)
    for_the_columns = max(MOST_RAMPS_IN_ALL // column_count, FEWEST_RAMPS)
    return min(for_the_rows, for_the_columns)


def _linear_summand(amounts: dict[Key, Array], units: dict[Key, float]) -> Kernel:
    """A column that is clipped to a range is a single ramp across that range, times its width."""
    ends = {}
    factors: dict[Key, float] = {}
    for key, values in amounts.items():
        beyond = REACH * np.ptp(values)
        low = round(float(values.min() - beyond), DIGITS)
        high = round(float(values.max() + beyond), DIGITS)
        ends[key] = [low, high]
        factors[ramps_name(key)] = rounded(units[key] * (high - low))
    summand = FIRST_SHARES["linear"] * dot.on(scaled(factors))
    return summand.named("linear").on(with_ramps(ends))


def _all_rounded(factors: dict[Key, float]) -> dict[Key, float]:
    return {key: rounded(factor) for key, factor in factors.items()}


def rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}")


def space_of(task: SVC | SVR) -> ParameterSpace:
    """The parameters of a task on the first kernel, of which only some are free."""
    space = parameter_space(task)
    are_tuned = np.array([_is_tuned(parameter.name) for parameter in space.parameters])
    return replace(space, is_free=space.is_free & are_tuned)


def _is_tuned(name: str) -> bool:
    """Whether tuning should change the parameter of this name.

    A width would only repeat its columns' factors. The linear part treats all columns alike, as
    ridge regression does, since that is what finds a small difference between many of them.
    """
    is_width = name in ("smooth_length_scale", "rough_length_scale")
    return not is_width and not name.startswith("linear_factor_")


def summand_factor_names() -> list[str]:
    """The names of the parameters that weigh the four parts."""
    return [f"{name}_scale" for name in FIRST_SHARES]


def linear_part(kernel: Kernel) -> tuple[Kernel, int] | None:
    """The linear part as a kernel on the same points, and the place of its factor, if any."""
    for subkernel in subkernels_of(kernel):
        if isinstance(subkernel.kernel, Prefixed) and subkernel.kernel.name == "linear":
            return subkernel.alone, subkernel.places.start
    return None


def is_text_summand(kernel: Kernel) -> bool:
    """Whether this is one of the summands that `own_summands` makes for a text."""
    match kernel:
        case Scale(kernel=On(kernel=On(feature=Ngrams()), feature=Columns())):
            return True
    return False


def _text_kernel(cells: Array) -> Kernel:
    """A bag of words. In a script without spaces a token is one letter, so pairs count too."""
    has_no_spaces = any(is_unspaced(str(cell)) for cell in present_cells(cells))
    return cosine.on(ngrams(1, 2 if has_no_spaces else 1))


def _vector_kernel(cells: Array) -> Kernel:
    vectors = np.array(cells.tolist(), float)
    width = median_sigma(vectors) if np.ptp(vectors, axis=0).any() else 1.0
    return radial_bias(rounded(width))


def kernel_for_whole(points: Points) -> Kernel | None:
    """The kernel for points that are no table: sparse rows, bags or sentences."""
    if leaves_out_zeros(points):
        return cosine
    if holds_strings(points) and list(kinds_of(points).values()) == [Kind.TEXT]:
        return cosine.on(ngrams(1, 2))
    return None
