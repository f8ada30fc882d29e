"""Check the assignment part by part, and then let the finished work recognise the sevens."""

import argparse
import runpy
import sys
import traceback
from contextlib import contextmanager
from copy import deepcopy
from inspect import signature
from numbers import Integral, Real
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from given import Candidate, State, classifier, initial_state, kernel_matrix, make_problem

from fsvm import datasets

# The longest check runs a tenth as many lines of a usual solution.
MOST_LINES = 600_000
TRAINING_ROWS = 600

# Words in one of Python's own errors, and what they most likely mean in this assignment.
ADVICE = {
    "can't set attribute": "That value is frozen, so build a new one.",
    "cannot assign to field": "That value is frozen, so build a new one.",
    "positional argument": "Curried functions take one call at a time, as in kernel(x)(z).",
    "'Some' object": "A Some was used in place of what it holds. Read its .value, or use bind.",
    "'NothingType' object is not callable": "Nothing is a value, so write it with no brackets.",
    "bitwise_xor": "A power is written **, and not ^.",
    "for ^": "A power is written **, and not ^.",
}


class Slip(Exception):
    """A mistake, and the hint for it."""


def expect(condition, hint):
    if not condition:
        raise Slip(hint)


def close(found, right):
    return np.shape(found) == np.shape(right) and np.allclose(found, right)


def shown(numbers):
    return (np.round(numbers, 4) + 0.0).tolist()


def maybe(work, result, name):
    """The result, if it is a Maybe that is wrapped just once."""
    expect(result is not None, f"{name} returned None. Every path must return a Some or Nothing.")
    expect(result is not work.NothingType, f"{name} must return Nothing, and not its class.")
    kinds = work.Some, work.NothingType
    expect(isinstance(result, kinds), f"{name} returned a bare value. Wrap it in Some.")
    expect(
        result == work.Nothing or not isinstance(result.value, kinds),
        f"{name} wraps twice. Use map for a plain result, and bind for one that is a Maybe.",
    )
    return result


def applied(function, arguments, form):
    """A curried function's result. Each of the `arguments` is the tuple for one call."""
    hint = (
        f"It is not curried as in {form}. Each call but the last returns a function, which takes "
        "just one argument."
    )
    for each in arguments:
        expect(function is not None, "A call returned None. Return the inner function.")
        expect(callable(function), hint)
        try:
            function = function(*each)
        except TypeError as error:
            # With no frame below this one, it was the call that failed, and not the body.
            expect(error.__traceback__.tb_next, hint)
            raise
    return function


@contextmanager
def unchanged(**values):
    """Fail if the block changes a field of one of these named tuples."""
    copies = deepcopy(values)
    yield
    for name, value in values.items():
        for field, after, before in zip(value._fields, value, copies[name], strict=True):
            expect(
                np.array_equal(after, before),
                f"You changed {name}.{field}. In numpy, `a = b`, `a = b[:]` and a row `a = b[i]` "
                "all share b's memory, so `a += c` and `a[k] = c` write to b. Work on a .copy(), "
                "or make a new array with `a + c`.",
            )


def check_maybe(work):
    Some, Nothing = work.Some, work.Nothing
    for value in (3, 0):
        held = Some(value)
        bound = maybe(work, held.bind(lambda x: Some(x + 1)), "Some.bind")
        mapped = maybe(work, held.map(lambda x: x + 1), "Some.map")
        expect(Nothing not in (bound, mapped), f"Some({value}) holds a value, like any other Some.")
        expect(bound == mapped == Some(value + 1), "Apply the function to self.value.")
    failed = maybe(work, Some(3).bind(lambda _: Nothing), "Some.bind")
    expect(failed == Nothing, "If the function gives Nothing, so must bind.")

    def forbidden(*_):
        raise Slip("Nothing has no value to pass on, so it must never call the function.")

    for name, method in (("Nothing.bind", Nothing.bind), ("Nothing.map", Nothing.map)):
        expect(maybe(work, method(forbidden), name) == Nothing, f"{name} must give Nothing.")


def kernel_value(make, setting, form):
    """The value of make(setting) at x = (1, 2) and z = (4, 6), which are 5 apart."""
    points = SimpleNamespace(x=np.array([1.0, 2.0]), z=np.array([4.0, 6.0]))
    value = applied(make, [(setting,), (points.x,), (points.z,)], form)
    expect(close([points.x, points.z], [[1, 2], [4, 6]]), "You changed a point. Avoid `-=`.")
    expect(value is not None, "The innermost function returned None. Return the number.")
    expect(isinstance(value, Real), f"{form} must be one number, but it is {value!r}.")
    return value


def check_radial_bias(work):
    for sigma in (4.0, 10.0):
        value = kernel_value(work.radial_bias, sigma, "radial_bias(sigma)(x)(z)")
        right = np.exp(-25 / sigma**2)
        expect(not close(value, 1 / right), "The exponent has the wrong sign.")
        expect(not close(value, right**0.5), "Divide by σ², and not by 2σ².")
        expect(not close(value, right**0.2), "Square the distance.")
        expect(
            close(value, right), f"Points 5 apart give {right:.4f} at σ={sigma}, not {value:.4f}."
        )
    x, z = np.zeros(1), np.ones(1)
    like_x = work.radial_bias(1.0)(x)
    work.radial_bias(2.0)(z)
    expect(close(like_x(z), np.exp(-1)), "A later call altered an earlier kernel. Use no globals.")


def check_weighted_sum(work):
    def dot(x):
        return lambda z: x @ z

    def one(x):
        return lambda z: 1.0

    late = (
        "A closure looks its variables up when it is called, so those made in a loop all see the "
        "loop's last values. Loop inside the innermost function, or make each closure in a helper."
    )
    terms, form = [(2.0, dot), (3.0, one)], "weighted_sum(terms)(x)(z)"
    try:
        value = kernel_value(work.weighted_sum, terms, form)
    except RecursionError:
        raise Slip(late) from None
    # These are the sums with the last kernel, the last factor, or both, in every term.
    expect(value not in (5, 51, 6), late)
    expect(value != 17, "Multiply each kernel by its factor.")
    expect(close(value, 35), f"With x·z = 16, the sum 2·(x·z) + 3·1 is 35, and not {value:g}.")
    expect(terms == [(2.0, dot), (3.0, one)], "You changed the list of terms.")
    like_x = work.weighted_sum(terms)(np.ones(1))
    expect(
        close([like_x(np.ones(1)), like_x(np.ones(1))], [5, 5]),
        "A second call gives another answer. Keep no running total or generator between calls.",
    )


def four_points(C, beta=(0, 0, 0, 0), xs=(0, 1, 3, 4), tolerance=1e-3):
    """Points on a line with the labels −1, −1, +1, +1 and the dot product, and a state."""
    problem = make_problem(np.outer(xs, xs), [-1, -1, 1, 1], C, tolerance)
    return problem, State(np.array(beta, float), problem.K @ beta - problem.y)


def described(problem, state):
    return f"With C={problem.upper.max():g}, beta={shown(state.beta)}, errors={shown(state.errors)}"


def check_heading(work, name, *parameters):
    """The two steps have the same parameters as fsvm's own, and are curried as those are."""
    function = getattr(work, name)
    hint = f"Keep the stub's heading: @curried, and then def {name}({', '.join(parameters)})."
    expect(len(signature(function).parameters) == len(parameters), hint)
    try:
        expect(callable(function(None)), hint)
    except TypeError:
        raise Slip(hint) from None


def check_identify_candidate(work):
    check_heading(work, "identify_candidate", "problem", "state")

    def chosen(problem, state):
        with unchanged(problem=problem, state=state):
            result = maybe(work, work.identify_candidate(problem, state), "identify_candidate")
        if result == work.Nothing:
            return None
        pair = result.value
        is_pair = isinstance(pair, Candidate) and all(isinstance(at, Integral) for at in pair)
        expect(is_pair, f"The Some must hold a Candidate of two positions, but it holds {pair!r}.")
        return tuple(map(int, pair))

    for C, beta, right in ((1, [-0.1, 0, 0, 0.1], (2, 1)), (0.1, [0, -0.1, 0.1, 0], (3, 0))):
        problem, state = four_points(C, beta)
        pair = chosen(problem, state)
        given = pair or "Nothing"
        case = f"{described(problem, state)}, the pair is {right}, and you gave {given}."
        positions = (
            "Choose i where beta < upper and j where beta > lower, and count positions in the "
            "whole array: errors[mask].argmin() counts only within the mask."
        )
        expect(pair, f"{case} {positions} Mind the sign too: the lead is errors[j] − errors[i].")
        expect(pair != right[::-1], "i and j are swapped. i rises, and has the lower error.")
        expect(pair == right, f"{case} {positions}")
    expect(
        not chosen(*four_points(1, [-0.1, 0, 0, 0.1], tolerance=1.5)),
        "A lead of 1.2 is within a tolerance of 1.5. Give Nothing unless lead > problem.tolerance.",
    )
    expect(not chosen(*four_points(0.25, [0, -0.25, 0.25, 0])), "At the optimum, give Nothing.")


def pivoted(work, problem, state, pair):
    """The state that pivot_pair gives, or None for Nothing."""
    with unchanged(problem=problem, state=state):
        result = maybe(work, work.pivot_pair(problem, state, Candidate(*pair)), "pivot_pair")
    if result == work.Nothing:
        return None
    expect(isinstance(result.value, State), "The Some must hold a State(beta, errors).")
    return result.value


def check_move(work, problem, state, pair, amount, hint):
    """The pivot must move this amount. The hint is for a sound move of any other amount."""
    after = pivoted(work, problem, state, pair)
    expect(after, hint)
    change = after.beta - state.beta
    rise, fall = change[pair[0]], -change[pair[1]]
    expect(rise >= 0 or fall >= 0, "The weights move the wrong way. beta[i] rises; beta[j] falls.")
    expect(
        close(rise, fall) and close(change.sum(), 0),
        f"beta[i] rose by {rise:g} and beta[j] fell by {fall:g}. Clip the amount, and not each "
        "weight, so that both move equally and keep their sum.",
    )
    case = f"{described(problem, state)}, the pair {pair} moves {amount:g}, and not {rise:g}."
    expect(close(rise, amount), f"{case} {hint}")
    shift = problem.K @ change
    if not close(after.errors, state.errors + shift):
        expect(not close(after.errors, state.errors), "The errors are stale. Update them too.")
        expect(not close(after.errors, state.errors - shift), "The errors move the wrong way.")
        raise Slip("Add amount · (K[i] − K[j]) to all the errors, with the clipped amount.")


def check_pivot_pair(work):
    check_heading(work, "pivot_pair", "problem", "state", "candidate")
    roomy = four_points(1, [-0.05, 0, 0, 0.05])
    if not pivoted(work, *roomy, (2, 1)):
        other = pivoted(work, *roomy, (1, 2))
        expect(not other, "i and j are swapped. The first of the pair rises, and the second falls.")
        raise Slip("You gave Nothing, but a move pays. The lead is errors[j] − errors[i].")
    check_move(work, *roomy, (2, 1), 0.4, "Check the lead and the curvature.")
    hint = "Clip the amount, so that beta[i] stays at or below upper[i]."
    check_move(work, *four_points(0.25, [-0.1, 0, 0.1, 0]), (2, 1), 0.15, hint)
    hint = "Clip for j too, so that beta[j] stays at or above lower[j]."
    check_move(work, *four_points(0.25, [0, -0.1, 0, 0.1]), (2, 1), 0.15, hint)
    hint = "A bound may be zero. Read it from problem.lower or problem.upper."
    check_move(work, *four_points(1, [-0.1, 0, 0, 0.1]), (2, 3), 0.1, hint)
    check_move(work, *four_points(1, [-0.1, 0, 0, 0.1]), (0, 1), 0.1, hint)
    hint = "Equal points have zero curvature, but can still move. Use max(curvature, 1e-12)."
    try:
        with np.errstate(divide="raise", invalid="raise"):
            check_move(work, *four_points(1, xs=(0, 1, 1, 4)), (2, 1), 1, hint)
    except (ZeroDivisionError, FloatingPointError):
        raise Slip(hint) from None
    hint = "Give Nothing if the amount is not positive: the pair has no lead, or no room."
    expect(not pivoted(work, *four_points(1), (1, 2)), hint)
    expect(not pivoted(work, *four_points(0.1, [0, -0.1, 0.1, 0]), (2, 1)), hint)


def check_step(work):
    problem, state = four_points(1, [-0.05, 0, 0, 0.05])
    watched = patch.object(work.Some, "bind", autospec=True, side_effect=work.Some.bind)
    with unchanged(problem=problem, state=state), watched as bind:
        after = maybe(work, work.step(problem, state), "step")
    expect(
        after != work.Nothing
        and isinstance(after.value, State)
        and close(after.value.beta, [-0.05, -0.4, 0.4, 0.05]),
        "Pivot once, on the pair that identify_candidate gives.",
    )
    expect(bind.called, "The answer is right, but chain the two with bind, and use no `if`.")
    last = maybe(work, work.step(*four_points(0.25, [0, -0.25, 0.25, 0])), "step")
    expect(last == work.Nothing, "At the optimum, give Nothing.")


def check_solve(work):
    # In the last case the classes overlap and C is large, so it takes some 1,600 pivots.
    cases = (
        four_points(0.25, [0, -0.25, 0.25, 0]),
        four_points(0.1),
        four_points(400, xs=(0, 2, 1, 3)),
    )
    for problem, state in cases:
        try:
            with unchanged(problem=problem, state=state):
                last = work.solve(problem, state)
        except RecursionError:
            raise Slip("Python has no tail calls, so a long run overflows. Use a loop.") from None
        expect(last is not None, "solve returned None. Return the last state.")
        expect(isinstance(last, State), "Return the last State itself, and not a Maybe.")
        expect(
            work.identify_candidate(problem, last) == work.Nothing,
            "It stopped short of the optimum. Go on until step gives Nothing.",
        )


def sevens(work):
    """Train on the first digits with the student's functions, and report on the others."""
    pixels, digits = datasets.digits()
    labels = np.where(digits == 7, 1, -1)
    kernel = work.weighted_sum([(0.5, work.radial_bias(5.0)), (0.5, work.radial_bias(10.0))])
    points = pixels[:TRAINING_ROWS]
    problem = make_problem(kernel_matrix(kernel, points), labels[:TRAINING_ROWS], C=5.0)
    state = work.solve(problem, initial_state(problem))
    predicted = np.array(
        list(map(classifier(kernel, points, problem, state), pixels[len(points) :]))
    )
    truth = labels[TRAINING_ROWS:]
    found, rejected = predicted[truth > 0] > 0, predicted[truth < 0] < 0
    score = f"{found.sum()}/{len(found)} new sevens and {rejected.sum()}/{len(rejected)} others"
    expect(found.mean() > 0.9 and rejected.mean() > 0.9, f"Only {score} are right.")
    return f"{score} are right"


# Each name has its part's number, its check, and the names that must pass before it can be checked.
PARTS = {
    "Maybe": (1, check_maybe, []),
    "radial_bias": (2, check_radial_bias, []),
    "weighted_sum": (3, check_weighted_sum, []),
    "identify_candidate": (4, check_identify_candidate, []),
    "pivot_pair": (5, check_pivot_pair, []),
    "step": (6, check_step, ["Maybe", "identify_candidate", "pivot_pair"]),
    "solve": (6, check_solve, ["step"]),
    "the sevens": (7, sevens, ["radial_bias", "weighted_sum", "solve"]),
}


@contextmanager
def limited(path):
    """Stop a loop that never ends, by counting the lines of this file as they run."""
    lines = 0

    def count(frame, *_):
        nonlocal lines
        lines += 1
        expect(lines < MOST_LINES, "It never ends. Does each step start from the newest state?")
        return count if frame.f_code.co_filename == path else None

    previous = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(previous)


def explained(error, path):
    """An exception in one line, with the last line of the student's that it passed through."""
    lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == path]
    text = f"{type(error).__name__}{f' at line {lines[-1]}' if lines else ''}: {error}"
    for words, advice in ADVICE.items():
        if words in str(error):
            return f"{text}. {advice}"
    return text


def outcome(check, work, path):
    """Whether the check passes, and what to say."""
    try:
        if check is sevens:
            return True, sevens(work)
        with limited(path):
            check(work)
    except NotImplementedError:
        return False, "not written yet"
    except Slip as slip:
        return False, str(slip)
    except Exception as error:
        return False, explained(error, path)
    return True, "ok"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = str(Path(__file__).with_name("core.py"))
    parser.add_argument("file", nargs="?", default=default, help="to check (default: core.py)")
    path = parser.parse_args().file
    sys.stdout.reconfigure(errors="replace")  # not every console has a σ
    try:
        work = SimpleNamespace(**runpy.run_path(path))
    except Exception as error:
        sys.exit(f"{path} does not load. {explained(error, path)}")
    passed = set()
    for name, (number, check, needs) in PARTS.items():
        if missing := [each for each in needs if each not in passed]:
            is_right, words = False, f"waits for {', '.join(missing)}"
        else:
            is_right, words = outcome(check, work, path)
        print(f"{number}. {name}: {words}", flush=True)
        if is_right:
            passed.add(name)
    print(f"{len(passed)} of {len(PARTS)} pass.")
    sys.exit(0 if len(passed) == len(PARTS) else 1)


if __name__ == "__main__":
    main()
