import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import KernelPCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fsvm as f
from fsvm.layers.layered import innermost

RANDOM = np.random.default_rng(0)
XS = np.exp(RANDOM.normal(size=(45, 3))) * [1, 10, 100]
LABELS = XS[:, 0] > 1
GAPS = np.where(RANDOM.random(XS.shape) < 0.1, np.nan, XS)
FRAME = pd.DataFrame(GAPS, columns=list("abc")).assign(kind=list("xyz") * 15)
ROWS = FRAME.to_dict("records")
RBF = f.gaussian(1.0)


def middles(xs):
    return np.median(xs, axis=0)


def log_ratios(state, xs):
    return np.log(xs / state)


LOGGED = f.preprocessor(middles, log_ratios, name="logged")
MIXED = RBF.on(f.columns("a", "b")) + f.overlap.on(f.columns("kind"))
CASES = {
    "plain": (f.svc(RBF), XS),
    "linear": (f.imputed(f.standardized(f.svc(f.dot)), flags=True), GAPS),
    "sparse": (f.standardized(f.svc(RBF)), sparse.csr_array(XS)),
    "user": (LOGGED(f.standardized(f.low_rank(f.svc(RBF), rank=9))), XS),
    "records": (f.imputed(f.standardized(f.svc(MIXED))), ROWS),
    "automatic": (f.automatic(f.svc), FRAME),
}


@pytest.mark.parametrize("name", CASES)
def test_it_gives_the_decisions_and_composes_and_saves(name, tmp_path):
    learn, xs = CASES[name]
    model = learn(xs, LABELS)
    kernel = f.kernel_of(model)
    machine = innermost(model)
    sums = f.gram(kernel, xs)[:, machine.support] @ machine.coefficients
    # A wrapper may move the bias, so that is left out.
    assert np.ptp(model.decision(xs) - sums) < 1e-7

    again = f.svc(kernel + 0.1)(xs, LABELS)
    f.save(again, tmp_path / "model")
    loaded = f.load(tmp_path / "model", functions={"logged": LOGGED})
    assert np.array_equal(loaded.decision(xs), again.decision(xs))
    assert loaded.kernel == again.kernel
    assert len({kernel, f.kernel_of(model), pickle.loads(pickle.dumps(kernel))}) == 1


def test_it_takes_two_dicts_and_can_be_tuned_in_a_sum():
    model = f.automatic(f.svc)(FRAME, LABELS)
    kernel = f.kernel_of(model)
    values = [kernel(ROWS[0], row) for row in ROWS]
    assert values == pytest.approx(f.gram(kernel, FRAME)[0])
    assert len(repr(kernel)) < len(repr(model.kernel)) + 60
    learn = f.tuned(f.svc(kernel + 0.1 * f.overlap.on(f.columns("kind"))), rounds=1)
    assert f.accuracy(LABELS, learn(FRAME, LABELS).predict(ROWS)) > 0.8


def test_kernel_pca_is_that_of_scikit_learns_pipeline():
    learn = f.imputed(f.standardized(f.svc(RBF)))
    kernel = f.kernel_of(learn(GAPS, LABELS))
    ours = KernelPCA(2, kernel="precomputed").fit_transform(f.gram(kernel, GAPS))
    steps = (
        SimpleImputer(strategy="median"),
        StandardScaler(),
        KernelPCA(2, kernel="rbf", gamma=0.5),
    )
    np.testing.assert_allclose(ours, make_pipeline(*steps).fit_transform(GAPS), atol=1e-8)
    assert kernel != f.kernel_of(learn(GAPS[:30], LABELS[:30]))


def test_parts_have_one_kernel_only_if_they_agree():
    three = np.arange(45) % 3
    assert f.kernel_of(f.one_vs_all(f.calibrated(f.svc(RBF)))(XS, three)) == RBF
    with pytest.raises(ValueError, match="no one kernel"):
        f.kernel_of(f.one_vs_one(f.standardized(f.svc(RBF)))(XS, three))
    with pytest.raises(TypeError, match="expected a trained model"):
        f.kernel_of(f.svc(RBF))
