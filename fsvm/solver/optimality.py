"""How close a state is to the optimum, and how far rounding lets us tell.

The KKT conditions say that each group of variables has a *level*, which is minus its bias, where

    error ≥ level  for each point whose weight β can rise,
    error ≤ level  for each point whose weight β can fall.

So the errors of free points equal the level. The *lead* of a pair is the error of a point that can
fall, minus that of one that can rise. A level exists exactly if no lead is positive, so the largest
lead, the *KKT gap*, measures how far a state is from the optimum.
"""

import numpy as np

from fsvm._base.arrays import EPSILON, Array
from fsvm.solver.problem import Problem, Provisional, State

# However small the weights are, a lead carries about this many roundings of the largest target.
TARGET_ROUNDINGS = 4
# A margin is believed only if it is this many times the rounding in a typical error.
LEAST_MARGIN_OVER_NOISE = 100
# This stands in for infinity where ∞ − ∞ would give NaN.
NEARLY_INFINITE = 1e300
# A weight within this share of its scale from a bound is taken to be on it. Rounding lets the sum
# of the weights drift, and leaves the difference in one of them. This is half of float64's digits.
NEAR_BOUND = 1e-8


def group_gap(state: State, group: slice) -> float:
    """The largest lead of any pair in the group."""
    rising = state.rising[group]
    falling = state.falling[group]
    # On short arrays, argmax and argmin are quicker than max and min.
    return float(falling.item(falling.argmax()) - rising.item(rising.argmin()))


def kkt_gap(problem: Problem, state: State) -> float:
    """The largest lead of any pair. It is zero at the optimum."""
    gaps = [group_gap(state, group) for group in problem.groups]
    return max(*gaps, 0.0)


def levels(problem: Problem, state: State) -> tuple[float, ...]:
    """For each group, the error that its free points share at the optimum: minus the bias."""
    if isinstance(state, Provisional):
        return state.levels
    can_rise, can_fall = room_to_move(state.beta, problem.lower, problem.upper)
    rising = np.where(can_rise, state.rising, np.inf)
    falling = np.where(can_fall, state.falling, -np.inf)
    return tuple(level(rising[group], falling[group]) for group in problem.groups)


def room_to_move(beta: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """Which weights can rise, and which can fall, by more than rounding could account for.

    If every weight is at a bound, a whole range of biases is optimal, and we take its midpoint. One
    weight of 1e-16 would count as free, and move the bias to an end of that range. Which weight
    rounding leaves so, if any, depends on the order of the rows.

    The arrays hold one problem, or have a row for each of several.
    """
    largest_weight = np.abs(beta).max(axis=-1, keepdims=True)
    # The bounds alone are no guide to the scale, since a large C may be far above every weight.
    allowance = NEAR_BOUND * np.minimum(upper - lower, largest_weight)
    return upper - beta > allowance, beta - lower > allowance


def level(rising: Array, falling: Array) -> float:
    """Minus the bias of one group, estimated from its errors.

    At the optimum every free point's error equals the level, so their mean is taken. With no free
    point, the KKT conditions say only that the level lies between the highest error that can fall
    and the lowest that can rise. The midpoint is then taken, or the one end that exists.
    """
    is_free = rising == falling
    if is_free.any():
        return float(rising[is_free].mean())
    lowest_rising = rising.min()
    highest_falling = falling.max()
    finite_ends = [end for end in (lowest_rising, highest_falling) if np.isfinite(end)]
    if not finite_ends:
        return 0.0
    return float(sum(finite_ends) / len(finite_ends))


def decision_unit(problem: Problem, state: State) -> float:
    """What an error must be divided by to be in the units of the final model's decisions.

    That is 1, except in ν-SVC. Its margin ρ is half the distance between the levels of its two
    classes, and its model is divided by ρ so that the margins lie at ±1.
    """
    if not problem.per_margin:
        return 1.0
    below, above = levels(problem, state)
    return max((above - below) / 2, 0.0)


def rounding_bounds(radii: Array, targets: Array, beta: Array) -> Array:
    """For each error, a bound on what float64 rounding may have added to it.

    Error i sums the terms K[i, j]·β[j], and |K[i, j]| ≤ radius[i]·radius[j] by Cauchy–Schwarz.
    The arrays hold one problem, or have a row for each of several.
    """
    term_sizes = radii * np.vecdot(radii, np.abs(beta))[..., None]
    return np.asarray(EPSILON * (term_sizes + np.abs(targets)))


def certain_gap(problem: Problem, state: State) -> float:
    """The KKT gap if rounding had moved every error the wrong way. The true gap is no larger."""
    rounding = rounding_bounds(problem.radii, problem.targets, state.beta)
    rising = state.rising - rounding
    falling = state.falling + rounding
    leads = [_largest_lead_of_two(rising[group], falling[group]) for group in problem.groups]
    return float(np.array([0.0, *leads]).max())


def _largest_lead_of_two(rising: Array, falling: Array) -> float:
    """The largest lead between two different points.

    However uncertain its error is, a point makes no pair with itself.
    """
    i = rising.argmin()
    j = falling.argmax()
    if i != j:
        return float(falling[j] - rising[i])
    lead_if_it_falls = falling[j] - np.delete(rising, i).min(initial=np.inf)
    lead_if_it_rises = np.delete(falling, j).max(initial=-np.inf) - rising[i]
    return float(np.maximum(lead_if_it_falls, lead_if_it_rises))


def is_optimal(problem: Problem, state: State) -> bool:
    """Whether a state with fresh float64 errors is within the tolerance, rounding and all."""
    return certain_gap(problem, state) <= problem.tolerance * decision_unit(problem, state)


def attainable_gap(problem: Problem, state: State) -> float:
    """The KKT gap at which to stop: the tolerance, unless rounding is coarser than that."""
    rounding = typical_noise(problem, state.beta) + TARGET_ROUNDINGS * EPSILON * problem.target_size
    return max(problem.tolerance * decision_unit(problem, state), rounding)


def can_improve(problem: Problem, state: State) -> bool:
    """Whether the KKT gap is above what is attainable. If it is NaN, no step could help."""
    return kkt_gap(problem, state) > attainable_gap(problem, state)


def typical_noise(problem: Problem, beta: Array) -> float:
    """The rounding in a typical point's error, below which a lead means nothing.

    An error is a sum of terms, each with its own rounding. In float64 this is the worst case, in
    which those roundings all add up. In float32 it is the likely size: the roundings are taken to
    be independent, so their squares add up.
    """
    terms = problem.radii * np.abs(beta)
    size = terms.sum() if problem.noise == EPSILON else np.sqrt(terms @ terms)
    return problem.noise * problem.typical_radius * float(size)


def least_margin(problem: Problem, beta: Array) -> float:
    """The margin below which ν-SVC has none, for rounding could have made it."""
    return LEAST_MARGIN_OVER_NOISE * typical_noise(problem, beta)


def slack(problem: Problem, state: State) -> Array:
    """How far each error is from making its point part of a pair that leads.

    It is negative for a point that is in such a pair already, which is called a *violator*.

    This is not the primal's slack ξ. Accelerators use it to tell which points they can leave out.
    """
    slacks = np.empty(len(problem))
    for group in problem.groups:
        rising = state.rising[group]
        falling = state.falling[group]
        highest_falling = max(falling.max(), -NEARLY_INFINITE)
        lowest_rising = min(rising.min(), NEARLY_INFINITE)
        slacks[group] = np.minimum(rising - highest_falling, lowest_rising - falling)
    return slacks


def objective(problem: Problem, state: State) -> float:
    """The dual objective, as maximised: tᵀβ − ½ βᵀKβ, which is ½ βᵀ(t − errors)."""
    if isinstance(state, Provisional):
        return state.objective
    # Adding zero turns −0.0 into 0.0.
    return float(state.beta @ (problem.targets - state.errors)) / 2 + 0.0


def duality_gap(problem: Problem, state: State) -> float:
    """The primal objective minus the dual."""
    group_sizes = [group.stop - group.start for group in problem.groups]
    residuals = state.errors - np.repeat(levels(problem, state), group_sizes)
    return float(complementarity(residuals, state.beta, problem.lower, problem.upper))


def complementarity(residuals: Array, beta: Array, lower: Array, upper: Array) -> Array:
    """Σ residual·(β − bound), which is the duality gap.

    A residual is an error with the bias included, and the bound is the one that its sign favours.
    So each term is zero if complementary slackness holds there. An infinite bound counts as the
    largest weight. The arrays hold one problem, or have a row for each of several.
    """
    bounds = np.where(residuals < 0, upper, lower)
    largest_weight = np.copysign(np.abs(beta).max(axis=-1, keepdims=True), bounds)
    finite_bounds = np.where(np.isinf(bounds), largest_weight, bounds)
    return np.asarray(np.vecdot(residuals, beta - finite_bounds))
