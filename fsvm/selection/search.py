"""Grid search."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from html import escape
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import toolz

from fsvm._base.errors import Interrupted, warn
from fsvm.selection.scoring import Score, wanted_by, warn_if_a_loss
from fsvm.selection.splitting import Folds, splits_of
from fsvm.selection.validation import (
    Trial,
    held_out,
    trials,
    warn_of_short_fits,
)
from fsvm.training.data import as_data
from fsvm.training.learner import Learner, LearnerLike, as_learner, warn_if_unfinished

Grid: TypeAlias = Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]

RESULT_COLUMNS = ("score", "std", "converged")


class ScoreTable(tuple[dict[str, Any], ...]):
    """A dict for each cell: its parameters, and its folds' mean `score`, `std` and `converged`."""

    def _cells(self) -> list[list[str]]:
        def text(name: str, value: Any) -> str:
            if name in ("score", "std"):
                return f"{value:.4f}"
            return f"{value:.6g}" if isinstance(value, float) else str(value)

        given = (name for name in toolz.unique(toolz.concat(self)) if name not in RESULT_COLUMNS)
        names = [*given, *RESULT_COLUMNS]
        return [names, *([text(n, row[n]) if n in row else "" for n in names] for row in self)]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)

    def _repr_html_(self) -> str:
        head, *body = self._cells()
        rows = [("th", head), *(("td", row) for row in body)]
        lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in rows)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


@dataclass(frozen=True, repr=False)
class Search:
    """The result of `grid_search`. `model` is the best cell's learner, refitted to all the data."""

    best_parameters: dict[str, Any]
    best_score: float
    model: Any
    table: ScoreTable

    def _headline(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.best_parameters.items())
        return f"best: {settings}, with a score of {self.best_score:.4f}"

    def __repr__(self) -> str:
        return f"{self.table}\n{self._headline()}"

    def _repr_html_(self) -> str:
        return f"{self.table._repr_html_()}<p>{escape(self._headline())}</p>"


def _cells(grid: Grid) -> list[dict[str, Any]]:
    if not (cells := _crossed(grid) if isinstance(grid, Mapping) else _listed(grid)):
        raise ValueError("the grid is empty")
    if taken := [name for name in toolz.concat(cells) if name in RESULT_COLUMNS]:
        raise ValueError(f"{taken[0]} is a column of the results; give the parameter another name")
    return cells


def _crossed(grid: Mapping[Any, Any]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the grid needs a list of values for {name}, not {values!r}")
    axes = (
        values.tolist() if isinstance(values, np.ndarray) else values for values in grid.values()
    )
    return [dict(zip(grid, values, strict=True)) for values in product(*axes)]


def _listed(candidates: Any) -> list[dict[str, Any]]:
    cells = list(candidates) if isinstance(candidates, Iterable) else [candidates]
    if not all(isinstance(cell, Mapping) for cell in cells):
        raise TypeError(
            "the grid must be a dict from each parameter's name to its values, "
            "or a list of dicts that each hold one candidate's values"
        )
    return list(map(dict, cells))


def _summarised(
    cells: list[dict[str, Any]], done: list[Trial], folds: int
) -> tuple[int | None, ScoreTable]:
    """The first best cell, if any has a score, and the table. An unfinished cell scores NaN."""
    scores, by_cell = np.full((len(cells), folds), np.nan), toolz.groupby(toolz.first, done)
    for trial in done:
        scores[trial.cell, trial.fold] = trial.score
    means, spreads = scores.mean(axis=1).tolist(), scores.std(axis=1).tolist()
    converged = [
        not np.isnan(mean) and all(trial.status == "converged" for trial in by_cell[at])
        for at, mean in enumerate(means)
    ]
    rows = zip(cells, zip(means, spreads, converged, strict=True), strict=True)
    table = ScoreTable(
        {**cell, **dict(zip(RESULT_COLUMNS, row, strict=True))} for cell, row in rows
    )
    if np.isnan(means).all():
        return None, table
    return int(np.isclose(means, np.nanmax(means), rtol=1e-12, atol=0).argmax()), table


def grid_search(
    make: Callable[..., LearnerLike],
    grid: Grid,
    xs: Any,
    targets: Any,
    *,
    folds: Folds = 5,
    groups: Any = None,
    seed: int = 0,
    score: Score | None = None,
    weights: Any = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Search:
    """Cross-validate `make(**parameters)` for each candidate, and refit the first best.

    Args:
        make: A function from parameters to a learner.
        grid: A dict of each parameter's values, to try in every combination; or a list of dicts,
            each one candidate, for a random or a conditional search.
        xs: The points.
        targets: Their labels or values.
        folds: A number of stratified folds, a scikit-learn splitter, or pairs of (training rows,
            test rows).
        groups: A label for each row. Rows of one group stay on the same side of every split.
        seed: Fixes the folds.
        score: `score(truth, outputs)`, for which more is better; by default, accuracy or R². It
            gets decisions if its second parameter is called `decisions` or `y_score`, probabilities
            if `probabilities` or `y_proba`, and otherwise predictions.
        weights: One for each row. They apply to training only.
        executor: A pool of threads or processes, or Dask's, to share the fits between.
        progress: Whether to show a bar.

    Returns:
        A `Search`. In its table, a candidate with no solution, such as an infeasible nu, has NaN.

    Raises:
        ValueError: If the grid is empty, or no candidate has a solution.
        Interrupted: On Ctrl-C. Its `search` holds the candidates that were finished.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> make = lambda sigma: svc(radial_bias(sigma))
        >>> xs, labels = [[x] for x in range(12)], list("aaaaaabbbbbb")
        >>> grid_search(make, {"sigma": [0.01, 3.0]}, xs, labels, folds=2).best_parameters
        {'sigma': 3.0}
    """
    if isinstance(make, Learner):
        raise TypeError("make must build each cell's learner, as lambda C: svc(kernel, C=C) does")
    cells, data = _cells(grid), as_data(xs, targets, weights, groups)
    learners = [as_learner(make(**cell)) for cell in cells]
    splits, done = splits_of(folds, data, learners[0], seed), list[Trial]()
    outcomes = held_out(learners, data, splits, executor, progress, wanted_by(score))
    warn_if_a_loss(score)
    try:
        for trial in trials(outcomes, data, splits, score):
            done.append(trial)
        best, table = _summarised(cells, done, len(splits))
        errors = {trial.cell: trial.error for trial in done if trial.error}
        reason = next(iter(errors.values()), ValueError("every score is NaN"))
        if best is None:
            raise reason
        if errors:
            warn(f"{len(errors)} of {len(cells)} cells have no solution: {reason}")
        warn_of_short_fits([trial.status for trial in done])
        model = warn_if_unfinished(learners[best].train(data, None))
    except KeyboardInterrupt as interrupt:
        best, table = _summarised(cells, done, len(splits))
        model = getattr(interrupt, "model", None) if len(done) == len(cells) * len(splits) else None
        search = None if best is None else Search(cells[best], table[best]["score"], model, table)
        raise Interrupted(model, search) from None
    return Search(cells[best], table[best]["score"], model, table)
