"""A kernel for a table, built from the kinds of its columns, that tuning can start from."""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.categories import hamming, overlap
from fsvm.kernels.features.ngrams import ngrams
from fsvm.kernels.features.ranks import rank_name, with_ranks
from fsvm.kernels.features.scaling import scaled
from fsvm.kernels.features.selection import Columns
from fsvm.kernels.inspection import median_sigma
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.vector import cosine, laplacian, matern, radial_bias
from fsvm.points.cells import as_floats
from fsvm.points.forms import Points
from fsvm.points.kinds import Kind, columns_of, kinds_of, present_cells
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key
from fsvm.points.words import is_unspaced
from fsvm.tuning.roles import Roles

# A column whose third standardised moment is this large gets its ranks too.
SKEWED = 1.0
QUANTILES = 9
# With this factor, two levels of a category are as far apart as one deviation of an amount.
CATEGORY_FACTOR = 0.7
# These are the first factors on the Matérn summand, and on the summand of a very wide category.
ROUGH_SHARE = 0.3
WIDE_CATEGORY_SHARE = 0.3
# Divided by the number of columns, this is the first gamma of the summand with equal scales.
EQUAL_SCALES_RATE = 4.0
# With more columns, that summand is nearly constant, and slow.
MOST_EQUALLY_SCALED = 128
# Later rows lie far outside a serial number's range, so tuning must be convinced to use it.
SERIAL_FACTOR = 0.05


def quantiles_of(points: Points, amounts: list[Key]) -> dict[Key, list[float]]:
    """Evenly spaced quantiles of the skewed columns. The points must be standardised."""
    cells = columns_of(points)
    quantiles = {}
    taken = set(cells) | {rank_name(key) for key in cells if key not in amounts}
    for key in amounts:
        if rank_name(key) in taken:
            continue
        taken.add(rank_name(key))
        values, counts = np.unique(as_floats(cells[key]), return_counts=True)
        skewness = np.average(values**3, weights=counts)
        if abs(skewness) < SKEWED:
            continue
        # A value that fills most rows, such as 0, must leave some quantiles to the others.
        capped = np.repeat(values, counts.clip(max=counts.sum() // QUANTILES + 1))
        chosen = np.quantile(capped, np.linspace(0, 1, QUANTILES), method="nearest")
        distinct = np.unique(chosen.round(3))
        # The ranks of two values would only repeat the column.
        if len(distinct) > 2:
            quantiles[key] = distinct.tolist()
    return quantiles


def kernel_for(roles: Roles, points: Points, quantiles: dict[Key, list[float]]) -> Kernel:
    """The sum of a kernel with a scale for each column, one with equal scales, and some others.

    Wide categories, texts and vectors each get a summand of their own.
    """
    cells = columns_of(points)
    summands = _joint_summands(roles, quantiles)
    summands += [WIDE_CATEGORY_SHARE * overlap.on(_columns(key)) for key in roles.wide_categories]
    summands += [_text_kernel(cells[key]).on(_columns(key)) for key in roles.texts]
    summands += [_vector_kernel(cells[key]).on(_columns(key)) for key in roles.vectors]
    kernel = sum(summands[1:], summands[0])
    if quantiles or roles.orders:
        kernel = kernel.on(with_ranks({**quantiles, **roles.orders}))
    for calendar in roles.calendars:
        kernel = kernel.on(calendar)
    return kernel


def _joint_summands(roles: Roles, quantiles: dict[Key, list[float]]) -> list[Kernel]:
    """The summands that see the amounts and the categories together, and so how they interact."""
    derived: list[Key] = [rank_name(key) for key in roles.orders]
    for calendar in roles.calendars:
        derived += calendar.field_names
    categories = roles.categories + roles.flags
    every_amount = [*roles.amounts, *map(rank_name, quantiles), *derived]
    if not every_amount and not categories:
        return []
    summands = [_each_scaled(every_amount, categories, roles.serials)]
    amounts = (key for key in roles.amounts if key not in roles.serials)
    amounts_or_ranks = [rank_name(key) if key in quantiles else key for key in amounts] + derived
    if 0 < len(amounts_or_ranks) + len(categories) <= MOST_EQUALLY_SCALED:
        summands.append(_equally_scaled(amounts_or_ranks, categories))
    return summands


def _text_kernel(cells: Array) -> Kernel:
    """A bag of words. In a script without spaces a token is one letter, so pairs count too."""
    has_no_spaces = any(is_unspaced(str(cell)) for cell in present_cells(cells))
    return cosine.on(ngrams(1, 2 if has_no_spaces else 1))


def _vector_kernel(cells: Array) -> Kernel:
    vectors = np.array(cells.tolist(), float)
    width = median_sigma(vectors) if np.ptp(vectors, axis=0).any() else 1.0
    return 1.0 * radial_bias(_rounded(width))


def _each_scaled(amounts: list[Key], categories: list[Key], serials: list[Key]) -> Kernel:
    """A smooth kernel plus a rough one. Tuning weighs them, and finds the columns that matter."""
    # With this factor on every column, a typical distance is near 1 however many there are.
    factor = (len(amounts) + len(categories)) ** -0.5
    amount_factors = dict.fromkeys(amounts, _rounded(factor))
    amount_factors |= dict.fromkeys(serials, _rounded(SERIAL_FACTOR * factor))
    category_factors = dict.fromkeys(categories, _rounded(CATEGORY_FACTOR * factor))
    smooth_and_rough = radial_bias(1.0) + ROUGH_SHARE * matern(1.0, nu=0.5)
    return smooth_and_rough.on(scaled(amount_factors, categories=category_factors))


def _equally_scaled(amounts: list[Key], categories: list[Key]) -> Kernel:
    """exp(−rate·(Σ|xᵢ − yᵢ| over the amounts + the number of categories that differ)).

    Every column counts equally. With so few parameters to tune, it holds up on noisy tables.
    """
    rate = EQUAL_SCALES_RATE / (len(amounts) + len(categories))
    factors = []
    if amounts:
        factors.append(laplacian(_rounded(rate)).on(_columns(*amounts)))
    if len(categories) > 1:
        # hamming(width) is exp(−mismatches / width).
        factors.append(hamming(_rounded(1 / rate)).on(_columns(*categories)))
    elif categories:
        # Given one column, hamming would compare its letters. overlap is 1 for equal levels and 0
        # for others, so this is exp(rate) or 1, which is the same but for a constant factor.
        factors.append((_rounded(np.expm1(rate)) * overlap + 1.0).on(_columns(*categories)))
    # The factor 1.0 is a parameter, by which tuning can weigh this summand.
    kernel = 1.0 * factors[0]
    return kernel * factors[1] if len(factors) > 1 else kernel


def kernel_for_whole(points: Points) -> Kernel | None:
    """The kernel for points that are no table: sparse rows, bags or sentences."""
    layout = layout_of(points)
    if layout.leaves_out_zeros:
        return cosine
    if layout.holds_strings and list(kinds_of(points).values()) == [Kind.TEXT]:
        return cosine.on(ngrams(1, 2))
    return None


def _columns(*keys: Key) -> Columns:
    return Columns(keys)


def _rounded(value: float) -> float:
    """The value to three digits, so that the kernel is short to print."""
    return float(f"{value:.3g}")
