"""The combinator that adds probabilities, by Platt's scaling."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm import sampling
from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.errors import Interrupted, warn
from fsvm.models.calibrated import Calibrated, log_sigmoid, votes_by_pairs
from fsvm.models.model import part_decisions
from fsvm.models.parts import pairs
from fsvm.training.class_weights import with_class_weights
from fsvm.training.data import Data
from fsvm.training.learner import Combinator, Learner, LearnerLike, as_learner, was_interrupted
from fsvm.training.sharing import by_row_numbers, can_share

LEAST_SLOPE = 1e-3  # for scores of unit size. A positive slope can never invert their order.


@dataclass(frozen=True, repr=False)
class CalibratedLearner(Combinator[Calibrated]):
    folds: int
    seed: int
    takes_lone_points: bool = False  # as LIBSVM does, though they cannot be held out
    keeps_points = True

    def train(self, data: Data, start: Any) -> Any:
        present = (
            with_class_weights(data, getattr(self.inner.task, "class_weight", None)).weights > 0
        )
        data = data if present.all() else replace(data, given_weights=data.weights * present)
        classes, codes = data.classes()
        rows = data.weighted_rows
        sizes = np.bincount(codes[rows])
        if sizes.min() < 2:
            lone = f"{classes.tolist()[sizes.argmin()]!r} has one"
            if not self.takes_lone_points:
                raise ValueError(f"calibration needs two points in each class, but {lone}")
            warn(f"probabilities are rough unless each class has two points, but {lone}")
        model = self.inner.train(data, start.model if isinstance(start, Calibrated) else start)
        if getattr(model, "classes", None) is None:
            raise TypeError(f"only a classifier can be calibrated, not {self.inner}")
        if was_interrupted(model):
            return model
        try:
            scores = self._held_out(data[rows], sizes[codes[rows]])
        except KeyboardInterrupt:
            raise Interrupted(model) from None
        codes, weights = codes[rows], data.weights[rows]
        weights = weights / min(weights.mean(), 1)  # Platt's targets take them for counts
        if votes_by_pairs(model) or len(classes) == 2:
            questions = [((codes == a) | (codes == b), codes == b) for a, b in pairs(len(classes))]
        else:
            questions = [(codes >= 0, codes == each) for each in range(len(classes))]
        sigmoids = [
            fit_sigmoid(column[asked], answers[asked], weights[asked])
            for column, (asked, answers) in zip(scores.T, questions, strict=True)
        ]
        return Calibrated(model, *np.array(sigmoids).T)

    def _held_out(self, data: Data, class_sizes: Array) -> Array:
        """Each point's scores, from a model that did not see it, unless it is a class by itself."""
        lone = np.flatnonzero(class_sizes == 1)
        folds = int(class_sizes[class_sizes > 1].min(initial=min(self.folds, len(data))))
        learner = self.inner.with_options(progress=False)
        if can_share(learner):
            options, data = by_row_numbers(learner.task, data, folds)
            learner = learner.with_options(**options)
        if data.groups is not None:
            folds = max(min(folds, len(np.unique(data.groups))), 2)
        splits, scores = sampling.folds(data.targets, folds, seed=self.seed, groups=data.groups), []
        for train, test in splits:
            if was_interrupted(model := learner.train(data[np.union1d(train, lone)], None)):
                raise KeyboardInterrupt
            scores.append(part_decisions(model, data.points[test]))
        return np.concatenate(scores)[np.argsort(np.concatenate([test for _, test in splits]))]

    def __repr__(self) -> str:
        return f"calibrated({self.inner})"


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


@combinator
def calibrated(learner: LearnerLike, *, folds: int = 5, seed: int = 0) -> Learner[Calibrated]:
    """The classifier with `probability`, from sigmoids fitted to decisions on held-out folds.

    Its models predict their likeliest class. A small class lowers the number of folds.

    Args:
        learner: One of fsvm's learners, or a function `(xs, targets, weights=None)` that gives a
            model.
        folds: The number of folds.
        seed: Fixes the folds.

    Returns:
        A learner whose models have probabilities.

    Raises:
        ValueError: In training, for a regression, or a class of one point.

    Examples:
        >>> from fsvm import dot, probability, svc
        >>> xs, labels = [[x] for x in range(20)], [x >= 10 for x in range(20)]
        >>> probability(calibrated(svc(dot))(xs, labels), [[19]]).round().tolist()
        [[0.0, 1.0]]
    """
    return CalibratedLearner(as_learner(learner), checks.whole("folds", folds, 2), seed)
