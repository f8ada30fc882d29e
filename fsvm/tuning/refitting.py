"""From a tuned model, back to the learner that trains such a model with no tuning.

A machine keeps its task's name and kernel, and a tuned model also keeps the task's options. Each
layer knows its own step. So the learner is rebuilt from the inside out.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fsvm._base import schema
from fsvm._base.errors import warn
from fsvm.layers.layered import Layered
from fsvm.layers.many_classes import one_vs_all, one_vs_one
from fsvm.svm.learner import LearnerLike
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import Fused
from fsvm.svm.model import Frozen, Model
from fsvm.svm.task import Task
from fsvm.svm.tasks.classification import SVC, NuSVC
from fsvm.svm.tasks.novelty import OneClass
from fsvm.svm.tasks.regression import SVR, NuSVR

TASKS: dict[str, type[Task]] = {task.name: task for task in (SVC, NuSVC, SVR, NuSVR, OneClass)}

# The options that are left out, such as a time limit or an executor, belong to one run.
KEPT_OPTIONS = ("C", "nu", "epsilon", "tolerance", "class_weight", "break_ties", "cache_mb")


def _are_parameters(value: object) -> bool:
    """Whether a value from a saved file is a dict of numbers."""
    return isinstance(value, dict) and all(type(each) in (int, float) for each in value.values())


def _are_kept_options(value: object) -> bool:
    return isinstance(value, dict) and all(name in KEPT_OPTIONS for name in value)


@schema.saved_as(
    "choice", parameters=_are_parameters, task_options=schema.optional(_are_kept_options)
)
@dataclass(frozen=True, eq=False)
class Choice(Frozen):
    """What `tuned` learns.

    Attributes:
        parameters: The value of C, of epsilon and of each of the kernel's parameters, by name.
        task_options: Those of the task's options that a later fit should have too, such as C and
            `class_weight`. Early files hold none.
    """

    parameters: Mapping[str, float]
    task_options: Mapping[str, object] | None


def kept_options(task: Task) -> dict[str, object]:
    return {name: value for name, value in vars(task).items() if name in KEPT_OPTIONS}


def chosen_learner(choice: Choice, model: Model) -> LearnerLike:
    """The learner that fits a model like this one, with what tuning chose for it."""
    options = choice.task_options
    return _learner_of(model, _options_among(choice.parameters) if options is None else options)


def _options_among(parameters: Mapping[str, float]) -> dict[str, object]:
    """C and epsilon, for a model from a file that holds none of its task's other options."""
    warn(
        "this model does not record its class_weight, break_ties or tolerance, so its learner has "
        "the defaults; if it had others, set them with learner.with_options(...)"
    )
    # A kernel's parameter may have the same name. Both are then numbered, and the task's is last.
    unnumbered = {name.rstrip("_0123456789"): value for name, value in parameters.items()}
    return {name: unnumbered[name] for name in ("C", "epsilon") if name in unnumbered}


def _learner_of(model: Model | Fused, options: Mapping[str, Any]) -> LearnerLike:
    """The learner of models like this one, whose task has these options."""
    if isinstance(model, Layered):
        inner = _learner_of(model.inner, options)
        is_tuned_already = isinstance(model.learnt, Choice)
        return inner if is_tuned_already else model.learner_around(inner)
    if isinstance(model, Multiclass):
        # One learner trained all the parts, so any of them shows what it was.
        part = model.parts if isinstance(model.parts, Fused) else model.models[0]
        inner = _learner_of(part, options)
        if not isinstance(model, OneVsOne):
            return one_vs_all(inner)
        if isinstance(inner, Task) and inner.classifies:
            # Such a task trains one against one by itself.
            return inner.with_options(break_ties=model.break_ties)
        return one_vs_one(inner, break_ties=model.break_ties)
    assert isinstance(model, Machine | Fused), "only fsvm's own tasks can be tuned"
    return TASKS[model.task](kernel=model.kernel).with_options(**options)
