"""A wrapper answers for the model inside it, and a new one needs no other file changed."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, blobs, python

import fsvm as f

XS, LABELS = blobs(60)
# The columns have very different units, so a value in standardized units could not pass.
XS = XS * [1, 100, 0.01] + [0, 500, 3]


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
@pytest.mark.parametrize("wrap", [lambda learn: learn, f.calibrated])
def test_the_machine_is_reachable_in_the_callers_units(form, wrap):
    plain = f.standardized(f.svc(f.dot))(form(XS), LABELS)
    model = wrap(f.standardized(f.svc(f.dot)))(form(XS), LABELS)
    biases = f.decision(plain, XS) - XS @ f.weights(model)
    assert np.ptp(biases) < 1e-9
    np.testing.assert_allclose(np.asarray(model.support_vectors), XS[model.support])
    hinge_losses = (1 - LABELS * plain.decision(XS)).clip(min=0)
    np.testing.assert_allclose(f.slacks(model, XS, LABELS), hinge_losses)
    assert f.margin(model) == f.margin(plain.model)
    assert model.kernel == f.dot
    assert model.report.converged


def test_a_users_type_checker_finds_slips_and_only_slips(tmp_path):
    pytest.importorskip("mypy")
    script = """
from typing import Any
from fsvm import *
@kernel_family
def cauchy(pair: Any, sigma: float) -> Any:
    return 1 / (1 + pair.squared_distance / sigma**2)
learn: Learner[Machine] = svc(cauchy(2.0).named("near") + dot)
model = learn([[0], [1]], [0, 1])
report: Report = model.report
model.reprot  # slip
one_vs_all(dot)  # slip
cauchy("wide")  # slip
wrapped = standardized(columns=[0])(learn)([[0], [1]], [0, 1])
wrapped.reprot  # slip
predict(model, xs=[[2]]).tolist()
predict(wrapped)([[2]]).tolist()
calibrated(one_vs_all(learn), folds=2)([[0], [1]], [0, 1]).report.converged
search: Search = grid_search(lambda C: svc(dot, C=C), {"C": [1]}, [[0]], [0])
rule: Rule = identify_candidate
problem = dual_problem([[0], [1]], [-1, 1], dot, Parameters(1))
state = initial_state(problem)
identify_candidate(problem)(state).bind(pivot_pair(problem, state))
cross_validate(smo(kernel=dot, parameters=Parameters(1)), [[0]], [0])
"""
    (tmp_path / "user.py").write_text(script)
    cache = ROOT / ".mypy_cache" / "user"
    flags = ["--strict", "--follow-imports=silent", "--cache-dir", str(cache), "user.py"]
    run = f"from mypy import api; print(api.run({flags})[0])"
    lines = python("-c", run, cwd=tmp_path, MYPYPATH=str(ROOT)).splitlines()
    found = {int(line.split(":")[1]) for line in lines if ": error" in line}
    slips = {number for number, line in enumerate(script.split("\n"), 1) if "slip" in line}
    assert found == slips, lines
