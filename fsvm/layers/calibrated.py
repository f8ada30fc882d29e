"""The combinator that adds probabilities, by Platt's scaling.

Each of a model's two-class parts gets a sigmoid, which turns its decision d into the probability
1 / (1 + exp(−(slope·d + offset))) of its positive class. A machine is too sure of the points that
it was trained on, so the sigmoids are fitted to decisions on held-out folds. With more than two
classes, the parts' probabilities are then combined into one for each class.

The arithmetic is in platt.py.
"""

from dataclasses import dataclass
from functools import partial
from math import comb

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import options_first
from fsvm._base.schema import floats, saved_as
from fsvm.layers.held_out import HeldOut
from fsvm.layers.layered import Layered, innermost
from fsvm.layers.platt import Sample, couple, fit_sharpness, fit_sigmoids, log_sigmoid
from fsvm.layers.splitting import Folds
from fsvm.layers.step import Internal, OutputMap, Step
from fsvm.points.forms import Points
from fsvm.svm.data import Data
from fsvm.svm.expansion import in_chunks
from fsvm.svm.learner import Learner, LearnerLike
from fsvm.svm.many_classes.one_vs_all import rest_subproblems
from fsvm.svm.many_classes.one_vs_one import OneVsOne, pair_subproblems
from fsvm.svm.model import Frozen, Model, classes_of, part_decisions
from fsvm.svm.sampling import sampling_order

# These are plenty for finding one number, and coupling them again and again is still quick.
ENOUGH_ROWS_TO_SHARPEN = 1000


@saved_as("sigmoids", slopes=floats, offsets=floats)
@dataclass(frozen=True, eq=False)
class Sigmoids(Frozen):
    """For each two-class part, the map slope·decision + offset to its log-odds."""

    slopes: Array
    offsets: Array


def _learn_sigmoids(model: Model, held_out: HeldOut, as_libsvm: bool) -> Sigmoids:
    """Platt's sigmoids, sharpened if there are many classes. LIBSVM's are not."""
    tested, decisions = held_out(part_decisions)
    sigmoids = part_sigmoids(model, tested, decisions)
    if _class_count(model) == 2 or as_libsvm:
        return sigmoids
    _, codes = tested.classes()
    rows = sampling_order(codes, seed=0, first_of_each=0)[:ENOUGH_ROWS_TO_SHARPEN]
    log_odds = decisions[rows] * sigmoids.slopes + sigmoids.offsets

    def log_probabilities(factor: float) -> Array:
        return in_chunks(partial(_combined, model), factor * log_odds, width=_width(sigmoids))

    factor = fit_sharpness(log_probabilities, codes[rows], _as_counts(tested.weights)[rows])
    return Sigmoids(factor * sigmoids.slopes, factor * sigmoids.offsets)


def _as_counts(weights: Array) -> Array:
    """The weights as numbers of points, with a mean of at least 1, since few points leave doubt."""
    return np.asarray(weights / min(weights.mean(), 1))


def part_sigmoids(model: Model, tested: Data, decisions: Array) -> Sigmoids:
    """A sigmoid for each column of held-out `decisions`, from the rows of its part's classes."""
    classes, codes = tested.classes()
    counts = _as_counts(tested.weights)
    subproblems = pair_subproblems if _has_a_part_for_each_pair(model) else rest_subproblems
    samples = []
    for column, subproblem in zip(decisions.T, subproblems(len(classes)), strict=True):
        rows = subproblem.rows(codes)
        is_positive = codes[rows] == subproblem.positive
        samples.append(Sample(column[rows], is_positive, counts[rows]))
    return Sigmoids(*fit_sigmoids(samples))


def _decision(sigmoids: Sigmoids, model: Model, points: Points) -> Array:
    """The log-odds for two classes; with more, each class's log-probability."""

    def of_chunk(chunk: Points) -> Array:
        return _combined(model, part_decisions(model, chunk) * sigmoids.slopes + sigmoids.offsets)

    return in_chunks(of_chunk, points, width=_width(sigmoids))


def _combined(model: Model, log_odds: Array) -> Array:
    """`_decision`, from the log-odds of each of the model's parts.

    Parts for pairs of classes are combined by *coupling*, which finds the class probabilities that
    agree best with the pairwise ones.
    """
    class_count = _class_count(model)
    if class_count == 2:
        # The last part is the one that is positive for the larger label.
        return np.asarray(log_odds[:, -1])
    log_chances = log_sigmoid(log_odds)
    if _has_a_part_for_each_pair(model):
        libsvm_order = model.order if isinstance(model, OneVsOne) else None
        return np.log(couple(np.exp(log_chances), class_count, libsvm_order))
    # Each class has its chance against the rest, and those are divided by their sum.
    return log_chances - np.logaddexp.reduce(log_chances, axis=1, keepdims=True)


def _width(sigmoids: Sigmoids) -> int:
    """The values held for each point. Coupling needs a square matrix, with two for each pair."""
    return 2 * len(sigmoids.slopes)


def _probability(sigmoids: Sigmoids, model: Model, points: Points) -> Array:
    """The probabilities, with a row for each point and a column for each class."""
    decisions = _decision(sigmoids, model, points)
    has_a_column_for_each_class = decisions.ndim > 1
    if has_a_column_for_each_class:
        return np.exp(decisions)
    log_odds_of_each_class = np.column_stack([-decisions, decisions])
    return np.exp(log_sigmoid(log_odds_of_each_class))


def _to_log_odds(sigmoids: Sigmoids, part: int) -> OutputMap:
    return OutputMap(float(sigmoids.slopes[part]), float(sigmoids.offsets[part]))


def _class_count(model: Model) -> int:
    classes = classes_of(model)
    return 0 if classes is None else len(classes)


def _has_a_part_for_each_pair(model: Model) -> bool:
    """Whether `part_decisions` has a column for each pair of classes, and not for each class."""
    return _class_count(model) == 2 or isinstance(innermost(model), OneVsOne)


def _has_a_sigmoid_for_each_part(state: object, model: Model) -> bool:
    count = _class_count(model)
    part_count = comb(count, 2) if _has_a_part_for_each_pair(model) else count
    return isinstance(state, Sigmoids) and len(state.slopes) == len(state.offsets) == part_count > 0


CALIBRATED = Step(
    "calibrated",
    after=_learn_sigmoids,
    outputs={"decision": _decision, "probability": _probability},
    options={"as_libsvm": False},
    kind="classifier",
    affine=_to_log_odds,
    keeps_points=True,
    internal=Internal("calibrated", fits=_has_a_sigmoid_for_each_part),
)


@options_first
def calibrated(learner: LearnerLike, *, folds: Folds = 5, seed: int = 0) -> Learner[Layered]:
    """The classifier with `probability`, from sigmoids fitted to decisions on held-out folds.

    Its models predict their likeliest class. A small class lowers the number of folds. Their
    `decision` is the log-odds, or with more than two classes the log-probabilities.

    Args:
        learner: One of fsvm's learners, or a function `(xs, targets, weights=None)` that gives a
            model.
        folds: As in `cross_validate`: a number, a scikit-learn splitter, or pairs of (training
            rows, test rows). A number of folds keeps together any `groups=` given in training.
        seed: Fixes the folds.

    Returns:
        A learner whose models have probabilities.

    Raises:
        ValueError: In training, if there is only one class, or a class has only one point or
            lies in one group.
        TypeError: If the learner is not a classifier.

    Examples:
        >>> from fsvm import dot, probability, svc
        >>> xs, labels = [[x] for x in range(20)], [x >= 10 for x in range(20)]
        >>> probability(calibrated(svc(dot))(xs, labels), [[19]]).round().tolist()
        [[0.0, 1.0]]
    """
    return CALIBRATED(learner, folds=folds, seed=seed)
