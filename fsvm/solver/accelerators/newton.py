"""An exact move of all the free weights β: Newton's method, with an active set for the bounds.

SMO settles many free weights slowly, and one such move can do the work of thousands of its steps.

Take the Cholesky factor L of the Hessian, and let root = L⁻ᵀ, so that root·rootᵀ = hessian⁻¹. Write
a move as root·z. In the *whitened* coordinates z the Hessian is the identity, so:

- With no constraints, the Newton step is z = −rootᵀ·gradient.
- A constraint a·move = 0 makes z orthogonal to the *normal* rootᵀ·a. The best step under that
  constraint is the old one, with the normal projected out.

Keeping a group's sum is such a constraint, and so is pinning a weight that has met its bound. So
one factorisation serves the whole path, however many weights are pinned along it.
"""

from functools import partial

import numpy as np
from returns.maybe import Maybe

from fsvm._base.arrays import Array
from fsvm._base.matrices import inverse_root
from fsvm.solver.accelerators.free_weights import FreeSubproblem, move_free_weights
from fsvm.solver.problem import CURVATURE_ROUNDINGS, TINY, Problem, State

# Even in float64 the ridge is at least this share of the diagonal, since dependent points make the
# Hessian singular.
LEAST_RIDGE = 1e-12
# The ridge is multiplied by these in turn until Cholesky succeeds. A matrix that needs more is
# indefinite, and not just rounded.
RIDGE_FACTORS = 1, 30, 1000


def newton_move(problem: Problem, state: State) -> Maybe[State]:
    """The state after an exact Newton move on the free weights, or Nothing if that does not pay."""
    return move_free_weights(problem, state, partial(_destination, noise=problem.noise))


def _destination(free: FreeSubproblem, noise: float) -> Array:
    """The new values of the free weights, at the end of the Newton move.

    A weight that meets its bound on the way is pinned there, and the others go on without it.
    """
    root = _ridged_inverse_root(_lifted(free.hessian), noise)
    if root is None:
        return free.beta
    beta = free.beta
    # This holds 1 for a weight that may move, and 0 for one that is pinned.
    unpinned = np.ones(len(beta))
    whitened_step = -free.gradient.dot(root)
    pending_normals = list(free.membership @ root)
    applied_normals = np.empty(root.shape)

    # Each round applies one constraint. With as many constraints as weights, nothing could move.
    for count in range(len(beta) - 1):
        normal = _orthonormalised(pending_normals.pop(), basis=applied_normals[:count])
        applied_normals[count] = normal
        whitened_step -= normal * normal.dot(whitened_step)
        # No weight moves until the sum of every group is held.
        if pending_normals:
            continue

        move = root.dot(whitened_step) * unpinned
        bounds = np.where(move > 0, free.upper, free.lower)
        # Each weight can take this share of the move. fmin passes over a pinned weight's 0 / 0.
        shares = np.fmin(np.abs((bounds - beta) / move), 1)
        blocking = shares.argmin()
        beta = beta + shares[blocking] * move
        if shares[blocking] == 1:
            break

        beta[blocking] = bounds[blocking]
        unpinned[blocking] = 0
        whitened_step *= 1 - shares[blocking]
        pending_normals.append(root[blocking])
    return free.projected(beta)


def _lifted(hessian: Array) -> Array:
    """The Hessian plus a constant, as if every point had one more coordinate, the same for all.

    That changes no move that keeps the sum, but a point at the origin no longer has a row of zeros.
    """
    squared_lengths = hessian.diagonal()
    least_positive = squared_lengths[squared_lengths > 0].min(initial=squared_lengths.max())
    return np.asarray(hessian + least_positive)


def _orthonormalised(vector: Array, basis: Array) -> Array:
    """The unit vector along what is orthogonal to the rows of `basis`, by Gram–Schmidt."""
    rest: Array = vector - basis.dot(vector).dot(basis)
    # A second pass takes out what rounding left.
    rest -= basis.dot(rest).dot(basis)
    rest /= rest.dot(rest) ** 0.5
    return rest


def _ridged_inverse_root(hessian: Array, noise: float) -> Array | None:
    """L⁻ᵀ, for the Cholesky factor L of the Hessian. None if the kernel is indefinite.

    A ridge on the diagonal makes up for dependent points and for rounding. Independent roundings of
    the entries move an eigenvalue by about √n times one of them, so the ridge grows as √n.

    `noise` is the relative error of one kernel value, and a curvature, which combines several, may
    be off by CURVATURE_ROUNDINGS times that. Larger ridges are tried if the first does not suffice.
    """
    scales = np.diag(np.abs(hessian.diagonal()) + TINY) * len(hessian) ** 0.5
    first_ridge = max(LEAST_RIDGE, CURVATURE_ROUNDINGS * noise)
    for factor in RIDGE_FACTORS:
        try:
            return inverse_root(hessian + first_ridge * factor * scales)
        except np.linalg.LinAlgError:
            continue
    return None
