"""The lab's bonus task: ten digits by one against all, with a montage for each predicted digit."""

import argparse
import sys
import zipfile
from pathlib import Path
from time import perf_counter

import numpy as np

import fsvm
from fsvm import datasets

try:
    import matplotlib.pyplot as plt

    from fsvm import plot
except ImportError:
    sys.exit("This example draws pictures, so it needs matplotlib; run: pip install matplotlib")

Sample = tuple[np.ndarray, np.ndarray]
LAB_IMAGES = 30_000  # the lab's file has the first so many of MNIST


def held_out(pixels: np.ndarray, digits: np.ndarray) -> tuple[Sample, Sample, float]:
    """For data with no test part and no known width: test on a sixth, and guess the width."""
    train, test = fsvm.folds(digits, 6)[0]
    sigma = 0.7 * fsvm.median_sigma(pixels[train])
    return (pixels[train], digits[train]), (pixels[test], digits[test]), sigma


def load(path: Path | None) -> tuple[Sample, Sample, float]:
    """The training sample, the test sample, and the kernel's width."""
    if path is None:
        print("No --data was given, so this runs on the embedded 8×8 digits.")
        return held_out(*datasets.digits())
    with np.load(path) as file:
        if "x_train" not in file:
            X, digits = file["X"], file["y"].ravel()
            return held_out((X if len(X) == len(digits) else X.T).reshape(len(digits), -1), digits)
        training, test = (
            (file[f"x_{part}"][:LAB_IMAGES].reshape(-1, 784) / 255, file[f"y_{part}"][:LAB_IMAGES])
            for part in ("train", "test")
        )
        return training, test, 0.02**-0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, metavar="FILE", help="mnist.npz, or the lab's file of X and y"
    )
    parser.add_argument(
        "--subsample", type=int, metavar="N", help="train on N images, in proportion"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("out"), help="for the pictures (default: out)"
    )
    options = parser.parse_args()
    try:
        (pixels, digits), (test_pixels, truth), sigma = load(options.data)
        rows = (
            slice(None) if options.subsample is None else fsvm.subsample(digits, options.subsample)
        )
        options.out.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        sys.exit(f"error: {error}")

    start = perf_counter()
    learn = fsvm.one_vs_all(fsvm.svc(fsvm.radial_bias(sigma), C=10, progress=sys.stderr.isatty()))
    model = learn(pixels[rows], digits[rows])
    predicted = fsvm.predict(model, test_pixels)
    seconds = perf_counter() - start
    print(f"Trained on {len(digits[rows])} images and tested on {len(truth)} in {seconds:.1f} s.")
    print(f"{len(model.support)} support vectors; accuracy {fsvm.accuracy(truth, predicted):.2%}.")

    for digit in model.classes:
        chosen = np.flatnonzero(predicted == digit)
        wrong = truth[chosen] != digit
        figure, ax = plt.subplots(figsize=(7, 7.3), layout="constrained")
        plot.montage(test_pixels[chosen[np.argsort(~wrong, kind="stable")]], ax=ax)
        ax.set_title(f"{len(chosen)} taken for {digit:g}: {wrong.sum()} wrong, shown first")
        figure.savefig(options.out / f"predicted_{digit:g}.png", dpi=150)
        plt.close(figure)
    print(f"Wrote {len(model.classes)} montages to {options.out}.")


if __name__ == "__main__":
    main()
