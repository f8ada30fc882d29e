"""The one kind of learner that every combinator makes, and how it trains."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.errors import numbered_as
from fsvm._base.schema import pickled_as
from fsvm.kernels.evaluation.reading import EVERYTHING, Reading, reading
from fsvm.layers.checks import changed_targets
from fsvm.layers.held_out import (
    HeldOut,
    held_out_outputs,
    with_its_folds,
    without_weightless_classes,
)
from fsvm.layers.layered import Layered, innermost, layers_of, named_in_errors
from fsvm.layers.splitting import Splitter, require_classes_to_hold_out
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.labels import LabelsLike
from fsvm.solver.limits import OutOfTime
from fsvm.solver.solve import Solution
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Learner
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model, classes_of, decision
from fsvm.svm.plans import Plan, alone
from fsvm.svm.sharing import can_batch
from fsvm.svm.task import Task
from fsvm.svm.together import carry_out

if TYPE_CHECKING:
    from fsvm.layers.step import State, Step

# A function from some points to how a learner reads them.
ReadingOf: TypeAlias = Callable[[Points], Reading]

# These options say how to run, and not what to learn. So they apply to every layer that has them.
RUN_OPTIONS = ("progress", "executor")

# So few rows cost little beside the fit, and their decisions are seldom all alike.
TRIED_ROWS = 8


@pickled_as("layer")
@dataclass(frozen=True, repr=False)
class Layer(Learner[Any]):
    """`step` around the learner `inner`. `options` has a value for each of the step's options."""

    step: "Step"
    inner: Learner[Model]
    options: Mapping[str, Any] = field(hash=False)

    def __post_init__(self) -> None:
        if self.step.train is None:
            _require_kind(self, kind_of_learner(self.inner))

    def train(self, data: Data, start: Model | None) -> Model:
        return carry_out(self.plan(data, start))

    def plan(self, data: Data, start: Model | None) -> Plan[Model]:
        step = self.step
        if step.internal.plan:
            return step.internal.plan(self, data, start)
        if step.train:
            return alone(partial(step.train, self, data, start))
        if step.after:
            plan = _learning_after(self, step.after, data, start)
        else:
            state, seen = learn_before(self, data)
            plan = _inner_plan(self, seen, start).map(partial(self.model, state))
        return plan.map(partial(self._tried, data))

    def _tried(self, data: Data, model: Model) -> Model:
        if self.step.values and not self.step.is_built_in:
            # A slip in a user's step should show now, and the order of values needs several rows.
            decision(model, data[data.counted_rows[:TRIED_ROWS]].points)
        return model

    def model(self, state: "State", inner: Model) -> Layered:
        """This layer's model, of the state that its step has learnt and the model inside."""
        kept = {name: value for name, value in self.options.items() if name not in RUN_OPTIONS}
        return Layered(self.step, state, inner, kept)

    def read_data(
        self,
        xs: PointsLike,
        targets: LabelsLike | None,
        weights: ArrayLike | None,
        groups: LabelsLike | None = None,
    ) -> Data:
        return self.step.internal.read_data(xs, targets, weights, groups)

    @property
    def task(self) -> Task | None:
        return None if self.step.internal.chooses_kernel else self.inner.task

    @property
    def regresses(self) -> bool:
        return kind_of_learner(self) == "regression"

    @property
    def keeps_points(self) -> bool:
        # A splitter of the caller's may choose its folds by looking at the points.
        has_splitter = isinstance(self.options.get("folds"), Splitter)
        return self.step.keeps_points and not has_splitter and self.inner.keeps_points

    def with_options(self, **options: object) -> Self:
        own = {name: options[name] for name in RUN_OPTIONS if name in options.keys() & self.options}
        inner = self.inner.with_options(**options)
        return replace(self, inner=inner, options={**self.options, **own})

    def __repr__(self) -> str:
        """The call that makes this learner, without the options that have their defaults."""
        if self.step.internal.call:
            return self.step.internal.call(self.inner)
        arguments = [repr(self.inner)]
        for name, value in self.options.items():
            shown = repr(list(value) if isinstance(value, tuple) else value)
            if name not in RUN_OPTIONS and repr(value) != repr(self.step.defaults[name]):
                # Folds of the caller's own may list every row.
                arguments.append(f"{name}={shown if len(shown) <= 200 else '...'}")
        return f"{self.step}({', '.join(arguments)})"


def learn_before(layer: Layer, data: Data) -> tuple["State", Data]:
    """The state that the step learns before training, and the data as `inner` must see it."""
    step = layer.step
    if step.points:
        data = data.without_weightless_points()
    options = dict(layer.options)
    if step.internal.reading:
        options["read"] = reading_of(layer, data.points)
    state = step.before(data, **options) if step.before else None
    if step.points:
        with numbered_as(data.rows):
            points = as_points(step.points(state, data.points))
        if points.shape[0] != len(data):
            found = f"{len(data)} points into {points.shape[0]}"
            raise ValueError(f"{step} turned {found}; it must give one for each, in order")
        data = replace(data, points=points)
    if step.targets:
        # A row of weight zero is as good as absent, so its target is never read.
        rows = data.counted_rows
        targets = np.zeros(len(data))
        targets[rows] = changed_targets(step, state, regression_targets(data[rows]))
        data = replace(data, given_targets=targets)
    return state, data


def _learning_after(
    layer: Layer, after: Callable[..., "State"], data: Data, start: Model | None
) -> Plan[Model]:
    """Train on all the rows for the model, and once more for each fold for the step's state."""
    options = dict(layer.options)
    folds, seed = options.pop("folds"), options.pop("seed")
    data = without_weightless_classes(layer.inner, data)
    # LIBSVM takes any class, and tests one that it cannot hold out on rows that it has seen.
    if kind_of_learner(layer) == "classifier" and not options.get("as_libsvm"):
        require_classes_to_hold_out(folds, data, seed)

    def with_state(model: Model, held_out: HeldOut) -> Model:
        try:
            return layer.model(after(model, held_out, **options), model)
        except OutOfTime:
            # Hurried folds would give a wrong state, so after Ctrl-C the model lacks this step.
            return model

    def with_later_folds(model: Model) -> Model:
        has_classes = classes_of(model) is not None
        return with_state(
            model, partial(held_out_outputs, layer.inner, data, folds, seed, has_classes)
        )

    def with_folds_at_once(task: Task) -> Model:
        try:
            with named_in_errors(layer.step):
                model, held_out = with_its_folds(task, data, folds, seed)
        except OutOfTime:
            return task.train(data, None)
        return with_state(model, held_out)

    inner = layer.inner
    is_plain = isinstance(folds, int) and start is None and data.weights.all()
    if is_plain and isinstance(inner, Task) and can_batch(inner, len(data), folds + 1):
        return alone(partial(with_folds_at_once, inner))
    return _inner_plan(layer, data, start).map(with_later_folds)


def _inner_plan(layer: Layer, data: Data, start: Model | None) -> Plan[Model]:
    with named_in_errors(layer.step):
        plan = layer.inner.plan(data, inside(layer.step, start))

    def finish(solutions: Sequence[Solution | None]) -> Model:
        with named_in_errors(layer.step):
            model = plan.finish(solutions)
        # Of a user's function, only its model tells what kind it is.
        _require_kind(layer, kind_of_model(model))
        return model

    return Plan(plan.problems, finish)


def inside(step: "Step", start: Model | None) -> Model | None:
    """The model from which the learner inside this step resumes: `start`, less the step's layer.

    A step that changes neither the points nor the targets can resume from a model that lacks it.
    """
    if start is None:
        return None
    if any(layer.step.name == step.name for layer in layers_of(start)):
        return _without(step, start)
    if step.points or step.targets:
        raise TypeError(f"start= needs a model that this kind of learner made, not {start!r:.80}")
    return start


def _without(step: "Step", model: Any) -> Model:
    """The model without its outermost layer of this step, which it must have."""
    rest: Model = model.inner
    if model.step.name != step.name:
        rest = replace(model, inner=_without(step, rest))
    return rest


def reading_of(learner: Learner[Model], points: Points) -> Reading:
    """Which columns of these points the learner reads, and as what."""
    if isinstance(learner, Task):
        return reading(learner.kernel, points)
    if not isinstance(learner, Layer) or learner.step.internal.chooses_kernel:
        return EVERYTHING
    step = learner.step
    if step.internal.reading:
        return step.internal.reading(partial(reading_of, learner.inner), points)
    # A user's function may compute the kernel's columns from any others.
    may_read_any = step.points or not (step.is_built_in or step.keeps_points)
    return EVERYTHING if may_read_any else reading_of(learner.inner, points)


def kind_of_learner(learner: Learner[Model]) -> str | None:
    """One of "classifier", "regression" and "one_class". Of a user's function, it is None."""
    if isinstance(learner, Layer):
        return learner.step.kind or kind_of_learner(learner.inner)
    if not isinstance(learner, Task):
        return None
    if learner.classifies:
        return "classifier"
    return "regression" if learner.regresses else "one_class"


def kind_of_model(model: Model) -> str:
    """One of "classifier", "regression" and "one_class"."""
    if classes_of(model) is not None:
        return "classifier"
    machine = innermost(model)
    is_one_class = isinstance(machine, Machine) and machine.task == "one_class"
    return "one_class" if is_one_class else "regression"


def _require_kind(layer: Layer, found: str | None) -> None:
    """Refuse an inner learner of a kind that the step does not suit."""
    step = layer.step
    wanted = step.kind or ("regression" if step.targets else None)
    if found and wanted and found != wanted:
        example = "svc" if wanted == "classifier" else "svr"
        raise TypeError(
            f"{step} is for a {wanted}, such as {example}(kernel), and not for {layer.inner!r:.80}"
        )
    if found == "one_class" and (step.after or step.changes_decisions):
        raise TypeError(f"{step} is for a classifier or a regression, and not for one_class")
