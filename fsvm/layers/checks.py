"""Checks of a user's own step, whose slips would otherwise give wrong answers in silence."""

from typing import TYPE_CHECKING

import numpy as np

from fsvm._base.arrays import Array

if TYPE_CHECKING:
    from fsvm.layers.step import State, Step

# Two numbers that a step computes in different ways may differ by this share of the largest.
ROUNDING = 1e-6


def changed_values(step: "Step", state: "State", values: Array) -> Array:
    """The values on their way out through the step."""
    if step.values is None:
        return values
    if step.is_built_in:
        return step.values(state, values)
    changed = _one_number_for_each(step, "values", state, values)
    rounding = ROUNDING * np.abs(changed).max(initial=0)
    in_order = np.take_along_axis(changed, np.argsort(values, axis=0), axis=0)
    if (np.diff(in_order, axis=0) < -rounding).any():
        raise ValueError(
            f"{step}'s values(state, values) must keep the values' order, but does not"
        )
    if step.affine and values.ndim == 1:
        slope, offset = step.affine(state, 0)
        if (np.abs(slope * values + offset - changed) > rounding).any():
            raise ValueError(f"{step}'s affine gives another slope or offset than its values has")
    return changed


def changed_targets(step: "Step", state: "State", targets: Array) -> Array:
    """The targets on their way in through the step."""
    if step.targets is None:
        return targets
    if step.is_built_in:
        return step.targets(state, targets)
    changed = _one_number_for_each(step, "targets", state, targets)
    # A step may clip some targets for good. But if most do not come back, its units are wrong.
    misses = np.abs(changed_values(step, state, changed) - targets)
    if np.median(misses) > ROUNDING * np.abs(targets).max():
        raise ValueError(
            f"{step} changes the targets, so it needs a values(state, values) that changes them "
            "back, or its predictions will be in other units"
        )
    return changed


def _one_number_for_each(step: "Step", role: str, state: "State", numbers: Array) -> Array:
    call = f"{step}'s {role}(state, {role})"
    try:
        changed = np.asarray(vars(step)[role](state, numbers), float)
    except Exception as error:
        error.add_note(f"This came from {call}, with the state {state!r:.60}.")
        raise
    if changed.shape != numbers.shape:
        raise ValueError(f"{call} must give shape {numbers.shape}, but gave {changed.shape}")
    if not np.isfinite(changed).all():
        raise ValueError(f"{call} gave NaN or infinity, with the state {state!r:.60}")
    return changed
