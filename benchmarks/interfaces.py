"""The command, the estimators and the writing of files, each beside its peer.

Each job has a small input and a large one. A speed above 1 means that fsvm is faster. The command's
times include starting Python. It needs LIBSVM's programs.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from shutil import which
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from measuring import heading, race, row, run_cases
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, make_classification

import fsvm
from fsvm.io import read_libsvm_model, write_libsvm, write_libsvm_model
from fsvm.sklearn import SVC

ROWS = (300, 6000)
FEATURES = 30
SECONDS = 0.3

Jobs = Iterator[tuple[str, Callable, Callable]]


def _compare(title: str, jobs: Callable[..., Jobs]) -> None:
    heading(title, "rows", "fsvm, ms", "peer, ms", "speed")
    speeds = []
    for rows in ROWS:
        xs, ys = make_classification(rows, FEATURES, n_informative=10, random_state=0)
        with TemporaryDirectory() as folder, chdir(folder):
            for name, ours, theirs in jobs(xs.round(4) / 2, ys):
                (our_time, _), (their_time, _) = race({1: ours, 2: theirs}, SECONDS).values()
                speeds.append(their_time / our_time)
                row(name, rows, f"{1e3 * our_time:.1f}", f"{1e3 * their_time:.1f}", speeds[-1])
    row("geometric mean", "", "", "", geometric_mean(speeds))


def _program(*words: str) -> Callable:
    return partial(subprocess.run, words, check=True, capture_output=True)


def _commands(xs, ys) -> Jobs:
    write_libsvm(xs, ys, "data")
    write_libsvm(xs[:2000], ys[:2000], "part")
    for name, arguments in {
        "train": "data model",
        "predict": "data model answers",
        "scale": "data",
        "grid": "-log2c 0,4,4 -log2g -5,-3,2 -out null part",
    }.items():
        ours = _program(sys.executable, "-m", "fsvm", name, *arguments.split())
        options = ["-gnuplot", "null", "-svmtrain", which("svm-train")] if name == "grid" else []
        yield name, ours, _program(f"svm-{name}", *options, *arguments.split())


def _estimators(xs, ys) -> Jobs:
    pair = SVC(), svm.SVC()
    yield "fit", *(partial(each.fit, xs, ys) for each in pair)
    yield "predict", *(partial(each.predict, xs) for each in pair)
    yield "predict one row", *(partial(each.predict, xs[:1]) for each in pair)
    pair = SVC(probability=True), CalibratedClassifierCV(svm.SVC(), ensemble=False)
    yield "fit with probabilities", *(partial(each.fit, xs, ys) for each in pair)
    yield "predict_proba", *(partial(each.predict_proba, xs) for each in pair)


def _files(xs, ys) -> Jobs:
    """The peers are pickle, and scikit-learn's files of as many rows as there are in fsvm's."""
    model, peer = fsvm.svc(fsvm.radial_bias(FEATURES**0.5))(xs, ys), svm.SVC().fit(xs, ys)
    pickled = Path("pickled")
    dump = partial(dump_svmlight_file, f="theirs", zero_based=False)
    yield "save", partial(fsvm.save, model, "a"), lambda: pickled.write_bytes(pickle.dumps(peer))
    yield "load", partial(fsvm.load, "a"), lambda: pickle.loads(pickled.read_bytes())
    yield "write_libsvm", partial(write_libsvm, xs, ys, "b"), partial(dump, xs, ys)
    dump_model = partial(dump, peer.support_vectors_, peer.dual_coef_[0])
    yield "write_libsvm_model", partial(write_libsvm_model, model, "c"), dump_model
    yield "read_libsvm_model", partial(read_libsvm_model, "c"), lambda: load_svmlight_file("theirs")


def command() -> None:
    _compare("command", _commands)


def estimators() -> None:
    _compare("estimator", _estimators)


def files() -> None:
    _compare("files", _files)


if __name__ == "__main__":
    run_cases(command, estimators, files)
