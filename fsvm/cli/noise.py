"""The scale of a regression's noise, which -b 1 stores in the machine inside any layers.

A layer may have standardised the targets. The machine keeps the scale in its own units, as it
does its other fields, and these two functions convert from and to the user's.
"""

from dataclasses import replace

from fsvm.layers.layered import Layered
from fsvm.layers.questions import output_map
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model


def with_noise_scale(model: Model, scale: float) -> Model:
    """The model, with this scale stored."""
    if isinstance(model, Layered):
        slope, _ = output_map(model)
        return replace(model, inner=with_noise_scale(model.inner, scale / slope))
    assert isinstance(model, Machine)
    return replace(model, noise_scale=scale)


def noise_scale_of(model: Model) -> float | None:
    """The scale that is stored, if there is one."""
    if not isinstance(model, Layered):
        return model.noise_scale if isinstance(model, Machine) else None
    inner_scale = noise_scale_of(model.inner)
    if inner_scale is None:
        return None
    slope, _ = output_map(model)
    return inner_scale * slope
