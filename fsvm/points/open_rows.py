"""The sparse rows of a LIBSVM file. Importing this module needs scipy."""

from fsvm._base import schema
from fsvm._base.errors import require

require("scipy.sparse", "sparse")

from scipy.sparse import csr_array  # noqa: E402


class OpenRows(csr_array):  # type: ignore[misc]
    """A CSR array whose width is only the last column seen: every later column is zero."""

    open_ended = True

    def __reduce__(self) -> schema.Reduction:
        return schema.pickled("open_csr", rows=csr_array(self))
