"""What a release promised. Run this file, with that release installed, to write its fixtures."""

import importlib
import inspect
import json
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from saved_models import CASES, CODES, EVERY_KERNEL, FRAME, RBF, TEXTS, WORDS, XS, overlap
from scipy import sparse

import fsvm as f
from fsvm import sklearn
from fsvm.cli.arguments import _parser

MODULES = ["fsvm", "fsvm.datasets", "fsvm.io", "fsvm.plot", "fsvm.lab", "fsvm.sklearn"]
SIGNS = np.where(CODES == 0, 1, -1)
SETS = [frozenset(word) for word in WORDS]


@f.as_kernel
def shared(a, b):
    return len(a & b)


def saved_learner(xs, labels):
    return f.svc(RBF)(xs, labels)


def saved_dot(xs, ys):
    return xs @ ys.T


def _parameters(function):
    return inspect.signature(function).parameters.values()


def signatures():
    """Each public name's parameters, as (name, kind, default), and each command's flags."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            parameters = [] if value is f.ConvergenceWarning else _parameters(value)
            found[f"{module.__name__}.{name}"] = [
                [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
                for p in parameters
            ]
    commands = next(action for action in _parser()._actions if action.dest == "command").choices
    flags = {name: sorted(command._option_string_actions) for name, command in commands.items()}
    return {"names": found, "flags": flags}


TRAININGS = CASES | {
    "sets": (f.svc(shared + 1), SETS, CODES),
    "sparse": (f.standardized(f.svc(f.polynomial(2))), sparse.csr_array(XS), CODES),
    "scaled_frame": (f.standardized(f.svr(RBF)), FRAME[["b", "a"]], XS[:, 2]),
    "own_learner": (f.one_vs_one(saved_learner), XS, CODES),
    "chosen_columns": (f.standardized(f.svc(RBF), columns=[0, 2]), XS, CODES),
    "automatic_classes": (f.automatic(f.svc), FRAME.assign(text=TEXTS), CODES),
    "small_pairs": (f.one_vs_one(f.svc(RBF, class_weight="balanced")), XS, np.arange(24) % 6),
    "low_rank_nested": (f.low_rank(f.imputed(f.one_vs_all(f.svc(RBF))), rank=9), XS, CODES),
}


def _model(learn, xs, ys):
    return lambda: learn(xs, ys), lambda model: f.decision(model, xs)


def _estimator(unfitted, xs, ys, method="predict"):
    return lambda: unfitted.fit(xs, ys), lambda fitted: getattr(fitted, method)(xs)


def _with_chances(kernel, xs):
    unfitted = sklearn.SVC(kernel=kernel, probability=True, random_state=0)
    return _estimator(unfitted, xs, CODES, "predict_proba")


def _through_a_file(write, read):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "file"))
        return read(path)


def _model_of_open_rows():
    rows, _ = _through_a_file(partial(f.io.write_libsvm, XS, CODES), f.io.read_libsvm)
    return f.svc(RBF)(rows, CODES)


def _libsvm_model():
    write = partial(f.io.write_libsvm_model, _model_of_open_rows())
    return _through_a_file(write, f.io.read_libsvm_model)


# For each model and fitted estimator: how to make it, and how to get numbers from it.
VALUES = {f"model {name}": _model(*training) for name, training in TRAININGS.items()} | {
    "model open rows": (_model_of_open_rows, lambda model: model.decision(XS)),
    "libsvm model": (_libsvm_model, lambda model: model.decision(XS)),
    "SVC rbf": _with_chances("rbf", XS),
    "SVC precomputed": _with_chances("precomputed", XS @ XS.T),
    "SVC linear": _with_chances("linear", FRAME[["a", "b"]]),
    "SVC coef": (
        lambda: sklearn.SVC(kernel="linear").fit(XS, SIGNS),
        lambda e: [*e.coef_[0], *e.decision_function(XS), *e.n_support_],
    ),
    "SVR function": _estimator(sklearn.SVR(kernel=saved_dot), XS, XS[:, 0]),
    "OneClassSVM": _estimator(sklearn.OneClassSVM(), XS, None, "decision_function"),
    "NuSVC": _estimator(sklearn.NuSVC(), XS, CODES),
    "NuSVR": _estimator(sklearn.NuSVR(), XS, CODES),
    "estimator classifier": _estimator(
        sklearn.estimator(f.calibrated(f.standardized(f.svc(RBF)))), XS, CODES
    ),
    "estimator regressor": _estimator(sklearn.estimator(f.imputed(f.svr(RBF))), XS, XS[:, 0]),
    "estimator detector": _estimator(sklearn.estimator(f.one_class(RBF)), XS, None),
}

# An estimator may hold any learner, kernel or feature.
PARTS = {f"learner {name}": learn for name, (learn, _, _) in TRAININGS.items()} | {
    "kernel all": EVERY_KERNEL,
    "kernel dot": f.dot,
    "kernel own": overlap + RBF,
    "kernel levels": f.overlap + f.hamming(2.0),
    "feature columns": f.columns(0, 2),
    "feature scaled": f.scaled([1, 2, 3]),
    "feature scaled columns": f.scaled({0: 2.0}, categories={1: 0.5}),
    "feature with_ranks": f.with_ranks({0: [0, 0.3, 1]}),
}


def write(folder):
    folder.mkdir()
    made = {name: make() for name, (make, _) in VALUES.items()}
    pickles = {name: pickle.dumps(value) for name, value in (made | PARTS).items()}
    pickles["model svc, protocol 0"] = pickle.dumps(made["model svc"], 0)
    outputs = {name: np.round(use(made[name]), 12).tolist() for name, (_, use) in VALUES.items()}
    (folder / "values.pickle").write_bytes(pickle.dumps(pickles))
    (folder / "outputs.json").write_text(json.dumps(outputs) + "\n")
    (folder / "signatures.json").write_text(json.dumps(signatures()) + "\n")


if __name__ == "__main__":
    importlib.import_module("released").write(Path(sys.argv[1]))  # so that pickles name this module
