"""Pictures of models and results. Each function takes an optional `ax`, and returns it.

Terms:
    mark: The symbol that is drawn for a point. A *ring* around it shows a support vector.
    panel: One of several small pictures that share a figure.
"""

from fsvm._base.errors import require as _require

_require("matplotlib", "plot")

from fsvm.plot.bars import explanation, importances  # noqa: E402
from fsvm.plot.by_column import contributions  # noqa: E402
from fsvm.plot.curves import calibration, roc  # noqa: E402
from fsvm.plot.grids import confusion, heat_map, kernel_matrix, montage  # noqa: E402
from fsvm.plot.panels import effects  # noqa: E402
from fsvm.plot.regions import boundary, tube  # noqa: E402
from fsvm.plot.tuning import history  # noqa: E402

__all__ = [
    "boundary",
    "calibration",
    "confusion",
    "contributions",
    "effects",
    "explanation",
    "heat_map",
    "history",
    "importances",
    "kernel_matrix",
    "montage",
    "roc",
    "tube",
]
