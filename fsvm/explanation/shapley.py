"""Shapley values: a fair split, between columns, of the change from one output to another.

Start from a *background* row, and replace its cells by those of the row to explain, one column at
a time. Each step changes the output a little. A column's Shapley value is the change at its step,
averaged over all the orders of the columns and over the background rows. Every order leads from
the same start to the same end, so the values always sum to the whole change.

A *coalition* is the set of columns that have been replaced so far, written as a row of booleans.
"""

from collections.abc import Callable
from math import ceil, comb
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array, spans

# Ten columns have 1,024 coalitions. Each further column would double the work.
MOST_EXACT_COLUMNS = 10


class Game(NamedTuple):
    """What is to be split.

    Attributes:
        outputs: From the numbers of some background rows, and a coalition for each, to the output
            at each of those mixed rows.
        column_count: The number of columns that can be replaced.
        background_count: The number of background rows.
        at_once: The most mixed rows to ask `outputs` for in one call, which bounds the memory.
    """

    outputs: Callable[[Array, Array], Array]
    column_count: int
    background_count: int
    at_once: int


def shapley_values(game: Game, samples: int, seed: int) -> Array:
    """A value for each column: exact if they are few, or else from about `samples` mixed rows."""
    if game.column_count <= MOST_EXACT_COLUMNS:
        return _exact(game)
    return _sampled(game, samples, np.random.default_rng(seed))


def _exact(game: Game) -> Array:
    """The values from the mean output of every coalition."""
    count = game.column_count
    # Coalition number c holds column j if bit j of c is set.
    bits = 2 ** np.arange(count)
    coalitions = (np.arange(2**count)[:, None] & bits) > 0
    means = np.zeros(len(coalitions))
    for span in spans(len(coalitions) * game.background_count, game.at_once):
        rows, numbers = np.divmod(np.arange(span.start, span.stop), len(coalitions))
        outputs = game.outputs(rows, coalitions[numbers])
        means += np.bincount(numbers, outputs, len(coalitions)) / game.background_count
    # This is the share of all orders in which a column comes just after a given set of this size.
    share_by_size = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    values = np.zeros(count)
    for column, bit in enumerate(bits):
        before = np.flatnonzero(~coalitions[:, column])
        shares = share_by_size[coalitions[before].sum(axis=1)]
        values[column] = shares @ (means[before + bit] - means[before])
    return values


def _sampled(game: Game, samples: int, generator: np.random.Generator) -> Array:
    """The values from random orders, of which each background row gets equally many of its own.

    Each order is also taken in reverse. A column then comes before each other one exactly half of
    the time, so only interactions of three or more columns leave any error.
    """
    count = game.column_count
    pairs_per_row = ceil(samples / (2 * count * game.background_count))
    pair_count = pairs_per_row * game.background_count
    totals = np.zeros(count)
    for span in spans(pair_count, max(game.at_once // (2 * (count + 1)), 1)):
        rows = np.arange(span.start, span.stop) // pairs_per_row
        turns = generator.permuted(np.tile(np.arange(count), (len(rows), 1)), axis=1)
        both_ways = np.concatenate([turns, count - 1 - turns])
        totals += _changes(game, np.tile(rows, 2), both_ways).sum(axis=0)
    return totals / (2 * pair_count)


def _changes(game: Game, rows: Array, turns: Array) -> Array:
    """The change that each column makes in each order.

    Order i starts from background row `rows[i]`, and replaces column j at step `turns[i, j]`.
    """
    stages = game.column_count + 1
    outputs = np.empty(len(rows) * stages)
    for span in spans(len(outputs), game.at_once):
        orders, steps_done = np.divmod(np.arange(span.start, span.stop), stages)
        outputs[span] = game.outputs(rows[orders], turns[orders] < steps_done[:, None])
    change_at_each_step = np.diff(outputs.reshape(len(rows), stages))
    return np.take_along_axis(change_at_each_step, turns, axis=1)
