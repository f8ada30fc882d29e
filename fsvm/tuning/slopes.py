"""From a loss's slope in each kernel value, W, to its slope in each of the kernel's parameters.

Nothing here depends on which loss gave W. By the chain rule, a change dK in the kernel matrix
changes the loss by ⟨W, dK⟩ = Σ Wᵢⱼ·dKᵢⱼ. For a parameter θ, dK is a finite difference of the
kernel's own formula, so a kernel that a user wrote needs no derivative:

    ∂loss/∂log θ ≈ ⟨W, K(θ·(1 + h)) − K(θ)⟩ / h

That costs a pass over the matrix for each parameter. The factors of scaled columns may number
hundreds, so factor_slopes.py finds theirs all at once.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import KernelError
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.kernels.kernel import Kernel
from fsvm.matrix.tiles import Tile, map_upper_tiles
from fsvm.tuning.differences import STEP, Linearization
from fsvm.tuning.expression import Subkernel, accepts, subkernels_of, with_values
from fsvm.tuning.factor_slopes import factor_slopes, has_joint_slopes


class _Difference(NamedTuple):
    """A finite difference: the kernel before and after a parameter is multiplied by 1 + step.

    Both kernels leave out the summands that would cancel from after − before.
    """

    place: int
    step: float
    before: Kernel
    after: Kernel

    @property
    def needs_new_measures(self) -> bool:
        """Whether the parameter belongs to a feature or a measure, and not only to a formula."""
        return needs_of(self.after).readers() != needs_of(self.before).readers()


def kernel_slopes(at: Linearization, is_free: Array) -> Array:
    """The loss's slope in the logarithm of each of the kernel's parameters, or 0 if not free."""
    subkernels = subkernels_of(at.kernel)
    slopes = np.zeros(len(is_free))
    is_pending = is_free.copy()
    for subkernel in filter(has_joint_slopes, subkernels):
        factors = subkernel.feature_places
        if is_free[factors].any():
            slopes[factors] = factor_slopes(at, subkernel)
            is_pending[factors] = False

    differences = [_difference(subkernels, place) for place in np.flatnonzero(is_pending).tolist()]
    needs = needs_of(at.kernel)
    for batch in _batches(differences):
        places = [difference.place for difference in batch]
        try:
            slopes[places] = _batch_slopes(at, batch)
        except KernelError:
            # A user's function shows its bounds only on points. If it refuses a smaller value too,
            # then the parameter is discrete, and its slope stays 0.
            with suppress(KernelError):
                backwards = [_difference(subkernels, place, -STEP) for place in places]
                slopes[places] = _batch_slopes(at, backwards)
        at.store.keep_only(needs)
    return np.asarray(slopes * is_free)


def _difference(subkernels: list[Subkernel], place: int, step: float = STEP) -> _Difference:
    """The finite difference in the parameter at this place.

    The step is reversed if the kernel would refuse the value that it leads to.
    """
    # A subkernel is listed before those within it, so this finds the innermost with the parameter.
    owner = next(each for each in reversed(subkernels) if place in each.places)
    values = np.array([parameter.value for parameter in owner.kernel.all_parameters()], float)
    is_moved = np.array(owner.places) == place

    def moved_by(step: float) -> Array:
        return np.where(is_moved, values * (1 + step), values)

    step = step if accepts(owner.kernel, moved_by(step)) else -step
    before = owner.in_context(owner.kernel)
    after = owner.in_context(with_values(owner.kernel, moved_by(step)))
    return _Difference(place, step, before, after)


def _batches(differences: list[_Difference]) -> list[list[_Difference]]:
    """The differences in groups, for each of which one pass over the matrix is made.

    Those that read only the stored measures go together. Each of the others needs new matrices,
    and goes alone so that the store never holds many of those.
    """
    groups = toolz.groupby(lambda difference: difference.needs_new_measures, differences)
    together = [groups[False]] if False in groups else []
    alone = [[difference] for difference in groups.get(True, [])]
    return together + alone


def _batch_slopes(at: Linearization, batch: Sequence[_Difference]) -> Array:
    """The slope for each difference, ⟨W, after − before⟩ / step, in one pass over the matrix."""
    # Parameters of the same summand have the same kernel before, which is evaluated only once.
    befores = list(toolz.unique(difference.before for difference in batch))
    before_of = [befores.index(difference.before) for difference in batch]
    afters = [difference.after for difference in batch]

    def changes_in(tile: Tile) -> Array:
        at.store.checkpoint()
        # A contiguous copy makes each of the products below quicker.
        W = at.W[tile.cells].copy()
        old = [at.values_of(kernel, tile) for kernel in befores]
        changes = [
            np.vdot(tile.values_of(after) - old[index], W)
            for after, index in zip(afters, before_of, strict=True)
        ]
        # A tile above the diagonal stands for its mirror image too.
        copies = 1 if tile.is_on_diagonal else 2
        return np.array([copies * change for change in changes])

    points = at.store.prepared(needs_of(*befores, *afters))
    changes = sum(map_upper_tiles(changes_in, points, formulas=len(batch)))
    return np.asarray(changes / np.array([difference.step for difference in batch]))
