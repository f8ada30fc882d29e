"""The arithmetic of probabilities: Platt's sigmoid, and the coupling of pairs of classes."""

import numpy as np

from fsvm._base.arrays import Array

LEAST_SLOPE = 1e-3  # for scores of unit size. A positive slope can never invert their order.


def soft_targets(positive: Array, weights: Array) -> Array:
    """Platt's targets: a little short of 0 and 1, so that no fit can be certain."""
    ones, zeros = weights[positive].sum(), weights[~positive].sum()
    return np.asarray(np.where(positive, (ones + 1) / (ones + 2), 1 / (zeros + 2)))


def fit_sigmoid(scores: Array, positive: Array, weights: Array) -> tuple[float, float]:
    """The slope and offset of greatest likelihood, against Platt's softened targets."""
    ones, zeros = weights[positive].sum(), weights[~positive].sum()
    targets = soft_targets(positive, weights)
    size, shares = float(np.abs(scores).max()) or 1.0, weights / weights.sum()
    design = np.column_stack([scores / size, np.ones(len(scores))])

    def loss(line: Array) -> float:
        logits = design @ line
        return float(shares @ ((1 - targets) * logits - log_sigmoid(logits)))

    line = prior = np.array([0, np.log((ones + 1) / (zeros + 1))])
    for _ in range(100):
        chances = np.exp(log_sigmoid(design @ line))
        hessian = design.T @ (design * (shares * chances * (1 - chances))[:, None])
        step = np.linalg.solve(
            hessian + 1e-12 * np.eye(2), design.T @ (shares * (targets - chances))
        )
        trials, now = (line + step / 2**halvings for halvings in range(30)), loss(line)
        if (better := next((trial for trial in trials if loss(trial) < now), None)) is None:
            break
        line = better
    if line[0] < LEAST_SLOPE:
        return LEAST_SLOPE / max(size, 1), float(prior[1])
    return float(line[0] / size), float(line[1])


LEAST_PROBABILITY = 1e-7  # keeps the coupling away from division by zero


def log_sigmoid(logits: Array) -> Array:
    return -np.logaddexp(0, -logits)


def couple(later_wins: Array, count: int, order: Array | None) -> Array:
    """The class probabilities that best fit the pairwise ones: Wu, Lin and Weng's second method.

    With r[i, j] the chance that i beats j, it minimises Σ (r[j, i]·pᵢ − r[i, j]·pⱼ)² over Σp = 1.
    It iterates and stops as LIBSVM does, so that a model gives the same probabilities in both.
    """
    low, high = np.triu_indices(count, 1)
    beats = np.zeros((len(later_wins), count, count))
    beats[:, high, low] = later_wins.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    beats[:, low, high] = 1 - beats[:, high, low]
    system = -beats * beats.transpose(0, 2, 1)
    system[:, range(count), range(count)] = (beats**2).sum(axis=1)
    shares = np.full((len(later_wins), count), 1 / count)
    for _ in range(max(100, count)):
        pulls = np.einsum("nij,nj->ni", system, shares)
        unsettled = np.abs(pulls - np.vecdot(shares, pulls)[:, None]).max(axis=1) >= 0.005 / count
        if not unsettled.any():
            break
        for each in range(count) if order is None else order:
            excess = (pulls[:, each] - np.vecdot(shares, pulls)) * unsettled
            step = (-excess / system[:, each, each])[:, None]
            shares[:, each] += step[:, 0]
            shares, pulls = shares / (1 + step), (pulls + step * system[:, each]) / (1 + step)
    return shares.clip(1e-300)
