"""Reading the model files that svm-train writes.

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
    prob_density_marks  only for one class, with probabilities: ten decisions to rank others by
    nr_sv 1 2           the number of support vectors in each class
    SV
    1 1:0.5 3:2         a support vector's coefficients, then its entries as in a data file
    ...

A fault in the header is a plain ValueError here, to which `read_libsvm_model` adds the file's name.
A FormatError names the file already.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike, read_text
from fsvm._base.matrices import Sparse
from fsvm.io.libsvm.layout import coefficient_columns, our_parts
from fsvm.io.libsvm.names import KERNELS, TASKS, are_integers, libsvm_kernel
from fsvm.io.libsvm.parsing import NumberedLine, ParsedRows, numbered_lines, parse_rows, quoted
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.precomputed import CARRIED
from fsvm.layers.calibrated import CALIBRATED, Sigmoids
from fsvm.layers.layered import Layered
from fsvm.svm.machine import NO_REPORT, Machine
from fsvm.svm.many_classes.one_vs_one import JUST_BELOW_ZERO, OneVsOne
from fsvm.svm.many_classes.parts import class_pairs, fuse, parts_of_each_class
from fsvm.svm.model import Fitted

# LIBSVM always stores this many marks for a one-class model with probabilities.
DENSITY_MARKS = 10


@dataclass(frozen=True)
class _ModelHeader:
    """The words after each key of the header. A method fails unless it finds `count` of them."""

    fields: Mapping[str, list[str]]

    def words(self, key: str, count: int) -> list[str]:
        if key not in self.fields:
            raise ValueError(f"it has no {key} line")
        words = self.fields[key]
        if len(words) != count:
            raise ValueError(f"its {key} line has {len(words)} values, not {count}")
        return words

    def choice(self, key: str, choices: Collection[str]) -> str:
        """The key's only word, which must be one of the choices."""
        (word,) = self.words(key, count=1)
        if word not in choices:
            raise ValueError(f"{quoted(word)} is not a known {key}")
        return word

    def numbers(self, key: str, count: int) -> Array:
        values = np.array(self.words(key, count), dtype=float)
        if not np.isfinite(values).all():
            raise ValueError(f"its {key} line is not finite")
        return values

    def integers(self, key: str, count: int) -> Array:
        values = self.numbers(key, count)
        if not are_integers(values):
            raise ValueError(f"its {key} line must hold integers")
        return values.astype(int)

    def number(self, key: str) -> float:
        return float(self.numbers(key, count=1)[0])

    def integer(self, key: str) -> int:
        return int(self.integers(key, count=1)[0])


# The result is typed `Any` because only the file says which class of model it is.
def read_libsvm_model(path: PathLike, *, zero_based: bool = False) -> Any:
    """The model in a file of svm-train's. One with probabilities is read as a calibrated model.

    `zero_based` must be as it is for the data. The model has no `report`, and its `support` just
    counts the support vectors, for the file does not record their rows.

    Args:
        path: The file.
        zero_based: Whether the data's first column has index 0, and not 1.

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
    try:
        return _model(path, read_text(path), zero_based)
    except FormatError:
        raise
    except ValueError as error:
        raise FormatError(f"{path} is not a valid LIBSVM model: {error}") from None


def _model(path: PathLike, text: str, zero_based: bool) -> Fitted:
    """The kind of model that the file's task, classes and probabilities call for."""
    header, vector_lines = _split_at_sv_line(path, list(numbered_lines(text)))
    class_count = header.integer("nr_class")
    _require_every_vector(path, text, found=len(vector_lines), expected=header.integer("total_sv"))
    pair_count = class_count * (class_count - 1) // 2
    rho = header.numbers("rho", pair_count)
    kernel = _kernel(header)
    rows = parse_rows(
        path,
        vector_lines,
        # A support vector has a coefficient for every class but its own.
        leading_count=max(class_count - 1, 1),
        # With a precomputed kernel, index 0 is in use: it holds the training row's serial number.
        zero_based=zero_based or kernel == CARRIED,
    )
    # Each of the file's machines is this one, with its own numbers filled in.
    blank = Machine(
        task=TASKS[header.choice("svm_type", TASKS)],
        kernel=kernel,
        support=np.arange(0),
        support_vectors=rows.points[:0],
        coefficients=np.zeros(0),
        bias=0.0,
        report=NO_REPORT,
    )
    if blank.task not in ("svc", "nu_svc"):
        return _machine_without_classes(blank, header, rows)
    if pair_count == 0:
        # It was trained on only one class, and a negative decision means the first.
        return replace(blank, bias=-1.0, classes=header.integers("label", count=1))
    classes, order, ranks = _classes(header, rows)
    machines = _machine_for_each_part(blank, rows, rho, order, ranks)
    classifier = _classifier(machines, rows.points, classes, order, ranks)
    return _with_sigmoids(classifier, header, order) if "probA" in header.fields else classifier


def _require_every_vector(path: PathLike, text: str, *, found: int, expected: int) -> None:
    if found != expected:
        fault = "is cut short" if found < expected else "is too long"
        raise FormatError(f"{path} {fault}: it has {found} of {expected} support vectors")
    # Only its end shows that the last line is whole, since any number can lose its last digits.
    last_line = text.rpartition("\n")[2].rpartition("\r")[2]
    if found > 0 and last_line.strip() and "#" not in last_line:
        raise FormatError(
            f"{path} seems cut short, since its last line has no line break; "
            "copy it again, or if you know that it is whole, add one"
        )


def _split_at_sv_line(
    path: PathLike, lines: Sequence[NumberedLine]
) -> tuple[_ModelHeader, Sequence[NumberedLine]]:
    """The header, and the lines of the support vectors."""
    texts = (text for _, text in lines)
    header_lines = [text.split() for text in takewhile(lambda text: text != "SV", texts)]
    header = _ModelHeader({key: words for key, *words in header_lines})
    # This test comes first, so that a file of some other kind is not said to be cut short.
    if "svm_type" not in header.fields:
        raise ValueError("it has no svm_type line")
    if len(header_lines) == len(lines):
        raise FormatError(f"{path} is cut short: it lacks its SV line")
    return header, lines[len(header_lines) + 1 :]


def _kernel(header: _ModelHeader) -> Kernel:
    name = header.choice("kernel_type", KERNELS)
    # The degree stays a float too, so that `polynomial` can refuse a fraction in its own words.
    parameters = {key: header.numbers(key, count=1).item() for key in KERNELS[name]}
    return libsvm_kernel(name, **parameters)


def _machine_without_classes(blank: Machine, header: _ModelHeader, rows: ParsedRows) -> Machine:
    """A regression or a one-class model."""
    # In regression, probA is no sigmoid's slope. It is the scale of the errors' Laplace law.
    noise_scale = header.number("probA") if "probA" in header.fields else None
    has_marks = "prob_density_marks" in header.fields
    return replace(
        blank,
        support=np.arange(len(rows.leading_numbers)),
        support_vectors=rows.points,
        coefficients=rows.leading_numbers[:, 0],
        bias=-header.number("rho"),
        noise_scale=noise_scale,
        density_marks=header.numbers("prob_density_marks", DENSITY_MARKS) if has_marks else None,
    )


def _classes(header: _ModelHeader, rows: ParsedRows) -> tuple[Array, Array, Array]:
    """The sorted labels, the code of each rank, and the rank of each support vector's class."""
    class_count = header.integer("nr_class")
    classes, order = np.unique(header.integers("label", class_count), return_inverse=True)
    counts = header.integers("nr_sv", class_count)
    repeats_a_label = len(classes) < class_count
    if repeats_a_label or counts.min() < 0 or counts.sum() != len(rows.leading_numbers):
        raise ValueError("its label, nr_sv and total_sv lines disagree")
    return classes, order, np.repeat(np.arange(class_count), counts)


def _machine_for_each_part(
    blank: Machine, rows: ParsedRows, rho: Array, order: Array, ranks: Array
) -> list[Machine]:
    """The machines of LIBSVM's pairs, but in the order and with the signs of our parts.

    Their `support` counts the file's rows. They hold no copy of those rows, which they will share.
    """
    parts, signs = our_parts(order)
    pairs = class_pairs(len(order))
    machines = []
    for pair in np.argsort(parts):
        first_rank, second_rank = pairs[pair]
        support = np.flatnonzero((ranks == first_rank) | (ranks == second_rank))
        columns = coefficient_columns(ranks[support], first_rank, second_rank)
        coefficients = signs[pair] * rows.leading_numbers[support, columns]
        bias = float(-signs[pair] * rho[pair])
        machines.append(replace(blank, support=support, coefficients=coefficients, bias=bias))
    return machines


def _classifier(
    machines: list[Machine], vectors: Sparse, classes: Array, order: Array, ranks: Array
) -> Machine | OneVsOne:
    """The machines and their support vectors as one model, which settles ties as LIBSVM does."""
    if len(classes) == 2:
        # LIBSVM gives a decision of exactly zero to the second label in the file. We give the
        # larger label to decisions above the threshold, so if it is second, zero must be above it.
        first_code, second_code = order
        threshold = JUST_BELOW_ZERO if second_code > first_code else 0.0
        return replace(machines[0], support_vectors=vectors, classes=classes, threshold=threshold)
    # Fusing stores each support vector once, grouped by the code of its class.
    fused = fuse(
        machines=machines,
        kernel=machines[0].kernel,
        points=vectors,
        groups=order[ranks],
        serves=parts_of_each_class(len(classes)),
    )
    return OneVsOne(classes, fused, order=order)


def _with_sigmoids(classifier: Fitted, header: _ModelHeader, order: Array) -> Layered:
    """The classifier with the probabilities of Platt scaling.

    For a pair's decision f, LIBSVM gives its first class the log-odds −(A·f + B). Our decision is
    d = sign·f, and our log-odds are sign times theirs, which makes them −A·d − sign·B.
    """
    parts, signs = our_parts(order)
    slopes = -header.numbers("probA", len(parts))
    offsets = signs * -header.numbers("probB", len(parts))
    pair_of_part = np.argsort(parts)
    sigmoids = Sigmoids(slopes[pair_of_part], offsets[pair_of_part])
    return Layered(CALIBRATED, sigmoids, classifier, CALIBRATED.defaults)
