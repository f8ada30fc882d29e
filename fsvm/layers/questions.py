"""Questions about a stack of layers, each as a small function."""

from collections.abc import Callable
from dataclasses import replace

from fsvm.layers.layer import Layer, learn_before
from fsvm.layers.layered import Layered, innermost, layers_of
from fsvm.layers.step import OutputMap, Step
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model, Probabilistic


def find(step: Step, model: Model) -> Layered | None:
    """The model's outermost layer of this step, if it has one."""
    return next((layer for layer in layers_of(model) if layer.step is step), None)


def has_output(model: Model, name: str) -> bool:
    """Whether a step of the model adds this output, such as "interval"."""
    return any(name in layer.step.outputs for layer in layers_of(model))


def has_probabilities(model: Model) -> bool:
    """Whether `probability` will work. A user's own model may have it with no step."""
    return has_output(model, "probability") or isinstance(innermost(model), Probabilistic)


def output_map(layer: Layered, part: int = 0) -> OutputMap:
    """The slope and the offset that a layer applies to the decisions of one of the parts inside."""
    step = layer.step
    if step.affine:
        return OutputMap(*step.affine(layer.learnt, part))
    if step.changes_decisions:
        raise ValueError(
            f"under {step} the terms add up to the decision of the model inside, and not to this "
            "one's; use contributions, or ask about model.model, or give a Step of your own affine="
        )
    return OutputMap()


def with_innermost(model: Model, change: Callable[[Model], Model]) -> Model:
    """The model, with this change made to the one inside all its layers."""
    if not isinstance(model, Layered):
        return change(model)
    return replace(model, inner=with_innermost(model.inner, change))


def learner_layers(learner: Learner[Model]) -> list[Layer]:
    """The learner's layers, outermost first. A bare task has none."""
    return [learner, *learner_layers(learner.inner)] if isinstance(learner, Layer) else []


def innermost_learner(learner: Learner[Model]) -> Learner[Model]:
    """The task, or the user's function, inside all the layers."""
    return innermost_learner(learner.inner) if isinstance(learner, Layer) else learner


def steps_of(learner: Learner[Model]) -> list[Step]:
    """The steps of the learner's layers, outermost first."""
    return [layer.step for layer in learner_layers(learner)]


def as_seen_inside(learner: Learner[Model], data: Data) -> Data:
    """The data as the innermost learner would see it, after each layer's changes."""
    for layer in learner_layers(learner):
        if layer.step.points or layer.step.targets:
            _, data = learn_before(layer, data)
    return data
