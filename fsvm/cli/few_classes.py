"""LIBSVM trains on a single class, and so on any fold. Its model then predicts that class."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm.kernels.vector import dot
from fsvm.models.machine import Machine
from fsvm.solver.report import Report, Status
from fsvm.training.data import Data
from fsvm.training.learner import Combinator


@dataclass(frozen=True, repr=False)
class AnyClasses(Combinator[Any]):
    keeps_points = True

    def train(self, data: Data, start: Any) -> Any:
        if len(classes := np.unique(data.targets)) > 1:
            return self.inner.train(data, start)
        none, report = np.arange(0), Report(Status.CONVERGED, 0, 0.0, 0.0, 0.0)
        return Machine("svc", dot, none, data.points[none], np.zeros(0), -1.0, report, classes)
