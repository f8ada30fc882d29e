"""A better first state for a small problem, from which few pivots are needed.

SMO spends most of its pivots in finding which weights β end at a bound, two at a time. Here they
are guessed all at once, in two stages. The first solves a rough copy of the problem, in which

    K ≈ FᵀF + diag(rest)

F has a few dozen features of each point, made from its kernel values with some *landmark* points
(Nyström's method), and `rest` is what those leave of K's diagonal. The second stage sharpens that
answer with K itself. Neither is sure to arrive, so the result is only a guess: it is dropped unless
it improves the objective, and the descent goes on from it as from any other state.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm._base.matrices import inverse_root
from fsvm.matrix.matrix import Stored
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.feasible import nearest_feasible
from fsvm.solver.optimality import can_improve, objective
from fsvm.solver.problem import TINY, Problem, State, state_at

# There is a landmark for every so many variables, within these limits. More would give a closer
# copy, but their cost grows as the square of their number.
VARIABLES_PER_LANDMARK = 16
FEWEST_LANDMARKS = 24
MOST_LANDMARKS = 48
# Landmarks may be dependent, so this share of the diagonal is added to their matrix.
RIDGE = 1e-4

# A rough copy is not worth solving closely, so ADMM gets only this many rounds.
ADMM_ROUNDS = 16
# Each round goes this many times as far as plain ADMM would. Anything below 2 converges.
RELAXATION = 1.8
# ADMM's penalty is this many times a typical target, divided by the range of a weight.
PENALTY = 3

# Sharpening ends after this many rounds, or after one that frees or holds only so many weights.
NEWTON_ROUNDS = 14
FEW_CHANGES = 1
# At first, this times √(K[i, i] / C) is added to the Hessian's diagonal. Without that, the steps of
# nearly dependent points are huge, and the rounds go in circles.
DAMPING = 0.12


@accelerator
def with_warm_start(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Begin a small problem from a guess that is at least as good as the given state."""
    if is_worth_a_guess(problem, state):
        if len(problem) <= costs.SMALL:
            # The descent will want the whole matrix, so the guess may as well read from it.
            values = problem.matrix.square(np.arange(len(problem)))
            problem = replace(problem, matrix=Stored(values))
        state = better_start(problem, state)
        yield state
    yield from descent(problem, state)


def is_worth_a_guess(problem: Problem, state: State) -> bool:
    """Whether the problem is small and like C-SVC or SVR, and the run has neither begun nor ended.

    The guess keeps one sum fixed, and takes the size of its steps from the bounds and the targets.
    """
    return (
        costs.WORTH_A_WARM_START <= len(problem) <= costs.LARGEST_WARM_START
        and not problem.matrix.by_rows
        and state.pivots == 0
        and not problem.splits
        and problem.is_bounded
        and problem.target_size > 0
        and can_improve(problem, state)
    )


def better_start(problem: Problem, state: State) -> State:
    """The best of `state`, the rough copy's answer, and that answer sharpened."""
    total = state.beta.sum()

    def state_near(guess: Array) -> State:
        return state_at(problem, nearest_feasible(guess, problem.lower, problem.upper, total))

    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            rough = state_near(_rough_answer(problem, state.beta))
            sharp = state_near(_sharpened(problem, rough))
    except (np.linalg.LinAlgError, FloatingPointError):
        # An indefinite kernel has no features, and huge numbers are left to the descent.
        return state
    return max(state, rough, sharp, key=partial(objective, problem))


def _stiffness(problem: Problem) -> float:
    """A typical target for each unit of a weight's range, which is 1 / C in C-SVC."""
    return float(np.abs(problem.targets).sum() / (problem.upper - problem.lower).sum())


def _clipped(problem: Problem, beta: Array) -> Array:
    """The weights within their bounds. On short arrays, this is quicker than `clip`."""
    return np.asarray(np.minimum(np.maximum(beta, problem.lower), problem.upper))


def _rough_answer(problem: Problem, beta: Array) -> Array:
    """Weights that, once clipped, nearly solve the rough copy with the sum of `beta`.

    The method is ADMM (Boyd and others, 2011). It takes turns at two easy problems: the quadratic
    without the bounds, and the bounds without the quadratic. A penalty draws the answers together.
    """
    features = _features(problem)
    rest = np.maximum(problem.diagonal - np.einsum("ij,ij->j", features, features), 0)
    penalty = PENALTY * _stiffness(problem) + rest.mean()
    minimiser = _minimiser(features, rest + penalty, beta.sum())

    # This goes beyond a bound by as much as that bound has had to push back so far.
    unclipped = beta
    for _ in range(ADMM_ROUNDS):
        unbounded = minimiser(problem.targets + penalty * (beta + beta - unclipped))
        unclipped = unclipped + RELAXATION * (unbounded - beta)
        beta = _clipped(problem, unclipped)
    return unclipped


def _features(problem: Problem) -> Array:
    """F, with a column for each variable. FᵀF agrees with K in the rows of the landmarks."""
    count = min(max(len(problem) // VARIABLES_PER_LANDMARK, FEWEST_LANDMARKS), MOST_LANDMARKS)
    landmarks = np.arange(count) * len(problem) // count
    rows = problem.matrix[landmarks]
    ridge = np.diag(RIDGE * problem.diagonal[landmarks] + TINY)
    return np.asarray(inverse_root(rows.take(landmarks, axis=1) + ridge).T @ rows)


def _minimiser(features: Array, diagonal: Array, total: float) -> Callable[[Array], Array]:
    """The function from t to the β with this sum that minimises ½ βᵀ(FᵀF + diag(diagonal))β − tᵀβ.

    Woodbury's identity inverts that matrix through one that has only a row for each feature. The
    sum is one more feature, equal to 1 at every point, whose weight (the bias) is not penalised.
    """
    extended = np.vstack([features, np.ones(len(diagonal))])
    scaled = extended / diagonal
    is_penalised = np.arange(len(extended)) < len(features)
    root = inverse_root(scaled @ extended.T + np.diag(is_penalised))
    correction = root.T @ scaled
    at_zero = total * root[-1].dot(correction)
    return lambda t: at_zero + t / diagonal - correction.dot(t).dot(correction)


def _sharpened(problem: Problem, state: State) -> Array:
    """Better weights, once clipped, by the primal-dual active set method (Hintermüller, 2002).

    Each round gives the free weights a Newton step, as if they had no bounds. Those that pass a
    bound are then held at it, and held weights whose errors ask for it are set free.
    """
    beta = state.beta
    errors = state.errors
    is_free = state.free
    total = beta.sum()
    curvatures = np.abs(problem.diagonal) + TINY
    damping = DAMPING * np.sqrt(curvatures * _stiffness(problem))
    unclipped = beta
    last_changes = np.count_nonzero(is_free)
    for _ in range(NEWTON_ROUNDS):
        free = is_free.nonzero()[0]
        if not 0 < len(free) <= costs.MOST_GUESSED_FREE:
            break
        held = _clipped(problem, unclipped)
        moved = (held != beta).nonzero()[0]
        if len(moved):
            errors += problem.matrix.product(moved, held[moved] - beta[moved])
        beta = held

        hessian = problem.matrix.square(free) + np.diag(damping[free])
        step, level = _newton_step(hessian, errors[free], total - beta.sum())
        beta[free] += step
        errors += problem.matrix.product(free, step)

        # This is where each weight would go if it moved alone.
        alone = beta - (errors - level) / curvatures
        was_free = is_free
        is_free = (problem.lower < alone) & (alone < problem.upper)
        unclipped = np.where(is_free, beta, alone)
        changes = np.count_nonzero(is_free != was_free)
        if changes <= FEW_CHANGES:
            break
        # The steps grow bolder as the set of free weights settles, and shorter if it does not.
        damping *= changes / last_changes
        last_changes = changes
    return unclipped


def _newton_step(hessian: Array, errors: Array, total: float) -> tuple[Array, float]:
    """The move with this sum that brings the errors to one level, and that level."""
    for_errors, for_level = np.linalg.solve(hessian, np.array([errors, np.ones(len(errors))]).T).T
    level = (total + for_errors.sum()) / for_level.sum()
    return level * for_level - for_errors, level
