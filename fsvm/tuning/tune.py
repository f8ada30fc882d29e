"""`tune`, which finds a learner's parameters, and `tuned`, which is the same as a learner.

Both build an objective (objective.py), descend it (descent.py), and keep the best round.
"""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base import checks
from fsvm._base.arrays import Array, frozen
from fsvm._base.ctrl_c import until_ctrl_c
from fsvm._base.currying import curried3, options_first
from fsvm._base.errors import Interrupted, warn
from fsvm.kernels.evaluation.remembered import remembering_images
from fsvm.layers.layer import Layer, inside
from fsvm.layers.layered import Layered
from fsvm.layers.questions import find
from fsvm.layers.splitting import Folds
from fsvm.layers.step import Internal, Step
from fsvm.matrix.threads import one_blas_thread
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelsLike
from fsvm.solver.limits import Limits, OutOfTime
from fsvm.solver.report import Status
from fsvm.svm.data import Data, as_data
from fsvm.svm.learner import Learner, LearnerLike, as_learner, warn_if_unfinished
from fsvm.svm.model import Model
from fsvm.svm.progress import with_bar
from fsvm.svm.task import Task
from fsvm.tuning.descent import Round, descend
from fsvm.tuning.integers import has_bound_integers
from fsvm.tuning.nesting import holds_rows_out, turned_inside_out
from fsvm.tuning.objective import Objective, objective_of, staged, task_of
from fsvm.tuning.parameters import ParameterSpace, parameter_space
from fsvm.tuning.refitting import Choice, chosen_learner, kept_options
from fsvm.tuning.sample import FOLDS

# In this many rounds a parameter can change about a hundredfold.
ROUNDS = 20
# A matrix over this many rows takes 32 MB, and a round takes under a second.
SAMPLE = 2000
# A smaller sample could not be divided into folds that mean anything.
SMALLEST_SAMPLE = 10
# An earlier model's parameters are near the best already, so need only this share of the rounds.
RESUMED_SHARE = 1 / 4


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The result of `tune`. It prints as the tuned learner.

    Attributes:
        parameters: The value of C, of epsilon and of each of the kernel's parameters, by name.
        learner: The learner with those values.
        model: That learner, fitted to all the rows.
        history: For the start and each round, a dict of its `parameters` and its held-out `loss`.
        loss: The held-out loss of the values that were chosen. It is optimistic, since they were
            chosen for making it small.
        rows: The row numbers on which the tuning was done.
        total: The number of rows that it could have used.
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


def _train(layer: Layer, data: Data, start: Model | None) -> Model:
    """Tune on the data, and fit to all of it. Both begin from `start`, if it was tuned."""
    if holds_rows_out(layer.inner):
        outer, tuner = turned_inside_out(layer, data)
        return replace(outer, inner=tuner).train(data, start)
    earlier = None if start is None else find(TUNED, start)
    tuning = tuning_of(layer, data, None if earlier is None else earlier.parameters)
    model = tuning.learner.train(data, inside(TUNED, start))
    return tuned_model(model, tuning.parameters, task_of(tuning.learner))


def tuned_model(model: Model, parameters: Mapping[str, float], task: Task) -> Layered:
    """The model with the parameters that were chosen, where `task` is the SVM that has them."""
    return Layered(TUNED, Choice(parameters, kept_options(task)), model, options={})


def _text(choice: Choice, model: Model) -> str:
    # The model shows its kernel's parameters itself.
    own = [name for name in ("C", "epsilon") if name in choice.parameters]
    options = "".join(f", {name}={choice.parameters[name]}" for name in own)
    return f"tuned({model}{options})"


TUNED = Step(
    "tuned",
    train=_train,
    options={
        "fixed": (),
        "only": None,
        "folds": FOLDS,
        "rounds": ROUNDS,
        "sample": SAMPLE,
        "seed": 0,
        "time_limit": None,
        "progress": False,
        "executor": None,
    },
    internal=Internal(
        "tuned",
        fits=lambda state, model: isinstance(state, Choice),
        text=_text,
        learner=chosen_learner,
        # A candidate in a search must not begin at another's values.
        resumable=False,
    ),
)


def tuning_limits(tuner: Layer) -> Limits:
    """The limits of a tuning that begins now. Its time limit is by default that of the task."""
    seconds = tuner.options["time_limit"]
    if seconds is None:
        seconds = task_of(tuner.inner).time_limit
    return Limits(progress=tuner.options["progress"]).ending_in(seconds)


def tuning_of(tuner: Layer, data: Data, earlier: Mapping[str, float] | None = None) -> Tuning:
    """Find the best parameters for the data. The caller fits the model, which is None here.

    `earlier` holds the parameters that another tuning chose, from which this one goes on.
    """
    learner, options = tuner.inner, tuner.options
    task = task_of(learner)
    limits = tuning_limits(tuner)
    if task.kernel.awaits_training:
        task = task.with_fitted_kernel(staged(learner, data))
    # The points are needed only to tell whether an integer that is bound to a function is a count.
    points = staged(learner, data).points if has_bound_integers(task.kernel) else None
    space = parameter_space(task, options["fixed"], options["only"], points)
    round_count = options["rounds"]
    if earlier is not None and _has_the_same_parameters(space, earlier):
        space = _starting_at(space, earlier)
        round_count = ceil(RESUMED_SHARE * round_count)
    objective = objective_of(
        learner,
        space,
        data,
        folds=options["folds"],
        size=options["sample"],
        seed=options["seed"],
        executor=options["executor"],
        limits=limits,
    )
    finished: list[Round] = []
    try:
        with one_blas_thread():
            rounds = descend(objective, round_count, limits)
            for each in with_bar(rounds, round_count + 1, "round", limits.progress):
                finished.append(each)
    except OutOfTime:
        warn_of_time_limit(limits, len(finished))
    if not finished:
        finished = [Round(space.given_values, loss=np.nan)]
    return _best_of(finished, learner, objective, data)


def _best_of(
    rounds: list[Round], learner: Learner[Model], objective: Objective, data: Data
) -> Tuning:
    """The tuning that chooses the round with the least loss and penalty together.

    The penalty is the prior's, which keeps the columns' scale factors from fitting noise.
    """
    space = objective.space
    # The start has no penalty, so the best has no larger a loss than the start had.
    best = min(rounds, key=lambda each: each.loss + each.penalty)
    history = [{"loss": each.loss, "parameters": space.by_name(each.values)} for each in rounds]
    return Tuning(
        parameters=space.by_name(best.values),
        learner=learner.with_options(**space.options_at(best.values)),
        model=None,
        history=tuple(history),
        loss=best.loss,
        rows=frozen(objective.rows),
        total=len(data.counted_rows),
    )


def _has_the_same_parameters(space: ParameterSpace, earlier: Mapping[str, float]) -> bool:
    """Whether an earlier tuning was of the parameters that this one has. If not, it warns."""
    differing = sorted(earlier.keys() ^ {parameter.name for parameter in space.parameters})
    if differing:
        warn(f"start= differs in the parameters {differing!s:.200}, so tuning begins afresh")
    return not differing


def _starting_at(space: ParameterSpace, earlier: Mapping[str, float]) -> ParameterSpace:
    """The space with the earlier values as its given ones, but for those that may not move."""
    values = np.array([earlier[parameter.name] for parameter in space.parameters], float)
    values = np.where(space.is_free, values, space.given_values)
    pairs = zip(space.parameters, space.by_name(values).values(), strict=True)
    return replace(
        space,
        task=space.task.with_options(**space.options_at(values)),
        parameters=tuple(parameter._replace(value=value) for parameter, value in pairs),
    )


def warn_of_time_limit(limits: Limits, tried: int) -> None:
    """Say that the time limit ended a tuning after this many losses were known."""
    if limits.early_status != Status.TIME_LIMIT:
        return
    remedy = "raise time_limit, or lower sample"
    if tried:
        warn(f"the time limit ended tuning early, with the best of {tried} tried; {remedy}")
    else:
        warn(f"the time limit came before any loss was known, so nothing was tuned; {remedy}")


def checked_tuner(
    learner: LearnerLike,
    fixed: Iterable[str],
    folds: Folds,
    only: Iterable[str] | None = None,
    **options: Any,
) -> Layer:
    """The layer that tunes this learner, once the caller's options are checked."""
    fixed = _names("fixed", fixed)
    only = None if only is None else _names("only", only)
    if fixed and only is not None:
        raise ValueError("give fixed= or only=, not both: only= fixes all that it does not name")
    checks.whole("rounds", options["rounds"], 0)
    checks.whole("sample", options["sample"], SMALLEST_SAMPLE)
    if options["time_limit"] is not None:
        checks.non_negative("time_limit", options["time_limit"], infinite=True)
    # The learner may be called many times, and an iterator of folds could be read only once.
    folds = list(folds) if isinstance(folds, Iterable) else folds
    return TUNED(learner, fixed=fixed, only=only, folds=folds, **options)


def _names(option: str, names: Iterable[str]) -> tuple[str, ...]:
    """The names as a tuple. One name may be given alone."""
    if isinstance(names, Mapping):
        raise TypeError(
            f"{option}= takes names alone; give their values to the learner or its kernel"
        )
    return (names,) if isinstance(names, str) else tuple(names)


@curried3
def tune(
    learner: LearnerLike,
    xs: PointsLike,
    targets: LabelsLike,
    *,
    fixed: Iterable[str] = (),
    only: Iterable[str] | None = None,
    folds: Folds = FOLDS,
    groups: LabelsLike | None = None,
    weights: ArrayLike | None = None,
    rounds: int = ROUNDS,
    sample: int = SAMPLE,
    seed: int = 0,
    time_limit: float | None = None,
    progress: bool = False,
    executor: Executor | None = None,
) -> Tuning:
    """Find C, epsilon and the kernel's parameters, by the gradient of the cross-validated loss.

    Parameters change by factors, so each keeps its sign. Whole-number and discrete ones stay, and
    so does a 0 or an infinity. With over 200 pairs of classes, a random 200 stand for the rest.

    Args:
        learner: `svc` or `svr`, inside any of fsvm's combinators. Its values are the start.
        xs: The points.
        targets: Their labels or values.
        fixed: The names of parameters to leave alone: "C", `svr`'s "epsilon", or those in
            `kernel.parameters`.
        only: In place of `fixed`, the names of the only parameters to tune.
        folds: As in `cross_validate`. With under five rows or groups, the default is lowered.
        groups: As in `cross_validate`.
        weights: One for each row. They apply to training and to the loss.
        rounds: The number of steps to take.
        sample: The most rows to tune on. The model is fitted to all of them.
        seed: Fixes the sample and the folds.
        time_limit: Seconds after which to keep the best so far, with a warning. By default it is
            the learner's own. It may be passed by one step: a fold's gradient, a matrix of quick
            kernel values, or 32 × 32 slow ones. The final fit comes after that, under the
            learner's own `time_limit`.
        progress: Whether to show a bar.
        executor: A pool of threads or processes, or Dask's, to share each round's fits between.

    Returns:
        A `Tuning`, whose held-out loss is no worse than that of the start.

    Raises:
        ValueError: For a learner that needs `grid_search`, an unknown name in `fixed` or `only`, or
            a name in `only` that cannot be tuned.
        Interrupted: On Ctrl-C. Its `tuning` holds the best parameters so far.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> xs, labels = [[x] for x in range(40)], list("aaaaabbbbb" * 4)
        >>> tuning = tune(svc(radial_bias(300.0)), xs, labels)
        >>> tuning.parameters["sigma"] < 10 and tuning.loss < tuning.history[0]["loss"]
        True
    """
    data = as_data(xs, targets, weights, groups)
    tuner = checked_tuner(
        learner,
        fixed=fixed,
        only=only,
        folds=folds,
        rounds=rounds,
        sample=sample,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
        executor=executor,
    )

    # Probabilities and ranges must come from rows that chose nothing. So such a model is tuned
    # anew for each of its folds, in the second half of the time.
    tunes_again = holds_rows_out(tuner.inner)
    if tunes_again and time_limit is not None:
        tuner = replace(tuner, options={**tuner.options, "time_limit": time_limit / 2})

    def tune_and_fit() -> Tuning:
        tuning = tuning_of(tuner, data)
        final = tuner if tunes_again else tuning.learner
        return replace(tuning, model=warn_if_unfinished(final.train(data, None)))

    with remembering_images():
        return until_ctrl_c(
            tune_and_fit, lambda best: Interrupted(best and best.model, tuning=best)
        )


@options_first
def tuned(
    learner: LearnerLike,
    *,
    fixed: Iterable[str] = (),
    only: Iterable[str] | None = None,
    folds: Folds = FOLDS,
    rounds: int = ROUNDS,
    sample: int = SAMPLE,
    seed: int = 0,
    time_limit: float | None = None,
    progress: bool = False,
    executor: Executor | None = None,
) -> Learner[Layered]:
    """The learner that first tunes itself on the rows that it is given.

    So `cross_validate(tuned(learner), ...)` is an honest estimate: each fold is tuned afresh, and
    keeps that call's `groups` together. Called with `start=` an earlier model of its own, it goes
    on from that model's parameters, for a quarter of the rounds.

    A model's `learner` refits with the chosen parameters, and survives `save`. It keeps options
    such as `class_weight`, but not `executor`, `progress` or `time_limit`, which belong to one run.
    It tunes no fold of a calibration, so on the very rows that chose the parameters, its
    probabilities are too sure. Give it new rows, or train the tuned learner again.

    Args:
        learner: As in `tune`.
        fixed: As in `tune`.
        only: As in `tune`.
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
    # This refuses a learner that cannot be tuned, before any data is given.
    task_of(as_learner(learner))
    return checked_tuner(
        learner,
        fixed=fixed,
        only=only,
        folds=folds,
        rounds=rounds,
        sample=sample,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
        executor=executor,
    )
