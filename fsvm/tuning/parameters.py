"""A task's parameters as one vector of values: the kernel's, then C, then a regression's epsilon.

A parameter's *place* is its index in that vector. Only this file knows the order.

Terms:
- The *task* is the plain `svc` or `svr`, without any combinators such as `standardized`.
- Its *own* options are C and epsilon, as opposed to the kernel's parameters.
- A parameter is *free* if tuning may change it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import inf

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.parameters import Parameter, numbered
from fsvm.svm.tasks.classification import SVC
from fsvm.svm.tasks.regression import SVR
from fsvm.tuning.expression import accepts, with_values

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

    def accepted(self, old: Array, new: Array) -> Array:
        """The new values, except for those that the kernel refuses, which keep their old ones.

        If the new values are refused together, each is tried alone among the old ones.
        """
        if self.accepts(new):
            return new
        places = np.arange(len(old))
        can_move = [self.accepts(np.where(places == place, new, old)) for place in places]
        return np.where(can_move, new, old)

    def rounded(self, values: Array) -> Array:
        """The values, with the free ones rounded to a few significant digits."""
        short = [float(f"{value:.{DIGITS}g}") for value in values]
        return np.where(self.is_free, short, values)


def parameter_space(task: SVC | SVR, fixed: Iterable[str] = ()) -> ParameterSpace:
    """The task's parameters, of which those named in `fixed` will not be tuned."""
    of_kernel = numbered(task.kernel.all_parameters())
    own_values = {"C": task.C, "epsilon": task.epsilon} if isinstance(task, SVR) else {"C": task.C}
    own = [Parameter(name, value, is_continuous=True) for name, value in own_values.items()]
    # A kernel may have a parameter called C too, so the names are made distinct once more.
    parameters = numbered([*of_kernel, *own])
    return ParameterSpace(
        task=task,
        parameters=tuple(parameters),
        is_free=_which_are_free(parameters, set(fixed)),
        kernel_places=slice(len(of_kernel)),
        own_places={name: place for place, name in enumerate(own_values, start=len(of_kernel))},
    )


def _which_are_free(parameters: list[Parameter], fixed: set[str]) -> Array:
    """Which parameters to tune, with a warning for any that stay though they were not fixed."""
    names = [parameter.name for parameter in parameters]
    unknown = sorted(fixed.difference(names))
    if unknown:
        raise ValueError(f"fixed= names {unknown[0]!r}, but the parameters are {names!s:.300}")

    not_fixed = [parameter for parameter in parameters if parameter.name not in fixed]
    # An ambiguous parameter was given as an integer, though the caller may have meant a float.
    integers = [parameter.name for parameter in not_fixed if parameter.is_ambiguous]
    if integers:
        warn(f"{integers} are integers, so are not tuned; give floats, or name them in fixed=")

    continuous = [parameter for parameter in not_fixed if parameter.is_continuous]
    stuck = [parameter.name for parameter in continuous if parameter.value in (0, inf)]
    if stuck:
        warn(f"tuning multiplies parameters, so {stuck} cannot move; name them in fixed=")

    free = {parameter.name for parameter in continuous}.difference(stuck)
    return np.array([name in free for name in names])
