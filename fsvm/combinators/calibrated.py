"""The combinator that adds probabilities, by Platt's scaling."""

from dataclasses import dataclass, replace
from math import comb
from typing import Any

import numpy as np

from fsvm import sampling
from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.errors import Interrupted, warn
from fsvm._base.schema import expect, floats, saved_as
from fsvm.combinators.one_vs_one import OneVsOne
from fsvm.combinators.platt import couple, fit_sigmoid, log_sigmoid
from fsvm.models.expansion import in_chunks
from fsvm.models.model import Fitted, Model, OutputMap, innermost, labels_from, part_decisions
from fsvm.models.parts import pairs
from fsvm.models.wrapper import Wrapper
from fsvm.points.forms import Points
from fsvm.training.class_weights import with_class_weights
from fsvm.training.data import Data
from fsvm.training.learner import Combinator, Learner, LearnerLike, as_learner, was_interrupted
from fsvm.training.sharing import by_row_numbers, can_share


def votes_by_pairs(model: Model) -> bool:
    """Whether `part_decisions` has a column for each pair of classes."""
    return isinstance(innermost(model), OneVsOne)


@saved_as("calibrated", model=Fitted, slopes=floats, offsets=floats)
@dataclass(frozen=True, eq=False, repr=False)
class Calibrated(Wrapper):
    """`model`, with a sigmoid of slope·decision + offset for each of its two-class parts."""

    model: Any
    slopes: Array
    offsets: Array

    def check_fields(self) -> None:
        count = len(self.classes)
        parts = comb(count, 2) if count == 2 or votes_by_pairs(self.model) else count
        expect(len(self.slopes) == len(self.offsets) == parts)

    def decision(self, xs: Any) -> Array:
        """The log-odds for two classes; with more, each class's log-probability."""
        return in_chunks(self._logs, xs, 2 * len(self.slopes))

    def predict(self, xs: Any) -> Array:
        return labels_from(self.classes, self.decision(xs))

    def probability(self, xs: Any) -> Array:
        logs = self.decision(xs)
        return np.exp(logs if logs.ndim > 1 else log_sigmoid(np.column_stack([-logs, logs])))

    @property
    def has_probabilities(self) -> bool:
        return True

    def output_map(self, part: int) -> OutputMap:
        return OutputMap(float(self.slopes[part]), float(self.offsets[part]))

    def _logs(self, points: Points) -> Array:
        logits = part_decisions(self.model, points) * self.slopes + self.offsets
        if len(self.classes) == 2:
            return np.asarray(logits[:, -1])
        logs = log_sigmoid(logits)
        if votes_by_pairs(self.model):
            order = getattr(self.model, "order", None)
            return np.log(couple(np.exp(logs), len(self.classes), order))
        return logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)

    def __repr__(self) -> str:
        return f"calibrated({self.model})"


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
