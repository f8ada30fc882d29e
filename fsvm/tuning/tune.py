"""`tune`, and the same as a learner."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array, frozen
from fsvm._base.currying import combinator
from fsvm._base.errors import Interrupted, warn
from fsvm.matrix.threads import one_blas_thread
from fsvm.models.model import Fitted
from fsvm.models.wrapper import Wrapper
from fsvm.selection.splitting import Folds
from fsvm.solver.limits import Limits
from fsvm.training.data import Data, as_data
from fsvm.training.learner import Combinator, Learner, LearnerLike, as_learner, warn_if_unfinished
from fsvm.training.progress import with_bar
from fsvm.tuning.adam import Round, descend
from fsvm.tuning.objective import (
    free_parameters,
    objective_of,
    options_at,
    parameters_of,
    task_of,
)

ROUNDS = 20
SAMPLE = 2000  # rows. A matrix over them takes 32 MB, and a round under a second.


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The result of `tune`. It prints as the tuned learner.

    Attributes:
        parameters: The value of C, of epsilon and of each of the kernel's parameters, by name.
        learner: The learner with those values.
        model: That learner, fitted to all the rows.
        history: For the start and each round, a dict of its `parameters` and its held-out `loss`.
        loss: The held-out loss of the values that were chosen. Having chosen them, it flatters.
        rows: The row numbers on which the tuning was done.
    """

    parameters: dict[str, float]
    learner: Learner[Any]
    model: Any
    history: tuple[dict[str, Any], ...]
    loss: float
    rows: Array
    total: int

    def __repr__(self) -> str:
        is_sample = len(self.rows) < self.total
        note = f"  # tuned on {len(self.rows)} of {self.total} rows" if is_sample else ""
        return f"{self.learner}{note}"


def _are_parameters(value: object) -> bool:
    return isinstance(value, dict) and all(type(each) in (int, float) for each in value.values())


@schema.saved_as("tuned", model=Fitted, parameters=_are_parameters)
@dataclass(frozen=True, eq=False, repr=False)
class Tuned(Wrapper):
    """`model`, with the `parameters` that tuning chose for it."""

    model: Any
    parameters: Mapping[str, float] = field()  # a field, in place of the wrapper's property

    def __repr__(self) -> str:
        own = (name for name in ("C", "epsilon") if name in self.parameters)
        return f"tuned({self.model}{''.join(f', {n}={self.parameters[n]}' for n in own)})"


@dataclass(frozen=True, repr=False)
class TunedLearner(Combinator[Tuned]):
    fixed: tuple[str, ...] = ()
    folds: Any = 5
    rounds: int = ROUNDS
    sample: int = SAMPLE
    seed: int = 0
    time_limit: float | None = None
    progress: bool = False
    executor: Executor | None = None

    def __post_init__(self) -> None:
        checks.whole("rounds", self.rounds, 0)
        checks.whole("sample", self.sample, 10)
        if self.time_limit is not None:
            checks.non_negative("time_limit", self.time_limit, infinite=True)
        task_of(self.inner)

    def with_options(self, **options: Any) -> Self:
        progress = options.get("progress", self.progress)
        executor = options.get("executor", self.executor)
        return replace(super().with_options(**options), progress=progress, executor=executor)

    def tuning(self, data: Data) -> Tuning:
        """The tuning, with no model yet."""
        limits = Limits(progress=self.progress).ending_in(self.time_limit)
        task, done = task_of(self.inner), list[Round]()
        free = free_parameters(task, self.fixed)
        start = np.array([each.value for each in parameters_of(task)], float)
        objective = objective_of(
            self.inner, data, self.folds, self.sample, self.seed, self.executor
        )
        try:
            with one_blas_thread():
                rounds = descend(objective, start, free, self.rounds, limits)
                for each in with_bar(rounds, self.rounds + 1, "round", self.progress):
                    done.append(each)
        except KeyboardInterrupt:
            best = self._best(done, objective.rows, len(data.weighted_rows)) if done else None
            raise Interrupted(tuning=best) from None
        if not done:
            warn("the time limit came before any loss was known, so nothing was tuned")
        return self._best(
            done or [Round(start, np.nan, 0.0)], objective.rows, len(data.weighted_rows)
        )

    def _best(self, done: list[Round], rows: Array, total: int) -> Tuning:
        task = task_of(self.inner)

        def named(values: Array) -> dict[str, float]:
            pairs = zip(parameters_of(task), values.tolist(), strict=True)
            return {old.name: new if old.is_continuous else old.value for old, new in pairs}

        # The start has no penalty, so the best has no larger a loss than it had.
        best = min(done, key=lambda each: each.loss + each.penalty)
        learner = self.inner.with_options(**options_at(task, best.values))
        history = tuple({"loss": each.loss, "parameters": named(each.values)} for each in done)
        return Tuning(named(best.values), learner, None, history, best.loss, frozen(rows), total)

    def train(self, data: Data, start: Any) -> Tuned:
        tuning = self.tuning(data)
        model = tuning.learner.train(data, start.model if isinstance(start, Tuned) else start)
        return Tuned(model, tuning.parameters)

    def __repr__(self) -> str:
        return f"tuned({self.inner})"


def _names(fixed: Iterable[str]) -> tuple[str, ...]:
    if isinstance(fixed, Mapping):
        raise TypeError("fixed= takes names alone; give their values to the learner or its kernel")
    return (fixed,) if isinstance(fixed, str) else tuple(fixed)


def tune(
    learner: LearnerLike,
    xs: Any,
    targets: Any,
    *,
    fixed: Iterable[str] = (),
    folds: Folds = 5,
    groups: Any = None,
    weights: Any = None,
    rounds: int = ROUNDS,
    sample: int = SAMPLE,
    seed: int = 0,
    time_limit: float | None = None,
    progress: bool = False,
    executor: Executor | None = None,
) -> Tuning:
    """Find C, epsilon and the kernel's parameters, by the gradient of the cross-validated loss.

    Parameters change by factors, so each keeps its sign. Whole-number and discrete ones stay.

    Args:
        learner: `svc` or `svr`, inside any of fsvm's combinators. Its values are the start.
        xs: The points.
        targets: Their labels or values.
        fixed: The names of parameters to leave alone: "C", `svr`'s "epsilon", or those in
            `kernel.parameters`.
        folds: As in `cross_validate`.
        groups: As in `cross_validate`.
        weights: One for each row. They apply to training and to the loss.
        rounds: The number of steps to take.
        sample: The most rows to tune on. The model is fitted to all of them.
        seed: Fixes the sample and the folds.
        time_limit: Seconds after which to keep the best so far. The final fit comes after that.
        progress: Whether to show a bar.
        executor: A pool of threads or processes, or Dask's, to share each round's fits between.

    Returns:
        A `Tuning`, whose held-out loss is no worse than that of the start.

    Raises:
        ValueError: For a learner that needs `grid_search`, or an unknown name in `fixed`.
        Interrupted: On Ctrl-C. Its `tuning` holds the best parameters so far.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> xs, labels = [[x] for x in range(40)], list("aaaaabbbbb" * 4)
        >>> tuning = tune(svc(radial_bias(300.0)), xs, labels)
        >>> tuning.parameters["sigma"] < 10 and tuning.loss < tuning.history[0]["loss"]
        True
    """
    data = as_data(xs, targets, weights, groups)
    names = _names(fixed)
    options = names, folds, rounds, sample, seed, time_limit, progress, executor
    tuning = TunedLearner(as_learner(learner), *options).tuning(data)
    try:
        return replace(tuning, model=warn_if_unfinished(tuning.learner.train(data, None)))
    except KeyboardInterrupt as interrupt:
        model = getattr(interrupt, "model", None)
        raise Interrupted(model, tuning=replace(tuning, model=model)) from None


@combinator
def tuned(
    learner: LearnerLike,
    *,
    fixed: Iterable[str] = (),
    folds: Folds = 5,
    rounds: int = ROUNDS,
    sample: int = SAMPLE,
    seed: int = 0,
    time_limit: float | None = None,
    progress: bool = False,
    executor: Executor | None = None,
) -> Learner[Tuned]:
    """The learner that first tunes itself on the rows that it is given.

    So `cross_validate(tuned(learner), ...)` is an honest estimate: each fold is tuned afresh, and
    keeps that call's `groups` together.

    Args:
        learner: As in `tune`.
        fixed: As in `tune`.
        folds: As in `tune`.
        rounds: As in `tune`.
        sample: As in `tune`.
        seed: As in `tune`.
        time_limit: As in `tune`.
        progress: As in `tune`.
        executor: As in `tune`.

    Returns:
        A learner whose models have the `parameters` that were chosen.

    Raises:
        ValueError: For a learner that needs `grid_search`.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> model = tuned(svc(radial_bias(300.0)))([[x] for x in range(40)], list("aaaaabbbbb" * 4))
        >>> list(model.parameters)
        ['sigma', 'C']
    """
    names = _names(fixed)
    folds = list(folds) if isinstance(folds, Iterable) else folds
    options = names, folds, rounds, sample, seed, time_limit, progress, executor
    return TunedLearner(as_learner(learner), *options)
