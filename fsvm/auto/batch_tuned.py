"""The tuner inside `automatic`: find the kernel on batches, take C and ε from the noise, and fit.

The losses on batches leave out single rows. So if the caller has groups or folds of their own, a
few rounds of `tune`'s own loss, which respects those, come after.

Terms:
- The *task* is the plain `svc` or `svr`, without any combinators such as `standardized`.
- An *estimate* is a value for each of the task's parameters, and the variance of the noise.
- A parameter's *place* is its index among those values. It is *free* if tuning may change it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fsvm._base.errors import numbered_as
from fsvm.auto.batches import (
    LEAST_NOISE,
    Batches,
    Estimate,
    Schedule,
    descend_on_batches,
    in_balanced_order,
    least_squares_targets,
)
from fsvm.auto.first_kernel import is_tuned, linear_part, summand_factor_names
from fsvm.auto.least_squares import least_squares_loss, ridge_fit
from fsvm.auto.moved_bias import MOVED_BIAS, with_bias_for
from fsvm.kernels.evaluation.prepared import prepare
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers
from fsvm.layers.layer import Layer, inside
from fsvm.layers.layered import Layered
from fsvm.layers.step import Internal, Step
from fsvm.matrix.threads import one_blas_thread
from fsvm.solver.limits import Limits, OutOfTime
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model
from fsvm.svm.progress import with_bar
from fsvm.tuning.objective import staged, task_of
from fsvm.tuning.parameters import ParameterSpace, parameter_space
from fsvm.tuning.store import MeasureStore, kernel_matrix
from fsvm.tuning.tune import (
    TUNED,
    Tuning,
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


def _train(tuner: Layer, data: Data, start: Model | None) -> Layered:
    """Tune, and fit to all the data, with its classes balanced if it has any."""
    tuning = _tuning_on_batches(tuner, data)
    learner = with_bias_for(data, tuning.learner, tuner.options["folds"], tuner.options["seed"])
    # The earlier model's classes may have been balanced or not.
    earlier = inside(MOVED_BIAS, inside(TUNED, tuner.options["earlier"]))
    return tuned_model(learner.train(data, earlier), tuning.parameters, task_of(learner))


# It has the options of `tuned`, where `rounds` counts the exact rounds, if there are any. `earlier`
# is a tuned model whose parameters, and coefficients, are to be resumed.
BATCH_TUNED = Step(
    "tuned",
    train=_train,
    options={**TUNED.options, "earlier": None},
    internal=Internal("batch_tuned"),
)


def _tuning_on_batches(tuner: Layer, data: Data) -> Tuning:
    """The parameters for the data. The caller fits the model, which is None here."""
    learner, earlier = tuner.inner, tuner.options["earlier"]
    limits = tuning_limits(tuner)
    # The class weights are left out, since each batch is drawn with its classes balanced.
    seen = staged(learner.with_options(class_weight=None), data)
    space = _parameters_to_tune(parameter_space(task_of(learner).with_fitted_kernel(seen)))
    counted = seen[seen.counted_rows]

    first = Estimate(space.given_values, FIRST_NOISE)
    estimates = [first if earlier is None else _from_earlier(space, earlier, counted)]
    try:
        with one_blas_thread():
            for estimate in _estimates(tuner, space, counted, estimates[0], limits):
                estimates.append(estimate)
    except OutOfTime:
        warn_of_time_limit(limits, len(estimates) - 1)
        return _tuning_at(learner, estimates[-1], space, counted)

    tuning = _tuning_at(learner, estimates[-1], space, counted)
    if data.groups is None and isinstance(tuner.options["folds"], int | np.integer):
        return tuning
    return _refined(tuner, tuning, space, data, limits)


def _estimates(
    tuner: Layer, space: ParameterSpace, data: Data, start: Estimate, limits: Limits
) -> Iterator[Estimate]:
    """Ever better estimates, or none if batches could tell nothing."""
    limits.require_time()
    refuse_levels_as_numbers(space.task.kernel, data.points)
    batches = _batches(tuner, space, data, limits)
    group_count = None if data.groups is None else len(np.unique(data.groups))
    has_few_groups = group_count is not None and group_count < FEWEST_GROUPS
    has_constant_targets = not np.ptp(batches.targets)
    if has_few_groups or has_constant_targets:
        return
    schedule = FROM_AN_EARLIER_MODEL
    if tuner.options["earlier"] is None:
        schedule = FROM_THE_BEGINNING
        start = _from_ridge_fit(space, batches, start, tuner.options["seed"])
    rounds = descend_on_batches(space, batches, start, schedule, tuner.options["seed"])
    yield from with_bar(rounds, schedule.rounds, "round", limits.progress)


def _batches(tuner: Layer, space: ParameterSpace, data: Data, limits: Limits) -> Batches:
    regresses = space.task.regresses
    codes = np.zeros(len(data), int) if regresses else data.classes()[1]
    rows = np.sort(
        in_balanced_order(codes, np.random.default_rng(tuner.options["seed"]))[:MOST_ROWS]
    )
    chosen = data[rows]
    # A point that the kernel cannot take gets the error that training would give.
    with numbered_as(chosen.rows):
        prepare(space.task.kernel, chosen.points)
    return Batches(
        store=MeasureStore(chosen.points, limits.require_time),
        targets=least_squares_targets(data, regresses=regresses)[rows],
        row_weights=chosen.weights / chosen.weights.mean(),
        codes=np.unique(codes[rows], return_inverse=True)[1],
        groups=chosen.groups,
        largest=tuner.options["sample"],
    )


def _tuning_at(
    learner: Learner[Model], estimate: Estimate, space: ParameterSpace, data: Data
) -> Tuning:
    """The tuning that has this estimate's kernel, and the C and epsilon that suit its noise."""
    deviation = estimate.noise**0.5
    own_values = {
        "C": _c_times_deviation(space, data) / deviation,
        "epsilon": EPSILON_PER_DEVIATION * deviation,
    }
    values = estimate.values.copy()
    for name, place in space.own_places.items():
        if space.is_free[place]:
            values[place] = own_values[name]
    values = space.rounded(values)
    return Tuning(
        parameters=space.by_name(values),
        learner=learner.with_options(**space.options_at(values)),
        model=None,
        history=(),
        loss=np.nan,
        rows=np.arange(len(data)),
        total=len(data),
    )


def _refined(
    tuner: Layer, tuning: Tuning, space: ParameterSpace, data: Data, limits: Limits
) -> Tuning:
    """The tuning after some rounds on the loss of held-out groups, or of the caller's folds."""
    names = [each.name for each in space.parameters]
    fixed = tuple(name for name, free in zip(names, space.is_free, strict=True) if not free)
    options = {**tuner.options, "fixed": fixed, "time_limit": limits.seconds_left}
    earlier = options.pop("earlier")
    exact = TUNED(tuning.learner, **options)
    return tuning_of(exact, data, None if earlier is None else tuning.parameters)


def _c_times_deviation(space: ParameterSpace, data: Data) -> float:
    """C for this data, if its noise had a deviation of 1."""
    growth = max(len(data) / MANY_ROWS, 1) ** 0.5
    if not space.task.regresses and len(data.classes()[0]) > 2:
        growth *= MANY_CLASSES_FACTOR
    # A row's price of slack is C times its weight, so the weights' unit is divided out.
    return float(C_TIMES_DEVIATION * growth / data.weights.mean())


def _parameters_to_tune(space: ParameterSpace) -> ParameterSpace:
    """The space, in which the parameters that the first kernel holds fixed are not free."""
    are_tuned = np.array([is_tuned(parameter.name) for parameter in space.parameters])
    return replace(space, is_free=space.is_free & are_tuned)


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
    loss = least_squares_loss(fit.weight * K, targets, np.ones(len(rows)), fit.noise)
    if not loss.unexplained < FIRST_NOISE:
        return given
    # The other summands need explain only what is left.
    noise = max(loss.unexplained, LEAST_NOISE)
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
