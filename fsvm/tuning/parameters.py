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
from fsvm.points.forms import Points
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


def parameter_space(
    task: SVC | SVR,
    fixed: Collection[str] = (),
    only: Collection[str] | None = None,
    points: Points | None = None,
) -> ParameterSpace:
    """The task's parameters. Those in `fixed` will not be tuned, nor those that `only` leaves out.

    A user's function is tried on the `points`, to see whether its integers need be whole.
    """
    names = [parameter.name for parameter in _parameters_of(task)]
    for option, given in ("fixed", fixed), ("only", only or ()):
        if unknown := sorted(set(given).difference(names)):
            raise ValueError(
                f"{option}= names {unknown[0]!r}, but the parameters are {names!s:.300}"
            )
    is_wanted = [name not in fixed and (only is None or name in only) for name in names]
    task = task.with_options(kernel=with_real_parameters(task.kernel, is_wanted, points))
    parameters = _parameters_of(task)
    for parameter in parameters:
        if parameter.name in (only or ()) and (obstacle := _obstacle_to_tuning(parameter)):
            raise ValueError(f"only= names {parameter.name!r}, but {obstacle}")
    can_move = [not _obstacle_to_tuning(parameter) for parameter in parameters]
    own = _own_values(task)
    kernel_count = len(parameters) - len(own)
    return ParameterSpace(
        task=task,
        parameters=tuple(parameters),
        is_free=np.array(can_move) & np.array(is_wanted),
        kernel_places=slice(kernel_count),
        own_places={name: place for place, name in enumerate(own, start=kernel_count)},
    )


def _obstacle_to_tuning(parameter: Parameter) -> str | None:
    """Why the parameter must stay as it is, if it must."""
    # These stay in a hard margin, for example, or a tube of no width.
    if parameter.value in (0, inf, -inf):
        return f"tuning multiplies, so cannot move it from {parameter.value}; start it elsewhere"
    if not parameter.is_continuous:
        return "it is whole or discrete, so has no slope; search for it with grid_search"
    return None


def values_by_name(task: SVC | SVR) -> dict[str, float]:
    """The value of each of the task's parameters."""
    return {parameter.name: parameter.value for parameter in _parameters_of(task)}


def _own_values(task: SVC | SVR) -> dict[str, float]:
    return {"C": task.C, "epsilon": task.epsilon} if isinstance(task, SVR) else {"C": task.C}


def _parameters_of(task: SVC | SVR) -> list[Parameter]:
    own = [Parameter(name, value, is_continuous=True) for name, value in _own_values(task).items()]
    # A kernel may have a parameter called C too, so the names are made distinct once more.
    return numbered([*numbered(task.kernel.all_parameters()), *own])
