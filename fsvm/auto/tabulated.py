"""The preprocessor with which `automatic` reads images, sparse rows and records as tables."""

from dataclasses import dataclass

from fsvm._base import schema
from fsvm.kernels.evaluation.reading import Reading
from fsvm.layers.preprocessing import Preprocessed, Preprocessor
from fsvm.points.forms import Points, is_stored_form
from fsvm.points.reshaping import table_form, tabulate, untabulate
from fsvm.svm.data import Data
from fsvm.svm.model import Fitted, Frozen, Model


@dataclass(frozen=True, eq=False)
class TableForm(Frozen):
    """The keys of the training records, or the shape of the images, as points with no rows."""

    form: Points


def _find_form(data: Data, read: Reading) -> TableForm:
    return TableForm(table_form(data.points))


def _as_table(state: TableForm, points: Points) -> Points:
    return tabulate(state.form, points) if points.shape[0] else points


def _as_given(state: TableForm, points: Points) -> Points:
    return untabulate(state.form, points)


TABULATION = Preprocessor("tabulated", _find_form, _as_table, invert=_as_given, is_built_in=True)


@schema.saved_as("tabulated", form=is_stored_form, model=Fitted)
def _tabulated_model(form: Points, model: Model) -> Preprocessed:
    return Preprocessed(TABULATION, TableForm(form), model)
