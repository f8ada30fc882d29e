"""LIBSVM's model files, which svm-train writes and svm-predict reads.

A file has a header with one key on each line, then the line `SV`, then the support vectors:

    svm_type c_svc      the task
    kernel_type rbf     the kernel, followed by a line for each of its parameters
    gamma 0.5
    nr_class 2          the number of classes, which is also 2 for a model that has none
    total_sv 3          the number of support vectors
    rho 0.25            the negated bias of each pair of classes
    label 1 -1          the classes, in the order that everything else follows
    probA -2.1          only with probabilities: for each pair, the A and B of Platt's sigmoid
    probB 0.1
    nr_sv 1 2           the number of support vectors in each class
    SV
    1 1:0.5 3:2         a support vector's coefficients, then its entries as in a data file
    ...

`libsvm_model_reading.py` and `libsvm_model_writing.py` do the work. They translate tasks and
kernels with `libsvm_names.py`, and the order and signs of the numbers with `libsvm_layout.py`.
"""

from typing import Any

from fsvm._base.files import PathLike, read_text, write_text
from fsvm.io.libsvm.model_reading import model_from_text
from fsvm.io.libsvm.model_writing import model_text


# The result is typed `Any` because only the file says which class of model it is.
def read_libsvm_model(path: PathLike, *, zero_based: bool = False) -> Any:
    """The model in a file of svm-train's. One with probabilities is read as a calibrated model.

    `zero_based` must be as it is for the data. The model has no `report`, and its `support` just
    counts the support vectors, for the file does not record their rows.

    Args:
        path: The file.
        zero_based: Whether the data's first column has index 0, and not 1.

    Returns:
        The model.

    Raises:
        ValueError: If the file is not a whole LIBSVM model.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> from fsvm import dot, svc
        >>> from fsvm.io import write_libsvm_model
        >>> path = Path(mkdtemp(), "data")
        >>> write_libsvm_model(svc(dot)([[0], [2]], [-1, 1]), path)
        >>> read_libsvm_model(path).predict([[3]]).tolist()
        [1]
    """
    return model_from_text(path, read_text(path), zero_based=zero_based)


def write_libsvm_model(model: object, path: PathLike, *, zero_based: bool = False) -> None:
    """Write, atomically, a file with which svm-predict predicts as the model does.

    A one-class model compares its decisions with a threshold, which allows for the solver's
    tolerance. LIBSVM compares them with 0, so the threshold is subtracted from the bias.

    Args:
        model: A trained model.
        path: The file.
        zero_based: Whether the data's first column has index 0, and not 1.

    Raises:
        ValueError: If LIBSVM has no such kernel or model, or the labels are not integers.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> from fsvm import dot, svc
        >>> path = Path(mkdtemp(), "data")
        >>> write_libsvm_model(svc(dot)([[0], [2]], [-1, 1]), path)
        >>> path.read_text().splitlines()[0]
        'svm_type c_svc'
    """
    write_text(path, model_text(model, zero_based=zero_based))
