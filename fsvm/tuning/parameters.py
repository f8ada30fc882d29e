"""A task's parameters as one vector of values: the kernel's, then C, then a regression's epsilon.

Only this file knows that order.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import inf

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.parameters import Parameter, numbered
from fsvm.svm.tasks.classification import SVC
from fsvm.svm.tasks.regression import SVR
from fsvm.tuning.expression import accepts, with_values
from fsvm.tuning.integers import with_real_parameters

# Values are tried with this many digits, so that a result is short and is just what was tried.
DIGITS = 3


@dataclass(frozen=True, eq=False)
class ParameterSpace:
    """The meaning of each place in a vector of values.

    Attributes:
        task: The task with the values that the caller gave.
        parameters: The parameter at each place, under the name that the caller knows it by.
        is_free: For each place, whether tuning may change its value.
        kernel_places: The places of the kernel's parameters.
        own_places: The place of each of the task's own options: "C", and perhaps "epsilon".
    """

    task: SVC | SVR
    parameters: tuple[Parameter, ...]
    is_free: Array
    kernel_places: slice
    own_places: Mapping[str, int]

    @property
    def given_values(self) -> Array:
        """The vector of the values that the caller gave, which is the first start to be tried."""
        return np.array([parameter.value for parameter in self.parameters], float)

    def kernel_at(self, values: Array) -> Kernel:
        return with_values(self.task.kernel, values[self.kernel_places])

    def options_at(self, values: Array) -> dict[str, Kernel | float]:
        """The options that give a learner these values."""
        own = {name: float(values[place]) for name, place in self.own_places.items()}
        return {"kernel": self.kernel_at(values), **own}

    def by_name(self, values: Array) -> dict[str, float]:
        """The values as the caller sees them, with whole numbers still as integers."""
        pairs = zip(self.parameters, values.tolist(), strict=True)
        return {old.name: new if old.is_continuous else old.value for old, new in pairs}

    def accepts(self, values: Array) -> bool:
        """Whether the kernel's formulas take these values."""
        return accepts(self.task.kernel, values[self.kernel_places])

    def can_move(self, old: Array, new: Array) -> Array:
        """For each place, whether the kernel takes its new value.

        If the new values are refused together, each is tried alone among the old ones.
        """
        if self.accepts(new):
            return np.full(len(old), True)
        places = np.arange(len(old))
        return np.array([self.accepts(np.where(places == place, new, old)) for place in places])

    def rounded(self, values: Array, digits: Array | int = DIGITS) -> Array:
        """The values, with those that tuning has changed rounded to a few significant digits."""
        pairs = zip(values, np.broadcast_to(digits, len(values)), strict=True)
        short = [float(f"{value:.{count}g}") for value, count in pairs]
        return np.where(values == self.given_values, values, short)


def parameter_space(task: SVC | SVR, fixed: Collection[str] = ()) -> ParameterSpace:
    """The task's parameters, of which those named in `fixed` will not be tuned."""
    names = [parameter.name for parameter in _parameters_of(task)]
    if unknown := sorted(set(fixed).difference(names)):
        raise ValueError(f"fixed= names {unknown[0]!r}, but the parameters are {names!s:.300}")
    fixed_places = [names.index(name) for name in fixed]
    task = task.with_options(kernel=with_real_parameters(task.kernel, fixed_places))
    parameters = _parameters_of(task)
    # Tuning multiplies, so 0 and infinity stay, as in a hard margin or a tube of no width.
    can_move = [each.is_continuous and each.value not in (0, inf) for each in parameters]
    own = _own_values(task)
    kernel_count = len(parameters) - len(own)
    return ParameterSpace(
        task=task,
        parameters=tuple(parameters),
        is_free=np.array(can_move) & np.array([name not in fixed for name in names]),
        kernel_places=slice(kernel_count),
        own_places={name: place for place, name in enumerate(own, start=kernel_count)},
    )


def values_by_name(task: SVC | SVR) -> dict[str, float]:
    """The value of each of the task's parameters."""
    return {parameter.name: parameter.value for parameter in _parameters_of(task)}


def _own_values(task: SVC | SVR) -> dict[str, float]:
    return {"C": task.C, "epsilon": task.epsilon} if isinstance(task, SVR) else {"C": task.C}


def _parameters_of(task: SVC | SVR) -> list[Parameter]:
    own = [Parameter(name, value, is_continuous=True) for name, value in _own_values(task).items()]
    # A kernel may have a parameter called C too, so the names are made distinct once more.
    return numbered([*numbered(task.kernel.all_parameters()), *own])
