"""LIBSVM's data and model files, and delimited tables.

The public functions are in `libsvm_data.py`, `libsvm_model.py` and `tables.py`. Each of those
describes its format. fsvm's own format for models is in `saving.py`.
"""

from fsvm.io.libsvm.data import read_libsvm, write_libsvm
from fsvm.io.libsvm.model import read_libsvm_model, write_libsvm_model
from fsvm.io.tables.reading import read_table

__all__ = ["read_libsvm", "read_libsvm_model", "read_table", "write_libsvm", "write_libsvm_model"]
