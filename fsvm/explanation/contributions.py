"""Each decision, split between the caller's own columns.

The *background* is a set of rows that stand for the usual case, and the *baseline* is their mean
decision. A *mixed row* has some cells from the row to explain, and the rest from a background row.
The model is only asked for its decisions on mixed rows, so any model will do. shapley.py turns
those decisions into a share for each column.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import toolz

from fsvm._base import checks
from fsvm._base.arrays import Array, spans
from fsvm._base.currying import curried3
from fsvm._base.errors import numbered_as
from fsvm.explanation.amounts import Amounts, largest_first
from fsvm.explanation.columns_read import columns_read
from fsvm.explanation.contrast import Contrast, contrast_at, contrast_values, meaning_of
from fsvm.explanation.shapley import Game, shapley_values
from fsvm.points.forms import (
    Points,
    PointsLike,
    as_points,
    has_fixed_columns,
    is_opaque,
    leaves_out_zeros,
)
from fsvm.points.layouts import layout_of
from fsvm.points.pairs import alike
from fsvm.points.table import Key
from fsvm.svm.expansion import POINTS_AT_ONCE
from fsvm.svm.model import Model, as_model

# With twenty columns, this many mixed rows leave an error near 1% of a typical share.
SAMPLES = 20_000
# The mixed rows that exist at one time have at most this many cells, which bounds the memory.
CELLS_AT_ONCE = 2**20
# The shares of sparse rows are dense. This many of them take 270 MB.
MOST_SHARES_OF_SPARSE_ROWS = 2**25
# A model that computes in float32 may miss a sum by this share of its decisions, through rounding.
ROUNDING = 1e-4
# With this many columns, the printed table fits on one screen.
COLUMNS_SHOWN = 15


class Contributions(dict[Any, Array]):
    """A dict from each column to its share of each row's decision. Its `str` is a table.

    Attributes:
        decisions: The number that is explained, for each row.
        baselines: For each row, that number's mean over the background. The shares make up the
            difference between the two.
        contrasts: For each row, the `label` that a positive share favours, and `against` which.
    """

    def __init__(
        self,
        shares: Mapping[Key, Array],
        decisions: Array,
        baselines: Array,
        contrasts: list[Contrast],
    ) -> None:
        super().__init__(shares)
        self.decisions = decisions
        self.baselines = baselines
        self.contrasts = contrasts

    def of_row(self, row: int) -> Amounts:
        """One row's shares, largest first."""
        return largest_first((key, float(shares[row])) for key, shares in self.items())

    def mean_sizes(self) -> Amounts:
        """The mean size of each column's shares, whatever their signs, largest first."""
        return largest_first((key, float(np.abs(shares).mean())) for key, shares in self.items())

    def headline(self, row: int) -> str:
        """One row's decision, its baseline and its meaning, in a line or two."""
        text = f"decision {self.decisions[row]:.4g}, from a baseline of {self.baselines[row]:.4g}"
        contrast = self.contrasts[row]
        if contrast.label is None:
            return text
        return f"{text}\n{meaning_of(contrast.label, contrast.against)}"

    def __str__(self) -> str:
        if len(self.decisions) == 1:
            return "\n".join([self.headline(0), *self.of_row(0).lines(COLUMNS_SHOWN)])
        heading = f"mean size of each column's share, over {len(self.decisions)} rows:"
        return "\n".join([heading, *self.mean_sizes().lines(COLUMNS_SHOWN)])


@curried3
def contributions(
    model: Model,
    xs: PointsLike,
    background: PointsLike,
    *,
    label: object = None,
    against: object = None,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Contributions:
    """Split each row's decision between its columns, as Shapley values against the background.

    A row's shares sum to its decision minus the background's mean decision. They are exact if the
    model reads up to ten columns, and sampled if it reads more. With more than two classes, the
    decision is the one that `explain` splits, and by default its classes are chosen for each row.

    A date, a category, a text or a vector has one share. Under `calibrated` the shares are of the
    log-odds. For `one_class`, the most negative share is the column that made the row unusual.

    Args:
        model: Any trained model, with any wrappers.
        xs: The rows to explain.
        background: Rows that stand for the usual case, such as a hundred random training rows.
            The time grows with their number.
        label: The class that a positive share should favour.
        against: The class to set it against.
        samples: Beyond ten columns, about how many decisions to compute for each row. At least
            two are computed for each column and each background row.
        seed: Fixes the samples.

    Returns:
        Each column's name, or else its position, with an array of one share for each row. This
        dict prints as a table, and has each row's `decisions` and `baselines` as attributes.

    Raises:
        ValueError: If the points have no columns, if the background lacks one that the model
            reads, or if a class is unknown.

    Examples:
        >>> from fsvm import dot, svc
        >>> rows = [{"a": 0, "b": 0}, {"a": 2, "b": 0}]
        >>> model = svc(dot, C=10)(rows, ["no", "yes"])
        >>> contributions(model, [{"a": 3, "b": 5}], rows)
        {'a': array([2.]), 'b': array([0.])}
    """
    model = as_model(model)
    samples = checks.whole("samples", samples)
    seed = checks.whole("seed", seed, least=0)
    points, usual = alike(_some_rows("xs", xs), _some_rows("background", background))
    keys = _keys_of(points, usual)
    read = columns_read(model, points, keys)
    count = points.shape[0]

    contrasts = []
    decisions = np.zeros(count)
    for row in range(count):
        with numbered_as([row]):
            contrasts.append(contrast_at(model, points[row : row + 1], label, against))
            decisions[row] = contrast_values(model, contrasts[row], points[row : row + 1])[0]
    baseline_of = {each: _baseline(model, each, usual, len(keys)) for each in set(contrasts)}
    baselines = np.array([baseline_of[each] for each in contrasts])

    shares = {key: np.zeros(count) for key in keys}
    for row, contrast in enumerate(contrasts):
        output = partial(contrast_values, model, contrast)
        of_row = _shares(output, points[row : row + 1], usual, read, samples, seed)
        _check_sum(of_row, decisions[row], baselines[row], row)
        for key, share in of_row.items():
            shares[key][row] = share
    return Contributions(shares, decisions, baselines, contrasts)


def _some_rows(name: str, rows: PointsLike) -> Points:
    points = as_points(rows)
    if not points.shape[0]:
        raise ValueError(f"{name} needs at least one row")
    return points


def _keys_of(points: Points, background: Points) -> list[Key]:
    """The columns that get a share. Those of sparse rows and of dicts may be in either set."""
    if is_opaque(points):
        raise ValueError("these points have no columns; explain shows what moved a decision")
    if has_fixed_columns(points) and not leaves_out_zeros(points):
        return list(layout_of(points).keys)
    keys = _keys_in_either(points, background)
    if len(keys) * points.shape[0] > MOST_SHARES_OF_SPARSE_ROWS:
        raise ValueError(
            f"{points.shape[0]} rows with a share for each of {len(keys)} columns would fill "
            "the memory; explain fewer rows at a time"
        )
    return keys


def _keys_in_either(points: Points, others: Points) -> list[Key]:
    return list(toolz.unique([*layout_of(points).keys_in_use, *layout_of(others).keys_in_use]))


def _rows_at_once(width: int) -> int:
    return max(min(POINTS_AT_ONCE, CELLS_AT_ONCE // max(width, 1)), 1)


def _baseline(model: Model, contrast: Contrast, background: Points, width: int) -> float:
    """The background's mean decision. An error says that the fault lies in the background."""
    count = background.shape[0]
    total = 0.0
    try:
        for span in spans(count, _rows_at_once(width)):
            with numbered_as(range(span.start, span.stop)):
                total += contrast_values(model, contrast, background[span]).sum()
    except ValueError as error:
        raise ValueError(f"in the background, {error}") from error
    return total / count


def _shares(
    output: Callable[[Points], Array],
    point: Points,
    background: Points,
    read: list[Key],
    samples: int,
    seed: int,
) -> dict[Key, float]:
    """One point's shares. They depend on no other point that is explained along with it."""
    if has_fixed_columns(point) and not leaves_out_zeros(point):
        game = _game(output, point, background, read, len(layout_of(point).keys))
        return dict(zip(read, shapley_values(game, samples, seed).tolist(), strict=True))
    # A column that both of two rows leave out changes nothing between them. So sparse rows and
    # dicts meet each background row by itself, in the few columns that those two have.
    count = background.shape[0]
    is_read = set(read).__contains__
    shares: dict[Key, float] = {}
    for row in range(count):
        other = background[row : row + 1]
        present = _keys_in_either(point, other)
        keys = list(filter(is_read, present))
        game = _game(output, point, other, keys, len(present))
        values = shapley_values(game, max(samples // count, 1), seed + row)
        for key, value in zip(keys, values.tolist(), strict=True):
            shares[key] = shares.get(key, 0.0) + value / count
    return shares


def _game(
    output: Callable[[Points], Array],
    point: Points,
    background: Points,
    keys: list[Key],
    width: int,
) -> Game:
    """The outputs on rows that mix the point with the background, in these of `width` columns."""

    def outputs(rows: Array, coalitions: Array) -> Array:
        copies = layout_of(point[np.zeros_like(rows)])
        return output(copies.with_cells_from(background[rows], keys, ~coalitions))

    return Game(outputs, len(keys), background.shape[0], _rows_at_once(width))


def _check_sum(shares: Mapping[Key, float], decision: float, baseline: float, row: int) -> None:
    """Refuse shares that miss their sum, since the model then took mixed rows for other points."""
    size = abs(decision) + abs(baseline) + sum(map(abs, shares.values()))
    if not abs(sum(shares.values()) - (decision - baseline)) <= ROUNDING * max(size, ROUNDING):
        raise ValueError(
            f"the shares of row {row} do not sum to its decision; the model must give each row a "
            "finite decision that depends on that row alone, and read xs and the background alike"
        )
