"""The scale of a regression's noise, which -b 1 stores in the machine inside any wrappers.

A wrapper may have standardised the targets. The machine keeps the scale in its own units, as it
does its other fields, and these two functions convert from and to the user's.
"""

from dataclasses import replace

from fsvm.layers.wrapper import Wrapper
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model


def with_noise_scale(model: Model, scale: float) -> Model:
    """The model, with this scale stored."""
    if isinstance(model, Wrapper):
        slope, _ = model.output_map(0)
        return replace(model, model=with_noise_scale(model.model, scale / slope))
    assert isinstance(model, Machine)
    return replace(model, noise_scale=scale)


def noise_scale_of(model: Model) -> float | None:
    """The scale that is stored, if there is one."""
    if not isinstance(model, Wrapper):
        return model.noise_scale if isinstance(model, Machine) else None
    inner_scale = noise_scale_of(model.model)
    if inner_scale is None:
        return None
    slope, _ = model.output_map(0)
    return inner_scale * slope
