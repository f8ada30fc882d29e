"""The combinators that make a classifier of many classes from any learner of two.

Their models are trees and not stacks, so they are no `Layered`: see svm/many_classes.
"""

from concurrent.futures import Executor

from fsvm._base.currying import options_first
from fsvm.layers.layer import Layer
from fsvm.layers.step import Internal, Step
from fsvm.svm.class_weights import with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, LearnerLike
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.one_vs_all import plan_one_vs_all
from fsvm.svm.many_classes.one_vs_one import plan_one_vs_one
from fsvm.svm.many_classes.training import class_weights_of
from fsvm.svm.model import Model
from fsvm.svm.plans import Plan
from fsvm.svm.tasks.classification import ClassificationTask
from fsvm.svm.together import carry_out


def _has_two_classes(layer: Layer, data: Data) -> bool:
    # A class whose weight is zero is as good as absent.
    classes, _ = with_class_weights(data, class_weights_of(layer.inner)).classes()
    return len(classes) == 2


def _plan_pairs(layer: Layer, data: Data, start: Model | None) -> Plan[Model]:
    inner, task = layer.inner, layer.inner.task
    if task is not None and task.classifies and _has_two_classes(layer, data):
        # Such a task takes any two labels. Every other learner must be given −1 and 1.
        return inner.plan(data, start)
    task_breaks_ties = isinstance(inner, ClassificationTask) and inner.break_ties
    break_ties = layer.options.get("break_ties", False) or task_breaks_ties
    return plan_one_vs_one(inner, data, start, layer.options["executor"], break_ties)


def _plan_each_class(layer: Layer, data: Data, start: Model | None) -> Plan[Model]:
    if _has_two_classes(layer, data):
        # The two parts would mirror each other, so the single part of one against one will do.
        return _plan_pairs(layer, data, start)
    return plan_one_vs_all(layer.inner, data, start, layer.options["executor"])


def _train(layer: Layer, data: Data, start: Model | None) -> Model:
    return carry_out(layer.plan(data, start))


ONE_VS_ONE = Step(
    "one_vs_one",
    train=_train,
    options={"break_ties": False, "executor": None},
    kind="classifier",
    keeps_points=True,
    internal=Internal("one_vs_one", plan=_plan_pairs),
)
ONE_VS_ALL = Step(
    "one_vs_all",
    train=_train,
    options={"executor": None},
    kind="classifier",
    keeps_points=True,
    internal=Internal("one_vs_all", plan=_plan_each_class),
)


@options_first
def one_vs_one(
    learner: LearnerLike, *, break_ties: bool = False, executor: Executor | None = None
) -> Learner[Multiclass]:
    """Train `learner` on each pair of classes, labelled −1 and 1, and let the pairs vote.

    Args:
        learner: One of fsvm's learners, or a function `(xs, targets, weights=None)` that gives a
            model.
        break_ties: Whether a tie of votes goes to the larger sum of decisions, and not to the
            lowest label.
        executor: A pool of threads or processes, or Dask's, to share the two-class fits between.

    Returns:
        A learner for any number of classes.

    Raises:
        TypeError: If it is given something other than a learner; or, in training, `one_class`.

    Examples:
        >>> from fsvm import dot, svc
        >>> one_vs_one(svc(dot))([[0], [5], [9]], list("abc")).predict([[5]]).tolist()
        ['b']
    """
    return ONE_VS_ONE(learner, break_ties=break_ties, executor=executor)


@options_first
def one_vs_all(learner: LearnerLike, *, executor: Executor | None = None) -> Learner[Multiclass]:
    """Train `learner` on each class (1) against the rest (−1). The largest decision wins.

    Args:
        learner: One of fsvm's learners, or a function `(xs, targets, weights=None)` that gives a
            model.
        executor: A pool of threads or processes, or Dask's, to share the two-class fits between.

    Returns:
        A learner for any number of classes.

    Raises:
        TypeError: If it is given something other than a learner; or, in training, `one_class`.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> one_vs_all(svc(radial_bias(1.0)))([[0], [5], [9]], list("abc")).predict([[5]]).tolist()
        ['b']
    """
    return ONE_VS_ALL(learner, executor=executor)
