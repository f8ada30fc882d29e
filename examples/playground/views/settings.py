"""The typed kernel, and a slider for each of its parameters."""

from functools import lru_cache
from typing import Any

import fsvm
from fsvm.cli.expression import parse_kernel
from fsvm.kernels.parameters import Parameter, numbered
from views.scene import SIDE, Scene

CORNERS = [[0.0, 0.0], [0.0, SIDE], [SIDE, 0.0], [SIDE, SIDE]]


@lru_cache(maxsize=1)
def kernel_in(text: str) -> fsvm.Kernel:
    """The parser of `fsvm train --kernel` walks the text, and never gives it to `eval`."""
    return parse_kernel(text)


def sliders(scene: Scene, changes: dict[str, float]) -> dict[str, Any]:
    """The scene's kernel after these changes: its expression, and its parameters' sliders."""
    kernel = kernel_in(scene.kernel).replace(**changes)
    # This refuses a kernel that is not for points in the plane, such as one for strings.
    fsvm.gram(kernel, CORNERS)
    parameters = numbered(kernel.all_parameters())
    return {"expression": repr(kernel), "sliders": [_slider(each) for each in parameters]}


def _slider(parameter: Parameter) -> dict[str, Any]:
    """Its range. A logarithmic slider's `low`, `high` and `step` are exponents of ten."""
    if isinstance(parameter.value, int):
        scale = {"low": 1, "high": 8, "step": 1}
    elif not parameter.is_continuous:
        # This is the Matérn kernel's nu, whose other values need scipy.
        scale = {"low": 0.5, "high": 2.5, "step": 1}
    elif "coef0" in parameter.name:
        scale = {"low": -4, "high": 4, "step": 0.1}
    else:
        scale = {"low": -2, "high": 2, "step": 0.05, "logarithmic": True}
    return {"name": parameter.name, "value": parameter.value, **scale}
