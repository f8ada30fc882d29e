"""Test a student's functions on recorded cases, and give a hint for each that is wrong.

This runs the student's file, so check only files that you would run anyway.
"""

import argparse
import copy
import runpy
import sys
import traceback
from pathlib import Path

import numpy as np

# These are inputs, the right results for them, and the results of the usual slips.
CASES_FILE = Path(__file__).with_name("cases.npz")
if not CASES_FILE.is_file():
    sys.exit(f"error: {CASES_FILE} is missing; copy the whole folder")
with np.load(CASES_FILE) as file:
    CASES = dict(file)
X, Y = CASES["X"], CASES["y"]
LINEAR, RBF = {"kernel": "linear"}, {"kernel": "rbf", "sigma": 1.5}


class Hint(Exception):
    pass


def call(function, *arguments):
    given = copy.deepcopy(arguments)
    if (result := function(*given)) is None:
        raise Hint("it returned None; is a return missing?")
    for before, after in zip(arguments, given, strict=True):
        if isinstance(before, np.ndarray) and not np.array_equal(before, after):
            raise Hint("it changed an array that it was given; work on a copy")
    return result


def is_close(found, wanted, slack=1e-6):
    return np.shape(found) == np.shape(wanted) and np.allclose(found, wanted, slack, slack)


def expect(what, found, wanted, hint, mistakes=(), slack=1e-6):
    """`mistakes` are pairs of what a common slip would give, and the hint for that slip."""
    if is_close(found, wanted, slack):
        return
    hints = [text for wrong, text in mistakes if is_close(found, wrong, slack)]
    if np.shape(found) != np.shape(wanted):
        fault = f"has shape {np.shape(found)}, but should have {np.shape(wanted)}"
    else:
        at = np.abs(np.subtract(found, wanted, dtype=float)).argmax()
        fault = f"has {np.ravel(found)[at]:.5g} where {np.ravel(wanted)[at]:.5g} is right"
    raise Hint(f"{what} {fault}. {[*hints, hint][0]}")


def check_get_kernel(function):
    a, b = X[:, :3], X[:, 3:8]
    mistakes = [
        (CASES["K transposed"], "Give a row to each column of Xi."),
        (CASES["K without the 1"], "Add 1 before taking the power."),
        (CASES["K without the 2"], "Divide by 2σ², and not by σ²."),
        (CASES["K with plain sigma"], "Square σ."),
        (CASES["K with plain distance"], "Square the distance."),
    ]
    for options in (LINEAR, {"kernel": "polynomial", "d": 3}, RBF):
        found, wanted = call(function, a, b, options), CASES[f"K {options['kernel']}"]
        expect(f"K for {options}", found, wanted, "Points are columns.", mistakes)
    for options in (LINEAR, {"kernel": "rbf", "sigma": 200}):
        found = call(function, CASES["pixels"], CASES["pixels"], options)
        wanted = CASES[f"pixels {options['kernel']}"]
        expect("K for uint8", found, wanted, "Small integers overflow: convert them to float.")


def recorded_model(name, options):
    arrays = {key: CASES[f"{name} {key}"] for key in ("sv", "y", "alpha")}
    return arrays | {"b": float(CASES[f"{name} b"]), "options": options, "fun": None}


def check_svm(function):
    for name, points, C, options in (("soft", X, 0.5, RBF), ("hard", X + 3 * Y, np.inf, LINEAR)):
        found, wanted = call(function, points, Y, C, options), recorded_model(name, options)
        if missing := [key for key in wanted if not isinstance(found, dict) or key not in found]:
            raise Hint(f"the model must be a dict, and lacks {missing}")
        if not np.size(found["alpha"]):
            raise Hint("every α is 0. gsmo minimises, so f must be a vector of −1.")
        if np.min(found["alpha"]) < 0:
            raise Hint('"alpha" has a negative value. Keep α apart from y, and set lb to 0.')
        if np.max(found["alpha"]) > C * (1 + 1e-9):
            raise Hint("an α is above C. Set ub to C.")
        if not callable(found["fun"]):
            raise Hint('"fun" is the function classif_svm itself, and not its name.')
        kept = [
            (points, "Keep only the points whose α is above 1e-10."),
            (wanted["sv"][:, wanted["alpha"] < C * 0.999], "Points whose α is C count too."),
        ]
        hint = "Is H[i, j] = y[i]·y[j]·K[i, j], is a = y, and is b = 0?"
        expect(f'"sv" at C={C}', found["sv"], wanted["sv"], hint, kept)
        expect('"y"', found["y"], wanted["y"], "It holds the support vectors' labels.")
        expect('"alpha"', found["alpha"], wanted["alpha"], hint, slack=0.02)
        expect('"b"', found["b"], wanted["b"], "Give compute_bias K, and not H.", slack=0.01)


def check_classif_svm(function):
    model = recorded_model("soft", RBF) | {"fun": function}
    mistakes = [
        (CASES["decisions"], "Return labels, and not decisions."),
        (CASES["labels"] > 0, "The labels are +1 and −1."),
        (CASES["labels without bias"], "Add the bias."),
        (CASES["labels less bias"], "Add the bias; do not subtract it."),
        (CASES["labels without y"], "Multiply each α by its label."),
    ]
    found, wanted = call(function, CASES["new points"], model), CASES["labels"]
    expect("the result", found, wanted, 'Use the kernel in model["options"].', mistakes)
    on_boundary = call(function, np.zeros((2, 1)), model | {"options": LINEAR, "b": 0.0})
    expect("the result", on_boundary, [1], "A decision of exactly 0 gives +1.")


def check_svm_crossvalidation(function):
    tests = np.split(np.arange(31), [5, 15])
    trains = [np.setdiff1d(np.arange(31), test) for test in tests]
    wanted = CASES["error"]
    mistakes = [
        (1 - wanted, "Count the wrong labels, and not the right ones."),
        (3 * wanted, "Take the mean over the folds, and not the sum."),
        (CASES["error on itrn"], "Test on itst, and not on itrn."),
        (CASES["error swapped"], "Train on itrn, and test on itst."),
        (CASES["error trained on all"], "Train on itrn only."),
    ]
    found = call(function, trains, tests, X, Y, 10, RBF)
    expect("the error", found, wanted, "Find each fold's share, and then their mean.", mistakes)


def check_compute_measurements_2d(function):
    train = {"images": CASES["training images"], "labels": Y[:9]}
    test = {"images": CASES["test images"], "labels": Y[:9]}
    known = {name: float(CASES[name]) for name in ("lr_mean", "lr_std", "ud_mean", "ud_std")}
    found, wanted = call(function, train), CASES["training features"]
    if not isinstance(found, tuple) or len(found) != 3:
        raise Hint("return three things: X, the labels and the normalization")
    mistakes = [
        (wanted[::-1], "Left minus right comes first, and splits an image's second axis."),
        (-wanted, "Take right from left, and bottom from top."),
        (wanted * (8 / 9) ** 0.5, "Use ddof=0 for the deviation."),
    ]
    expect("X", found[0], wanted, "uint8 cannot be negative: convert it to float.", mistakes)
    expect("the labels", found[1], train["labels"], "Return them as they are.")
    for name, value in known.items():
        expect(f'"{name}"', found[2].get(name, np.nan), value, "Find it before standardising.")
    found, wanted = call(function, test, known)[0], CASES["test features"]
    expect("X for test images", found, wanted, "Use the normalization that is given.")


CHECKS = {
    "get_kernel": check_get_kernel,
    "svm": check_svm,
    "classif_svm": check_classif_svm,
    "svm_crossvalidation": check_svm_crossvalidation,
    "compute_measurements_2d": check_compute_measurements_2d,
}


CALLS = {
    "svm": ["get_kernel"],
    "classif_svm": ["get_kernel"],
    "svm_crossvalidation": ["svm", "classif_svm"],
}


def verdict(name, functions, path):
    if not callable(function := functions.get(name)):
        return "missing from the file"
    if str(function.__module__).startswith("fsvm"):
        return "this is fsvm's own; write yours"
    try:
        CHECKS[name](function)
    except NotImplementedError:
        return "not written yet, or it calls a function that is not"
    except Hint as hint:
        wrong = [each for each in CALLS.get(name, ()) if verdict(each, functions, path) != "ok"]
        return f"mend {wrong[0]} first" if wrong else str(hint)
    except Exception as error:
        own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        place = f" at line {own[-1].lineno}" if own else ""
        return f"{type(error).__name__}{place}: {error}"
    return "ok"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_name("svm.py"))
    path = parser.parse_args().file
    if not path.is_file():
        sys.exit(f"error: there is no file {path}")
    sys.stdout.reconfigure(errors="replace")
    functions = runpy.run_path(str(path))
    verdicts = {name: verdict(name, functions, path) for name in CHECKS}
    for name, text in verdicts.items():
        print(f"{name}: {text}")
    passed = list(verdicts.values()).count("ok")
    print(f"{passed} of {len(CHECKS)} pass")
    sys.exit(passed < len(CHECKS))
