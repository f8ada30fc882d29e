"""LIBSVM's data and model files, and delimited tables. fsvm's own format is in saved/."""

from fsvm.io.libsvm.data import read_libsvm, write_libsvm
from fsvm.io.libsvm.model_reading import read_libsvm_model
from fsvm.io.libsvm.model_writing import write_libsvm_model
from fsvm.io.tables.reading import read_table

__all__ = ["read_libsvm", "read_libsvm_model", "read_table", "write_libsvm", "write_libsvm_model"]
