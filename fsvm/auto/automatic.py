"""The learner that builds its own kernel from a table."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from fsvm._base.currying import options_first
from fsvm._base.errors import numbered_as
from fsvm._base.matrices import is_sparse
from fsvm.auto.batch_tuned import BATCH_TUNED, task_in
from fsvm.auto.clipped import CLIPPED
from fsvm.auto.first_kernel import kernel_for, kernel_for_whole, reading_kernel
from fsvm.auto.novelty_kernel import novelty_kernel_for, tame_amounts
from fsvm.auto.roles import Roles, roles_of
from fsvm.auto.stand_in import STAND_IN, substituted
from fsvm.auto.summary import summarized
from fsvm.auto.tabulated import TABULATED
from fsvm.auto.tame_targets import TAME_TARGETS
from fsvm.auto.wild_targets import are_far, are_wild
from fsvm.kernels.kernel import Kernel
from fsvm.layers.imputed import imputed
from fsvm.layers.layer import Layer
from fsvm.layers.layered import Layered
from fsvm.layers.questions import find, steps_of
from fsvm.layers.splitting import Folds
from fsvm.layers.standardized import standardized_learner
from fsvm.layers.step import Internal, Step
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points
from fsvm.points.labels import LabelKind, kind_of_labels
from fsvm.points.reshaping import are_arrays, are_incomplete_records
from fsvm.solver.limits import Limits
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.model import Fitted, Model
from fsvm.svm.task import Task
from fsvm.svm.tasks.novelty import OneClass, one_class
from fsvm.tables.written import with_amounts_read, written_columns
from fsvm.tuning.nesting import holds_rows_out, turned_inside_out
from fsvm.tuning.objective import staged, task_of
from fsvm.tuning.tune import SAMPLE, TUNED, checked_tuner

# With groups, or the caller's own folds, this many rounds of the exact loss follow the batches.
EXACT_ROUNDS = 10
# `automatic(one_class)` takes about this share of the training rows to be unusual.
UNUSUAL_SHARE = 0.05
# The kernel's ramps and indicators take memory too, so a task's default cache is lowered to this.
CACHE_MB = 600
# Sparse points within both limits are treated as a table. Such a table takes at most 1 GB.
MOST_DENSE_COLUMNS = 1000
MOST_DENSE_CELLS = 2**27


def _train(layer: Layer, data: Data, start: Model | None) -> Model:
    """Read the columns, build a kernel for them, tune it and fit."""
    tuner = _tuner_in(layer)
    limits = Limits().ending_in(tuner.options["time_limit"])
    task = task_in(tuner)
    if task.classifies and kind_of_labels(data.targets) is LabelKind.AMOUNTS:
        raise ValueError("the labels look like amounts, not classes; use automatic(svr)")
    if holds_rows_out(tuner.inner) or _needs_raw_targets(tuner.inner):
        outer, tuner = turned_inside_out(tuner, data)
        return replace(outer, inner=AUTOMATIC(tuner)).train(data, start)
    data = replace(data, points=in_columns(data.points))
    if _can_be_made_a_table(data.points):
        return TABULATED(layer).train(data, start)
    earlier = None if start is None else find(TUNED, start)
    if start is not None and earlier is None:
        raise TypeError(f"start= needs a model that this kind of learner made, not {start!r:.80}")

    counted = data[data.counted_rows]
    has_wild_targets, has_rare_targets = _far_targets(counted) if task.regresses else (False, False)
    roles = None
    kernel = kernel_for_whole(data.points)
    if kernel is None:
        if written_columns(counted.points):
            return with_amounts_read(layer).train(data, start)
        # A wild cell may be just what makes a row unusual, or what explains its rare target.
        clips = not isinstance(task, OneClass) and not has_rare_targets
        with numbered_as(counted.rows):
            roles = roles_of(counted.points, clips=clips)
        kernel = _first_kernel(task, roles, counted)

    chooser = _tuner_from(kernel, tuner, earlier, limits)
    learner: Learner[Model]
    if isinstance(task, OneClass):
        # Its boundary is placed by held-out rows, which must not have set the columns' scales.
        learner = replace(chooser, inner=_preprocessed(chooser.inner, roles, counted))
    else:
        learner = _preprocessed(chooser, roles, counted)
    if has_wild_targets:
        learner = TAME_TARGETS(learner)
    if roles is not None:
        learner = summarized(learner, roles, counted.points)
    return learner.train(data, None)


# The learner inside is the one to fit, with a stand-in for the kernel that the data will decide.
AUTOMATIC = Step(
    "automatic",
    train=_train,
    internal=Internal(
        "automatic", call=lambda inner: f"automatic({task_in(inner).name})", chooses_kernel=True
    ),
)


def _tuner_in(layer: Layer) -> Layer:
    """The `tuned` just inside, which holds the options. Early pickles of `one_class` lack it."""
    inner = layer.inner
    return inner if isinstance(inner, Layer) and inner.step is TUNED else TUNED(inner)


def _needs_raw_targets(learner: Learner[Model]) -> bool:
    """Whether a step such as `log_targets` must see the targets before they are standardised."""
    return any(step.targets and not step.affine for step in steps_of(learner))


def _far_targets(counted: Data) -> tuple[bool, bool]:
    """Whether any targets are wild, and whether any are far but explained by a column."""
    targets = regression_targets(counted)
    is_wild = are_wild(targets, counted.points)
    return bool(is_wild.any()), bool((are_far(targets) & ~is_wild).any())


def _first_kernel(task: Task, roles: Roles, data: Data) -> Kernel:
    """The kernel sees filled and standardised columns, so its knots must come from those."""
    reader = task.with_options(kernel=reading_kernel(roles), class_weight=None)
    points = staged(_preprocessed(reader, roles, data), data).points
    return (novelty_kernel_for if isinstance(task, OneClass) else kernel_for)(roles, points)


def _tuner_from(kernel: Kernel, tuner: Layer, earlier: Layered | None, limits: Limits) -> Layer:
    """The tuner on batches, which starts from this kernel, and has the time that is left."""
    task = task_in(tuner)
    learner = tuner.inner.with_options(kernel=substituted(task.kernel, kernel))
    if task.cache_mb == Task.cache_mb:
        learner = learner.with_options(cache_mb=CACHE_MB)
    options = {**tuner.options, "earlier": earlier}
    if options["time_limit"] is not None:
        options["time_limit"] = limits.seconds_left
    return BATCH_TUNED(learner, **options)


def _preprocessed(learner: Learner[Model], roles: Roles | None, data: Data) -> Learner[Model]:
    if roles is not None and roles.amounts:
        is_one_class = isinstance(learner.task, OneClass)
        columns = tame_amounts(roles, data.points) if is_one_class else None
        learner = standardized_learner(learner, columns=columns, targets=learner.regresses)
        return imputed(CLIPPED(learner) if roles.wild else learner)
    if learner.regresses:
        return standardized_learner(learner, columns=(), targets=True)
    return learner


def _can_be_made_a_table(points: Points) -> bool:
    """Whether these are incomplete records, images, or sparse rows of few enough columns."""
    if not is_sparse(points):
        return are_incomplete_records(points) or are_arrays(points)
    count, width = points.shape
    return bool(width <= MOST_DENSE_COLUMNS and count * width <= MOST_DENSE_CELLS)


@options_first
def automatic(
    task: Callable[[Kernel], LearnerLike],
    *,
    folds: Folds = 5,
    sample: int = SAMPLE,
    seed: int = 0,
    time_limit: float | None = None,
    progress: bool = False,
    executor: Executor | None = None,
) -> Learner[Any]:
    """The learner that needs no choices: it reads a table, builds a kernel, tunes it and fits.

    Numbers are standardised, and each column gets a scale of its own. Missing values are filled and
    flagged, and wild ones clipped. Strings and booleans are categories, sentences are bags of
    words, and dates become elapsed time and cycles. A warning names any column that is left out,
    such as an id. Unequal classes are balanced, and the bias is then moved back.

    Args:
        task: `svc`, `svr` or `one_class`; or a function from a kernel to such a learner, as in
            `lambda kernel: calibrated(svc(kernel + polynomial(2)))`. Alone, `one_class` gets a `nu`
            of 0.05. It has no targets to be tuned by, so only `seed` and `time_limit` apply to it.
        folds: Folds of your own, or `groups=` in training, add some rounds of `tune`'s held-out
            loss. A number is how many folds those rounds make of the groups.
        sample: The most rows in one round. Each round on batches draws its own.
        seed: Fixes the batches and the folds.
        time_limit: Seconds for the whole call, of which tuning may take half. Reading the table
            and a last few predictions are never cut short. It warns of whatever it had to end.
        progress: As in `tune`.
        executor: As in `tune`, for those rounds of the held-out loss.

    Returns:
        A learner whose models print as a table of their columns. They have the `parameters` that
        were chosen, and a `learner` that refits with those. Their `kernel` is for use under
        `imputed(standardized(...))`, and `kernel_of(model)` is for your own rows.

    Raises:
        TypeError: If `task` is a learner already.
        ValueError: If it makes a learner that cannot be tuned.

    Examples:
        >>> from fsvm import svc
        >>> rows = [{"age": age, "sex": sex} for age in range(5, 65, 3) for sex in "fm"]
        >>> saved = [row["sex"] == "f" or row["age"] < 15 for row in rows]
        >>> automatic(svc)(rows, saved).predict([{"age": 40, "sex": "m"}]).tolist()
        [False]
    """
    if isinstance(task, Learner | Kernel | Fitted) or not callable(task):
        raise TypeError(f"automatic chooses the kernel, so give it svc or svr, not {task!r:.60}")
    learner = as_learner(
        one_class(STAND_IN, nu=UNUSUAL_SHARE) if task is one_class else task(STAND_IN)
    )
    if not isinstance(learner.task, OneClass):
        # This refuses a learner that cannot be tuned, before any data is given.
        task_of(learner)
    tuner = checked_tuner(
        learner,
        fixed=(),
        folds=folds,
        rounds=EXACT_ROUNDS,
        sample=sample,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
        executor=executor,
    )
    return AUTOMATIC(tuner)
