"""Two losses of a kernel matrix K that need no SVM, and their gradient W = ∂loss/∂K.

Like loss.py, this file knows nothing of kernels or their parameters. It puts a least-squares fit in
the SVM's place. A kernel that suits one suits the other, and least squares has a closed form.

The fit to targets y has the coefficients α = P·y. Here P is the inverse of K + noise·I, with a term
taken out for a bias that is not penalised. One such inverse gives two losses:

- The *evidence* is the likelihood of y, if it is a Gaussian process with the covariance K, plus
  noise. Its negative logarithm is (yᵀPy − log det P) / 2, whose gradient is (P − ααᵀ) / 2.
- A fit without row i would miss yᵢ by the residual rᵢ = αᵢ / Pᵢᵢ. The *leave-one-out* loss is
  n·log(mean r²) / 2. Its gradient follows from dP = −P·dK·P.

The evidence varies less from batch to batch, and it settles the size of K and of the noise. The
leave-one-out loss does not trust the data to be Gaussian. Their mean does better than either. See
Rasmussen and Williams (2006), "Gaussian processes for machine learning", chapter 5.
"""

from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import inverse_root
from fsvm.tuning.loss import LossGradient

# This share of K's diagonal is added to the noise, so that rounding cannot make K indefinite.
RIDGE = 1e-9
# If the targets are all equal, so that no row is missed, this prevents a division by zero.
LEAST_MEAN_SQUARE = 1e-300
# A ridge regression is tried at each of these ratios of the kernel's weight to the noise.
RATIOS = 10.0 ** np.arange(-3, 8.5, 0.5)


class LeastSquaresLoss(NamedTuple):
    """What a fit to one batch tells.

    Attributes:
        gradient: That of the mean of the two losses, which are summed over the rows.
        unexplained: The share of the targets' variance that is in the leave-one-out residuals.
    """

    gradient: LossGradient
    unexplained: float


def least_squares_loss(
    K: Array, targets: Array, row_weights: Array, noise: float
) -> LeastSquaresLoss:
    """`targets` has a column for each output. A row of weight 2 has half the noise."""
    variances = noise / row_weights
    P = _precision(K, variances)
    alpha = P @ targets
    residuals = alpha / P.diagonal()[:, None]
    # Each pass over a matrix of this size counts, so W is built up in place.
    W = _leave_one_out_gradient(P, alpha, residuals, row_weights)
    W += _evidence_gradient(P, alpha)
    W /= 2
    # The noise is on the diagonal, so W gives its slope too.
    gradient = LossGradient(W, own_slopes={"noise": float(W.diagonal() @ variances)})
    return LeastSquaresLoss(gradient, _share_of_variance(residuals, targets))


def unexplained_share(K: Array, targets: Array, noise: float) -> float:
    """The share of the targets' variance that is in the leave-one-out residuals."""
    P = _precision(K, np.full(len(K), noise))
    return _share_of_variance(P @ targets / P.diagonal()[:, None], targets)


def _share_of_variance(residuals: Array, targets: Array) -> float:
    return float(np.mean(residuals**2) / (targets.var(axis=0).mean() + LEAST_MEAN_SQUARE))


def _precision(K: Array, variances: Array) -> Array:
    """P: the inverse of K plus the noise, if a constant of any size may be added to the targets."""
    covariance = K.copy()
    np.fill_diagonal(covariance, K.diagonal() + RIDGE * np.abs(K.diagonal()) + variances)
    root = inverse_root(covariance)
    # The inverse is root·rootᵀ. Taking the constant's direction out of the root leaves P's root.
    constant = root.sum(axis=0)
    constant /= np.linalg.norm(constant)
    root -= np.outer(root @ constant, constant)
    return np.asarray(root @ root.T)


def _evidence_gradient(P: Array, alpha: Array) -> Array:
    """W for the evidence, summed over the outputs."""
    gradient: Array = P * (alpha.shape[1] / 2)
    gradient -= (alpha / 2) @ alpha.T
    return gradient


def _leave_one_out_gradient(P: Array, alpha: Array, residuals: Array, row_weights: Array) -> Array:
    """W for the leave-one-out loss, in which a row's squared residual counts by its weight."""
    weighted = row_weights[:, None] * residuals
    mean_square = float(np.mean(weighted * residuals)) + LEAST_MEAN_SQUARE
    # These are the loss's slopes in α. Its slope in Pᵢᵢ is minus their product with the residuals.
    alpha_slopes = weighted / P.diagonal()[:, None] / mean_square
    adjoint = P @ alpha_slopes
    # This is (adjoint·αᵀ + α·adjointᵀ) / 2, as one matrix product.
    gradient: Array = np.hstack([adjoint, alpha]) @ np.hstack([alpha, adjoint]).T
    gradient /= -2
    # This is P·D·P for a diagonal D. As a matrix times its transpose, it takes half the time.
    root = P * np.sqrt((alpha_slopes * residuals).sum(axis=1))
    gradient += root @ root.T
    return gradient


class RidgeFit(NamedTuple):
    """The factor on a kernel matrix, and the variance of the noise, that explain targets best."""

    weight: float
    noise: float


def ridge_fit(K: Array, targets: Array) -> RidgeFit:
    """The weight and the noise with the most evidence, for this matrix alone.

    In the basis of K's eigenvectors the targets are independent, so each trial takes only a sum.
    """
    centred = K - K.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    eigenvalues, eigenvectors = np.linalg.eigh(centred)
    squares = np.mean((eigenvectors.T @ (targets - targets.mean(axis=0))) ** 2, axis=1)
    # The bias takes up one direction, so there is one fewer than there are rows.
    directions = len(K) - 1
    # There is a row for each ratio. It holds the variances along the eigenvectors, over the noise.
    variances = 1 + np.outer(RATIOS, eigenvalues.clip(min=0))
    noises = (squares / variances).sum(axis=1) / directions + LEAST_MEAN_SQUARE
    best = np.argmin(np.log(noises) + np.log(variances).sum(axis=1) / directions)
    return RidgeFit(weight=float(RATIOS[best] * noises[best]), noise=float(noises[best]))
