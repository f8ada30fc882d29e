"""Writing model files for svm-predict. model_reading.py shows the format."""

from collections.abc import Iterable

from fsvm._base.arrays import Array
from fsvm._base.files import PathLike, write_text
from fsvm._base.matrices import dense
from fsvm.io.libsvm.data import exact_text, format_rows
from fsvm.io.libsvm.layout import class_order, libsvm_arrays, our_parts
from fsvm.io.libsvm.names import KERNELS, TASKS, are_integers, kernel_name, libsvm_parameters
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.precomputed import CARRIED
from fsvm.layers.calibrated import CALIBRATED, Sigmoids
from fsvm.layers.layered import Layered
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import Fused

# Every decimal of this many digits survives in a float. Rounding a kernel's parameter to them
# removes the error of turning gamma into σ and back, so that a gamma of 0.1 is written as 0.1.
PARAMETER_DIGITS = 15

_LIBSVM_TASK_NAMES = {ours: theirs for theirs, ours in TASKS.items()}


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


def model_text(model: object, zero_based: bool) -> str:
    """What a LIBSVM model file holds. A model that it cannot hold is a ValueError."""
    sigmoids = None
    if isinstance(model, Layered) and model.step is CALIBRATED:
        sigmoids, model = model.learnt, model.inner
    svm, task = _writable_model_and_task(model)
    kernel_lines = _kernel_lines(svm.kernel)
    classes = svm.classes
    if classes is not None and not are_integers(classes):
        raise _cannot_hold("labels that are not integers")
    if classes is not None and len(classes) == 1:
        return _constant_classifier_text(classes[0])

    order = class_order(svm)
    arrays = libsvm_arrays(svm, order)
    lines = [
        # A machine of a user's own dual predicts just as one of these two does.
        f"svm_type {_LIBSVM_TASK_NAMES.get(task, 'epsilon_svr' if classes is None else 'c_svc')}\n",
        *kernel_lines,
        _line("nr_class", [len(order)]),
        _line("total_sv", [len(arrays.positions)]),
    ]
    if classes is None:
        assert isinstance(svm, Machine)
        lines += _lines_without_classes(svm)
    else:
        lines.append(_line("rho", -arrays.biases))
        lines.append(_line("label", classes[order]))
        if sigmoids is not None:
            lines += _sigmoid_lines(sigmoids, order)
        lines.append(_line("nr_sv", arrays.counts))
    lines.append("SV\n")
    vectors = svm.support_vectors[arrays.positions]
    if svm.kernel == CARRIED:
        # For a precomputed kernel, LIBSVM keeps only each row's serial number, at index 0.
        vectors = dense(vectors[:, [0]])
        zero_based = True
    lines += format_rows(arrays.coefficients, vectors, zero_based=zero_based)
    return "".join(lines)


def _writable_model_and_task(model: object) -> tuple[Machine | OneVsOne, str]:
    """The model and the name of its task, such as "svc", if LIBSVM has such a model.

    It has single machines, and one-against-one models whose parts share a kernel (`Fused`). It
    predicts by votes alone, so it cannot break their ties by the decisions.
    """
    if isinstance(model, Machine):
        return model, model.task
    if isinstance(model, OneVsOne) and isinstance(model.parts, Fused) and not model.break_ties:
        return model, model.parts.task
    raise _cannot_hold("this combination of learners")


def _kernel_lines(kernel: Kernel) -> list[str]:
    """The kernel's name, and a line for each of its parameters."""
    name = kernel_name(kernel)
    if name is None:
        raise _cannot_hold(f"the kernel {kernel}")
    parameters = libsvm_parameters(kernel)
    lines = [f"kernel_type {name}\n"]
    for key in KERNELS[name]:
        rounded = float(f"{parameters[key]:.{PARAMETER_DIGITS}g}")
        lines.append(_line(key, [rounded]))
    return lines


def _constant_classifier_text(label: int) -> str:
    """The file for a classifier of only one class. It has no support vectors to need a kernel."""
    return (
        "svm_type c_svc\n"
        "kernel_type linear\n"
        "nr_class 1\n"
        "total_sv 0\n"
        "rho\n"
        f"label {exact_text(label)}\n"
        "nr_sv 0\n"
        "SV\n"
    )


def _lines_without_classes(machine: Machine) -> list[str]:
    """The end of the header for a regression or a one-class model."""
    # LIBSVM compares a one-class decision with zero, so our threshold has to move into rho.
    lines = [_line("rho", [machine.threshold - machine.bias])]
    if machine.noise_scale is not None:
        lines.append(_line("probA", [machine.noise_scale]))
    if machine.density_marks is not None:
        lines.append(_line("prob_density_marks", machine.density_marks))
    return lines


def _sigmoid_lines(sigmoids: Sigmoids, order: Array) -> list[str]:
    """The A and B of Platt scaling for each of LIBSVM's pairs.

    Our log-odds are slope·d + offset. LIBSVM's decision is f = sign·d, and its log-odds, which are
    sign times ours, are written −(A·f + B). So A = −slope, and B = −sign·offset.
    """
    parts, signs = our_parts(order)
    return [
        _line("probA", -sigmoids.slopes[parts]),
        _line("probB", -signs * sigmoids.offsets[parts]),
    ]


def _line(key: str, numbers: Iterable[float]) -> str:
    """One line of the header."""
    words = [exact_text(number) for number in numbers]
    return " ".join([key, *words]) + "\n"


def _cannot_hold(what: str) -> ValueError:
    return ValueError(f"a LIBSVM model file cannot hold {what}; use fsvm.save")
