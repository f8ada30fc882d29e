"""The Margin view: a line that was set by hand, beside the optimum of the primal problem."""

from dataclasses import replace
from typing import Any

import numpy as np

import fsvm
from views import program
from views.scene import GRID, SECONDS_TO_FIT, Rows, Scene, training_rows

# At fsvm's usual tolerance, a patient student could beat the optimum in the digits that are shown.
TOLERANCE = 1e-7
# Where no line helps, the best w is zero, and the solver's is shorter than this.
SHORTEST_W = 1e-5

PROGRAM = """\
from dataclasses import replace
import numpy as np
{imports}

{data}
C, w, b = {C}, {w}, {b}

best = svc(dot, C=C, tolerance={tolerance})(points, labels)
# Any line is a model whose one support vector is w, with a weight of 1.
yours = replace(best, support_vectors=np.array([w]), coefficients=np.ones(1), bias=b)
for model in (yours, best):
    w, slack = weights(model), slacks(model, points, labels)
    print("margin", margin(model), "objective", w @ w / 2 + C * slack.sum())
"""


def view(scene: Scene) -> dict[str, Any]:
    rows = training_rows(scene)
    learner = fsvm.svc(fsvm.dot, C=scene.C, tolerance=TOLERANCE, time_limit=SECONDS_TO_FIT)
    best = learner(rows.points, rows.labels)
    if np.linalg.norm(fsvm.weights(best)) < SHORTEST_W:
        best = _with_line(best, (0.0, 0.0), best.bias)
    yours = _with_line(best, scene.w, scene.b)
    return {
        "indices": rows.indices,
        "decisions": fsvm.decision(yours, GRID),
        "yours": _primal(yours, rows, scene.C),
        "optimum": _primal(best, rows, scene.C),
        "program": _program(scene, rows),
    }


def _with_line(model: fsvm.Machine, w: tuple[float, float], b: float) -> fsvm.Machine:
    """Any line is a model whose one support vector is w, with a weight of 1."""
    return replace(model, support_vectors=np.array([w]), coefficients=np.ones(1), bias=b)


def _primal(model: fsvm.Machine, rows: Rows, C: float) -> dict[str, Any]:
    """The primal objective ½‖w‖² + C·Σξ of a linear model, and all that goes into it."""
    w = fsvm.weights(model)
    slacks = fsvm.slacks(model, rows.points, rows.labels)
    norm_term = float(w @ w / 2)
    slack_term = float(C * slacks.sum())
    return {
        "w1": float(w[0]),
        "w2": float(w[1]),
        "b": model.bias,
        "margin": fsvm.margin(model),
        "slacks": slacks.tolist(),
        "normTerm": norm_term,
        "slackTerm": slack_term,
        "objective": norm_term + slack_term,
    }


def _program(scene: Scene, rows: Rows) -> str:
    return PROGRAM.format(
        imports=program.imports("margin", "slacks", "svc", "weights"),
        data=program.data(rows),
        C=scene.C,
        w=list(scene.w),
        b=scene.b,
        tolerance=TOLERANCE,
    )
