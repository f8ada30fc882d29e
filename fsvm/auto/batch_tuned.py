"""The tuner inside `automatic`: find the kernel on batches, take C and ε from the noise, and fit.

The losses on batches leave out single rows. So if the caller has groups or folds of their own, a
few rounds of `tune`'s own loss, which respects those, come after.
"""

from collections.abc import Iterator
from math import inf, prod

import numpy as np

from fsvm._base.errors import numbered_as
from fsvm.auto.batches import (
    LEAST_NOISE,
    Batches,
    Estimate,
    Schedule,
    descend_on_batches,
    effective_size,
    in_balanced_order,
    least_squares_targets,
)
from fsvm.auto.first_kernel import linear_part, space_of, summand_factor_names
from fsvm.auto.idle_texts import without_idle_texts
from fsvm.auto.least_squares import ridge_fit, unexplained_share
from fsvm.auto.moved_bias import MOVED_BIAS, with_bias_for
from fsvm.auto.wild_targets import are_far
from fsvm.layers.layer import Layer, inside
from fsvm.layers.layered import Layered
from fsvm.layers.questions import learner_layers
from fsvm.layers.step import Internal, Step
from fsvm.matrix.binding import check_for_training
from fsvm.matrix.threads import one_blas_thread
from fsvm.solver.limits import Limits, OutOfTime
from fsvm.svm.class_weights import with_class_weights
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model
from fsvm.svm.progress import with_bar
from fsvm.svm.task import Task
from fsvm.svm.tasks.novelty import OneClass
from fsvm.tuning.nesting import fit_count
from fsvm.tuning.objective import staged, task_of
from fsvm.tuning.parameters import ParameterSpace, values_by_name
from fsvm.tuning.store import MeasureStore, kernel_matrix
from fsvm.tuning.tune import (
    TUNED,
    tuned_model,
    tuning_limits,
    tuning_of,
    warn_of_time_limit,
)

# These are the best of a sweep over the tables in benchmarks/, for about CatBoost's time.
FROM_THE_BEGINNING = Schedule(
    rounds=28, first_size=350, last_size=950, largest_step=0.35, rounds_to_full_prior=24
)
# An earlier model's parameters need only a few small steps.
FROM_AN_EARLIER_MODEL = Schedule(
    rounds=6, first_size=700, last_size=700, largest_step=0.1, rounds_to_full_prior=1
)
# The ridge regression that chooses the start has a batch of this many rows.
RIDGE_ROWS = 500
# Batches are drawn from no more rows than this, which bounds the memory for their features.
MOST_ROWS = 10_000
# A batch has one row from each group. With fewer groups than this, it could tell nothing.
FEWEST_GROUPS = 40

# Tuning starts by taking this share of the targets' variance for noise.
FIRST_NOISE = 0.3
# C is this over the noise's deviation, and epsilon is the other times that deviation. The SVM's
# loss then has about the slope of the least-squares loss, over the range of the usual residuals.
C_TIMES_DEVIATION = 0.45
EPSILON_PER_DEVIATION = 0.4
# Batches cannot show effects as fine as many more rows can. So beyond this many rows, C grows with
# the root of their number, which lets the SVM follow such effects.
MANY_ROWS = 5000
# Two of many classes differ more clearly than one does from all the rest, which is what the noise
# measures. So with more than two, C is this many times as large.
MANY_CLASSES_FACTOR = 3

# Tuning may take this share of a time limit. The fit has all that is left.
TUNING_SHARE = 0.5
# A fit may always take this many seconds, in which a short table is done. Less would save little.
LEAST_FIT_SECONDS = 0.2


def _train(tuner: Layer, data: Data, start: Model | None) -> Layered:
    """Tune, and fit to all the data, with the bias moved if the SVM's loss would misplace it.

    The layers around this one are built anew for each table, so an earlier model cannot come down
    through them as `start`. It comes as the option `earlier`.
    """
    limits = Limits().ending_in(tuner.options["time_limit"])
    learner = tuner.inner
    if isinstance(learner.task, OneClass):
        # There are no targets to tune by.
        parameters = dict(learner.task.kernel.parameters)
    else:
        learner = _tuned_on_batches(tuner, data)
        parameters = values_by_name(task_of(learner))
    learner = _within(limits, learner, data)
    learner = with_bias_for(data, learner, tuner.options["folds"], tuner.options["seed"])
    # The fit resumes from the SVM inside the earlier model's layers of tuning and of moved bias.
    earlier = inside(MOVED_BIAS, inside(TUNED, tuner.options["earlier"]))
    return tuned_model(learner.train(data, earlier), parameters, task_in(learner))


# It has the options of `tuned`, where `rounds` counts the exact rounds, if there are any. `earlier`
# is a tuned model whose parameters, and coefficients, are to be resumed.
BATCH_TUNED = Step(
    "tuned",
    train=_train,
    options={**TUNED.options, "earlier": None},
    internal=Internal("batch_tuned"),
)


def task_in(learner: Learner[Model]) -> Task:
    task = learner.task
    assert task is not None, "automatic refuses a learner that has no task"
    return task


def _within(limits: Limits, learner: Learner[Model], data: Data) -> Learner[Model]:
    """The learner, with a time limit under which all its fits together end by the deadline."""
    if limits.deadline == inf:
        return learner
    fits = prod(fit_count(layer, data) for layer in learner_layers(learner))
    seconds = max(limits.seconds_left, LEAST_FIT_SECONDS) / fits
    own_limit = task_in(learner).time_limit
    return learner.with_options(
        time_limit=seconds if own_limit is None else min(seconds, own_limit)
    )


def _tuned_on_batches(tuner: Layer, data: Data) -> Learner[Model]:
    """The learner inside the tuner, with the parameters that suit the data."""
    learner, earlier = tuner.inner, tuner.options["earlier"]
    limits = tuning_limits(tuner)
    if tuner.options["time_limit"] is not None:
        limits = limits.ending_in(TUNING_SHARE * limits.seconds_left)
    # The class weights are left out, since each batch is drawn with its classes balanced.
    seen = staged(learner.with_options(class_weight=None), data)
    space = space_of(task_of(learner).with_fitted_kernel(seen))
    counted = seen[seen.counted_rows]

    first = Estimate(space.given_values, FIRST_NOISE)
    estimates = [first if earlier is None else _from_earlier(space, earlier, counted)]
    try:
        with one_blas_thread():
            batches = _batches(tuner, space, counted, limits)
            if _can_tell_anything(batches):
                for estimate in _estimates(tuner, space, batches, estimates[0], limits):
                    estimates.append(estimate)
                seed = tuner.options["seed"]
                space, estimates[-1] = without_idle_texts(space, batches, estimates[-1], seed)
    except OutOfTime:
        warn_of_time_limit(limits, len(estimates) - 1)
        return _learner_at(learner, estimates[-1], space, counted)

    learner = _learner_at(learner, estimates[-1], space, counted)
    if data.groups is None and isinstance(tuner.options["folds"], int | np.integer):
        return learner
    return _refined(tuner, learner, space, data, limits)


def _can_tell_anything(batches: Batches) -> bool:
    has_few_groups = batches.groups is not None and batches.independent_rows < FEWEST_GROUPS
    return bool(np.ptp(batches.targets)) and not has_few_groups


def _estimates(
    tuner: Layer, space: ParameterSpace, batches: Batches, start: Estimate, limits: Limits
) -> Iterator[Estimate]:
    """Ever better estimates."""
    schedule = FROM_AN_EARLIER_MODEL
    if tuner.options["earlier"] is None:
        schedule = FROM_THE_BEGINNING
        start = _from_ridge_fit(space, batches, start, tuner.options["seed"])
    rounds = descend_on_batches(space, batches, start, schedule, tuner.options["seed"])
    yield from with_bar(rounds, schedule.rounds, "round", limits.progress)


def _batches(tuner: Layer, space: ParameterSpace, data: Data, limits: Limits) -> Batches:
    limits.require_time()
    regresses = space.task.regresses
    classes = np.zeros(len(data), int) if regresses else data.classes()[1]
    # Far targets are as rare as a rare class, and must likewise be in every batch.
    codes = are_far(regression_targets(data)).astype(int) if regresses else classes
    random = np.random.default_rng(tuner.options["seed"])
    rows = np.sort(in_balanced_order(codes, random)[:MOST_ROWS])
    chosen = data[rows]
    with numbered_as(chosen.rows):
        check_for_training(space.task.kernel, chosen.points)
    return Batches(
        store=MeasureStore(chosen.points, limits.require_time),
        targets=least_squares_targets(data, regresses=regresses)[rows],
        row_weights=chosen.weights / chosen.weights.mean(),
        codes=codes[rows],
        groups=chosen.groups,
        largest=tuner.options["sample"],
        effective_size=effective_size(classes[rows], chosen.groups),
    )


def _learner_at(
    learner: Learner[Model], estimate: Estimate, space: ParameterSpace, data: Data
) -> Learner[Model]:
    """The learner that has this estimate's kernel, and the C and epsilon that suit its noise."""
    deviation = estimate.noise**0.5
    own_values = {
        "C": _c_times_deviation(space, data) / deviation,
        "epsilon": EPSILON_PER_DEVIATION * deviation,
    }
    values = estimate.values.copy()
    for name, place in space.own_places.items():
        if space.is_free[place]:
            values[place] = own_values[name]
    return learner.with_options(**space.options_at(space.rounded(values)))


def _refined(
    tuner: Layer, learner: Learner[Model], space: ParameterSpace, data: Data, limits: Limits
) -> Learner[Model]:
    """The learner after some rounds on the loss of held-out groups, or of the caller's folds."""
    names = [each.name for each in space.parameters]
    fixed = tuple(name for name, free in zip(names, space.is_free, strict=True) if not free)
    options = {**tuner.options, "fixed": fixed, "time_limit": limits.seconds_left}
    start = None if options.pop("earlier") is None else values_by_name(task_of(learner))
    return tuning_of(TUNED(learner, **options), data, start).learner


def _c_times_deviation(space: ParameterSpace, data: Data) -> float:
    """C for this data, if its noise had a deviation of 1."""
    growth = max(len(data) / MANY_ROWS, 1) ** 0.5
    if not space.task.regresses and len(data.classes()[0]) > 2:
        growth *= MANY_CLASSES_FACTOR
    # A row's price of slack is C times its weight, so the weights' unit is divided out.
    weights = with_class_weights(data, space.task.class_weights).weights
    return float(C_TIMES_DEVIATION * growth / weights.mean())


def _from_ridge_fit(
    space: ParameterSpace, batches: Batches, given: Estimate, seed: int
) -> Estimate:
    """The given values, moved to suit what a linear model finds, if that is most of the targets.

    The target may be a small difference between correlated columns. The linear part then needs a
    factor of thousands, and from the usual start the loss has no slope that leads there.
    """
    linear = linear_part(space.task.kernel)
    if linear is None:
        return given
    kernel, place = linear
    rows = batches.draw(RIDGE_ROWS, np.random.default_rng(seed))
    K = kernel_matrix(kernel, batches.store.of_rows(rows))
    targets = batches.targets[rows]
    fit = ridge_fit(K, targets)
    # With more columns than rows a fit may be perfect by chance, so rows are left out to test it.
    unexplained = unexplained_share(fit.weight * K, targets, fit.noise)
    if not unexplained < FIRST_NOISE:
        return given
    # The other summands need explain only what is left.
    noise = max(unexplained, LEAST_NOISE)
    is_summand_factor = [each.name in summand_factor_names() for each in space.parameters]
    values = np.where(is_summand_factor, given.values * noise / FIRST_NOISE, given.values)
    values[place] = given.values[place] * fit.weight
    return Estimate(values, noise)


def _from_earlier(space: ParameterSpace, earlier: Layered, data: Data) -> Estimate:
    """An earlier model's values for the parameters that it has too, and the noise behind its C."""
    values = space.given_values
    for place in np.flatnonzero(space.is_free):
        values[place] = earlier.parameters.get(space.parameters[place].name, values[place])
    deviation = _c_times_deviation(space, data) / values[space.own_places["C"]]
    return Estimate(values, noise=max(deviation**2, LEAST_NOISE))
