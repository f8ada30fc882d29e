"""The lab's general quadratic programme, solved as fsvm's dual problem.

    the lab:  minimise  ½ xᵀHx + fᵀx   where  aᵀx = b  and  lb ≤ x ≤ ub
    fsvm:     minimise  ½ βᵀKβ − tᵀβ   where  Σβ = b   and  lower ≤ β ≤ upper

The substitution βᵢ = aᵢ·xᵢ turns the first into the second, with Kᵢⱼ = Hᵢⱼ / (aᵢ·aⱼ) and
tᵢ = −fᵢ / aᵢ. The solver calls t the *targets*, and each of its updates a *pivot*. The *KKT gap* is
the largest violation of the conditions for an optimum.
"""

from math import inf

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.matrix.matrix import Stored
from fsvm.solver.feasible import feasible
from fsvm.solver.limits import Limits, Watcher
from fsvm.solver.optimality import kkt_gap
from fsvm.solver.problem import Problem, State
from fsvm.solver.solve import solve

# A b that misses its range by this share of the terms' size is taken to miss it only by rounding.
ROUNDING_ALLOWANCE = 1e-12


def progress_printer(every: int) -> Watcher | None:
    """A callback for the solver that prints a line after each `every` updates; None for 0."""

    def trace(problem: Problem, state: State) -> None:
        if state.pivots % every == 0:
            print(f"update {state.pivots}: KKT gap {kkt_gap(problem, state):.6g}")

    return trace if every else None


def gsmo(
    H: ArrayLike,
    f: ArrayLike,
    a: ArrayLike,
    b: float = 0,
    lb: ArrayLike = -inf,
    ub: ArrayLike = inf,
    x_init: ArrayLike | None = None,
    nabla_0: ArrayLike | None = None,
    tolerance_KKT: float = 0.001,
    verb: int = 0,
    t_max: float = inf,
) -> tuple[Array, float, int, bool]:
    """Minimise ½xᵀHx + fᵀx, where aᵀx = b and lb ≤ x ≤ ub.

    Args:
        H: A positive semi-definite matrix.
        f: A vector.
        a: A vector with no zero in it.
        b: A number.
        lb: The lower bounds, or one for all.
        ub: The upper bounds, or one for all.
        x_init: Where to start. If it is not feasible, a feasible point near it is taken.
        nabla_0: The gradient there. It is recomputed, so that the answer can be vouched for.
        tolerance_KKT: The KKT gap at which to stop.
        verb: Print a line every so many updates; or none, for 0.
        t_max: The most updates to make.

    Returns:
        x, the objective, the number of updates, and whether the tolerance was met.

    Raises:
        ValueError: If no x meets the constraints.

    Examples:
        >>> gsmo([[2, 0], [0, 2]], [0, 0], [1, 1], b=2)[0].round(9).tolist()
        [1.0, 1.0]
    """
    # `item` lets b come as an array that holds one number.
    b = checks.number("b", np.asarray(b).item())
    H = _symmetric_matrix(H)
    size = len(H)
    f = _vector("f", f, size)
    a = _vector("a", a, size)
    start = _vector("x_init", 0 if x_init is None else x_init, size)
    lb = _vector("lb", lb, size, infinite=True)
    ub = _vector("ub", ub, size, infinite=True)
    if not a.all():
        raise ValueError("no entry of a may be zero")

    # This is the substitution β = a·x. A negative entry of a swaps the two bounds.
    K = H / np.outer(a, a)
    targets = -(f / a)
    lower = np.minimum(a * lb, a * ub)
    upper = np.maximum(a * lb, a * ub)
    if (lb > ub).any() or not _can_sum_to(b, lower, upper):
        raise ValueError("the problem is infeasible: no x within the bounds has aᵀx = b")
    beta = feasible(a * start, lower, upper, b)

    # A variable whose bounds are equal has its value already, so the solver gets only the others.
    # The held ones add a constant, K·β_held, to the gradient Kβ − t. It moves into the targets.
    is_movable = lower < upper
    targets = targets - K @ np.where(is_movable, 0, beta)
    updates = 0
    converged = True
    if is_movable.any():
        matrix = Stored(K[np.ix_(is_movable, is_movable)])
        problem = Problem(
            matrix=matrix,
            diagonal=matrix.diagonal,
            targets=targets[is_movable],
            lower=lower[is_movable],
            upper=upper[is_movable],
            tolerance=checks.positive("tolerance_KKT", tolerance_KKT),
        )
        limits = Limits(max_pivots=t_max, trace=progress_printer(verb))
        solution = solve(problem, beta[is_movable], limits)
        beta[is_movable] = solution.beta
        updates = solution.report.pivots
        converged = solution.report.converged

    # Rounding may carry β / a just past a bound. Adding 0.0 turns any −0.0 into 0.0.
    x = (beta / a).clip(lb, ub) + 0.0
    objective = float(x @ (H @ x / 2 + f))
    return x, objective, updates, converged


def _can_sum_to(total: float, lower: Array, upper: Array) -> bool:
    """Whether some β within the bounds has this sum."""
    # Rounding error grows with the size of the numbers that are summed. A bound may be infinite, so
    # that size is taken from the β that is nearest to zero within the bounds.
    nearest_to_zero = np.zeros(len(lower)).clip(lower, upper)
    allowance = ROUNDING_ALLOWANCE * (abs(total) + np.abs(nearest_to_zero).sum())
    return bool(lower.sum() - allowance <= total <= upper.sum() + allowance)


def _symmetric_matrix(H: ArrayLike) -> Array:
    """The symmetric part of H. The solver needs symmetry, and xᵀHx depends on nothing else."""
    H = np.asarray(H, dtype=float)
    is_square = H.ndim == 2 and H.shape[0] == H.shape[1]
    if not is_square or not np.isfinite(H).all():
        raise ValueError(f"H must be a square matrix of finite numbers; its shape is {H.shape}")
    return np.asarray((H + H.T) / 2)


def _vector(name: str, values: ArrayLike, size: int, *, infinite: bool = False) -> Array:
    """An argument as `size` numbers, finite unless `infinite`. A single one stands for them all."""
    vector = np.asarray(values, dtype=float).ravel()
    is_faulty = np.isnan(vector) if infinite else ~np.isfinite(vector)
    if vector.size not in (1, size) or is_faulty.any():
        rule = "none NaN" if infinite else "finite"
        raise ValueError(f"{name} must be one number or {size} of them, {rule}")
    return np.broadcast_to(vector, size)
