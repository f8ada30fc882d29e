"""LIBSVM trains on a single class, and so on any fold. Its model then predicts that class.

The library refuses such data, so the command wraps its learner to do as LIBSVM does.
"""

from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.vector import dot
from fsvm.solver.report import Report, Status
from fsvm.svm.data import Data
from fsvm.svm.learner import Combinator
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model


@dataclass(frozen=True, repr=False)
class AnyClasses(Combinator[Model]):
    """A classifier that also accepts data with only one class.

    It wraps the real learner, `inner`, which does the training whenever there are two or more.
    """

    # `inner` gets the points unchanged, so the folds can still share one kernel matrix.
    keeps_points = True

    def train(self, data: Data, start: Model | None) -> Model:
        """The model of `inner`; or, for data with one class, a model that always predicts it."""
        classes = np.unique(data.targets)
        if len(classes) > 1:
            return self.inner.train(data, start)
        return _constant_machine(data, classes)


def _constant_machine(data: Data, classes: Array) -> Machine:
    """A machine with no support vectors, whose negative bias always chooses the first class."""
    no_rows = np.arange(0)
    return Machine(
        task="svc",
        kernel=dot,
        support=no_rows,
        support_vectors=data.points[no_rows],
        coefficients=np.zeros(0),
        bias=-1.0,
        report=Report(Status.CONVERGED, pivots=0, kkt_gap=0.0, objective=0.0, duality_gap=0.0),
        classes=classes,
    )
