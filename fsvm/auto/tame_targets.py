"""The combinator with which `automatic` keeps a wild target from deciding a regression's scale.

One target of a million among values near 1 makes their standard deviation so large that all the
others fit inside the tube. So in training it is moved to the nearest value that is not wild.
"""

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.kernels.features.wild import tame_range
from fsvm.layers.step import Internal, Step
from fsvm.svm.data import Data, regression_targets


def _warn_of_wild_targets(data: Data) -> None:
    if wild := wild_targets(data):
        warn(
            f"the targets {wild!s:.80} are far beyond the rest, and are clipped; mend them if "
            "they are errors, or take logarithms if they are not"
        )


def _clipped(state: None, targets: Array) -> Array:
    return targets.clip(*tame_range(targets))


TAME_TARGETS = Step(
    "tame_targets",
    before=_warn_of_wild_targets,
    targets=_clipped,
    keeps_points=True,
    internal=Internal("tame_targets"),
)


def wild_targets(data: Data) -> list[float]:
    """The targets that lie so far from the rest that they would decide the scale."""
    targets = regression_targets(data[data.counted_rows])
    low, high = tame_range(targets)
    return list(targets[(targets < low) | (targets > high)].tolist())
