"""fsvm's own errors and warnings."""

import importlib
import inspect
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from fsvm._base.arrays import Array

_PACKAGE_FOLDER = f"{Path(__file__).parent.parent}{os.sep}"

# A message quotes a user's text by `repr`, which escapes a NUL. So no name can be taken for this.
ROW = "\0row"


class ConvergenceWarning(UserWarning):
    """Training stopped short of the optimum. The model's `report` says why."""


class KernelError(ValueError):
    """A kernel or another function of the user's raised, or gave something that cannot be used."""


class NoSolution(ValueError):
    """These settings have no solution on this data."""


class FormatError(ValueError):
    """A file is not what it should be."""


class BadPoint(ValueError):
    """One point cannot be used. In `template`, `ROW` stands for its row number.

    The number is kept apart from the message, so that `numbered_as` can correct it on the way up.
    """

    def __init__(self, template: str, row: int) -> None:
        super().__init__(template, row)
        self.template = template
        self.row = int(row)

    def __str__(self) -> str:
        return self.template.replace(ROW, str(self.row), 1)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` is the best model so far, or None if there is none yet.

    From `grid_search`, `search` is the result over the cells that were finished, if any were.
    From `tune`, `tuning` holds the best parameters so far, if any were tried.
    """

    def __init__(self, model: Any = None, search: Any = None, *, tuning: Any = None) -> None:
        super().__init__()
        self.model = model
        self.search = search
        self.tuning = tuning


@contextmanager
def numbered_as(rows: Array | Sequence[int] | None) -> Iterator[None]:
    """Have errors about a subset of the points name the rows that the caller knows them by.

    `rows` holds the caller's number for each row of the subset, or is None if nothing was left out.
    """
    try:
        yield
    except BadPoint as error:
        if rows is not None:
            error.row = int(rows[error.row])
            error.args = (error.template, error.row)
        raise


@contextmanager
def blamed(culprit: str) -> Iterator[None]:
    """Name a user's function in whatever it raises, and keep the original as the cause."""
    try:
        yield
    except (KernelError, BadPoint):
        raise
    except Exception as error:
        raise KernelError(f"the {culprit} raised {type(error).__name__}: {error}") from error


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the caller's own line, however deep in fsvm we are."""
    frame = inspect.currentframe()
    level = 1
    while frame and _is_on_the_way_in(frame):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def _is_on_the_way_in(frame: FrameType) -> bool:
    """Whether the frame is fsvm's, or is toolz's, through which a curried call passes."""
    is_ours = frame.f_code.co_filename.startswith(_PACKAGE_FOLDER)
    return is_ours or frame.f_globals.get("__name__") == "toolz.functoolz"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it.

    The advice names the package itself, because the name "fsvm" on PyPI is another project's.
    """
    try:
        return importlib.import_module(module)
    except ImportError as error:
        top_module, _, _ = module.partition(".")
        package = "scikit-learn" if top_module == "sklearn" else top_module
        raise ImportError(
            f"this needs {package}, of the {extra!r} extra; run: pip install {package}"
        ) from error
