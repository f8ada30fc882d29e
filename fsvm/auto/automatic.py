"""The learner that builds its own kernel from a table."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from fsvm._base.errors import numbered_as
from fsvm._base.matrices import is_sparse
from fsvm.auto.batch_tuned import BATCH_TUNED
from fsvm.auto.clipped import CLIPPED
from fsvm.auto.first_kernel import kernel_for, kernel_for_whole, reading_kernel
from fsvm.auto.novelty_kernel import novelty_kernel_for
from fsvm.auto.roles import Roles, roles_of
from fsvm.auto.stand_in import STAND_IN, substituted
from fsvm.auto.summary import summarized
from fsvm.auto.tabulated import TABULATED
from fsvm.auto.tame_targets import TAME_TARGETS, wild_targets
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
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.model import Model
from fsvm.svm.task import Task
from fsvm.svm.tasks.novelty import OneClass, one_class
from fsvm.tuning.objective import staged
from fsvm.tuning.tune import SAMPLE, TUNED, tuned, tuned_model

# With groups, or the caller's own folds, this many rounds of the exact loss follow the batches.
EXACT_ROUNDS = 10
# `automatic(one_class)` takes about this share of the training rows to be unusual.
UNUSUAL_SHARE = 0.05
# With no more rows or groups than this, tuning fits some of their noise. Rows that are held out
# after it would flatter the model, so each fold of a combinator like `calibrated` is tuned afresh.
FEW_ROWS = 1500
# The kernel's ramps and indicators take memory too, so a task's default cache is lowered to this.
CACHE_MB = 600
# Sparse points within both limits are treated as a table. Such a table takes at most 1 GB.
MOST_DENSE_COLUMNS = 1000
MOST_DENSE_CELLS = 2**27


def _train(layer: Layer, data: Data, start: Model | None) -> Model:
    """Read the columns, build a kernel for them, tune it and fit."""
    task = _task_in(layer.inner)
    if task.classifies and kind_of_labels(data.targets) is LabelKind.AMOUNTS:
        raise ValueError("the labels look like amounts, not classes; use automatic(svr)")
    rearranged = _with_a_step_outside(layer, data)
    if rearranged is not None:
        return rearranged.train(data, start)
    data = replace(data, points=in_columns(data.points))
    if _can_be_made_a_table(data.points):
        return TABULATED(layer).train(data, start)
    earlier = None if start is None else find(TUNED, start)
    if start is not None and earlier is None:
        raise TypeError(f"start= needs a model that this kind of learner made, not {start!r:.80}")
    whole_kernel = kernel_for_whole(data.points)
    if whole_kernel is not None:
        return _learner_with(layer, whole_kernel, data, None, earlier).train(data, None)
    counted = data[data.counted_rows]
    with numbered_as(counted.rows):
        roles = roles_of(counted.points, clips=_tuner_of(layer) is not None)
    learner = _learner_with(layer, _first_kernel(layer, roles, counted), data, roles, earlier)
    return summarized(learner, roles, counted.points).train(data, None)


# The learner inside is the one to fit, with a stand-in for the kernel that the data will decide.
AUTOMATIC = Step(
    "automatic",
    train=_train,
    internal=Internal(
        "automatic", call=lambda inner: f"automatic({_task_in(inner).name})", chooses_kernel=True
    ),
)


def _task_in(learner: Learner[Model]) -> Task:
    task = learner.task
    assert task is not None, "automatic refuses a learner that has no task"
    return task


def _tuner_of(layer: Layer) -> Layer | None:
    """The `tuned` just inside. `one_class` has none, since it has no targets to tune by."""
    inner = layer.inner
    return inner if isinstance(inner, Layer) and inner.step is TUNED else None


def _with_a_step_outside(layer: Layer, data: Data) -> Layer | None:
    """This learner within the caller's outermost combinator, if that should not be tuned."""
    tuner = _tuner_of(layer)
    if tuner is None or not isinstance(tuner.inner, Layer):
        return None
    outermost = tuner.inner
    independent_rows = len(data) if data.groups is None else len(np.unique(data.groups))
    # Held-out rows must not have helped the tuning, nor have had their wild targets clipped.
    would_flatter = independent_rows <= FEW_ROWS or (layer.regresses and wild_targets(data))
    is_flattered = outermost.step.after and would_flatter
    # A step such as `log_targets` must see the targets before they are standardised.
    needs_raw_targets = any(step.targets and not step.affine for step in steps_of(outermost))
    if not is_flattered and not needs_raw_targets:
        return None
    return replace(outermost, inner=AUTOMATIC(replace(tuner, inner=outermost.inner)))


def _first_kernel(layer: Layer, roles: Roles, data: Data) -> Kernel:
    """The kernel sees filled and standardised columns, so its knots must come from those."""
    reader = _task_in(layer.inner).with_options(kernel=reading_kernel(roles), class_weight=None)
    points = staged(_preprocessed(reader, roles), data).points
    return kernel_for(roles, points) if _tuner_of(layer) else novelty_kernel_for(roles, points)


def _learner_with(
    layer: Layer, kernel: Kernel, data: Data, roles: Roles | None, earlier: Layered | None
) -> Learner[Model]:
    """The learner with this kernel, inside whatever preprocessing the data needs."""
    task = _task_in(layer.inner)
    layer = layer.with_options(kernel=substituted(task.kernel, kernel))
    if task.cache_mb == Task.cache_mb:
        layer = layer.with_options(cache_mb=CACHE_MB)
    if tuner := _tuner_of(layer):
        chooser = BATCH_TUNED(tuner.inner, **tuner.options, earlier=earlier)
    else:
        chooser = AS_CHOSEN(layer.inner)
    learner = _preprocessed(chooser, roles)
    return TAME_TARGETS(learner) if layer.regresses and wild_targets(data) else learner


def _preprocessed(learner: Learner[Model], roles: Roles | None) -> Learner[Model]:
    if roles is not None and roles.amounts:
        learner = standardized_learner(learner, columns=None, targets=learner.regresses)
        return imputed(CLIPPED(learner) if roles.wild else learner)
    if learner.regresses:
        return standardized_learner(learner, columns=(), targets=True)
    return learner


def _train_as_chosen(layer: Layer, data: Data, start: Model | None) -> Layered:
    """The inner model, marked as tuned, so that it has `parameters` and `learner`."""
    task = _task_in(layer.inner)
    return tuned_model(layer.inner.train(data, start), dict(task.kernel.parameters), task)


AS_CHOSEN = Step("tuned", train=_train_as_chosen, internal=Internal("as_chosen"))


def _can_be_made_a_table(points: Points) -> bool:
    """Whether these are incomplete records, images, or sparse rows of few enough columns."""
    if not is_sparse(points):
        return are_incomplete_records(points) or are_arrays(points)
    count, width = points.shape
    return bool(width <= MOST_DENSE_COLUMNS and count * width <= MOST_DENSE_CELLS)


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
            of 0.05. It has no targets to be tuned by, so the options below do not apply to it.
        folds: Folds of your own, or `groups=` in training, add some rounds of `tune`'s held-out
            loss. A number is how many folds those rounds make of the groups.
        sample: The most rows in one round. Each round on batches draws its own.
        seed: Fixes the batches and the folds.
        time_limit: As in `tune`.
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
    if isinstance(task, Learner | Kernel) or not callable(task):
        raise TypeError(f"automatic chooses the kernel, so give it svc or svr, not {task!r:.60}")
    if task is one_class:
        return AUTOMATIC(one_class(STAND_IN, nu=UNUSUAL_SHARE))
    learner = as_learner(task(STAND_IN))
    if isinstance(learner.task, OneClass):
        return AUTOMATIC(learner)
    tuned_learner = tuned(
        learner,
        folds=folds,
        rounds=EXACT_ROUNDS,
        sample=sample,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
        executor=executor,
    )
    return AUTOMATIC(tuned_learner)
