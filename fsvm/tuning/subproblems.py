"""The SVMs that cross-validation must solve: one for each fold of each subproblem.

A classifier is made of binary subproblems: one for each pair of classes, or under `one_vs_all` one
for each class. A regression is a single subproblem.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.layers.many_classes import ONE_VS_ALL
from fsvm.layers.questions import steps_of
from fsvm.layers.splitting import Split
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Learner
from fsvm.svm.many_classes.parts import class_pairs
from fsvm.svm.model import Model

# With more pairs of classes than this, a random choice of them stands for all.
MOST_PAIRS = 200


class FoldProblem(NamedTuple):
    """One fold of one subproblem.

    Attributes:
        subproblem: The number of the subproblem.
        train: The rows of the sample to train on.
        test: The rows of the sample that are held out.
        training_data: The training rows' targets and weights. The targets of classes are ±1.
        test_targets: The held-out rows' targets.
        beta: A coefficient for each training row: the latest solution, or a guess at the next.
    """

    subproblem: int
    train: Array
    test: Array
    training_data: Data
    test_targets: Array
    beta: Array


def fold_problems(
    learner: Learner[Model], sample: Data, splits: list[Split], seed: int
) -> list[FoldProblem]:
    """Each fold of each subproblem that has something to learn from and something to test."""
    problems = []
    for subproblem, targets in enumerate(_subproblem_targets(learner, sample, seed)):
        takes_part = ~np.isnan(targets)
        for all_train, all_test in splits:
            train = all_train[takes_part[all_train]]
            test = all_test[takes_part[all_test]]
            can_learn = len(train) > 0 if learner.regresses else _has_both_classes(targets[train])
            if not can_learn or len(test) == 0:
                continue
            problem = FoldProblem(
                subproblem=subproblem,
                train=train,
                test=test,
                # The solver is given the kernel matrix, so row numbers will do as points.
                training_data=Data(train, targets[train], sample.weights[train]),
                test_targets=targets[test],
                beta=np.zeros(len(train)),
            )
            problems.append(problem)
    if not problems:
        raise ValueError(
            "there are too few rows to tune on: no fold has both classes to learn from"
        )
    return problems


def _has_both_classes(signs: Array) -> bool:
    return len(np.unique(signs)) > 1


def _subproblem_targets(learner: Learner[Model], sample: Data, seed: int) -> Iterable[Array]:
    """For each subproblem, every row's target, or NaN if the row is of neither of its classes."""
    if learner.regresses:
        return [regression_targets(sample)]
    classes, codes = sample.classes()
    is_one_vs_all = ONE_VS_ALL in steps_of(learner)
    if is_one_vs_all and len(classes) > 2:
        return (np.where(codes == code, 1.0, -1.0) for code in range(len(classes)))
    chosen = np.random.default_rng(seed).permutation(class_pairs(len(classes)))[:MOST_PAIRS]
    return (
        np.select([codes == negative, codes == positive], [-1.0, 1.0], default=np.nan)
        for negative, positive in chosen
    )
