"""The combinator with which `automatic` moves a trained model's bias, where the loss misplaces it.

The hinge loss is content to ignore a rare class, and the model then ranks the rows badly. Weighing
the classes equally mends that, but the model then predicts the rare class far too often. So the
bias is moved back, to where held-out rows say that the two classes are equally likely.

A regression's loss aims at the median of the targets. If they are skewed, as counts and waiting
times are, it then predicts too little on average. So the bias is moved until the mean is right.

A one-class SVM leaves the share ν of its training rows outside its boundary. But that boundary
passes through its support vectors, and on a short table it leaves far more new rows outside. So the
bias is moved until the share of held-out rows that fall outside is ν.

The coefficients, and so the ranking of the rows and the solver's certificate, stay as they are.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm.layers.calibrated import CALIBRATED, part_sigmoids
from fsvm.layers.held_out import held_out_outputs
from fsvm.layers.layer import Layer, inside
from fsvm.layers.layered import Layered, innermost
from fsvm.layers.questions import steps_of, with_innermost
from fsvm.layers.splitting import Folds, possible_fold_count
from fsvm.layers.step import Internal, Step
from fsvm.solver.limits import OutOfTime
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Learner
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused
from fsvm.svm.model import Model, decision, part_decisions
from fsvm.svm.sampling import subsample
from fsvm.svm.tasks.novelty import OneClass
from fsvm.tuning.nesting import fold_count

# Classes are balanced only if the largest weighs this many times as much as the smallest.
IMBALANCED = 1.5
# A class needs this many rows, or groups, for its held-out decisions to place a bias.
FEWEST_IN_A_CLASS = 5
# Two folds place a bias as well as more do, and their fits together take half as long as the whole.
FOLDS = 2
# More rows than this place it no better, so long as the rarest class has this many among them.
ENOUGH_ROWS = 6000
ENOUGH_IN_A_CLASS = 300
# A regression's bias is moved only if its targets' third standardised moment is this large.
SKEWED = 1.0
# The mean prediction is taken over at most this many rows.
MOST_PREDICTED = 1500
# A one-class SVM's decisions grow with its rows, so its folds must each keep nearly all of them.
ONE_CLASS_FOLDS = 10
# Only a support vector could fall outside if it were left out. So if they number no more than this
# many times the share ν of the rows, the boundary is near enough.
FEW_SUPPORT_VECTORS = 1.2
# Far from all the rows the decision is the bias, which must stay negative. This share of it may go.
MOST_OF_THE_BIAS = 0.9


def _train(layer: Layer, data: Data, start: Model | None) -> Layered:
    """The bias is moved inside the machines, so the step keeps no state of its own.

    A regression must be a plain task, with no combinator.
    """
    learner, seed = layer.inner, layer.options["seed"]
    # A file does not keep the caller's own folds.
    folds = layer.options["folds"] or FOLDS
    if not learner.regresses:
        learner = _sharing_its_time(learner, 1 + fold_count(folds, data, learner))
    model = learner.train(data, inside(layer.step, start))
    try:
        if isinstance(learner.task, OneClass):
            moves = _to_share_outside(learner.task.nu, model, learner, data, folds, seed)
        elif learner.regresses:
            moves = _to_mean(model, data)
        else:
            moves = _to_even_odds(model, learner, data, folds, seed)
    except OutOfTime:
        return layer.model(None, model)
    return layer.model(None, _with_biases_moved(moves, model))


MOVED_BIAS = Step(
    "moved_bias",
    train=_train,
    options={"folds": FOLDS, "seed": 0},
    keeps_points=True,
    internal=Internal("moved_bias"),
)


def _sharing_its_time(learner: Learner[Model], fits: int) -> Learner[Model]:
    """The learner for each of this many fits, which together keep to its time limit."""
    seconds = None if learner.task is None else learner.task.time_limit
    return learner if seconds is None else learner.with_options(time_limit=seconds / fits)


def _to_share_outside(
    nu: float, model: Model, learner: Learner[Model], data: Data, folds: Folds, seed: int
) -> Array:
    """What to add to a one-class SVM's bias, so that the share ν of new rows fall outside."""
    machine: Any = innermost(model)
    if len(machine.support) <= FEW_SUPPORT_VECTORS * nu * len(data.counted_rows):
        return np.zeros(1)
    tested, decisions = held_out_outputs(learner, data, folds, seed, False, decision)
    order = np.argsort(decisions)
    # A new row falls below the k-th lowest of n others with a chance of k / (n + 1).
    weights = tested.weights[order]
    chances = np.cumsum(weights) / (weights.sum() + weights.mean())
    move = -np.interp(nu, chances, decisions[order])
    return np.array([min(move, -MOST_OF_THE_BIAS * machine.bias)])


def _to_even_odds(
    model: Model, learner: Learner[Model], data: Data, folds: Folds, seed: int
) -> Array:
    """What to add to each part's bias, so that its decision is 0 where the odds are even."""
    if isinstance(folds, int):
        data = _enough_to_place_a_bias(data, seed)
    tested, decisions = held_out_outputs(learner, data, folds, seed, True, part_decisions)
    sigmoids = part_sigmoids(model, tested, decisions)
    slopes, offsets = sigmoids.slopes, sigmoids.offsets
    # The log-odds are slope·decision + offset. If the decisions say little or nothing, their zero
    # is far away. The move then just takes every decision to the commoner class's side.
    farthest = 2 * np.abs(decisions).max(axis=0) + 1
    is_near = slopes * farthest > np.abs(offsets)
    return np.asarray(np.divide(offsets, slopes, out=np.sign(offsets) * farthest, where=is_near))


def _enough_to_place_a_bias(data: Data, seed: int) -> Data:
    """A sample of large data, in which each class keeps its share."""
    counted = data[data.counted_rows]
    _, codes = counted.classes()
    rarest_share = np.bincount(codes).min() / len(codes)
    size = max(ENOUGH_ROWS, int(ENOUGH_IN_A_CLASS / rarest_share))
    return counted[subsample(codes, size, seed=seed)] if size < len(counted) else data


def _to_mean(model: Model, data: Data) -> Array:
    """What to add to a regression's bias, so that its mean prediction is the mean target.

    The predictions are made for evenly spaced ranks of the targets, which stand for all the rows.
    """
    counted = data[data.counted_rows]
    targets = regression_targets(counted)
    stride = len(counted) // MOST_PREDICTED + 1
    rows = np.argsort(targets, kind="stable")[stride // 2 :: stride]
    mean_prediction = np.average(
        model.decision(counted.points[rows]), weights=counted.weights[rows]
    )
    return np.array([np.average(targets, weights=counted.weights) - mean_prediction])


def _with_biases_moved(moves: Array, model: Model) -> Model:
    """The model, with a move added to the bias of each of the machines inside it."""
    if isinstance(model, Layered):
        return with_innermost(model, partial(_with_biases_moved, moves))
    if isinstance(model, Machine):
        return replace(model, bias=model.bias + float(moves[-1]))
    assert isinstance(model, Multiclass), "automatic trains only fsvm's own tasks"
    parts = model.parts
    if isinstance(parts, Fused):
        return replace(model, parts=replace(parts, biases=parts.biases + moves))
    models = map(_with_biases_moved, moves[:, None], parts.models)
    return replace(model, parts=replace(parts, models=tuple(models)))


def with_bias_for(data: Data, learner: Learner[Model], folds: Folds, seed: int) -> Learner[Model]:
    """The learner, with its bias moved if this data calls for that.

    A learner with a `class_weight` of its own is left as it is.
    """
    task = learner.task
    counted = data[data.counted_rows]
    if isinstance(task, OneClass):
        has_enough = possible_fold_count(counted, ONE_CLASS_FOLDS) >= FEWEST_IN_A_CLASS
        return MOVED_BIAS(learner, folds=ONE_CLASS_FOLDS, seed=seed) if has_enough else learner
    if learner.regresses:
        is_skewed = abs(_skewness(regression_targets(counted))) > SKEWED
        return MOVED_BIAS(learner, seed=seed) if is_skewed and learner is task else learner
    if task is None or task.class_weights or not _needs_balancing(counted):
        return learner
    balanced = learner.with_options(class_weight="balanced")
    if CALIBRATED in steps_of(learner):
        # Calibration puts the boundary at even odds by itself.
        return balanced
    has_own_folds = not isinstance(folds, int | np.integer)
    return MOVED_BIAS(balanced, folds=folds if has_own_folds else FOLDS, seed=seed)


def _skewness(values: Array) -> float:
    deviations = (values - values.mean()) / (values.std() or 1.0)
    return float(np.mean(deviations**3))


def _needs_balancing(counted: Data) -> bool:
    """Whether the classes differ much in size, and each has enough rows to hold some out."""
    _, codes = counted.classes()
    groups = np.arange(len(counted)) if counted.groups is None else counted.groups
    class_of_each_group, _ = np.unique([codes, groups], axis=1)
    totals = np.bincount(codes, counted.weights)
    has_enough = np.bincount(class_of_each_group).min() >= FEWEST_IN_A_CLASS
    return bool(has_enough and totals.max() > IMBALANCED * totals.min())
