"""A user's program of curried calls. test_docs.py runs mypy on it, and test_currying.py runs it."""

from collections.abc import Callable, Iterator
from typing import Any, assert_type

from numpy.typing import NDArray

import fsvm as f

Array = NDArray[Any]

xs = [[float(x)] for x in range(12)]
labels = [-1] * 6 + [1] * 6
kernel = f.radial_bias(3.0)
settings = f.Parameters(1)
learn = f.svc(kernel)
model = f.smo(xs, labels, kernel, settings)
problem = f.dual_problem(xs)(labels)(kernel)(settings)
state = f.initial_state(problem)
candidate = f.Candidate(6, 0)
grid = {"C": [1.0, 10.0]}


def make(C: float) -> f.Learner[Any]:
    return f.svc(kernel, C=C)


def right_calls() -> None:
    assert_type(f.radial_bias(1.0)([0])([1]) + f.radial_bias(1.0, [0], [1]), float)
    assert_type(f.dist([0])([1]), float)
    assert_type(f.rbf(2.0)(1.0), float)
    assert_type(f.classifier(kernel)(model)([2]), float)

    assert_type(model(xs), Array)
    assert_type(f.predict(model)(xs), Array)
    assert_type(f.predict(model)(xs=xs), Array)
    assert_type(f.decision(model=model, xs=xs), Array)
    assert_type(list(map(f.predict(model), [xs])), list[Array])
    assert_type(f.explain(model)([2.0]), f.Explanation)
    assert_type(f.f1(positive=1)(labels)(labels), float)

    assert_type(f.svc(C=10)(kernel)(xs, labels), f.Machine)
    assert_type(f.automatic(seed=1)(f.svr(C=10)), f.Learner[Any])
    assert_type(f.calibrated(folds=2)(learn)(xs, labels)(xs), Array)
    assert_type(f.cross_validate(learn)(xs, labels), Array)
    assert_type(f.cross_validate(folds=2)(learn)(xs)(labels, seed=1), Array)
    assert_type(f.cross_predict(learn, using=f.decision)(xs, labels), Array)
    assert_type(f.grid_search(make, grid)(xs, labels, folds=2), f.Search)
    assert_type(f.tune(learn, rounds=1)(xs, labels), f.Tuning)

    assert_type(f.smo(xs)(labels, kernel)(settings), f.Machine)
    assert_type(f.platt_smo(kernel=kernel, parameters=settings, seed=1)(xs, labels), f.Machine)
    assert_type(f.steps(xs, labels)(kernel)(settings), Iterator[f.State])
    *_, optimum = f.steps(xs, labels, kernel, settings)
    assert_type(f.to_model(problem)(optimum), f.Machine)
    pivoted = f.identify_candidate(problem)(state).bind(f.pivot_pair(problem)(state))
    assert_type(pivoted.value_or(state), f.State)

    validate: Callable[[list[list[float]], list[int]], Array] = f.cross_validate(learn)
    validate(xs, labels)


def mistakes() -> None:
    f.identify_candidate(state)(problem)  # type: ignore[call-overload]
    f.identify_candidate(problem)(problem)  # type: ignore[call-overload]
    f.pivot_pair(problem)(candidate)(state)  # type: ignore[call-overload]
    f.pivot_pair(problem, state)(state)  # type: ignore[call-overload]
    f.to_model(problem)(state).bais  # type: ignore[attr-defined]  # noqa: B018
    f.to_model(problem)(state, state)  # type: ignore[call-overload]
    f.smo(xs)(labels)(settings)(kernel)  # type: ignore[call-overload]
    f.smo(xs, labels)(kernel)(1.0)  # type: ignore[call-overload]
    f.smo(xs)(labels)(kernel).bias  # type: ignore[attr-defined]  # noqa: B018
    f.smo(kernel=kernel, parameters=1.0)  # type: ignore[call-overload]
    f.rbf(2.0)("far")  # type: ignore[call-overload]
    f.predict(xs)(model)  # type: ignore[call-overload]
    f.predict(learn)(xs)  # type: ignore[call-overload]
    f.predict(model).tolist()  # type: ignore[attr-defined]
    f.interval(model)(xs, coverage="90%")  # type: ignore[call-overload]
    f.accuracy(labels)(labels).upper()  # type: ignore[attr-defined]
    f.svc(C="10")(kernel)  # type: ignore[call-overload]
    f.svc(C=10)(xs, labels)  # type: ignore[call-overload]
    f.calibrated(fold=3)(learn)  # type: ignore[call-overload]
    f.calibrated(folds=3)(model)  # type: ignore[arg-type]
    f.cross_validate(model)(xs, labels)  # type: ignore[arg-type]
    f.cross_validate(learn)(xs).mean()  # type: ignore[attr-defined]
    f.cross_validate(learn)(xs, labels, seed="0")  # type: ignore[call-overload]
    f.grid_search(grid)(make)  # type: ignore[call-overload]
    f.tune(learn)(xs, labels).best_score  # type: ignore[attr-defined]  # noqa: B018
    model(xs, labels)  # type: ignore[call-arg]
