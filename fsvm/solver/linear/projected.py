"""Projected gradient steps on the dual, for wide sparse features such as those of texts.

A step moves every weight at once against its error, and then *projects*: it takes the nearest
weights that meet the constraints. It costs two products with the features. Texts share few words,
so their kernel matrix is not far from diagonal, and some hundreds of steps are enough.

The steps have Barzilai and Borwein's lengths, which makes this the spectral projected gradient
method (Birgin, Martínez and Raydan, 2000; Dai and Fletcher, 2006). They come in *rounds*. A round
works in float32 on the rows that are likely to move, and then every error is found in float64.
"""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import islice
from math import inf
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.features import InMemory
from fsvm.solver.accelerators.working_sets import restricted, subproblem
from fsvm.solver.descent import pair_steps
from fsvm.solver.feasible import NEGLIGIBLE, feasible
from fsvm.solver.optimality import attainable_gap, can_improve, kkt_gap, levels
from fsvm.solver.problem import TINY, Checked, Problem, State, state_at
from fsvm.solver.stopping import is_finite

# The steps suit a problem if, in a sample of this many points, three quarters of the eigenvalues of
# the matrix of cosines exceed the second number. Orthogonal points have them all at 1. Tf-idf has
# about 0.7, counts of words 0.15, and tables with one-hot columns under 0.1.
SAMPLE = 256
LEAST_EIGENVALUE = 0.1

# A round ends after this many steps, or when its rows have this share of the KKT gap left. By then
# other rows would move, and many of its own have settled on a bound.
STEPS = 15
GAP_LEFT = 0.3

# The last round aims at this share of the tolerance, which leaves room for float32's rounding.
LAST_AIM = 0.8

# If the KKT gap has not halved in this many rounds, the descent leaves the rest to others.
PATIENCE = 40

# After this many such rounds, each begins with pivots. They are among this many violators on either
# side, and there are as many pivots.
IDLE_BEFORE_PIVOTS = 2
VIOLATORS = 16

# A point's step is scaled as if it had at least this share of the usual length. It may be empty.
SHORTEST = 0.1

# A short step is the least of this many latest ones, and the threshold changes by this factor.
SHORT_STEPS = 3
THRESHOLD_CHANGE = 1.2

# A projection ends after this many trials, by which bisection alone would have found every digit.
MOST_TRIALS = 60


class Pace(NamedTuple):
    """The length of the next step, and what the rule for it remembers.

    A move gives two estimates of the inverse of the curvature. The long one makes headway where the
    objective is flat, and the short one mends what that spoils where it is steep. The short one is
    taken if their ratio is below a threshold, which adapts so that each is taken about half of the
    time (Bonettini, Zanella and Zanni, 2009).
    """

    length: float = 1.0
    threshold: float = 0.5
    shorts: tuple[float, ...] = ()

    def after(self, short: float, long: float) -> "Pace":
        shorts = (*self.shorts, short)[-SHORT_STEPS:]
        if short < self.threshold * long:
            return Pace(min(shorts), self.threshold / THRESHOLD_CHANGE, shorts)
        return Pace(long, self.threshold * THRESHOLD_CHANGE, shorts)


@dataclass(frozen=True, eq=False)
class ActiveRows:
    """The part of the problem that one round works on.

    Attributes:
        features: Their features in float32, divided by `unit` so that products do not overflow.
        scales: About 1 / K[i, i]. Each weight's step is multiplied by it, so that long and short
            texts converge alike. A distance between weights is then Σ move² / scale.
    """

    features: InMemory
    unit: float
    scales: Array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, problem: Problem, rows: Array) -> "ActiveRows":
        # Most of the points may be empty, or even all of them.
        unit = problem.typical_radius or float(problem.radii.max()) or 1.0
        return cls(
            features=problem.matrix.features.rows(rows).in_float32(factor=1 / unit),
            unit=unit,
            scales=1 / np.maximum(problem.radii[rows], SHORTEST * unit) ** 2,
            lower=problem.lower[rows],
            upper=problem.upper[rows],
        )

    def change_in_errors(self, move: Array) -> Array:
        """K·move, to float32's precision."""
        size = np.abs(move).max()
        w = self.features.summed((move / size).astype(np.float32))
        return np.asarray(self.features.times(w).astype(float) * (size * self.unit**2))

    def projected(self, wanted: Array, total: float) -> tuple[Array, float]:
        """The nearest weights that are within the bounds and sum to `total`, and their shift.

        They are clip(wanted − shift·scales). Their sum falls as the shift grows, so the shift is
        found by Newton's method, guarded with bisection.
        """
        too_low, too_high = -inf, inf
        shift = 0.0
        for _ in range(MOST_TRIALS):
            shifted = wanted - shift * self.scales
            beta = shifted.clip(self.lower, self.upper)
            excess = beta.sum() - total
            # The test is negated so that a NaN ends the loop too.
            if not abs(excess) > NEGLIGIBLE * np.abs(beta).sum():
                break
            too_low, too_high = (shift, too_high) if excess > 0 else (too_low, shift)
            # Only free weights follow the shift. If there are none, it moves by more than its size.
            rate = self.scales @ (beta == shifted)
            if rate:
                shift += excess / rate
            else:
                shift += excess / self.scales.min() + np.copysign(shift, excess)
            if not too_low < shift < too_high:
                shift = (too_low + too_high) / 2
        return beta, shift

    def step_lengths(self, move: Array, change: Array) -> tuple[float, float]:
        """Barzilai and Borwein's short and long lengths, from a move and its change in the errors.

        The constraints cancel the change at a weight that stays on its bound, and any change that
        all the others share. So the short length leaves those out (Crisci and others, 2020).
        """
        curvature = move @ change
        scales = self.scales * (move != 0)
        centred = change - (scales @ change) / scales.sum()
        return curvature / (scales @ centred**2), (move @ (move / self.scales)) / curvature

    def kkt_gap(self, beta: Array, errors: Array) -> float:
        """The highest error whose weight can fall, less the lowest whose weight can rise."""
        highest = np.where(beta > self.lower, errors, -inf).max()
        lowest = np.where(beta < self.upper, errors, inf).min()
        return float(highest - lowest)


def suits_projection(problem: Problem) -> bool:
    """Whether the features are too wide for exact Newton steps, and the points near orthogonal."""
    features = problem.matrix.features
    if len(problem) > features.most_rows:
        return False
    rows = np.random.default_rng(0).permutation(len(problem))[:SAMPLE]
    sample = features.rows(rows)
    if sample.shape[1] <= sample.most_unknowns:
        return False
    radii = problem.radii[rows] + TINY
    cosines = sample.row_products() / np.outer(radii, radii)
    return bool(np.quantile(np.linalg.eigvalsh(cosines), 0.25) > LEAST_EIGENVALUE)


def projected_descent(problem: Problem, state: State) -> Generator[State, None, State]:
    """Yield the state after each round, and return the last. Its errors are found in float64."""
    pace = Pace()
    gap_at_last_progress = inf
    idle_rounds = 0
    while can_improve(problem, state) and idle_rounds < PATIENCE:
        start = _after_pivots(problem, state) if idle_rounds >= IDLE_BEFORE_PIVOTS else state
        beta, pace = _round(problem, start, pace)
        later = Checked(*state_at(problem, beta))
        if not is_finite(later) or np.array_equal(beta, state.beta):
            break
        state = later
        yield state
        idle_rounds += 1
        if kkt_gap(problem, state) < gap_at_last_progress / 2:
            gap_at_last_progress = kkt_gap(problem, state)
            idle_rounds = 0
    return state


def _after_pivots(problem: Problem, state: State) -> State:
    """The state after a few pivots of SMO among the worst violators.

    Between two texts that are nearly the same, the objective is so flat that gradient steps crawl.
    One pivot settles such a pair.
    """
    rows = np.union1d(np.argsort(state.rising)[:VIOLATORS], np.argsort(-state.falling)[:VIOLATORS])
    part = subproblem(problem, rows, problem.matrix.square(rows), problem.tolerance)
    start = restricted(state, rows)
    beta = state.beta.copy()
    for later in islice(pair_steps(part, start), VIOLATORS):
        beta[rows] = later.beta
    return state_at(problem, beta)


def _round(problem: Problem, state: State, pace: Pace) -> tuple[Array, Pace]:
    """All the weights, after some steps on those that are free or are pushed off their bounds."""
    level = levels(problem, state)[0]
    rows = np.flatnonzero((state.rising <= level) | (state.falling >= level))
    aim = max(GAP_LEFT * kkt_gap(problem, state), LAST_AIM * attainable_gap(problem, state))
    beta = state.beta.copy()
    active = ActiveRows.of(problem, rows)
    beta[rows], pace = _steps(active, beta[rows], state.errors[rows] - level, pace, aim)
    return feasible(beta, problem.lower, problem.upper, float(state.beta.sum())), pace


def _steps(
    active: ActiveRows, beta: Array, residuals: Array, pace: Pace, aim: float
) -> tuple[Array, Pace]:
    """The active rows' weights after a round's steps, which end early if the gap is below `aim`."""
    total = float(beta.sum())
    gained = 0.0
    for _ in range(STEPS):
        goal, shift = active.projected(beta - pace.length * active.scales * residuals, total)
        # The shift amounts to a change of bias. With it made, the next shift will be near zero.
        residuals = residuals + shift / pace.length
        move = goal - beta
        change = active.change_in_errors(move)
        slope = move @ residuals
        curvature = move @ change
        if not slope < 0 < curvature:
            break
        # A step may make the objective worse, but only by what the round has gained so far.
        # Otherwise it stops at the lowest point of its parabola.
        is_whole = slope + curvature / 2 < gained
        share = 1.0 if is_whole else -slope / curvature
        beta = goal if is_whole else beta + share * move
        residuals = residuals + share * change
        gained -= share * slope + share**2 * curvature / 2
        pace = pace.after(*active.step_lengths(move, change))
        if active.kkt_gap(beta, residuals) < aim:
            break
    return beta, pace
