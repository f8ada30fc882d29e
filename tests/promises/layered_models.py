"""Models of many layers, with all that they answer.

Run this file, with a release installed, to write that release's fixtures.
"""

import importlib
import json
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from saved_models import CASES, CODES, FRAME, GAPS, LOGGED, NAMES, RBF, XS
from scipy import sparse

import fsvm as f
from fsvm import sklearn

PRICES = np.exp(XS.sum(axis=1))
NUMBERS = GAPS[["a", "b"]]
HALVES = [(np.arange(0, 24, 2), np.arange(1, 24, 2)), (np.arange(1, 24, 2), np.arange(0, 24, 2))]
LONG = np.abs(np.sin(np.arange(360.0) ** 2)).reshape(120, 3).round(3)
MIXED = pd.DataFrame(
    {
        "wild": np.append(LONG[:119, 0], 1e9),
        "size": LONG[:, 1],
        "town": pd.Categorical(np.array(["North", "south", "EAST"])[LONG.argmax(axis=1)]),
        "when": pd.date_range("2024-01-01", periods=120, freq="7h", tz="Europe/Paris"),
        "day": pd.date_range("2023-05-01", periods=120).strftime("%Y-%m-%d"),
        "note": [f"a {'fine' if x > 0.5 else 'poor'} day of {x} out of ten" for x in LONG[:, 2]],
    }
)


def calibrated_svc(kernel):
    return f.calibrated(f.svc(kernel))


def ranged_prices(kernel):
    return f.conformal(f.log_targets(f.svr(kernel)))


LAYERED = CASES | {
    "logs outside": (f.log_targets(f.conformal(f.standardized(f.svr(RBF)))), XS, PRICES),
    "ranges inside": (f.standardized(f.conformal(f.svr(f.dot)), targets=True), XS, PRICES),
    "own folds": (f.calibrated(f.svc(RBF), folds=HALVES), XS, CODES == 0),
    "own folds of ranges": (f.conformal(f.svr(RBF), folds=HALVES), XS, PRICES),
    "flags": (f.imputed(f.standardized(f.svc(f.dot)), flags=True), NUMBERS, CODES == 0),
    "chosen columns": (f.standardized(f.svc(f.dot), columns=[0, 2]), XS, CODES == 0),
    "calibrated rest": (f.calibrated(f.one_vs_all(f.svc(RBF))), XS, NAMES),
    "scaled pairs": (f.one_vs_one(f.standardized(f.svc(RBF))), XS, NAMES),
    "tuned parts": (f.one_vs_all(f.tuned(f.svc(RBF), rounds=1)), XS, CODES),
    "tuned layers": (f.tuned(f.imputed(f.calibrated(f.svc(RBF))), rounds=1), NUMBERS, CODES),
    "tuned low rank": (f.tuned(f.low_rank(f.svr(RBF), rank=8, seed=2), rounds=1), XS, PRICES),
    "own step outside": (LOGGED(f.calibrated(f.svc(RBF))), XS, CODES),
    "automatic table": (f.automatic(f.svc), MIXED, LONG[:, 1] > 0.85),
    "automatic chances": (f.automatic(calibrated_svc), NUMBERS, CODES == 0),
    "automatic ranges": (f.automatic(ranged_prices), NUMBERS, PRICES),
    "automatic skew": (f.automatic(f.svr), LONG, np.exp(5 * LONG[:, 0] ** 4)),
    "automatic novelty": (f.automatic(f.one_class), GAPS, None),
    "automatic sparse": (f.automatic(f.svc), sparse.csr_array(XS), CODES),
    "automatic images": (f.automatic(f.svc), LONG.reshape(30, 4, 3), LONG[::4, 0] > 0.6),
}

ESTIMATED = {
    "automatic": (f.automatic(f.svc), FRAME, NAMES),
    "ranges": (f.conformal(f.log_targets(f.svr(RBF))), XS, PRICES),
    "tuned": (f.tuned(f.standardized(f.svc(RBF), columns=[0]), rounds=1), XS, CODES),
    "own step": (LOGGED(f.one_vs_all(f.svc(RBF))), XS, CODES),
    "low rank": (f.imputed(f.low_rank(f.one_vs_one(f.svc(RBF)), rank=9), flags=True), XS, CODES),
    "chances": (f.calibrated(f.nu_svc(RBF, nu=0.3), folds=3, seed=1), XS, CODES),
}

QUESTIONS = {
    "decision": f.decision,
    "predict": f.predict,
    "probability": f.probability,
    "interval": lambda model, xs: f.interval(model, xs, coverage=0.8),
    "support": lambda model, xs: model.support,
    "weights": lambda model, xs: f.weights(model),
    "margin": lambda model, xs: f.margin(model),
    "kernel_of": lambda model, xs: f.gram(f.kernel_of(model), xs[:3]),
    "parameters": lambda model, xs: list(model.parameters.values()),
    "printed": lambda model, xs: str(model),
    "learner": lambda model, xs: str(model.learner),
}


def answers(model, xs):
    """The model's answer to each question that it does not refuse."""
    found = {}
    for name, ask in QUESTIONS.items():
        try:
            found[name] = np.asarray(ask(model, xs)).tolist()
        except (AttributeError, TypeError, ValueError):
            continue
    return found


def write(folder):
    folder.mkdir(parents=True)
    outputs = {}
    for name, (learn, xs, targets) in LAYERED.items():
        model = learn(xs, targets)
        f.save(model, folder / f"{name}.fsvm".replace(" ", "_"))
        (folder / f"{name}.pickle".replace(" ", "_")).write_bytes(pickle.dumps(model))
        outputs[name] = answers(model, xs)
    for name, (learn, xs, targets) in ESTIMATED.items():
        fitted = sklearn.estimator(learn).fit(xs, targets)
        (folder / f"estimator {name}.pickle".replace(" ", "_")).write_bytes(pickle.dumps(fitted))
        outputs[f"estimator {name}"] = fitted.predict(xs).tolist()
    (folder / "outputs.json").write_text(json.dumps(outputs) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # Pickles must name this module, and not `__main__`.
    importlib.import_module("layered_models").write(Path(sys.argv[1]))
