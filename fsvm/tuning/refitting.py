"""From a tuned model, back to the learner that trains such a model with no tuning.

A *task* is an SVM's own learner, such as `svc(kernel, C=10)`. A model keeps its task's name and
kernel, and a tuned model also keeps the task's options. Each wrapper around it knows its own
combinator. So the learner is rebuilt from the inside out.

A model of many classes is made of two-class *parts*. They are *fused* if they share one kernel and
one set of support vectors, and otherwise each is a model of its own.
"""

from collections.abc import Mapping
from typing import Any

from fsvm._base.errors import warn
from fsvm.layers.wrapper import Wrapper
from fsvm.svm.learner import LearnerLike
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused
from fsvm.svm.model import Model
from fsvm.svm.task import Task
from fsvm.svm.tasks.classification import SVC, NuSVC
from fsvm.svm.tasks.novelty import OneClass
from fsvm.svm.tasks.regression import SVR, NuSVR

TASKS: dict[str, type[Task]] = {task.name: task for task in (SVC, NuSVC, SVR, NuSVR, OneClass)}

# The options that are left out, such as a time limit or an executor, belong to one run.
KEPT_OPTIONS = ("C", "nu", "epsilon", "tolerance", "class_weight", "break_ties", "cache_mb")


def kept_options(task: Task) -> dict[str, object]:
    """Those of the task's options that a later fit should have too."""
    return {name: value for name, value in vars(task).items() if name in KEPT_OPTIONS}


def are_kept_options(value: object) -> bool:
    """Whether a value from a saved file is such a dict."""
    return isinstance(value, dict) and all(name in KEPT_OPTIONS for name in value)


def options_among(parameters: Mapping[str, float]) -> dict[str, object]:
    """C and epsilon, for a model from a file that holds none of its task's other options."""
    warn(
        "this model does not record its class_weight, break_ties or tolerance, so its learner has "
        "the defaults; if it had others, set them with learner.with_options(...)"
    )
    # A kernel's parameter may have the same name. Both are then numbered, and the task's is last.
    unnumbered = {name.rstrip("_0123456789"): value for name, value in parameters.items()}
    return {name: unnumbered[name] for name in ("C", "epsilon") if name in unnumbered}


def rebuilt_learner(model: Model | Fused, options: Mapping[str, Any]) -> LearnerLike:
    """The learner of models like this one, whose task has these options."""
    if isinstance(model, Wrapper):
        return model.learner_around(rebuilt_learner(model.model, options))
    if isinstance(model, Multiclass):
        # One learner trained all the parts, so any of them shows what it was.
        part = model.parts if isinstance(model.parts, Fused) else model.models[0]
        return model.learner_around(rebuilt_learner(part, options))
    assert isinstance(model, Machine | Fused), "only fsvm's own tasks can be tuned"
    return TASKS[model.task](kernel=model.kernel).with_options(**options)
