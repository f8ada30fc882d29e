"""The typed kernel, and a slider for each of its parameters."""

import re
from functools import lru_cache
from typing import Any

import fsvm
from fsvm.cli.expression import parse_kernel
from fsvm.kernels.parameters import Parameter, numbered
from views.scene import SECONDS_TO_FIT, SIDE, Scene

# A new kernel is tried on these places, which reach the plane's corners.
TRIAL_POINTS = [[SIDE * x / 4, SIDE * y / 4] for x in range(5) for y in range(5)]
NOT_A_KERNEL = (
    "This is not a true kernel, for its matrix has a negative eigenvalue. So it may have no "
    "margin, and training may end at an optimum that is only local."
)


@lru_cache(maxsize=1)
def kernel_in(text: str) -> fsvm.Kernel:
    """The parser of `fsvm train --kernel` walks the text, and never gives it to `eval`."""
    return parse_kernel(text)


def learner_of(scene: Scene) -> fsvm.Learner:
    """An SVM with the scene's kernel and C."""
    return fsvm.svc(kernel_in(scene.kernel), C=scene.C, time_limit=SECONDS_TO_FIT)


def sliders(scene: Scene, changes: dict[str, float]) -> dict[str, Any]:
    """The scene's kernel after these changes: its expression, and its parameters' sliders."""
    kernel = kernel_in(scene.kernel).replace(**changes)
    # Unlike `check_kernel`, this refuses a kernel that overflows on the plane.
    fsvm.gram(kernel, TRIAL_POINTS)
    problems = fsvm.check_kernel(kernel, TRIAL_POINTS).problems
    is_indefinite = any("negative eigenvalue" in problem for problem in problems)
    parameters = numbered(kernel.all_parameters())
    return {
        "expression": repr(kernel),
        "sliders": [_slider(each) for each in parameters],
        "caution": NOT_A_KERNEL if is_indefinite else "",
    }


def _slider(parameter: Parameter) -> dict[str, Any]:
    """Its range. A logarithmic slider's `low`, `high` and `step` are exponents of ten."""
    if isinstance(parameter.value, int):
        scale = {"low": 1, "high": 8, "step": 1}
    elif not parameter.is_continuous:
        # This is the Matérn kernel's nu, whose other values need scipy.
        scale = {"low": 0.5, "high": 2.5, "step": 1}
    elif re.search(r"coef0(_\d+)*$", parameter.name):
        scale = {"low": -4, "high": 4, "step": 0.1}
    else:
        scale = {"low": -2, "high": 2, "step": 0.05, "logarithmic": True}
    return {"name": parameter.name, "value": parameter.value, **scale}
