import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from support import ROOT

import fsvm as f

RANDOM = np.random.default_rng(0)
XS = np.exp(RANDOM.normal(size=(45, 3))) * [1, 10, 100]
THREE = np.digitize(np.log(XS[:, 0]) + 0.3 * RANDOM.normal(size=45), [-0.5, 0.6])
PRICES = 1e5 * np.log(XS[:, 0]) + 1e6
GAPS = np.where(RANDOM.random(XS.shape) < 0.1, np.nan, XS)
FRAME = pd.DataFrame(GAPS, columns=list("abc")).assign(kind=list("xyz") * 15)
RBF = f.radial_bias(20.0)
tuned = f.tuned(rounds=2)


def middles(xs):
    return np.median(xs, axis=0)


def log_ratios(state, xs):
    return np.log(xs / state)


LOGGED = f.preprocessor(middles, log_ratios, name="logged")
WEIGHED = f.svc(RBF, class_weight={0: 3.0}, tolerance=0.3)
CASES = {
    "targets": (f.standardized(tuned(f.svr(RBF)), columns=[1], targets=True), XS, PRICES),
    "deep": (tuned(f.imputed(f.standardized(WEIGHED, columns=[0]), flags=True)), GAPS, THREE),
    "one_vs_all": (tuned(f.one_vs_all(WEIGHED)), XS, THREE),
    "separate": (tuned(f.one_vs_one(f.standardized(WEIGHED), break_ties=True)), XS, THREE),
    "low_rank": (tuned(f.low_rank(f.svc(RBF, class_weight="balanced"), rank=7, seed=3)), XS, THREE),
    "preprocessor": (LOGGED(tuned(f.svc(f.dot))), XS, THREE > 0),
    "automatic": (f.automatic(f.svr), FRAME, PRICES),
    "automatic classes": (f.automatic(f.svc), FRAME, THREE > 0),
}


@pytest.mark.parametrize("name", CASES)
def test_the_learner_gives_the_same_model_with_no_tuning(name, tmp_path):
    learn, xs, targets = CASES[name]
    model = learn(xs, targets)
    f.save(model, tmp_path / "model")
    loaded = f.load(tmp_path / "model", functions={"logged": LOGGED})
    for each in (model, loaded, pickle.loads(pickle.dumps(model))):
        assert "tuned" not in repr(each.learner)
        again = each.learner(xs, targets)
        np.testing.assert_allclose(again.decision(xs), model.decision(xs), rtol=1e-9, atol=1e-9)
        assert (again.predict(xs) == model.predict(xs)).all()


def test_it_keeps_the_rank_that_was_asked_for_and_no_option_of_one_run():
    with ThreadPoolExecutor(1) as pool:
        learn = tuned(f.low_rank(f.svc(RBF, executor=pool, time_limit=99), rank=40))
        learner = learn(XS[:20], THREE[:20]).learner
    assert (learner.task.executor, learner.task.time_limit) == (None, None)
    assert len(learner(XS, THREE).support) == 40


def test_a_model_with_no_learner_says_why(tmp_path):
    with pytest.raises(AttributeError, match="only a model that tuned or automatic made"):
        _ = f.standardized(f.svc(RBF))(XS, THREE > 0).learner
    with pytest.raises(AttributeError, match=r"tuned\(one_vs_all"):
        _ = f.one_vs_all(tuned(f.svc(RBF)))(XS, THREE).learner
    model = tuned(f.calibrated(f.svc(RBF), folds=KFold(3)))(XS, THREE)
    assert repr(model.learner).endswith(f"folds={KFold(3)})")
    f.save(model, tmp_path / "model")
    with pytest.raises(AttributeError, match="your own folds"):
        _ = f.load(tmp_path / "model").learner


@pytest.mark.parametrize("name", ["tuned", "automatic"])
def test_a_released_file_gives_its_learner(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "io")
    from saved_models import CASES as SAVED

    _, xs, targets = SAVED[name]
    model = f.load(ROOT / "tests" / "io" / "version_2" / f"{name}.fsvm")
    with pytest.warns(UserWarning, match="does not record its class_weight"):
        learner = model.learner
    np.testing.assert_allclose(learner(xs, targets).decision(xs), model.decision(xs), atol=0.01)
