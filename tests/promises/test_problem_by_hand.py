"""`Problem` takes the arguments of every release, with the effects that they had."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest
from returns.maybe import Nothing

import fsvm as f

XS = np.random.default_rng(0).normal(size=(20, 2))
SIGNS = np.where(XS[:, 0] > 0, 1, -1)
GIVEN = f.dual_problem(XS, SIGNS, f.dot, f.Parameters(1))
REQUIRED = GIVEN.matrix, GIVEN.diagonal, GIVEN.targets, GIVEN.lower, GIVEN.upper, GIVEN.tolerance


def test_the_last_four_arguments_go_by_position_or_by_name():
    by_position = f.Problem(*REQUIRED, GIVEN.noise, (), False, 5, print, 3, GIVEN.origin)
    by_name = f.Problem(*REQUIRED, max_pivots=5, trace=print, depth=3, origin=GIVEN.origin)
    *_, last = f.steps(XS, SIGNS, f.dot, f.Parameters(1))
    for problem in by_position, by_name, replace(GIVEN, max_pivots=5, trace=print, depth=3):
        assert (problem.max_pivots, problem.trace, problem.depth) == (5, print, 3)
        assert f.to_model(problem, last).bias == f.to_model(GIVEN, last).bias
    assert (GIVEN.max_pivots, GIVEN.trace) == (inf, None)


@pytest.mark.parametrize("rule", [f.simple_rule(), f.platt_rule()])
def test_the_rules_obey_the_depth_of_a_problem_built_by_hand(rule):
    state = f.initial_state(GIVEN)
    assert rule(f.Problem(*REQUIRED), state) is not Nothing
    assert rule(f.Problem(*REQUIRED, depth=0), state) is Nothing


def test_a_problem_without_points_cannot_give_a_model():
    with pytest.raises(ValueError, match="make it with dual_problem"):
        f.to_model(f.Problem(*REQUIRED), f.initial_state(GIVEN))
