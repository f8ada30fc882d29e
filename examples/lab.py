"""The whole SVM lab: its toy problems, letters and digits, with both tables and eleven pictures."""

import argparse
import math
import sys
import zipfile
from pathlib import Path
from time import perf_counter

import numpy as np
from lab_data import LabData, from_folder, stand_ins

from fsvm import lab

try:
    import matplotlib.pyplot as plt
except ImportError:
    sys.exit("This example draws pictures, so it needs matplotlib; run: pip install matplotlib")

LINEAR = {"kernel": "linear"}
drawing = []  # (file name, function): drawn last, so that the computing is timed alone


def plane(name: str, title: str, X, y, model: dict, size: float | None = None, reach=None) -> None:
    def draw() -> None:
        lab.plot_points(X, y, size)
        plt.gca().set(
            aspect="equal", title=title, **({"xlim": reach, "ylim": reach} if reach else {})
        )
        if name.startswith("ocr"):
            plt.gca().set(xlabel="left minus right", ylabel="top minus bottom")
        lab.plot_boundary(plt.gca(), model, plot_support_vectors=size is None)

    drawing.append((name, draw))


def montages(name: str, images, labels, letters: str) -> None:
    def draw() -> None:
        plt.gcf().set_size_inches(10, 5.3)
        lab.show_classification(images, labels, letters)

    drawing.append((name, draw))


def toys(data: LabData) -> None:
    X, y = np.array([[1, 2, 1, -1, -1, -2], [1, 1, 2, -1, -2, -1]]), np.array([-1, 1, 1, 1, -1, -1])
    plane("first_svm", "six points, C = 0.1", X, y, lab.svm(X, y, 0.1, LINEAR), reach=(-3, 3))
    for name, title, (X, y), C, options in (
        ("linear_svm_hard_margin", "hard margin", data.toy, math.inf, LINEAR),
        ("linear_svm", "soft margin, C = 1", data.toy, 1, LINEAR),
        ("flower_linear", "linear kernel", data.flower, 10, LINEAR),
        ("flower_rbf", "RBF kernel, sigma = 0.1", data.flower, 10, {"kernel": "rbf", "sigma": 0.1}),
        (
            "flower_polynomial",
            "polynomial kernel, d = 15",
            data.flower,
            10,
            {"kernel": "polynomial", "d": 15},
        ),
    ):
        model = lab.svm(X, y, C, options)
        errors = np.sum(lab.classif_svm(X, model) != y)
        outcome = f"{len(model['y']):4} support vectors, b = {model['b']:8.4f}"
        print(f"{title:26}{outcome}, training errors: {errors}")
        if np.ptp(lab.classif_svm(X, model)) == 0:
            title += ": every point gets the same label"
        plane(name, title, X, y, model)


def tuned(X, y, folds: int, kernel: str, parameter: str, Cs: list, values: list) -> dict:
    """Print the cross-validated errors, and train on everything with the first best cell."""
    np.random.seed(42)
    splits, errors = lab.crossval(y.size, folds), {}
    print(f"Each cell is the error: the share of wrong labels in {folds}-fold cross-validation.")
    print(f"{'C':>6}", *(f"{f'{parameter}={value}':>10}" for value in values))
    for C in Cs:
        for value in values:
            errors[C, value] = lab.svm_crossvalidation(
                *splits, X, y, C, {"kernel": kernel, parameter: value}
            )
        print(f"{C:>6}", *(f"{errors[C, value]:10.6f}" for value in values))
    C, value = min(errors, key=errors.get)
    model = lab.svm(X, y, C, {"kernel": kernel, parameter: value})
    print(f"best: C={C}, {parameter}={value}, with {len(model['y'])} support vectors")
    return model


def letters(data: LabData) -> None:
    print(
        f"\n{' against '.join(data.letter_names)}, by two measurements, with a polynomial kernel:"
    )
    X, y, normalization = lab.compute_measurements_2d(data.letters[0])
    X_test, y_test, _ = lab.compute_measurements_2d(data.letters[1], normalization)
    model = tuned(X, y, 4, "polynomial", "d", [0.001, 0.1, 1, 10], [1, 3, 5])
    predicted, title = (
        lab.classif_svm(X_test, model),
        f"polynomial kernel, d = {model['options']['d']}",
    )
    print(f"test error: {np.mean(predicted != y_test):g}")
    plane("ocr_polynomial_kernel_trn", f"{title}, training data", X, y, model, size=4)
    plane("ocr_polynomial_kernel_tst", f"{title}, test data", X_test, y_test, model, size=12)
    montages("ocr_svm_classif", data.letters[1]["images"], predicted < 0, data.letter_names)


def digits(data: LabData) -> None:
    print("\n0 against 1, by their pixels, with an RBF kernel:")
    X_test, y_test = data.digits[1]
    model = tuned(
        *data.digits[0], 5, "rbf", "sigma", [0.01, 0.1, 1, 10], [0.1, 1, 10, 20, 100, 1000]
    )
    predicted, side = lab.classif_svm(X_test, model), math.isqrt(len(X_test))
    print(f"test error: {np.mean(predicted != y_test):g}")
    montages("mnist_tst_classif", X_test.reshape(side, side, -1), predicted > 0, "01")
    montages("mnist_support_vectors", model["sv"].reshape(side, side, -1), model["y"] > 0, "01")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="the folder of the course's files")
    parser.add_argument(
        "--out", type=Path, default=Path("out"), help="for the pictures (default: out)"
    )
    parser.add_argument(
        "--allow-pickle", action="store_true", help="open the course's pickled letters"
    )
    options = parser.parse_args()
    try:
        data = from_folder(options.data, options.allow_pickle) if options.data else stand_ins()
        options.out.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        sys.exit(f"error: {error}")
    if not options.data:
        print("No --data was given, so this runs on generated shapes and the embedded digits.\n")
    start = perf_counter()
    for part in (toys, letters, digits):
        part(data)
    print(f"\nThe computing took {perf_counter() - start:.1f} s.")
    for name, draw in drawing:
        plt.figure(layout="constrained")
        draw()
        plt.savefig(options.out / f"{name}.png", dpi=150, bbox_inches="tight")
        plt.close()
    print(f"Wrote {len(drawing)} pictures to {options.out}.")


if __name__ == "__main__":
    main()
