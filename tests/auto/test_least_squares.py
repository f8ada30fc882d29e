"""The losses on batches, against their definitions."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.stats import multivariate_normal
from sklearn.linear_model import BayesianRidge

from fsvm import gaussian, gram
from fsvm.auto.least_squares import least_squares_loss, ridge_fit


def left_out_residuals(covariance, targets):
    """Each row's residual under a fit, with a free bias, to all the others."""
    residuals = []
    for row in range(len(targets)):
        rest = np.delete(np.arange(len(targets)), row)
        system = np.pad(covariance[np.ix_(rest, rest)], (0, 1), constant_values=1.0)
        system[-1, -1] = 0
        solution = np.linalg.solve(system, np.pad(targets[rest], ((0, 1), (0, 0))))
        residuals.append(targets[row] - np.append(covariance[row, rest], 1) @ solution)
    return np.array(residuals)


def loss_by_definition(K, targets, weights, noise):
    covariance = K + np.diag(noise / weights)
    contrasts = null_space(np.ones((1, len(K))))
    density = multivariate_normal(cov=contrasts.T @ covariance @ contrasts)
    evidence = -np.sum(density.logpdf(targets.T @ contrasts))
    squares = weights[:, None] * left_out_residuals(covariance, targets) ** 2
    return (evidence + targets.size * np.log(squares.mean()) / 2) / 2


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_gradient_is_that_of_the_two_losses(outputs):
    random = np.random.default_rng(outputs)
    K = gram(gaussian(1.0), random.normal(size=(12, 2)))
    targets = random.normal(size=(12, outputs)) + 5
    weights = random.uniform(0.5, 2, 12)
    change = random.normal(size=(12, 12))
    change = 1e-6 * (change + change.T)
    loss = least_squares_loss(K, targets, weights, 0.3)

    def difference(K_change, noise_factor):
        above = loss_by_definition(K + K_change, targets, weights, 0.3 * noise_factor)
        below = loss_by_definition(K - K_change, targets, weights, 0.3 / noise_factor)
        return (above - below) / 2

    assert np.vdot(loss.gradient.W, change) == pytest.approx(difference(change, 1), rel=1e-5)
    noise_slope = difference(0, np.exp(1e-5)) / 1e-5
    assert loss.gradient.own_slopes["noise"] == pytest.approx(noise_slope, rel=1e-5)
    residuals = left_out_residuals(K + np.diag(0.3 / weights), targets)
    assert loss.unexplained == pytest.approx(np.mean(residuals**2) / targets.var(axis=0).mean())


def test_the_ridge_fit_is_near_scikit_learns():
    random = np.random.default_rng(0)
    xs = random.normal(size=(200, 20))
    targets = xs @ random.normal(size=20) + 0.5 * random.normal(size=200) + 7
    peer = BayesianRidge().fit(xs, targets)
    fit = ridge_fit(xs @ xs.T, targets[:, None])
    assert fit.noise == pytest.approx(1 / peer.alpha_, rel=0.1)
    # The ratios that are tried are half a power of ten apart.
    assert abs(np.log10(fit.weight * peer.lambda_)) < 0.3
