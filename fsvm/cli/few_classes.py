"""LIBSVM trains on a single class, and so on any fold. Its model then predicts that class.

The library refuses such data, so for LIBSVM's files the command wraps its learner to do the same.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.vector import dot
from fsvm.points.forms import Points
from fsvm.solver.report import Report, Status
from fsvm.svm.machine import Machine
from fsvm.svm.model import LearnerLike, Model


def allowing_one_class(learner: LearnerLike, points: Points, labels: Array) -> Model:
    """The learner's model; or, for data with one class, a model that always predicts it."""
    classes = np.unique(labels)
    return learner(points, labels) if len(classes) > 1 else _constant_machine(points, classes)


def _constant_machine(points: Points, classes: Array) -> Machine:
    """A machine with no support vectors, whose negative bias always chooses the first class."""
    no_rows = np.arange(0)
    return Machine(
        task="svc",
        kernel=dot,
        support=no_rows,
        support_vectors=points[no_rows],
        coefficients=np.zeros(0),
        bias=-1.0,
        report=Report(Status.CONVERGED, pivots=0, kkt_gap=0.0, objective=0.0, duality_gap=0.0),
        classes=classes,
    )
