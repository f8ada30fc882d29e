"""Grid search. Each choice of parameters is a candidate, and gets a row of the results.

Candidates that differ only in options such as C form a *path*. A path shares one kernel matrix, and
is trained in order of rising C, so that each fit can start from the model before it.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from html import escape
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import toolz
from numpy.typing import ArrayLike

from fsvm._base.ctrl_c import until_ctrl_c
from fsvm._base.currying import curried4
from fsvm._base.errors import Interrupted, warn
from fsvm.kernels.evaluation.remembered import remembering_images
from fsvm.layers.held_out import FoldResult, Path
from fsvm.layers.questions import steps_of
from fsvm.layers.splitting import Folds, splits_of
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelsLike
from fsvm.selection.scoring import Score
from fsvm.selection.validation import fold_scores, score_for, warn_of_short_fits
from fsvm.solver.report import Status
from fsvm.svm.data import as_data
from fsvm.svm.learner import Learner, LearnerLike, as_learner, warn_if_unfinished
from fsvm.svm.model import Model

Grid: TypeAlias = Mapping[str, Iterable[object]] | Iterable[Mapping[str, object]]

RESULT_COLUMNS = ("score", "std", "converged")
# Mean scores that agree this closely differ only by rounding, and the first of them wins.
TIE = 1e-12


class ScoreTable(tuple[dict[str, Any], ...]):
    """A dict for each candidate: its parameters, its mean `score`, their `std`, and `converged`."""

    def as_text(self) -> list[list[str]]:
        """The column names, and then each row's cells as they are shown."""
        all_names = toolz.unique(toolz.concat(self))
        names = [name for name in all_names if name not in RESULT_COLUMNS] + list(RESULT_COLUMNS)
        rows = [[_shown(name, row[name]) if name in row else "" for name in names] for row in self]
        return [names, *rows]

    def as_html(self) -> str:
        names, *rows = self.as_text()
        lines = [_html_row("th", names), *(_html_row("td", row) for row in rows)]
        return f"<table>{''.join(lines)}</table>"

    def __repr__(self) -> str:
        rows = self.as_text()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    # This is how a notebook shows it.
    _repr_html_ = as_html


def _shown(name: str, value: object) -> str:
    if name in ("score", "std"):
        return f"{value:.4f}"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _html_row(tag: str, cells: list[str]) -> str:
    contents = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
    return f"<tr>{contents}</tr>"


@dataclass(frozen=True, repr=False)
class Search:
    """The result of `grid_search`. `model` is the best candidate, refitted to all the data."""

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
        return f"{self.table.as_html()}<p>{escape(self._headline())}</p>"


def _candidates(grid: Grid) -> list[dict[str, object]]:
    """The parameters of each candidate, from either kind of grid."""
    candidates = _every_combination(grid) if isinstance(grid, Mapping) else _as_listed(grid)
    if not candidates:
        raise ValueError("the grid is empty")
    if taken := [name for name in toolz.concat(candidates) if name in RESULT_COLUMNS]:
        raise ValueError(f"{taken[0]} is a column of the results; give the parameter another name")
    return candidates


def _every_combination(grid: Mapping[Any, object]) -> list[dict[str, object]]:
    axes = []
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the grid needs a list of values for {name}, not {values!r}")
        # Python's own numbers print more plainly than numpy's.
        axes.append(values.tolist() if isinstance(values, np.ndarray) else values)
    return [dict(zip(grid, values, strict=True)) for values in product(*axes)]


def _as_listed(grid: object) -> list[dict[str, object]]:
    candidates: list[Any] = list(grid) if isinstance(grid, Iterable) else [grid]
    if not all(isinstance(candidate, Mapping) for candidate in candidates):
        raise TypeError(
            "the grid must be a dict from each parameter's name to its values, "
            "or a list of dicts that each hold one candidate's values"
        )
    return [dict(candidate) for candidate in candidates]


def _refuse_idle_parameters(
    candidates: list[dict[str, object]], learners: list[Learner[Model]]
) -> None:
    """Raise ValueError if a parameter has several values, and they never change the learner."""
    for name in candidates[0]:
        # The values need not be hashable, but every combination holds the grid's own objects.
        others = [tuple(map(id, toolz.dissoc(each, name).values())) for each in candidates]
        rivals = toolz.groupby(others.__getitem__, range(len(candidates))).values()
        pairs = [(learners[first], learners[other]) for first, *rest in rivals for other in rest]
        if pairs and all(_are_equal(*pair) for pair in pairs):
            raise ValueError(
                f"{name} has no effect, since make gives the same learner for each of its values; "
                "use it in make, or take it out of the grid"
            )


def _are_equal(first: Learner[Model], second: Learner[Model]) -> bool:
    try:
        return first == second
    except ValueError:
        # They hold arrays, such as folds of the caller's own, which == cannot compare.
        return False


def _paths_of(learners: list[Learner[Model]]) -> list[Path]:
    """The learners grouped into paths, each in order of rising C."""

    def c_of(candidate: int) -> Any:
        task = learners[candidate].task
        # A ν-SVC or a user's learner has no C, and such candidates keep their order.
        return 0 if task is None else task.own_options.get("C", 0)

    groups = toolz.groupby(lambda number: _path_key(number, learners[number]), range(len(learners)))
    return [
        {number: learners[number] for number in sorted(candidates, key=c_of)}
        for candidates in groups.values()
    ]


def _path_key(candidate: int, learner: Learner[Model]) -> Hashable:
    """A value that is equal for learners that can start from each other's models."""
    task = learner.task
    steps = tuple(steps_of(learner))
    if task is None or not all(step.internal.resumable for step in steps):
        # Nothing is known of a user's learner, so it is a path by itself.
        return candidate
    # A class of weight zero is left out of the model, which then suits no learner that keeps it.
    weights = task.class_weights if isinstance(task.class_weights, Mapping) else {}
    dropped_classes = frozenset(label for label, weight in weights.items() if weight == 0)
    return task.kernel, dropped_classes, steps


def _table_of(
    candidates: list[dict[str, object]], done: list[FoldResult], folds: int
) -> ScoreTable:
    """The results so far. A candidate that lacks the score of any fold has NaN."""
    scores = np.full((len(candidates), folds), np.nan)
    has_converged = np.ones(len(candidates), bool)
    for each in done:
        scores[each.candidate, each.fold] = each.outputs
        has_converged[each.candidate] &= each.status == Status.CONVERGED
    rows = []
    for parameters, own_scores, converged in zip(candidates, scores, has_converged, strict=True):
        mean = float(own_scores.mean())
        is_sound = bool(converged and not np.isnan(mean))
        rows.append(
            parameters | {"score": mean, "std": float(own_scores.std()), "converged": is_sound}
        )
    return ScoreTable(rows)


def _first_best(table: ScoreTable) -> int | None:
    """The index of the first candidate with the best score, or None if none has a score."""
    means = np.array([row["score"] for row in table])
    if np.isnan(means).all():
        return None
    return int(np.isclose(means, np.nanmax(means), rtol=TIE, atol=0).argmax())


def _checked_best(table: ScoreTable, done: list[FoldResult]) -> int:
    """The index of the best candidate, with a warning if some had no solution.

    If none has a score, the first error that occurred is raised.
    """
    errors = {each.candidate: each.error for each in done if each.error}
    reason = next(iter(errors.values()), ValueError("every score is NaN"))
    best = _first_best(table)
    if best is None:
        raise reason
    if errors:
        warn(f"{len(errors)} of {len(table)} cells have no solution: {reason}")
    warn_of_short_fits(done)
    return best


@curried4
def grid_search(
    make: Callable[..., LearnerLike],
    grid: Grid,
    xs: PointsLike,
    targets: LabelsLike,
    *,
    folds: Folds = 5,
    groups: LabelsLike | None = None,
    seed: int = 0,
    score: Score | None = None,
    weights: ArrayLike | None = None,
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
        score: As in `cross_validate`. More must be better.
        weights: One for each row. They apply to training only.
        executor: A pool of threads or processes, or Dask's, to share the fits between.
        progress: Whether to show a bar.

    Returns:
        A `Search`. In its table, a candidate with no solution, such as an infeasible nu, has NaN.

    Raises:
        ValueError: If the grid is empty, a parameter has no effect, the score is a loss, or no
            candidate has a solution.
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
    candidates = _candidates(grid)
    data = as_data(xs, targets, weights, groups)
    learners = [as_learner(make(**parameters)) for parameters in candidates]
    if isinstance(grid, Mapping):
        _refuse_idle_parameters(candidates, learners)
    splits = splits_of(folds, data, learners[0], seed)
    score = score_for(learners[0], data, score, chooses=True)
    done: list[FoldResult] = []

    def search_and_refit() -> Search:
        # The scores are kept one by one, so that Ctrl-C loses none of them.
        for fold_score in fold_scores(score, _paths_of(learners), data, splits, executor, progress):
            done.append(fold_score)
        table = _table_of(candidates, done, len(splits))
        best = _checked_best(table, done)
        model = warn_if_unfinished(learners[best].train(data, start=None))
        return Search(candidates[best], table[best]["score"], model, table)

    def interrupted(search: Search | None) -> Interrupted:
        """What Ctrl-C hands back: the search over the finished candidates, if there are any."""
        table = _table_of(candidates, done, len(splits))
        best = _first_best(table)
        if search is None and best is not None:
            search = Search(candidates[best], table[best]["score"], None, table)
        return Interrupted(search and search.model, search)

    with remembering_images():
        return until_ctrl_c(search_and_refit, interrupted)
