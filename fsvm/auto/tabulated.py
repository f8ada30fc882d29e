"""The step with which `automatic` reads images, sparse rows and records as tables.

Its state is the keys of the training records, or the shape of the images, as points with no rows.
"""

from fsvm.layers.step import Internal, Step
from fsvm.points.forms import Points, is_stored_form
from fsvm.points.reshaping import table_form, tabulate, untabulate


def _as_table(form: Points, points: Points) -> Points:
    return tabulate(form, points) if points.shape[0] else points


TABULATED = Step(
    "tabulated",
    before=lambda data: table_form(data.points),
    points=_as_table,
    invert=untabulate,
    internal=Internal("tabulated", fits=lambda form, model: is_stored_form(form)),
)
