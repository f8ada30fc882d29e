"""What each accelerator buys: add them one at a time, and time four kinds of problem."""

from functools import partial

from measuring import heading, learner_for, race, row
from problems import generated, moons, noisy_linear

from fsvm.solver import solve

ALL = solve.ACCELERATORS
# This one is always in the chain, since it only stops a descent from chasing rounding.
GUARD = solve.to_attainable_gap
OPTIONAL = [each for each in ALL if each is not GUARD]
SECONDS_EACH = 1.5
# No accelerator may change the objective by more than this share.
SAME_OBJECTIVE = 1e-4


def name_of(accelerator):
    """An accelerator is a lambda, so its name is found in the module that lists it."""
    return next(name for name, value in vars(solve).items() if value is accelerator)


def timed(problem):
    """The seconds that a fit takes, and the objective that it reaches."""
    xs, targets = problem[:2]
    fit = partial(learner_for(problem), xs, targets)
    seconds, model = race({"fsvm": fit}, SECONDS_EACH)["fsvm"]
    return seconds, model.report.objective


def main():
    problems = {
        "1,000 points, C=100": moons(),
        "1,000 points, C=0.1": moons()._replace(parameters={"C": 0.1, "gamma": 1.0}),
        "20,000 points": generated(),
        "2,000 points, linear": noisy_linear()._replace(parameters={"C": 0.1, "kernel": "linear"}),
    }
    plain_objectives = {}
    heading("milliseconds", *problems)
    for count in range(len(OPTIONAL) + 1):
        added = OPTIONAL[:count]
        solve.ACCELERATORS = [each for each in ALL if each is GUARD or each in added]
        times = []
        for name, problem in problems.items():
            seconds, objective = timed(problem)
            if not added:
                plain_objectives[name] = objective
            assert abs(objective / plain_objectives[name] - 1) < SAME_OBJECTIVE
            times.append(f"{1000 * seconds:,.0f}")
        label = f"+ `{name_of(added[-1])}`" if added else "`pair_steps`"
        row(label, *times)


if __name__ == "__main__":
    main()
