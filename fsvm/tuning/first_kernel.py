"""What each column of a table holds, and a kernel for it that tuning can start from."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from fsvm._base.arrays import Array, is_sparse
from fsvm._base.errors import warn
from fsvm.kernels.categories import hamming, overlap
from fsvm.kernels.features.ngrams import ngrams
from fsvm.kernels.features.ranks import rank_name, with_ranks
from fsvm.kernels.features.scaling import scaled
from fsvm.kernels.features.selection import columns
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.vector import cosine, laplacian, matern, radial_bias
from fsvm.points.forms import Bags, Points
from fsvm.points.matching import as_grid
from fsvm.points.missing import is_missing
from fsvm.points.table import Table, as_floats, holds_numbers, is_number

MOST_LEVELS = 100  # of a category that gets an indicator for each
WORDS = 3  # on average, from which a column of many different strings counts as sentences
SKEWED = 1.0  # the third standardised moment from which a column gets its ranks too
QUANTILES = 9
CATEGORY_FACTOR = 0.7  # two levels are then as far apart as one deviation
ROUGH, SMALL_PART = 0.3, 0.3  # the first weights of the Matérn part, and of a column's own part
STEADY_RATE = 4.0  # over the number of columns: the first gamma of the part with equal scales
MOST_STEADY_COLUMNS = 128  # with more, that part is nearly constant, and slow
FEWEST_SERIALS = 30  # different whole numbers, close together, which chance would hardly give
SERIAL_FACTOR = 0.05  # later rows lie far outside such a column's range, so it must earn its scale
DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T]\d.*)?")


class Kinds(NamedTuple):
    """The keys of the columns of each kind."""

    amounts: list[Any]
    categories: list[Any]
    names: list[Any]  # categories with very many levels
    texts: list[Any]
    serials: list[Any]  # those of the amounts that seem to number the rows


def _columns(points: Points) -> dict[Hashable, Array]:
    return dict(points.columns if isinstance(points, Table) else enumerate(as_grid(points).T))


def _kind(cells: Array, is_categorical: bool) -> str | None:
    if cells.dtype != bool and not is_categorical and holds_numbers(cells):
        return "amounts"
    known = [cell for cell in cells.tolist() if not is_missing(cell)]
    is_plain = cells.dtype.kind not in "Mm" and all(
        isinstance(c, str | bytes) or is_number(c) for c in known
    )
    if not (is_plain or is_categorical):
        return None
    levels = set(known)
    is_varied = len(levels) > min(MOST_LEVELS, len(known) / 2) and not is_categorical
    is_text = is_varied and all(isinstance(level, str) for level in levels)
    if is_text and all(map(DATE.fullmatch, levels)):
        return None
    if is_text and np.mean([len(level.split()) for level in levels]) >= WORDS:
        return "texts"
    return "names" if len(levels) > MOST_LEVELS else "categories"


def _is_serial(cells: Array) -> bool:
    values = as_floats(cells)
    are_distinct = len(np.unique(values)) == len(values) >= FEWEST_SERIALS
    return bool(are_distinct and np.ptp(values) < 2 * len(values) and (values % 1 == 0).all())


def kinds_of(points: Points) -> Kinds:
    kinds, marked = Kinds([], [], [], [], []), getattr(points, "categorical", ())
    others: list[Any] = []
    for key, cells in _columns(points).items():
        kind = _kind(cells, key in marked)
        (getattr(kinds, kind) if kind else others).append(key)
        if kind == "amounts" and _is_serial(cells):
            kinds.serials.append(key)
        if kind in ("categories", "names") and key not in marked and _is_mostly_numbers(cells):
            warn(f"column {key!r} mixes numbers with text, so is taken as a category")
    if not any(kinds):
        raise ValueError("automatic needs a table of numbers or text; use tuned with a kernel")
    if others:
        warn(f"columns {others} hold dates or other objects, and are left out; give numbers")
    if kinds.amounts == kinds.serials and not (kinds.categories or kinds.names or kinds.texts):
        return kinds._replace(serials=[])  # there is nothing else to learn from
    if kinds.serials:
        warn(f"columns {kinds.serials} seem to number the rows, so start with a small factor")
    return kinds


def _is_mostly_numbers(cells: Array) -> bool:
    """As when a file marks its gaps with "?"."""
    levels = {str(cell) for cell in cells.tolist() if not is_missing(cell)}
    count = sum(level.lstrip("-").replace(".", "", 1).isdigit() for level in levels)
    return len(levels) > count > 10 * (len(levels) - count)


def quantiles_of(points: Points, amounts: list[Any]) -> dict[Any, list[float]]:
    """Evenly spaced quantiles of the skewed columns, which must be standardised."""
    found, cells = {}, _columns(points)
    for key in amounts:
        values, counts = np.unique(as_floats(cells[key]), return_counts=True)
        if abs(np.average(values**3, weights=counts)) >= SKEWED:
            # A value that fills most rows, such as 0, must leave some quantiles to the others.
            capped = np.repeat(values, counts.clip(max=counts.sum() // QUANTILES + 1))
            chosen = np.quantile(capped, np.linspace(0, 1, QUANTILES), method="nearest")
            if len(distinct := np.unique(chosen.round(3))) > 2:
                found[key] = distinct.tolist()
    return found


def _short(value: float) -> float:
    return float(f"{value:.3g}")


def kernel_for(kinds: Kinds, quantiles: dict[Any, list[float]]) -> Kernel:
    """A part with a scale for each column, a part with equal scales, and the odd columns' parts."""
    parts = [SMALL_PART * overlap.on(columns(key)) for key in kinds.names]
    parts += [cosine.on(ngrams(1, 1)).on(columns(key)) for key in kinds.texts]
    if kinds.amounts or kinds.categories:
        amounts = (key for key in kinds.amounts if key not in kinds.serials)
        steady = [rank_name(key) if key in quantiles else key for key in amounts]
        if 0 < len(steady) + len(kinds.categories) <= MOST_STEADY_COLUMNS:
            parts.insert(0, _equally_scaled(steady, kinds.categories))
        parts.insert(0, _each_scaled([*kinds.amounts, *map(rank_name, quantiles)], kinds))
    kernel: Kernel = sum(parts[1:], parts[0])
    return kernel.on(with_ranks(quantiles)) if quantiles else kernel


def _each_scaled(amounts: list[Any], kinds: Kinds) -> Kernel:
    """A smooth kernel plus a rough one. Tuning weighs them, and finds the columns that matter."""
    factor = (len(amounts) + len(kinds.categories)) ** -0.5
    levels = dict.fromkeys(kinds.categories, _short(CATEGORY_FACTOR * factor))
    serials = dict.fromkeys(kinds.serials, _short(SERIAL_FACTOR * factor))
    scales = scaled(dict.fromkeys(amounts, _short(factor)) | serials, categories=levels)
    return (radial_bias(1.0) + ROUGH * matern(1.0, nu=0.5)).on(scales)


def _equally_scaled(amounts: list[Any], categories: list[Any]) -> Kernel:
    """Much like a random forest's kernel. With few parameters, it holds up on noisy tables."""
    rate, factors = STEADY_RATE / (len(amounts) + len(categories)), []
    if amounts:
        factors.append(laplacian(_short(rate)).on(columns(amounts)))
    if len(categories) > 1:
        factors.append(hamming(_short(1 / rate)).on(columns(categories)))
    elif categories:  # hamming would compare its letters
        factors.append((_short(np.expm1(rate)) * overlap + 1.0).on(columns(categories)))
    return 1.0 * factors[0] * factors[1] if len(factors) > 1 else 1.0 * factors[0]


def kernel_for_whole(points: Points) -> Kernel | None:
    """The kernel for points that are no table: sparse rows, bags or sentences."""
    if is_sparse(points) or isinstance(points, Bags):
        return cosine
    is_flat = not isinstance(points, Table) and points.ndim == 1
    return cosine.on(ngrams(1, 2)) if is_flat and _kind(points, False) == "texts" else None
