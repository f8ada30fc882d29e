"""Which of a search's candidates can share their work.

Those that differ only in options such as C form a path. A path shares one kernel matrix, and is
trained in order of rising C, so that each fit can start from the model before it.
"""

from collections.abc import Hashable, Mapping, Sequence

import toolz

from fsvm.layers.held_out import Path
from fsvm.layers.questions import steps_of
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model


def paths_of(learners: Sequence[Learner[Model]]) -> list[Path]:
    """The learners grouped into paths, each in order of rising C."""

    def c_of(candidate: int) -> float:
        # A ν-SVC or a user's learner has no C, and such candidates keep their order.
        return getattr(learners[candidate].task, "C", 0)

    groups = toolz.groupby(lambda number: _path_key(number, learners[number]), range(len(learners)))
    return [
        {number: learners[number] for number in sorted(candidates, key=c_of)}
        for candidates in groups.values()
    ]


def _path_key(candidate: int, learner: Learner[Model]) -> Hashable:
    """A value that is equal for learners that can start from each other's models."""
    task = learner.task
    steps = tuple(steps_of(learner))
    if task is None or not all(step.internal.resumable for step in steps):
        # Nothing is known of a user's learner, so it is a path by itself.
        return candidate
    # A class of weight zero is left out of the model, which then suits no learner that keeps it.
    weights = task.class_weights if isinstance(task.class_weights, Mapping) else {}
    dropped_classes = frozenset(label for label, weight in weights.items() if weight == 0)
    return task.kernel, dropped_classes, steps
