"""The scale of a regression's noise, which -b 1 stores in the machine inside any layers.

A layer may have standardised the targets. The machine keeps the scale in its own units, as it
does its other fields, and these two functions convert from and to the user's.
"""

from dataclasses import replace
from math import prod

from fsvm.layers.layered import innermost, layers_of
from fsvm.layers.questions import output_map, with_innermost
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model


def with_noise_scale(model: Model, scale: float) -> Model:
    """The model, with this scale stored."""
    machine = innermost(model)
    assert isinstance(machine, Machine)
    return with_innermost(model, lambda _: replace(machine, noise_scale=scale / _slope(model)))


def noise_scale_of(model: Model) -> float | None:
    """The scale that is stored, if there is one."""
    machine = innermost(model)
    if not isinstance(machine, Machine) or machine.noise_scale is None:
        return None
    return machine.noise_scale * _slope(model)


def _slope(model: Model) -> float:
    """The factor from the machine's units to the user's."""
    return prod(output_map(layer).slope for layer in layers_of(model))
