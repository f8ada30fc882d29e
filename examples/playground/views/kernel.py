"""The Kernel view: a model of the training points, and its score on those that were held out."""

from typing import Any

import numpy as np

import fsvm
from views import program
from views.scene import GRID, Rows, Scene, held_out_rows, training_rows
from views.settings import kernel_in, learner_of

# Tuning usually takes a second or two, and the page gives up on any question after twenty.
SECONDS_TO_TUNE = 8

PROGRAM = """\
{imports}

{data}

model = svc({kernel}, C={C})(points, labels)
print("support vectors", len(model.support), "margin", margin(model))
"""
SCORING = """
{data}
print("held out", accuracy(test_labels, model(test_points)))
"""


def view(scene: Scene) -> dict[str, Any]:
    kernel = kernel_in(scene.kernel)
    training = training_rows(scene)
    held_out = held_out_rows(scene)
    model = learner_of(scene)(training.points, training.labels)
    alphas = np.zeros(len(training.indices))
    alphas[model.support] = np.abs(model.coefficients)
    return {
        "indices": training.indices,
        "decisions": fsvm.decision(model, GRID),
        "alphas": alphas.tolist(),
        "supportVectors": len(model.support),
        "margin": fsvm.margin(model),
        "heldOut": _score(model, held_out) if held_out.indices else None,
        "program": _program(kernel, scene.C, training, held_out),
    }


def _score(model: fsvm.Model, rows: Rows) -> dict[str, Any]:
    predicted = fsvm.predict(model, rows.points)
    wrong = np.compress(predicted != rows.labels, rows.indices).tolist()
    return {
        "accuracy": fsvm.accuracy(rows.labels, predicted),
        "right": len(rows.indices) - len(wrong),
        "count": len(rows.indices),
        "wrong": wrong,
    }


def tuned_settings(scene: Scene) -> dict[str, Any]:
    """C and the kernel, tuned by cross-validation on the training points alone."""
    kernel = kernel_in(scene.kernel)
    rows = training_rows(scene)
    tuning = fsvm.tune(learner_of(scene), rows.points, rows.labels, time_limit=SECONDS_TO_TUNE)
    # Further digits would change nothing that can be seen, and make the expression hard to read.
    found = {name: float(f"{value:.3g}") for name, value in tuning.parameters.items()}
    C = found.pop("C")
    return {
        "C": C,
        "kernel": repr(kernel.replace(**found)),
        "lossBefore": tuning.history[0]["loss"],
        "lossAfter": tuning.loss,
    }


def _program(kernel: fsvm.Kernel, C: float, training: Rows, held_out: Rows) -> str:
    imports = program.imports("accuracy", "margin", "svc", kernel=kernel)
    fitting = PROGRAM.format(imports=imports, data=program.data(training), kernel=kernel, C=C)
    if not held_out.indices:
        return fitting
    return fitting + SCORING.format(data=program.data(held_out, prefix="test_"))
