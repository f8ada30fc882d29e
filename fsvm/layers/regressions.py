"""The checks of the combinators that suit only a regression.

A *task* is an SVM's own learner, such as `svr(kernel)`, inside any combinators.
"""

from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.training import MulticlassLearner
from fsvm.svm.model import Model, classes_of, innermost
from fsvm.svm.task import Task


def as_regression(learner: LearnerLike, combinator_name: str) -> Learner[Model]:
    """The learner, unless its task shows that it is no regression. A user's function has none."""
    checked: Learner[Model] = as_learner(learner)
    layers = checked.layers()
    has_another_task = isinstance(layers[-1], Task) and not checked.regresses
    # `one_vs_one` and `one_vs_all` make a classifier even of a regression.
    if has_another_task or any(isinstance(layer, MulticlassLearner) for layer in layers):
        raise _not_a_regression(checked, combinator_name)
    return checked


def require_regression(model: Model, learner: Learner[Model], combinator_name: str) -> None:
    """Refuse a model of classes or of novelty. Of a user's function, only its model tells."""
    machine = innermost(model)
    is_one_class = isinstance(machine, Machine) and machine.task == "one_class"
    if is_one_class or classes_of(model) is not None:
        raise _not_a_regression(learner, combinator_name)


def _not_a_regression(learner: Learner[Model], combinator_name: str) -> TypeError:
    return TypeError(
        f"{combinator_name} is for a regression, such as svr(kernel), and not for {learner!r:.80}"
    )
