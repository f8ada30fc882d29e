"""The Steps view: one state of SMO, and what the two steps give for it.

States never change, so going back a step is only looking at an earlier one.
"""

import ast
import inspect
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

import fsvm
from fsvm.fsharp.by_hand import states_of_run
from fsvm.solver import steps as solver
from fsvm.solver.optimality import objective
from views import program
from views.scene import GRID, Rows, Scene, training_rows
from views.settings import kernel_in, learner_of

# A run is followed for this many pivots at most, which take a second or two.
MOST_PIVOTS = 5000


class NamedRule(NamedTuple):
    function: fsvm.Rule
    in_python: str
    about: str


RULES = {
    "simple": NamedRule(
        fsvm.simple_rule(),
        "simple_rule()",
        "It visits each point in turn, and gives one that breaks the KKT conditions a random "
        "partner. The bookmark counts its visits.",
    ),
    "platt": NamedRule(
        fsvm.platt_rule(),
        "platt_rule()",
        "It passes over the points that break the KKT conditions, and pairs each with the free "
        "point whose error differs most. The bookmark keeps its place in the pass.",
    ),
    "gain": NamedRule(
        solver.identify_candidate,
        "identify_candidate",
        "It pairs the point that most needs to rise with the partner that gains most.",
    ),
}

PROGRAM = """\
from toolz import last, nth
{imports}

{data}
task = points, labels, {kernel}, Parameters(C={C})
problem, rule = dual_problem(*task), {rule}

# Rounding breaks the ties between pairs, so another computer may take another path to the optimum.
run = steps(*task, select=rule)
state = {state}
print("objective", state.beta @ (labels - state.errors) / 2)
print(rule(problem, state))
print(rule(problem, state).bind(pivot_pair(problem, state)))
"""


class Run:
    """The states of one run of SMO, computed when they are first asked for, and then kept."""

    def __init__(self, scene: Scene) -> None:
        rows = training_rows(scene)
        kernel = kernel_in(scene.kernel)
        self.rule = RULES[scene.rule].function
        self.problem = fsvm.dual_problem(rows.points, rows.labels, kernel, fsvm.Parameters(scene.C))
        # This fit only tells where the run is heading. If it stops short, the chart has no optimum.
        with warnings.catch_warnings(action="ignore", category=fsvm.ConvergenceWarning):
            self.report = learner_of(scene)(rows.points, rows.labels).report
        self._stream = states_of_run(self.problem, self.rule)
        self._states: list[fsvm.State] = []
        self._objectives: list[float] = []

    def up_to(self, step: int) -> tuple[fsvm.State, list[float]]:
        """The state after so many pivots, or the last if there are fewer; and each objective."""
        missing = max(step + 1 - len(self._states), 0)
        for state in islice(self._stream, missing):
            self._states.append(state)
            self._objectives.append(objective(self.problem, state))
        reached = min(step, len(self._states) - 1)
        return self._states[reached], self._objectives[: reached + 1]


_latest_run = lru_cache(maxsize=1)(Run)


def view(scene: Scene) -> dict[str, Any]:
    rows = training_rows(scene)
    # Scenes that differ only in their step share a run.
    run = _latest_run(replace(scene, step=0))
    problem = run.problem
    state, objectives = run.up_to(min(scene.step, MOST_PIVOTS))

    candidate = run.rule(problem, state)
    after = candidate.bind(fsvm.pivot_pair(problem, state))

    # Unfinished models are the point here.
    with warnings.catch_warnings(action="ignore", category=fsvm.ConvergenceWarning):
        model = fsvm.to_model(problem, state)
    return {
        "indices": rows.indices,
        "decisions": fsvm.decision(model, GRID),
        "step": state.pivots,
        "mostPivots": MOST_PIVOTS,
        "pair": candidate.map(lambda pair: [pair.i, pair.j]).value_or(None),
        "candidate": repr(candidate),
        "pivoted": repr(after) if candidate else None,
        "betas": state.beta.tolist(),
        "nextBetas": after.map(lambda later: later.beta.tolist()).value_or(None),
        "errors": state.errors.tolist(),
        "objectives": objectives,
        "optimum": run.report.objective if run.report.converged else None,
        "gap": model.report.kkt_gap,
        "aboutRule": RULES[scene.rule].about,
        "sources": _sources(scene.rule),
        "program": _program(scene, rows, state.pivots if candidate else None),
    }


@cache
def _sources(rule_name: str) -> dict[str, str]:
    """The source of the functions that ran, read from the package itself."""
    rule = RULES[rule_name].function
    parts = solver.best_move, solver.within_bounds, solver.next_state
    return {
        "rule": _source(rule if inspect.isfunction(rule) else type(rule).__call__),
        "pivot": _source(solver.pivot_pair),
        "parts": "\n\n".join(map(_source, parts)),
    }


def _source(function: Callable[..., object]) -> str:
    """A function's full name and its lines, without its docstring, which would be most of them."""
    text = textwrap.dedent(inspect.getsource(function))
    docstring = ast.parse(text).body[0].body[0]
    lines = text.splitlines()
    origin = f"# {function.__module__}.{function.__qualname__}"
    return "\n".join([origin, *lines[: docstring.lineno - 1], *lines[docstring.end_lineno :]])


def _program(scene: Scene, rows: Rows, step: int | None) -> str:
    """The program for the state after so many pivots, or with None, for the last state."""
    kernel = kernel_in(scene.kernel)
    rule = RULES[scene.rule].in_python
    names = "Parameters", "dual_problem", "pivot_pair", "steps", rule.removesuffix("()")
    return PROGRAM.format(
        imports=program.imports(*names, kernel=kernel),
        data=program.data(rows),
        kernel=kernel,
        C=scene.C,
        rule=rule,
        state="last(run)" if step is None else f"nth({step}, run)",
    )
