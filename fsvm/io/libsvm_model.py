"""LIBSVM's model files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from math import nextafter
from typing import Any, cast

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.checks import positive
from fsvm._base.errors import FormatError, warn
from fsvm._base.files import PathLike, read_text, write_text
from fsvm._base.matrices import dense
from fsvm.combinators.calibrated import Calibrated
from fsvm.combinators.one_vs_one import OneVsOne
from fsvm.io.libsvm_data import exact, format_rows, numbered_lines, parse_rows
from fsvm.io.libsvm_layout import class_order, layout, our_parts
from fsvm.kernels.family import is_member_of
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.precomputed import CARRIED
from fsvm.kernels.vector import dot, gaussian, polynomial, radial_bias, sigmoid
from fsvm.models.machine import NO_REPORT, Machine
from fsvm.models.parts import Fused, fuse, pairs, served_by_class

# In the order of svm-train's -s and -t.
TASKS = {
    "c_svc": "svc",
    "nu_svc": "nu_svc",
    "one_class": "one_class",
    "epsilon_svr": "svr",
    "nu_svr": "nu_svr",
}
KERNELS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}


def libsvm_kernel(name: str, degree: int = 3, gamma: float = 1.0, coef0: float = 0.0) -> Kernel:
    """The kernel that LIBSVM means by this name."""
    if name == "polynomial":
        return polynomial(degree, gamma=gamma, coef0=coef0)
    if name == "rbf":
        return radial_bias(positive("gamma", gamma) ** -0.5)
    if name == "sigmoid":
        return sigmoid(gamma, coef0=coef0)
    return dot if name == "linear" else CARRIED


def kernel_name(kernel: Kernel) -> str | None:
    """LIBSVM's name for the kernel, if it has one."""
    kinds = {dot: "linear", polynomial: "polynomial", sigmoid: "sigmoid"}
    kinds |= {radial_bias: "rbf", gaussian: "rbf"}
    named = (name for family, name in kinds.items() if is_member_of(kernel, family))
    return next(named, "precomputed" if kernel == CARRIED else None)


def _settings(kernel: Kernel) -> Mapping[str, float]:
    """A kernel's parameters, in LIBSVM's terms."""
    if "sigma" not in (parameters := kernel.parameters):
        return parameters
    return {"gamma": (0.5 if is_member_of(kernel, gaussian) else 1) / parameters["sigma"] ** 2}


def are_integers(labels: Array) -> bool:
    """Whether LIBSVM can hold these as class labels."""
    return labels.dtype.kind in "iuf" and bool(((labels % 1 == 0) & (np.abs(labels) < 2**31)).all())


@dataclass(frozen=True)
class _Header:
    fields: dict[str, list[str]]

    def words(self, key: str, count: int) -> list[str]:
        if key not in self.fields:
            raise ValueError(f"it has no {key} line")
        if len(self.fields[key]) != count:
            raise ValueError(f"its {key} line has {len(self.fields[key])} values, not {count}")
        return self.fields[key]

    def choice(self, key: str, choices: Iterable[str]) -> str:
        if (word := self.words(key, 1)[0]) not in choices:
            raise ValueError(f"{word[:40]!r} is not a known {key}")
        return word

    def numbers(self, key: str, count: int) -> Array:
        values = np.array(self.words(key, count), dtype=float)
        if not np.isfinite(values).all():
            raise ValueError(f"its {key} line is not finite")
        return values

    def integers(self, key: str, count: int) -> Array:
        if not are_integers(values := self.numbers(key, count)):
            raise ValueError(f"its {key} line must hold integers")
        return values.astype(int)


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
    text = read_text(path)
    lines, is_whole = list(numbered_lines(text)), text.rstrip(" \t").endswith(("\n", "\r"))
    words = [line.split() for _, line in takewhile(lambda line: line[1] != "SV", lines)]
    header = _Header({key: values for key, *values in words})
    try:
        if "svm_type" not in header.fields:
            raise ValueError("it has no svm_type line")
        if len(words) == len(lines):
            raise FormatError(f"{path} is cut short: it lacks its SV line")
        (count,), (total,) = (header.integers(key, 1).tolist() for key in ("nr_class", "total_sv"))
        if (found := len(lines) - len(words) - 1) != total:
            fault = "is cut short" if found < total else "is too long"
            raise FormatError(f"{path} {fault}: it has {found} of {total} support vectors")
        rho = header.numbers("rho", count * (count - 1) // 2)
        name = header.choice("kernel_type", KERNELS)
        kernel = libsvm_kernel(
            name, **{key: header.numbers(key, 1).item() for key in KERNELS[name]}
        )
        rows = parse_rows(
            path, lines[len(words) + 1 :], max(count - 1, 1), zero_based or kernel == CARRIED
        )
        model = _model(header, kernel, *rows, rho)
    except FormatError as error:
        raise FormatError(f"{error}{'' if is_whole else '; it may be cut short'}") from None
    except ValueError as error:
        raise FormatError(f"{path} is not a valid LIBSVM model: {error}") from None
    if total and not is_whole:
        warn(f"{path} lacks its last line end, so its last support vector may be cut short")
    return model


def _model(header: _Header, kernel: Kernel, vectors: Any, coefficients: Array, rho: Array) -> Any:
    task, everyone = TASKS[header.choice("svm_type", TASKS)], np.arange(len(coefficients))
    if not task.endswith("svc"):
        scale = header.numbers("probA", 1).item() if "probA" in header.fields else None
        bias = -header.numbers("rho", 1).item()
        return Machine(
            task, kernel, everyone, vectors, coefficients[:, 0], bias, NO_REPORT, noise_scale=scale
        )
    if not len(rho):  # trained on one class, which it always predicts
        classes = header.integers("label", 1)
        return Machine(
            task, kernel, everyone[:0], vectors[:0], np.zeros(0), -1.0, NO_REPORT, classes
        )
    count = coefficients.shape[1] + 1
    classes, order = np.unique(header.integers("label", count), return_inverse=True)
    sizes = header.integers("nr_sv", count)
    if len(classes) < count or sizes.min() < 0 or sizes.sum() != len(everyone):
        raise ValueError("its label, nr_sv and total_sv lines disagree")
    ranks, (parts, signs), machines = np.repeat(np.arange(count), sizes), our_parts(order), []
    for (p, q), sign, offset in zip(pairs(count), signs, rho, strict=True):
        at = np.flatnonzero((ranks == p) | (ranks == q))
        values = sign * coefficients[at, np.where(ranks[at] == p, q - 1, p)]
        machines.append(Machine(task, kernel, at, None, values, float(-sign * offset), NO_REPORT))
    ours = np.argsort(parts)
    model: Machine | OneVsOne
    if count == 2:  # a decision of exactly zero goes to the second label in the file
        threshold = 0.0 if signs[0] > 0 else nextafter(0, -1)
        model = replace(machines[0], support_vectors=vectors, classes=classes, threshold=threshold)
    else:
        bank = fuse(
            [machines[at] for at in ours], kernel, vectors, order[ranks], served_by_class(count)
        )
        model = OneVsOne(classes, bank, order=order)
    if "probA" not in header.fields:
        return model
    slopes, offsets = (-header.numbers(key, len(rho)) for key in ("probA", "probB"))
    return Calibrated(model, slopes[ours], (signs * offsets)[ours])


def _writable(model: Any) -> Machine | OneVsOne:
    votes = isinstance(model, OneVsOne) and isinstance(model.parts, Fused) and not model.break_ties
    if not votes and not isinstance(model, Machine):
        what = "this combination of learners"
    elif kernel_name(model.kernel) is None:
        what = f"the kernel {model.kernel}"
    elif model.classes is not None and not are_integers(model.classes):
        what = "labels that are not integers"
    else:
        return cast(Machine | OneVsOne, model)
    raise ValueError(f"a LIBSVM model file cannot hold {what}; use fsvm.save")


def write_libsvm_model(model: Any, path: PathLike, *, zero_based: bool = False) -> None:
    """Write, atomically, a file with which svm-predict predicts as the model does.

    A one-class model's allowance for its tolerance goes into the bias, since LIBSVM has none.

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
    write_text(path, model_text(model, zero_based))


def model_text(model: Any, zero_based: bool) -> str:
    """What a LIBSVM model file holds."""
    plain = _writable(model.model if isinstance(model, Calibrated) else model)
    task = plain.task if isinstance(plain, Machine) else cast(Fused, plain.parts).task
    if plain.classes is not None and len(plain.classes) == 1:
        head = "svm_type c_svc\nkernel_type linear\nnr_class 1\ntotal_sv 0\nrho\n"
        return f"{head}label {exact(plain.classes[0])}\nnr_sv 0\nSV\n"
    order, name = class_order(plain), kernel_name(plain.kernel) or ""
    positions, counts, coefficients, biases = layout(plain, order)
    header: dict[str, Any] = {
        "svm_type": [next(theirs for theirs, ours in TASKS.items() if ours == task)],
        "kernel_type": [name],
        **{key: [float(f"{_settings(plain.kernel)[key]:.15g}")] for key in KERNELS[name]},
        "nr_class": [len(order)],
        "total_sv": [len(positions)],
        "rho": -biases,
    }
    if plain.classes is not None:
        header["label"] = plain.classes[order]
        if isinstance(model, Calibrated):
            parts, signs = our_parts(order)
            header |= {"probA": -model.slopes[parts], "probB": -signs * model.offsets[parts]}
        header["nr_sv"] = counts
    elif isinstance(plain, Machine):
        header["rho"] = plain.threshold - biases
        header |= {} if plain.noise_scale is None else {"probA": [plain.noise_scale]}
    vectors = plain.support_vectors[positions]
    vectors = dense(vectors[:, [0]]) if plain.kernel == CARRIED else vectors
    lines = (
        " ".join([key, *(v if isinstance(v, str) else exact(v) for v in values)]) + "\n"
        for key, values in header.items()
    )
    rows = format_rows(coefficients, vectors, zero_based or plain.kernel == CARRIED)
    return "".join([*lines, "SV\n", *rows])
