"""What a release promised. Run this file, with that release installed, to write its fixtures."""

import importlib
import inspect
import json
import pickle
import sys
import tempfile
from itertools import islice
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
PARAMETERS = f.Parameters(2.0, depth=50)
KEPT = ("model", "tuning", "explanation", "report", "search", "state", "check")  # their attributes


@f.as_kernel
def shared(a, b):
    return len(a & b)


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


def values():
    """Things to pickle, each with a function that uses it to give numbers."""
    found = {}
    more = {
        "sets": (f.svc(shared + 1), SETS, CODES),
        "sparse": (f.standardized(f.svc(f.polynomial(2))), sparse.csr_array(XS), CODES),
        "scaled_frame": (f.standardized(f.svr(RBF)), FRAME[["b", "a"]], XS[:, 2]),
        "own_learner": (f.one_vs_one(saved_learner), XS, CODES),
        "chosen_columns": (f.standardized(f.svc(RBF), columns=[0, 2]), XS, CODES),
        "automatic_classes": (f.automatic(f.svc), FRAME.assign(text=TEXTS), CODES),
        "small_pairs": (f.one_vs_one(f.svc(RBF, class_weight="balanced")), XS, np.arange(24) % 6),
        "low_rank_nested": (f.low_rank(f.imputed(f.one_vs_all(f.svc(RBF))), rank=9), XS, CODES),
    }
    for name, (learn, xs, ys) in (CASES | more).items():
        found[f"model {name}"] = learn(xs, ys), lambda model, xs=xs: f.decision(model, xs)
        found[f"learner {name}"] = learn, lambda learn, xs=xs, ys=ys: f.decision(learn(xs, ys), xs)
    for name, kernel in {"all": EVERY_KERNEL, "dot": f.dot, "own": overlap + RBF}.items():
        found[f"kernel {name}"] = kernel, lambda kernel: f.gram(kernel, XS[:5])
    found["curried kernel"] = RBF(XS[0]), lambda near: near(XS[1])
    found["family"] = f.matern, lambda family: family(2.0, XS[0], XS[1])
    found["curried metric"] = f.accuracy(CODES), lambda score: score(CODES[::-1])
    found["parameters"] = PARAMETERS, lambda given: f.smo(XS, SIGNS, RBF, given).bias
    found["classifier"] = f.classifier(RBF, f.smo(XS, SIGNS, RBF, PARAMETERS)), lambda c: c(XS[0])
    found["curried smo"] = f.smo(XS, SIGNS), lambda rest: rest(RBF, PARAMETERS).bias
    problem = f.dual_problem(XS, SIGNS, RBF, PARAMETERS)
    found["problem"] = problem, lambda p: f.identify_candidate(p, f.initial_state(p)).unwrap()[:2]
    state = list(islice(f.steps(XS, SIGNS, RBF, PARAMETERS, select=f.platt_rule()), 4))[-1]
    found["state"] = state, lambda s: list(f.steps(XS, SIGNS, RBF, PARAMETERS, start=s))[-1].beta
    found["rule"] = (
        f.simple_rule(seed=3),
        lambda rule: list(islice(f.steps(XS, SIGNS, RBF, PARAMETERS, select=rule), 3))[-1].beta,
    )
    search = f.grid_search(lambda C: f.svc(RBF, C=C), {"C": [1, 9]}, XS, CODES, folds=2)
    found["search"] = search, lambda s: [s.best_score, len(repr(s)), *s.model.decision(XS)[0]]
    found["check"] = f.check_kernel(RBF, XS), lambda check: check.smallest_eigenvalue
    for name, xs in {"rbf": XS, "precomputed": XS @ XS.T, "linear": FRAME[["a", "b"]]}.items():
        estimator = sklearn.SVC(kernel=name, probability=True, random_state=0).fit(xs, CODES)
        found[f"SVC {name}"] = estimator, lambda e, xs=xs: e.predict_proba(xs)
    estimator = sklearn.SVC(kernel="linear").fit(XS, SIGNS)
    found["SVC coef"] = estimator, lambda e: [*e.coef_[0], *e.decision_function(XS), *e.n_support_]
    estimator = sklearn.SVR(kernel=saved_dot).fit(XS, XS[:, 0])
    found["SVR function"] = estimator, lambda e: e.predict(XS)
    found["OneClassSVM"] = sklearn.OneClassSVM().fit(XS), lambda e: e.decision_function(XS)
    return found | _results() | _features() | _steps()


def _results():
    """What tuning, searching and explaining give, and estimators around our learners."""
    found = {}
    tuning = f.tune(f.standardized(f.svc(RBF)), XS, CODES, rounds=1)
    found["tuning"] = tuning, lambda t: [t.loss, t.parameters["C"], *t.model.decision(XS)[0]]
    model = f.svc(f.dot)(FRAME[["a", "b"]], CODES == 0)
    why = f.explain(model, {"a": 1.0, "b": 0.5})
    found["explanation"] = why, lambda e: [e.decision, *e.terms.values(), len(repr(e))]
    worth = f.importance(model, FRAME[["a", "b"]], CODES == 0)
    found["importance"] = worth, lambda amounts: [*amounts.values(), len(str(amounts))]
    found["report"] = model.report, lambda report: [report.converged, report.objective]
    found["interrupted"] = f.Interrupted(model), lambda error: error.model.decision(FRAME)
    scores = f.cross_validate(f.svc(RBF), XS, CODES, folds=2)
    found["scores"] = scores, list
    learners = {
        "classifier": (f.calibrated(f.standardized(f.svc(RBF))), CODES),
        "regressor": (f.imputed(f.svr(RBF)), XS[:, 0]),
        "detector": (f.one_class(RBF), None),
    }
    for name, (learn, ys) in learners.items():
        found[f"estimator {name}"] = sklearn.estimator(learn).fit(XS, ys), lambda e: e.predict(XS)
    for kind in sklearn.NuSVC, sklearn.NuSVR:
        found[kind.__name__] = kind().fit(XS, CODES), lambda e: e.predict(XS)
    return found


def _features():
    """Each feature by itself, and the points that the readers give."""
    features = {
        "columns": f.columns(0, 2),
        "scaled": f.scaled([1, 2, 3]),
        "scaled columns": f.scaled({0: 2.0}, categories={1: 0.5}),
        "with_ranks": f.with_ranks({0: [0, 0.3, 1]}),
    }
    found = {
        f"feature {name}": (feature, lambda feature: f.gram(f.dot.on(feature), XS[:4]))
        for name, feature in features.items()
    }
    found["kernel levels"] = f.overlap + f.hamming(2.0), lambda kernel: f.gram(kernel, WORDS[:4])
    with tempfile.TemporaryDirectory() as folder:
        table, rows, saved = (Path(folder, name) for name in ("t.csv", "rows", "saved"))
        FRAME.to_csv(table, index=False)
        points, _ = f.io.read_table(table, label="word")
        f.io.write_libsvm(XS, CODES, rows)
        open_rows, _ = f.io.read_libsvm(rows)
        f.io.write_libsvm_model(f.svc(RBF)(open_rows, CODES), saved)
        found["libsvm model"] = f.io.read_libsvm_model(saved), lambda model: model.decision(XS)
    found["table"] = points, lambda points: f.gram(RBF, points)
    found["open rows"] = open_rows, lambda points: f.gram(RBF, points)
    found["model open rows"] = f.svc(RBF)(open_rows, CODES), lambda model: model.decision(XS)
    return found


def _steps():
    """Problems with each kind of matrix, rules with their bookmarks, and curried functions."""
    found = {}
    many = np.sin(np.arange(1210.0))[:, None]
    signs = np.where(many[:, 0] > 0.3, 1, -1)
    for name, (xs, ys, kernel) in {"dot": (XS, SIGNS, f.dot), "large": (many, signs, RBF)}.items():
        problem = f.dual_problem(xs, ys, kernel, PARAMETERS)
        found[f"problem {name}"] = problem, lambda p: p.matrix[1][:5]
    for name, rule in {"platt": f.platt_rule(seed=1), "default": f.identify_candidate}.items():
        found[f"rule {name}"] = (
            rule,
            lambda rule: list(islice(f.steps(XS, SIGNS, RBF, PARAMETERS, select=rule), 3))[-1].beta,
        )
    found["curried combinator"] = (
        f.standardized(targets=True),
        lambda wrap: wrap(f.svr(RBF))(XS, XS[:, 0]).decision(XS).round(1),
    )
    return found


def saved_learner(xs, labels):
    return f.svc(RBF)(xs, labels)


def public_values():
    """Every public function and class, which a pickle refers to by its module and name."""
    modules = map(importlib.import_module, MODULES)
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in modules
        for name in module.__all__
    }


def attributes(value):
    """The public attributes of one of our models or results."""
    return [name for name in dir(value) if not name.startswith("_") and hasattr(value, name)]


def saved_dot(xs, ys):
    return xs @ ys.T


def write(folder):
    folder.mkdir()
    found = values()
    pickles = {name: pickle.dumps(value) for name, (value, _) in found.items()}
    pickles["model svc, protocol 0"] = pickle.dumps(found["model svc"][0], 0)
    outputs = {name: np.round(use(value), 12).tolist() for name, (value, use) in found.items()}
    names = {name: pickle.dumps(value) for name, value in public_values().items()}
    kept = {name: attributes(value) for name, (value, _) in found.items() if name.startswith(KEPT)}
    (folder / "names.pickle").write_bytes(pickle.dumps(names))
    (folder / "attributes.json").write_text(json.dumps(kept) + "\n")
    (folder / "values.pickle").write_bytes(pickle.dumps(pickles))
    (folder / "outputs.json").write_text(json.dumps(outputs) + "\n")
    (folder / "signatures.json").write_text(json.dumps(signatures()) + "\n")


if __name__ == "__main__":
    importlib.import_module("released").write(Path(sys.argv[1]))  # so that pickles name this module
