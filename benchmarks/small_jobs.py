"""Jobs that are made of many small fits, as multiples of scikit-learn's speed.

python benchmarks/small_jobs.py [name of a function below ...]
"""

import warnings
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean

from measuring import heading, race, row, run_cases
from problems import DATA, curved, libsvm, semeion
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import fsvm

warnings.filterwarnings("ignore", category=FutureWarning)


def data_sets() -> dict[str, tuple]:
    """Each set's points and labels, and a γ that suits them."""
    sets = {
        "moons": datasets.make_moons(500, noise=0.3, random_state=0),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "curved": curved(1000, 8),
    }
    sets = {name: (scale(xs), labels) for name, (xs, labels) in sets.items()}
    if DATA.exists():
        sets |= {"sevens": semeion()[:2], "heart": libsvm("heart_scale")[:2]}
    return {name: (xs, ys, 1 / (xs.shape[1] * xs.var())) for name, (xs, ys) in sets.items()}


def _svc(gamma: float, C: float = 1.0) -> fsvm.Learner:
    return fsvm.svc(fsvm.radial_bias(gamma**-0.5), C=C)


def _compare(title: str, ours: Callable, theirs: Callable) -> None:
    heading(title, "fsvm, ms", "× scikit-learn")
    ratios = []
    for name, data in data_sets().items():
        runs = {"fsvm": partial(ours, *data), "peer": partial(theirs, *data)}
        (our_time, _), (their_time, _) = race(runs, 0.3).values()
        ratios.append(their_time / our_time)
        row(name, round(1000 * our_time), ratios[-1])
    row("geometric mean", "", geometric_mean(ratios))


def _grid(gamma: float) -> dict[str, list[float]]:
    return {"gamma": [gamma * 3.0**k for k in range(-2, 3)], "C": [0.1, 1, 10, 100, 1000]}


def grid_search() -> None:
    _compare(
        "a 5 × 5 grid",
        lambda xs, ys, gamma: fsvm.grid_search(_svc, _grid(gamma), xs, ys),
        lambda xs, ys, gamma: GridSearchCV(SVC(), _grid(gamma)).fit(xs, ys),
    )


def cross_validate() -> None:
    _compare(
        "five folds",
        lambda xs, ys, gamma: fsvm.cross_validate(_svc(gamma), xs, ys),
        lambda xs, ys, gamma: cross_val_score(SVC(gamma=gamma), xs, ys),
    )


def calibrated() -> None:
    _compare(
        "probabilities",
        lambda xs, ys, gamma: fsvm.calibrated(_svc(gamma))(xs, ys),
        lambda xs, ys, gamma: SVC(gamma=gamma, probability=True).fit(xs, ys),
    )


if __name__ == "__main__":
    run_cases(grid_search, cross_validate, calibrated)
