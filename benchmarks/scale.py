"""Linear problems, low rank and many classes.

python benchmarks/scale.py [name of a function below ...]
"""

import tracemalloc
import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd
from measuring import compare, heading, race, row, run_cases, with_peak_memory
from problems import DATA, curved, mnist
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file, make_classification
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import fsvm

warnings.filterwarnings("ignore", "Liblinear failed")


def _sparse(name: str) -> tuple:
    xs, labels = load_svmlight_file(DATA / "libsvm" / name)
    xs.indices, xs.indptr = xs.indices.astype(np.int32), xs.indptr.astype(np.int32)
    return xs, labels


def _even() -> tuple:
    xs, digits = mnist(60_000)
    return xs, digits % 2


def _generated() -> tuple:
    xs, labels = make_classification(200_000, 50, n_informative=25, flip_y=0.05, random_state=0)
    return xs / xs.std(axis=0), labels


def _reviews() -> tuple:
    frame = pd.read_csv(DATA / "text" / "imdb.csv.xz").query("split == 'train'")
    return TfidfVectorizer().fit_transform(frame.text), frame.label.to_numpy()


LINEAR = {
    "a9a": partial(_sparse, "a9a"),
    "w8a": partial(_sparse, "w8a"),
    "MNIST, even": _even,
    "generated": _generated,
    "IMDB, tf-idf": _reviews,
}


def _primal(w: np.ndarray, decisions: np.ndarray, labels: np.ndarray) -> float:
    return w @ w / 2 + np.maximum(1 - np.where(labels > 0, 1, -1) * decisions, 0).sum()


def linear() -> None:
    heading("C=1", "fsvm, s", "LinearSVC, hinge", "LinearSVC", "KKT gap", "their primal over ours")
    ratios = []
    for name, load in LINEAR.items():
        xs, labels = load()
        fits = {
            "fsvm": fsvm.svc(fsvm.dot),
            "hinge": LinearSVC(loss="hinge", random_state=0).fit,
            "default": LinearSVC(random_state=0).fit,
        }
        runs = {side: partial(fit, xs, labels) for side, fit in fits.items()}
        (ours, model), (hinge, peer), (default, _) = race(runs, 3).values()
        theirs = _primal(peer.coef_[0], peer.decision_function(xs), labels)
        excess = theirs / _primal(fsvm.weights(model), model.decision(xs), labels)
        times = f"{hinge / ours:.2f}×", f"{default / ours:.2f}×"
        row(name, ours, *times, model.report.kkt_gap, f"{excess:.4f}")
        ratios.append([hinge / ours, default / ours])
    row("geometric mean", "", *(f"{geometric_mean(r):.2f}×" for r in np.transpose(ratios)), "", "")


def _documents(count: int, words: int, length: int) -> tuple:
    """Tf-idf of texts whose words follow Zipf's law, with noisy labels."""
    random = np.random.default_rng(0)
    chances = 1 / np.arange(10, words + 10)
    drawn = random.choice(words, count * length, p=chances / chances.sum()).astype(np.int32)
    cells = np.repeat(np.arange(count, dtype=np.int32), length), drawn
    xs = TfidfTransformer().fit_transform(csr_array((np.ones(len(drawn)), cells), (count, words)))
    scores = xs @ (random.normal(size=words) * chances**0.25)
    scores += random.normal(0, 0.3 * scores.std(), count)
    return xs, scores > np.median(scores)


TEXTS = {
    "generated, 25,000 of 130 words": partial(_documents, 25_000, 50_000, 130),
    "generated, 40,000 of 30 words": partial(_documents, 40_000, 30_000, 30),
    "IMDB, tf-idf": _reviews,
}


def texts() -> None:
    heading("texts", "C", "fsvm, s", "LinearSVC, hinge", "KKT gap")
    ratios = []
    for name, load in TEXTS.items():
        xs, labels = load()
        for C in (1, 10):
            peer = LinearSVC(C=C, loss="hinge", max_iter=100_000, random_state=0)
            fits = {"fsvm": fsvm.svc(fsvm.dot, C=C), "hinge": peer.fit}
            runs = {side: partial(fit, xs, labels) for side, fit in fits.items()}
            (ours, model), (theirs, _) = race(runs, 2).values()
            row(name, C, ours, f"{theirs / ours:.2f}×", model.report.kkt_gap)
            ratios.append(theirs / ours)
    row("geometric mean", "", "", f"{geometric_mean(ratios):.2f}×", "")


def _accuracy(width: int, model) -> float:
    xs, truth = curved(20_000, width, 1)
    return np.mean(model.predict(xs) == truth)


def low_rank() -> None:
    xs, labels = curved(100_000, 12)
    learn = fsvm.low_rank(fsvm.svc(fsvm.radial_bias(24**0.5)), rank=400)
    features = Nystroem(gamma=1 / 24, n_components=400, random_state=0)
    runs = {
        "fsvm": lambda: learn(xs, labels),
        "Nystroem and LinearSVC": lambda: make_pipeline(features, LinearSVC()).fit(xs, labels),
        "the same, with the hinge loss": lambda: make_pipeline(
            features, LinearSVC(loss="hinge")
        ).fit(xs, labels),
    }
    compare("100,000×12, rank 400", race(runs, 4), lambda model: f"{_accuracy(12, model):.2%}")


def _timed(count: int, rank: int | None) -> tuple[float, float]:
    learn = fsvm.svc(fsvm.radial_bias(80**0.5))
    fit = partial(fsvm.low_rank(learn, rank=rank) if rank else learn, *curved(count, 20))
    seconds, model = race({"fsvm": fit}, 0.1)["fsvm"]
    return seconds, _accuracy(20, model)


def million() -> None:
    heading("20 columns", "seconds", "held-out accuracy", "peak MB")
    for count in (100_000, 1_000_000):
        (allowed, score), peak = with_peak_memory(_timed, count, 500)
        row(f"rank 500, {count:,} rows", allowed, f"{score:.2%}", round(peak))
    count = int(30_000 * (allowed / _timed(30_000, None)[0]) ** 0.5)  # its time is about quadratic
    (seconds, score), peak = with_peak_memory(_timed, count, None)
    row(f"exact, {count:,} rows", seconds, f"{score:.2%}", round(peak))


def _classes(classes: int, size: int) -> tuple:
    random, labels = np.random.default_rng(0), np.arange(classes * size) % classes
    return random.normal(size=(classes, 20))[labels] + random.normal(size=(len(labels), 20)), labels


def many_classes() -> None:
    heading("classes × rows", "fsvm, s", "LIBSVM", "one row", "2,000 rows", "MB", "agreement")
    ratios = []
    for shape in ((26, 60), (26, 80), (77, 15), (100, 50), (120, 30), (300, 10), (100, 3)):
        xs, labels = _classes(*shape)
        fits = {"fsvm": fsvm.svc(fsvm.radial_bias(40**0.5), C=10), "": SVC(gamma=0.025, C=10).fit}
        runs = {side: partial(fit, xs, labels) for side, fit in fits.items()}
        (ours, model), (theirs, peer) = race(runs, 1).values()
        tests, speeds = _classes(shape[0], 80)[0][-2000:], []
        for batch in (tests[:1], tests):
            runs = {"fsvm": partial(model.predict, batch), "": partial(peer.predict, batch)}
            (quick, found), (slow, wanted) = race(runs, 0.2).values()
            speeds.append(f"{slow / quick:.2f}×")
        tracemalloc.start()
        model.predict(np.tile(tests, (3, 1)))
        peak = round(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
        agreement = f"{np.mean(found == wanted):.2%}"
        row("{}×{}".format(*shape), ours, f"{theirs / ours:.2f}×", *speeds, peak, agreement)
        ratios.append(theirs / ours)
    row("geometric mean", "", f"{geometric_mean(ratios):.2f}×", *[""] * 4)


if __name__ == "__main__":
    run_cases(linear, texts, low_rank, million, many_classes)
