"""Tuning on small batches of rows, with no SVM in the loop.

Each round draws a new batch, finds the gradient of a least-squares loss on it (least_squares.py),
and takes one step of Adam in the logarithms of the parameters. So every row counts, and a round
costs the same however many there are. The noise in the targets is tuned with the kernel.

A round's time grows with the cube of its rows. Small batches show the strong effects well enough,
so the first are small, and only the last are large enough to show the fine ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.auto.least_squares import least_squares_loss
from fsvm.auto.wild_targets import are_far
from fsvm.svm.data import Data, regression_targets
from fsvm.tuning.adam import Adam, falling_step_size
from fsvm.tuning.differences import Linearization
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.prior import factor_prior
from fsvm.tuning.slopes import kernel_slopes
from fsvm.tuning.store import MeasureStore, kernel_matrix

# Least squares would chase the most extreme targets, so this share at each end is clipped.
EXTREME_SHARE = 0.002
# The noise falls no lower than this share of the targets' variance, which keeps C moderate.
LEAST_NOISE = 1e-4
# A column's factor falls no lower than this share of its given value. Its slope falls with its
# square, so a weak effect could never bring it back, once the strong ones had been explained.
LEAST_FACTOR = 0.15
# If the targets are all noise, the prior on the factors is this many times as strong as `tune`'s.
PRIOR_IF_ALL_NOISE = 3.0
# With very few rows it is this many times as strong for each column, up to the second number,
# however good the fit. It is half of that with `FEW_ROWS`, and then soon fades. These were chosen
# with benchmarks/short_tables.py.
PRIOR_PER_COLUMN = 2.0
STRONGEST_PRIOR = 20.0
FEW_ROWS = 500
# A kernel that is not positive definite needs more noise, which is raised by this factor at a time.
NOISE_RAISE = 4


class Estimate(NamedTuple):
    """A value for each of a task's parameters, and the variance of the noise in its targets.

    The targets are taken to have a variance of 1. The values of C and epsilon play no part.
    """

    values: Array
    noise: float


@dataclass(frozen=True, eq=False)
class Batches:
    """The rows from which batches are drawn.

    Attributes:
        store: Their points.
        targets: A column of targets for each output, with a variance near 1.
        row_weights: The caller's weights, with a mean of 1.
        codes: A batch has about equally many rows of each code, while they last.
        groups: Each row's group, if a batch must have no two rows of one.
        largest: The most rows that a batch may have.
        effective_size: How many rows they are worth to the prior.
    """

    store: MeasureStore
    targets: Array
    row_weights: Array
    codes: Array
    groups: Array | None
    largest: int
    effective_size: float

    def draw(self, size: int, random: np.random.Generator) -> Array:
        """The row numbers of one batch, of at most this size."""
        rows = in_balanced_order(self.codes, random)
        if self.groups is not None:
            _, firsts = np.unique(self.groups[rows], return_index=True)
            rows = rows[np.sort(firsts)]
        return rows[: min(size, self.largest)]

    @property
    def independent_rows(self) -> int:
        return len(self.codes if self.groups is None else np.unique(self.groups))


def in_balanced_order(codes: Array, random: np.random.Generator) -> Array:
    """The row numbers at random, with each class as likely as any other while its rows last."""
    class_sizes = np.bincount(codes)
    return np.argsort(random.exponential(size=len(codes)) * class_sizes[codes])


def effective_size(codes: Array, groups: Array | None) -> float:
    """The number of independent rows that would tell as much as these, if the classes were equal.

    The rarest class limits what can be learnt, so each class counts as their harmonic mean.
    """
    _, class_sizes = np.unique(codes, return_counts=True)
    size = len(class_sizes) ** 2 / np.sum(1 / class_sizes)
    return float(size if groups is None else size * len(np.unique(groups)) / len(groups))


def least_squares_targets(data: Data, *, regresses: bool) -> Array:
    """A regression's targets, standardised; or ±1 for two classes; or a column for each of more."""
    if regresses:
        targets = regression_targets(data)
        # Wild targets have been clipped already, so any that are still far are there to be learnt.
        share = 0 if are_far(targets).any() else EXTREME_SHARE
        clipped = targets.clip(*np.quantile(targets, [share, 1 - share]))
        return np.asarray((clipped - clipped.mean()) / (clipped.std() or 1.0))[:, None]
    classes, codes = data.classes()
    count = len(classes)
    indicators = codes[:, None] == np.arange(count)
    # This gives each column a mean of 0 and a variance of 1, if the classes are equally common.
    standardised = (count * indicators - 1) / np.sqrt(count - 1)
    # With two classes, the first column would only repeat the second.
    return np.asarray(standardised[:, 1:] if count == 2 else standardised)


class Schedule(NamedTuple):
    """How a descent proceeds.

    Attributes:
        rounds: The number of batches.
        first_size: The rows in the first, from which they grow evenly.
        last_size: The rows in the last.
        largest_step: Adam's α in the early rounds.
        rounds_to_full_prior: The prior grows over this many rounds. A column that matters has by
            then moved so far from the others that the prior, which has heavy tails, lets it stay.
    """

    rounds: int
    first_size: int
    last_size: int
    largest_step: float
    rounds_to_full_prior: int


def descend_on_batches(
    space: ParameterSpace, batches: Batches, start: Estimate, schedule: Schedule, seed: int
) -> Iterator[Estimate]:
    """The estimate after each round. The last is the best, since the steps shrink towards it."""
    random = np.random.default_rng(seed)
    prior = factor_prior(space)
    row_count = batches.independent_rows
    column_count = max(map(len, prior.groups), default=0)
    given = space.given_values
    lowest = np.full(len(given), -np.inf)
    for places in prior.groups:
        lowest[places] = np.where(given[places] > 0, LEAST_FACTOR * given[places], -np.inf)
    estimate = start
    # The last coordinate is the noise.
    adam = Adam.at_rest(len(given) + 1)
    sizes = np.linspace(schedule.first_size, schedule.last_size, schedule.rounds).astype(int)
    for number, size in enumerate(sizes.tolist(), start=1):
        rows = batches.draw(size, random)
        try:
            slopes, noise_slope, unexplained = _slopes(space, batches, rows, estimate)
        except np.linalg.LinAlgError:
            estimate = estimate._replace(noise=NOISE_RAISE * estimate.noise)
            continue

        moves = np.zeros(len(given))
        moves[space.is_free] = np.log(estimate.values[space.is_free] / given[space.is_free])
        # The prior counts once for all the rows, so a batch gets only its share of it.
        share = len(rows) / batches.effective_size
        growth = min(number / schedule.rounds_to_full_prior, 1) ** 2
        strength = share * growth * _prior_strength(unexplained, row_count, column_count)
        adam = adam.updated(np.append(slopes + strength * prior.gradient(moves), noise_slope))

        step = adam.step(falling_step_size(schedule.largest_step, number, schedule.rounds))
        values = np.maximum(estimate.values * np.exp(step[:-1]), lowest)
        noise = max(estimate.noise * float(np.exp(step[-1])), LEAST_NOISE)
        can_move = space.can_move(estimate.values, values)
        estimate = Estimate(np.where(can_move, values, estimate.values), noise)
        yield estimate


def _slopes(
    space: ParameterSpace, batches: Batches, rows: Array, at: Estimate
) -> tuple[Array, float, float]:
    """The slopes of a batch's loss in the parameters and the noise, and what is unexplained."""
    store = batches.store.of_rows(rows)
    kernel = space.kernel_at(at.values)
    K = kernel_matrix(kernel, store)
    targets = batches.targets[rows]
    loss = least_squares_loss(K, targets, batches.row_weights[rows], at.noise)
    W, own_slopes = loss.gradient
    slopes = np.zeros(len(at.values))
    is_free = space.is_free[space.kernel_places]
    slopes[space.kernel_places] = kernel_slopes(Linearization(kernel, store, K, W), is_free)
    return slopes, own_slopes["noise"], loss.unexplained


def _prior_strength(unexplained: float, row_count: int, column_count: int) -> float:
    """The factor on the prior, once it has grown to the full.

    The more of the targets is unexplained, the more of what sets one column apart is chance. But
    with few rows the factors can explain even noise. A prior that weakened as they did so would
    let them explain still more, so there it depends only on the shape of the table.
    """
    for_the_noise = PRIOR_IF_ALL_NOISE * min(unexplained, 1)
    with_few_rows = min(PRIOR_PER_COLUMN * column_count, STRONGEST_PRIOR)
    for_the_rows = with_few_rows / (1 + (row_count / FEW_ROWS) ** 2)
    return max(for_the_noise, for_the_rows)
