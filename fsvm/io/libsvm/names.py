"""LIBSVM's tasks, kernels and class labels, and what each corresponds to in fsvm.

LIBSVM knows five kernels by name:

    linear       x·y
    polynomial   (gamma·x·y + coef0)^degree
    rbf          exp(−gamma·‖x − y‖²)
    sigmoid      tanh(gamma·x·y + coef0)
    precomputed  each point carries its own row of kernel values, which is fsvm's `CARRIED`
"""

from collections.abc import Mapping

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.checks import positive
from fsvm.kernels.family import is_member_of
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.precomputed import CARRIED
from fsvm.kernels.vector import dot, gaussian, polynomial, radial_bias, sigmoid

# This gives fsvm's name for each of LIBSVM's tasks, in the order of svm-train's -s.
TASKS = {
    "c_svc": "svc",
    "nu_svc": "nu_svc",
    "one_class": "one_class",
    "epsilon_svr": "svr",
    "nu_svr": "nu_svr",
}

# This gives the parameters of each of LIBSVM's kernels, in the order of svm-train's -t.
KERNELS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}

# LIBSVM keeps a class label in a C int, so its size must be below this.
C_INT_LIMIT = 2**31


def libsvm_kernel(name: str, degree: int = 3, gamma: float = 1.0, coef0: float = 0.0) -> Kernel:
    """The kernel that LIBSVM means by this name. It ignores the parameters that it lacks."""
    if name == "linear":
        return dot
    if name == "polynomial":
        return polynomial(degree, gamma=gamma, coef0=coef0)
    if name == "rbf":
        # `radial_bias` is exp(−‖x − y‖² / σ²), so σ = 1 / √gamma.
        return radial_bias(positive("gamma", gamma) ** -0.5)
    if name == "sigmoid":
        return sigmoid(gamma, coef0=coef0)
    return CARRIED


def kernel_name(kernel: Kernel) -> str | None:
    """LIBSVM's name for the kernel, if it has one."""
    if is_member_of(kernel, dot):
        return "linear"
    if is_member_of(kernel, polynomial):
        return "polynomial"
    if is_member_of(kernel, radial_bias, gaussian):
        return "rbf"
    if is_member_of(kernel, sigmoid):
        return "sigmoid"
    if kernel == CARRIED:
        return "precomputed"
    return None


def libsvm_parameters(kernel: Kernel) -> Mapping[str, float]:
    """The parameters of a kernel that has a `kernel_name`, in LIBSVM's terms."""
    parameters = kernel.parameters
    # `gaussian` divides the squared distance by 2σ², and `radial_bias` divides it by σ².
    if is_member_of(kernel, gaussian):
        return {"gamma": 0.5 / parameters["sigma"] ** 2}
    if is_member_of(kernel, radial_bias):
        return {"gamma": 1 / parameters["sigma"] ** 2}
    return parameters


def are_integers(labels: Array) -> bool:
    """Whether LIBSVM can hold these as class labels: whole numbers that fit in a C int."""
    are_numbers = labels.dtype.kind in "iuf"
    if not are_numbers:
        return False
    is_whole = labels % 1 == 0
    fits = np.abs(labels) < C_INT_LIMIT
    return bool((is_whole & fits).all())
