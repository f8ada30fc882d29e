"""The learner that builds its own kernel from a table."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from fsvm._base.errors import numbered_as
from fsvm._base.matrices import is_sparse
from fsvm.auto.batch_tuned import BatchTunedLearner
from fsvm.auto.clipped import CLIPPING
from fsvm.auto.first_kernel import kernel_for, kernel_for_whole, reading_kernel
from fsvm.auto.novelty_kernel import novelty_kernel_for
from fsvm.auto.roles import Roles, roles_of
from fsvm.auto.stand_in import STAND_IN, substituted
from fsvm.auto.summary import Summarized, summarized
from fsvm.auto.tabulated import TABULATION
from fsvm.auto.tame_targets import TameTargetsLearner, wild_targets
from fsvm.kernels.evaluation.reading import EVERYTHING, Reading
from fsvm.kernels.kernel import Kernel
from fsvm.layers.imputed import imputed
from fsvm.layers.preprocessing import Preprocessed
from fsvm.layers.splitting import Folds
from fsvm.layers.standardized import standardized_learner
from fsvm.layers.wrapper import Wrapper
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points
from fsvm.points.labels import LabelKind, kind_of_labels
from fsvm.points.reshaping import are_arrays, are_incomplete_records
from fsvm.solver.limits import NO_LIMITS, Limits
from fsvm.svm.data import Data
from fsvm.svm.learner import Combinator, Learner, LearnerLike, as_learner, combinators_of
from fsvm.svm.model import Model, layers_of
from fsvm.svm.task import Task
from fsvm.svm.tasks.novelty import OneClass, one_class
from fsvm.tuning.objective import staged
from fsvm.tuning.tune import SAMPLE, Tuned, TunedLearner, tuned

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


@dataclass(frozen=True, repr=False)
class AutomaticLearner(Combinator[Model]):
    """`inner` is the learner to fit, with a stand-in for the kernel that the data will decide.

    It is a `TunedLearner`, unless its task is `one_class`, which has no targets to tune by.
    """

    def __setstate__(self, state: dict[str, Learner[Model]]) -> None:
        """In the pickles of early releases the stand-in is `dot`, and they lack this mark."""
        inner = state["inner"]
        if "has_stand_in" not in state:
            inner = replace(
                cast(TunedLearner, inner.with_options(kernel=STAND_IN)), rounds=EXACT_ROUNDS
            )
        vars(self).update(inner=inner)

    def __getstate__(self) -> dict[str, object]:
        return {"inner": self.inner, "has_stand_in": True}

    @property
    def task(self) -> None:
        """There is no kernel before there is data, so there is no task for others to look at."""
        return None

    def reading(self, points: Points) -> Reading:
        return EVERYTHING

    def limits(self) -> Limits:
        return NO_LIMITS

    def preprocess(self, data: Data) -> Data:
        raise ValueError(f"tune cannot see through {self!r:.60}; search with grid_search")

    def train(self, data: Data, start: Model | None) -> Model:
        """Read the columns, build a kernel for them, tune it and fit."""
        if self._task.classifies and kind_of_labels(data.targets) is LabelKind.AMOUNTS:
            raise ValueError("the labels look like amounts, not classes; use automatic(svr)")
        rearranged = self._with_a_combinator_outside(data)
        if rearranged is not None:
            earlier_model = start.model if isinstance(start, Summarized) else start
            return _with_summary_outermost(rearranged.train(data, earlier_model))
        data = replace(data, points=in_columns(data.points))
        if _can_be_made_a_table(data.points):
            return self._tabulated_model(data, start)
        earlier = _tuned_layer(start)
        whole_kernel = kernel_for_whole(data.points)
        if whole_kernel is not None:
            return self._learner_with(whole_kernel, data, None, earlier).train(data, None)
        counted = data[data.counted_rows]
        with numbered_as(counted.rows):
            roles = roles_of(counted.points, clips=self._is_tuned)
        kernel = self._first_kernel(roles, counted)
        learner = self._learner_with(kernel, data, roles, earlier)
        return summarized(learner, roles, counted.points).train(data, None)

    def _tabulated_model(self, data: Data, start: Model | None) -> Model:
        """The model of points that must first be made a table."""
        form = TABULATION.fit(data, EVERYTHING)
        model = self.train(replace(data, points=TABULATION.apply(form, data.points)), start)
        return _with_summary_outermost(Preprocessed(TABULATION, form, model))

    def _with_a_combinator_outside(self, data: Data) -> Learner[Model] | None:
        """This learner within the caller's outermost combinator, if that should not be tuned."""
        if not isinstance(self.inner, TunedLearner):
            return None
        combinators = combinators_of(self.inner.inner)
        if not combinators:
            return None
        outermost = combinators[0]
        independent_rows = len(data) if data.groups is None else len(np.unique(data.groups))
        # Held-out rows must not have helped the tuning, nor have had their wild targets clipped.
        would_flatter = independent_rows <= FEW_ROWS or (self.regresses and wild_targets(data))
        is_flattered = outermost.holds_rows_out and would_flatter
        if not is_flattered and not any(each.needs_raw_targets for each in combinators):
            return None
        return replace(
            outermost, inner=AutomaticLearner(replace(self.inner, inner=outermost.inner))
        )

    @property
    def _task(self) -> Task:
        task = self.inner.task
        assert task is not None, "automatic refuses a learner that has no task"
        return task

    @property
    def _is_tuned(self) -> bool:
        return isinstance(self.inner, TunedLearner)

    def _first_kernel(self, roles: Roles, data: Data) -> Kernel:
        """The kernel sees filled and standardised columns, so its knots must come from those."""
        reader = self._task.with_options(kernel=reading_kernel(roles), class_weight=None)
        points = staged(self._preprocessed(reader, roles), data).points
        return kernel_for(roles, points) if self._is_tuned else novelty_kernel_for(roles, points)

    def _learner_with(
        self, kernel: Kernel, data: Data, roles: Roles | None, earlier: Tuned | None
    ) -> Learner[Model]:
        """The learner with this kernel, inside whatever preprocessing the data needs."""
        learner = self.inner.with_options(kernel=substituted(self._task.kernel, kernel))
        if self._task.cache_mb == Task.cache_mb:
            learner = learner.with_options(cache_mb=CACHE_MB)
        if isinstance(learner, TunedLearner):
            learner = BatchTunedLearner.like(learner, earlier)
        else:
            learner = _AsChosen(learner)
        learner = self._preprocessed(learner, roles)
        return TameTargetsLearner(learner) if self.regresses and wild_targets(data) else learner

    def _preprocessed(self, learner: Learner[Model], roles: Roles | None) -> Learner[Model]:
        if roles is not None and roles.amounts:
            learner = standardized_learner(learner, columns=None, targets=self.regresses)
            return imputed(CLIPPING(learner) if roles.wild else learner)
        if self.regresses:
            return standardized_learner(learner, columns=(), targets=True)
        return learner

    def __repr__(self) -> str:
        return f"automatic({self._task.name})"


@dataclass(frozen=True, repr=False)
class _AsChosen(Combinator[Tuned]):
    """`inner`, whose model is marked as tuned, so that it has `parameters` and `learner`."""

    def train(self, data: Data, start: Model | None) -> Tuned:
        task = self.task
        assert task is not None, "automatic refuses a learner that has no task"
        return Tuned.of(self.inner.train(data, start), dict(task.kernel.parameters), task)


def _with_summary_outermost(model: Model) -> Model:
    """The model, in which a summary just inside its outermost wrapper has changed places with it.

    It is the outermost layer that prints.
    """
    if not isinstance(model, Wrapper) or not isinstance(model.model, Summarized):
        return model
    summary = model.model
    return replace(summary, model=replace(model, model=summary.model))


def _tuned_layer(start: Model | None) -> Tuned | None:
    """The layer of an earlier model that holds its parameters."""
    if start is None:
        return None
    for layer in layers_of(start):
        if isinstance(layer, Tuned):
            return layer
    raise TypeError(f"start= needs a model that this kind of learner made, not {start!r:.80}")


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
        return AutomaticLearner(one_class(STAND_IN, nu=UNUSUAL_SHARE))
    learner = as_learner(task(STAND_IN))
    if isinstance(learner.task, OneClass):
        return AutomaticLearner(learner)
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
    return AutomaticLearner(tuned_learner)
