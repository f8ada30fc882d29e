"""The tuner inside `automatic`: find the kernel on batches, take C and ε from the noise, and fit.

The losses on batches leave out single rows. So if the caller has groups or folds of their own, a
few rounds of `tune`'s own loss, which respects those, come after.

Terms:
- The *task* is the plain `svc` or `svr`, without any combinators such as `standardized`.
- An *estimate* is a value for each of the task's parameters, and the variance of the noise.
- A parameter's *place* is its index among those values. It is *free* if tuning may change it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from fsvm._base.errors import Interrupted, numbered_as, warn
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
from fsvm.auto.moved_bias import MovedBias, with_bias_for
from fsvm.kernels.evaluation.prepared import prepare
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers
from fsvm.matrix.threads import one_blas_thread
from fsvm.solver.limits import Limits, OutOfTime
from fsvm.svm.data import Data
from fsvm.svm.model import Model
from fsvm.svm.progress import with_bar
from fsvm.tuning.objective import staged, task_of
from fsvm.tuning.parameters import ParameterSpace, parameter_space
from fsvm.tuning.store import MeasureStore, kernel_matrix
from fsvm.tuning.tune import Tuned, TunedLearner, Tuning, time_limit_message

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


@dataclass(frozen=True, repr=False)
class BatchTunedLearner(TunedLearner):
    """`inner`, with parameters from batches. `rounds` is the number of exact rounds, if any.

    Attributes:
        earlier: A model whose parameters, and coefficients, are to be resumed.
    """

    earlier: Tuned | None = None

    @classmethod
    def like(cls, tuner: TunedLearner, earlier: Tuned | None) -> "BatchTunedLearner":
        """The tuner on batches that has the learner and the options of this one."""
        options = {field.name: vars(tuner)[field.name] for field in fields(TunedLearner)}
        return cls(**options, earlier=earlier)

    def train(self, data: Data, start: Model | None) -> Tuned:
        """Tune, and fit to all the data, with its classes balanced if it has any."""
        tuning = self._tuning_on_batches(data)
        learner = with_bias_for(data, tuning.learner, self.folds, self.seed)
        model = learner.train(data, self._earlier_inner_model())
        return Tuned.of(model, tuning.parameters, task_of(learner))

    def _earlier_inner_model(self) -> Model | None:
        """The earlier model of `inner` itself. Its classes may have been balanced or not."""
        model: Model | None = None if self.earlier is None else self.earlier.model
        return model.model if isinstance(model, MovedBias) else model

    def _tuning_on_batches(self, data: Data) -> Tuning:
        """The parameters for the data. The caller fits the model, which is None here."""
        task = task_of(self.inner)
        seconds = task.time_limit if self.time_limit is None else self.time_limit
        limits = Limits(progress=self.progress).ending_in(seconds)
        # The class weights are left out, since each batch is drawn with its classes balanced.
        seen = staged(self.inner.with_options(class_weight=None), data)
        space = _parameters_to_tune(parameter_space(task.with_fitted_kernel(seen)))
        counted = seen[seen.counted_rows]

        first = Estimate(space.given_values, FIRST_NOISE)
        estimates = [first if self.earlier is None else _from_earlier(space, self.earlier, counted)]
        try:
            with one_blas_thread():
                for estimate in self._estimates(space, counted, estimates[0], limits):
                    estimates.append(estimate)
        except KeyboardInterrupt:
            raise Interrupted(tuning=self._tuning_at(estimates[-1], space, counted)) from None
        except OutOfTime:
            warn(time_limit_message(len(estimates) - 1))
            return self._tuning_at(estimates[-1], space, counted)

        tuning = self._tuning_at(estimates[-1], space, counted)
        if data.groups is None and isinstance(self.folds, int | np.integer):
            return tuning
        return self._refined(tuning, space, data, limits)

    def _estimates(
        self, space: ParameterSpace, data: Data, start: Estimate, limits: Limits
    ) -> Iterator[Estimate]:
        """Ever better estimates, or none if batches could tell nothing."""
        limits.require_time()
        refuse_levels_as_numbers(space.task.kernel, data.points)
        batches = self._batches(space, data, limits)
        group_count = None if data.groups is None else len(np.unique(data.groups))
        has_few_groups = group_count is not None and group_count < FEWEST_GROUPS
        has_constant_targets = not np.ptp(batches.targets)
        if has_few_groups or has_constant_targets:
            return
        schedule = FROM_AN_EARLIER_MODEL
        if self.earlier is None:
            schedule = FROM_THE_BEGINNING
            start = _from_ridge_fit(space, batches, start, self.seed)
        rounds = descend_on_batches(space, batches, start, schedule, self.seed)
        yield from with_bar(rounds, schedule.rounds, "round", self.progress)

    def _batches(self, space: ParameterSpace, data: Data, limits: Limits) -> Batches:
        regresses = space.task.regresses
        codes = np.zeros(len(data), int) if regresses else data.classes()[1]
        rows = np.sort(in_balanced_order(codes, np.random.default_rng(self.seed))[:MOST_ROWS])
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
            largest=self.sample,
        )

    def _tuning_at(self, estimate: Estimate, space: ParameterSpace, data: Data) -> Tuning:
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
            learner=self.inner.with_options(**space.options_at(values)),
            model=None,
            history=(),
            loss=np.nan,
            rows=np.arange(len(data)),
            total=len(data),
        )

    def _refined(self, tuning: Tuning, space: ParameterSpace, data: Data, limits: Limits) -> Tuning:
        """The tuning after some rounds on the loss of held-out groups, or of the caller's folds."""
        names = [each.name for each in space.parameters]
        exact = TunedLearner(
            tuning.learner,
            fixed=tuple(name for name, free in zip(names, space.is_free, strict=True) if not free),
            folds=self.folds,
            rounds=self.rounds,
            sample=self.sample,
            seed=self.seed,
            time_limit=limits.seconds_left,
            progress=self.progress,
            executor=self.executor,
        )
        return exact.tuning(data, None if self.earlier is None else tuning.parameters)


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


def _from_earlier(space: ParameterSpace, earlier: Tuned, data: Data) -> Estimate:
    """An earlier model's values for the parameters that it has too, and the noise behind its C."""
    values = space.given_values
    for place in np.flatnonzero(space.is_free):
        values[place] = earlier.parameters.get(space.parameters[place].name, values[place])
    deviation = _c_times_deviation(space, data) / values[space.own_places["C"]]
    return Estimate(values, noise=max(deviation**2, LEAST_NOISE))
