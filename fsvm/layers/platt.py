"""The arithmetic of probabilities: Platt's sigmoid, and the coupling of pairs of classes.

Platt (1999) takes the probability of a machine's positive class to be σ(slope·score + offset),
where σ(z) = 1 / (1 + exp(−z)) and the score is the machine's decision. The argument z is the
*log-odds*. Finding the slope and offset is a logistic regression with one feature.

One against one gives such a probability for each pair of classes. *Coupling* finds the
probabilities of the classes themselves that agree best with those.

Each sigmoid knows only its own few rows, and so keeps some doubt. With many classes those doubts
add up: twenty classes of ten rows are never given more than 0.4. So one factor then *sharpens* all
the log-odds, as far as all the rows together bear out. This is temperature scaling (Guo, Pleiss,
Sun and Weinberger, 2017).
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array

# The slope is kept positive, so that a higher score never gets a lower probability. This is the
# least slope allowed, once the scores are scaled to at most 1 in size.
LEAST_SLOPE = 1e-3

# Newton's method needs only a few steps here, so this limit is merely a safeguard.
MOST_NEWTON_STEPS = 100

# If a billionth of Newton's step does not lower the loss, then only rounding is left of it.
MOST_HALVINGS = 30

# A step that promises less than this is the last. Newton's method squares the error at each step.
LEAST_PROMISE = 1e-10

# This is added to the Hessian's diagonal, which keeps it invertible when all the scores are equal.
RIDGE = 1e-12

# Pairwise probabilities stay this far from 0 and 1, which keeps coupling from dividing by zero.
LEAST_PROBABILITY = 1e-7

# As in LIBSVM, coupling ends within this tolerance divided by the number of classes.
COUPLING_TOLERANCE = 0.005

# As in LIBSVM, coupling makes at most this many sweeps, or one for each class if that is more.
MOST_SWEEPS = 100

# A coupled probability is at least this, so that its logarithm is finite.
LEAST_COUPLED_PROBABILITY = 1e-300

# The factors that sharpening tries. Each doubling takes three steps, and classes of two rows, which
# leave the most doubt, need a factor near 6.
SHARPNESSES = 2 ** (np.arange(10) / 3)

# A step that gains less than this in log-likelihood is within one standard error, and may be luck.
LEAST_GAIN = 0.5


def log_sigmoid(logits: Array) -> Array:
    """log σ(z) for each of these log-odds z, with no overflow however large they are."""
    return -np.logaddexp(0, -logits)


def soft_targets(positive: Array, weights: Array) -> Array:
    """Platt's targets: a little short of 0 and 1, so that no fit can be certain.

    They follow Laplace's rule of succession, with the rows' weights as counts. `positive` says
    whether each row is of the positive class.
    """
    positives = weights[positive].sum()
    negatives = weights[~positive].sum()
    return np.asarray(np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2)))


class Sample(NamedTuple):
    """The rows that one sigmoid is fitted to. `positive` says which are of the positive class."""

    scores: Array
    positive: Array
    weights: Array


def fit_sigmoids(samples: Sequence[Sample]) -> tuple[Array, Array]:
    """Each sample's slope and offset of greatest likelihood, against Platt's softened targets.

    If the scores say nothing of the classes, or have them the wrong way round, then the sigmoid is
    almost flat, at the positive class's share of the rows.
    """
    scores, positive, weights = map(np.concatenate, zip(*samples, strict=True))
    sizes = np.array([len(sample.scores) for sample in samples])
    starts = sizes.cumsum() - sizes
    positives, negatives = np.add.reduceat([weights * positive, weights * ~positive], starts, -1)
    prior_log_odds = np.log((positives + 1) / (negatives + 1))
    # The scores are scaled to unit size, so that the fit is the same in any units.
    largest = np.maximum.reduceat(np.abs(scores), starts)
    scales = np.where(largest != 0, largest, 1.0)
    slopes, offsets = _logistic_regressions(
        scores=scores / scales.repeat(sizes),
        targets=np.concatenate([soft_targets(each.positive, each.weights) for each in samples]),
        shares=weights / (positives + negatives).repeat(sizes),
        sizes=sizes,
        theta=np.array([np.zeros(len(sizes)), prior_log_odds]),
    )
    is_flat = slopes < LEAST_SLOPE
    slopes = np.where(is_flat, LEAST_SLOPE / np.maximum(scales, 1), slopes / scales)
    return slopes, np.where(is_flat, prior_log_odds, offsets)


def _logistic_regressions(
    scores: Array, targets: Array, shares: Array, sizes: Array, theta: Array
) -> Array:
    """The θ for which σ(θ₀·score + θ₁) has the least cross-entropy with the targets, from `theta`.

    This is Newton's method with backtracking, as Lin, Lin and Weng (2007) advise for Platt's
    sigmoid. The rows come in samples of these `sizes`, and θ has a column for each sample. `shares`
    holds the rows' weights, which sum to 1 in each sample.
    """
    totals = partial(np.add.reduceat, indices=sizes.cumsum() - sizes, axis=-1)
    design = np.array([scores, np.ones(len(scores))])
    squares = design[:, None] * design
    ridge = RIDGE * np.eye(2)

    def logits_of(theta: Array) -> Array:
        slopes, offsets = theta.repeat(sizes, axis=1)
        return np.asarray(slopes * scores + offsets)

    def cross_entropies(theta: Array) -> Array:
        logits = logits_of(theta)
        return np.asarray(totals(shares * ((1 - targets) * logits - log_sigmoid(logits))))

    losses = cross_entropies(theta)
    goes_on = np.ones(len(sizes), bool)
    for _ in range(MOST_NEWTON_STEPS):
        chances = np.exp(log_sigmoid(logits_of(theta)))
        gradients = totals(design * (shares * (chances - targets)))
        curvatures = shares * chances * (1 - chances)
        hessians = totals(squares * curvatures).T + ridge
        steps = goes_on * np.linalg.solve(hessians, -gradients.T[:, :, None])[:, :, 0].T
        goes_on &= -(gradients * steps).sum(axis=0) >= LEAST_PROMISE
        # A sample's last step is taken whole, since rounding could hide what it gains.
        steps, losses, is_stuck = _backtrack(cross_entropies, theta, losses, steps, goes_on)
        theta = theta + steps
        goes_on &= ~is_stuck
        if not goes_on.any():
            break
    return theta


def _backtrack(
    loss: Callable[[Array], Array], theta: Array, losses: Array, steps: Array, is_tested: Array
) -> tuple[Array, Array, Array]:
    """The steps, each halved until it lowers its loss; the new losses; and which never did."""
    for _ in range(MOST_HALVINGS):
        trial_losses = loss(theta + steps)
        is_worse = is_tested & ~(trial_losses < losses)
        if not is_worse.any():
            break
        steps = np.where(is_worse, steps / 2, steps)
    return np.where(is_worse, 0, steps), trial_losses, is_worse


def fit_sharpness(
    log_probabilities: Callable[[float], Array], codes: Array, weights: Array
) -> float:
    """The factor on every log-odds, raised from 1 while the rows' classes grow clearly likelier.

    `log_probabilities(factor)` has a row for each point, and a column for each class. As in Platt's
    targets, one more row is imagined whose class is unknown, so that no fit can be certain.
    """

    def log_likelihood(factor: float) -> float:
        logs = log_probabilities(factor)
        return float(weights @ logs[np.arange(len(codes)), codes] + logs.mean())

    best = log_likelihood(SHARPNESSES[0])
    for factor, sharper in pairwise(SHARPNESSES):
        likelihood = log_likelihood(sharper)
        if not likelihood > best + LEAST_GAIN:
            return float(factor)
        best = likelihood
    return float(SHARPNESSES[-1])


def couple(later_wins: Array, count: int, order: Array | None) -> Array:
    """The class probabilities that best fit the pairwise ones: Wu, Lin and Weng's second method.

    With r[i, j] the chance that i beats j, it minimises Σ (r[j, i]·pᵢ − r[i, j]·pⱼ)² over Σp = 1.
    That sum is a multiple of pᵀQp, so at the minimum every entry of the gradient Qp equals pᵀQp.
    It iterates and stops as LIBSVM does, so that a model gives the same probabilities in both.

    Args:
        later_wins: For each point and each pair of classes, the chance of the later class.
        count: The number of classes.
        order: The order in which LIBSVM would visit the classes, if it is not the sorted one.

    Returns:
        An array with a row for each point, and a column for each class.
    """
    # The points are on the last axis, along which numpy is quickest.
    q = _coupling_matrices(later_wins.T, count)
    p = np.full((count, len(later_wins)), 1 / count)
    unsettled = np.arange(len(later_wins))
    for _ in range(max(MOST_SWEEPS, count)):
        own_p = p.take(unsettled, axis=1)
        gradient = np.einsum("ijn,jn->in", q, own_p)
        violations = np.abs(gradient - (own_p * gradient).sum(axis=0))
        # A point that has settled is left alone, so its answer does not depend on the others.
        goes_on = violations.max(axis=0) >= COUPLING_TOLERANCE / count
        if not goes_on.any():
            break
        if not goes_on.all():
            arrays = unsettled, q, own_p, gradient
            unsettled, q, own_p, gradient = (each.compress(goes_on, axis=-1) for each in arrays)
        p[:, unsettled] = _sweep(q, own_p, gradient, range(count) if order is None else order)
    return np.ascontiguousarray(p.T).clip(min=LEAST_COUPLED_PROBABILITY)


def _coupling_matrices(later_wins: Array, count: int) -> Array:
    """Each point's Q, in which Q[i, i] = Σⱼ r[j, i]², and elsewhere Q[i, j] = −r[i, j]·r[j, i]."""
    codes = np.arange(count)
    earlier, later = np.nonzero(codes[:, None] < codes)
    chances = later_wins.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    r = np.zeros((count, count, later_wins.shape[1]))
    r[later, earlier] = chances
    r[earlier, later] = 1 - chances
    q: Array = -r * r.transpose(1, 0, 2)
    q[codes, codes] = np.einsum("jin,jin->in", r, r)
    return q


def _sweep(q: Array, p: Array, gradient: Array, order: Iterable[int]) -> Array:
    """The probabilities after one step for each class i, which brings (Qp)ᵢ to the value pᵀQp.

    Each step changes the sum of p. The next steps allow for that, so p is divided by it only once.
    """
    p, gradient = p.copy(), gradient.copy()
    total = p.sum(axis=0)
    value = (p * gradient).sum(axis=0)
    for i in order:
        step = (value / total - gradient[i]) / q[i, i]
        p[i] += step
        total += step
        value += step * (2 * gradient[i] + step * q[i, i])
        gradient += step * q[i]
    return np.asarray(p / total)
