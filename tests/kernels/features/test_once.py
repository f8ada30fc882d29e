"""A user's feature is computed once for each row, and a batched one is given blocks."""

import gc
import pickle
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fsvm as f
from fsvm.kernels.evaluation import remembered
from fsvm.kernels.evaluation.batched import BLOCK_ROWS
from fsvm.sklearn import SVC
from fsvm.svm import sharing

XS = np.random.default_rng(0).normal(size=(60, 3))
TWO = XS[:, 0] + XS[:, 1] > 0
THREE = XS.argmax(axis=1)
RBF = f.radial_bias(1.0)


def counted(function=np.tanh, batched=False):
    """A feature, and how often it has met each point."""
    seen = Counter()

    def feature(given):
        seen.update(map(str, given if batched else [given]))
        return function(given)

    return feature, seen


def search(kernel, xs=XS, **options):
    def make(C, sigma):
        return f.svc(kernel.replace(sigma=sigma), C=C)

    return f.grid_search(make, {"C": [1, 9], "sigma": [1, 2]}, xs, THREE, folds=2, **options)


JOBS = {
    "fit": lambda k: f.svc(k)(XS, TWO),
    "classes": lambda k: f.svc(k)(XS, THREE),
    "one against all": lambda k: f.one_vs_all(f.svc(k))(XS, THREE),
    "time limit": lambda k: f.svr(k, time_limit=60)(XS, XS[:, 0]),
    "low rank": lambda k: f.low_rank(f.svc(k), rank=20)(XS, THREE),
    "calibrated": lambda k: f.calibrated(f.svc(k))(XS, THREE),
    "validated": lambda k: f.cross_validate(f.calibrated(f.svc(k), folds=2), XS, TWO, folds=2),
    "predicted": lambda k: f.cross_predict(f.low_rank(f.svc(k), rank=9), XS, TWO, folds=2),
    "tuned": lambda k: f.tune(f.svc(k), XS, TWO, rounds=2, sample=40),
    "searched": search,
    "estimator": lambda k: SVC(kernel=k, probability=True).fit(XS, TWO),
}


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("job", JOBS)
def test_each_row_is_mapped_once(job, batched):
    feature, seen = counted(batched=batched)
    JOBS[job](RBF.on(feature, batched=batched))
    assert seen == Counter(map(str, XS))


@pytest.mark.parametrize(
    ("xs", "function"),
    [
        (sparse.csr_array(XS), lambda row: row.toarray()[0]),
        (pd.DataFrame(XS, columns=list("abc")), lambda row: list(row.values())),
        ([" ".join(map(str, x)) for x in XS], lambda text: list(map(float, text.split()))),
        ([(str(x), [*x]) for x in XS], lambda pair: pair[1]),
    ],
)
def test_points_of_any_form_are_found_again(xs, function):
    feature, seen = counted(function)
    found = search(RBF.on(feature), xs)
    assert list(seen.values()) == [1] * len(XS)
    assert found.table == search(RBF).table


def test_points_that_are_equal_but_can_be_told_apart_have_their_own_images():
    xs = [("a", 1), ("a", 1.0), ("a", True), ("a", lambda: 0), ("a", lambda: 1)]
    with remembered.remembering_images():
        values = f.gram(f.dot.on(lambda x: [x[1]() if callable(x[1]) else len(str(x[1]))]), xs)
    assert values[0].tolist() == [1, 3, 4, 0, 1]


def test_a_worker_maps_each_row_once(monkeypatch):
    # So small a grid would otherwise be one job, for one worker.
    monkeypatch.setattr(sharing, "MOST_JOINED_ROWS", 0)
    feature, seen = counted()
    with ThreadPoolExecutor(2) as pool:
        search(RBF.on(feature), executor=pool)
    # There are two workers, and then the refit.
    assert set(seen.values()) == {3}


def test_a_row_is_mapped_once_for_each_value_of_the_features_parameter():
    seen = Counter()

    def waves(xs, *, rate):
        seen[rate] += len(xs)
        return np.sin(rate * xs)

    def make(C, rate):
        return f.svc(RBF.on(partial(waves, rate=rate), batched=True), C=C)

    found = f.grid_search(make, {"C": [1, 9], "rate": [9.0, 0.5]}, XS, TWO)
    assert seen == {0.5: len(XS), 9.0: len(XS)}
    assert found.best_parameters["rate"] == 0.5


def test_a_layer_that_changes_the_points_gets_their_own_images():
    def decisions(kernel):
        return f.cross_predict(f.standardized(f.svc(kernel)), XS, TWO, folds=3, using=f.decision)

    feature, seen = counted(lambda x: x)
    assert np.allclose(decisions(RBF.on(feature)), decisions(RBF))
    assert list(seen.values()) == [1] * (3 * len(XS))


def test_a_users_learner_may_change_its_feature_in_each_fold():
    state = {}

    def centred(x):
        return np.tanh(x - state["centre"])

    def in_place(xs, ys):
        state["centre"] = xs[0]
        return f.svc(RBF.on(centred))(xs, ys)

    def afresh(xs, ys):
        return f.svc(RBF.on(lambda x: np.tanh(x - xs[0])))(xs, ys)

    found, expected = (f.cross_predict(it, XS, TWO, using=f.decision) for it in (in_place, afresh))
    assert np.allclose(found, expected)


def test_no_image_outlives_the_call():
    images = []

    def feature(x):
        images.append(weakref.ref(image := np.tanh(x)))
        return image

    learn = f.calibrated(f.svc(RBF.on(feature)))
    models = [learn(XS, TWO), learn(XS, TWO)]
    gc.collect()
    assert len(images) == len(models) * len(XS)
    assert not any(image() is not None for image in images)


def test_images_that_do_not_fit_are_computed_again(monkeypatch):
    expected = search(RBF.on(np.tanh)).table
    monkeypatch.setattr(remembered, "MOST_BYTES", 1000)
    feature, seen = counted()
    assert search(RBF.on(feature)).table == expected
    assert min(seen.values()) > 1


@pytest.mark.parametrize("kernel", [RBF, f.dot])
@pytest.mark.parametrize("job", ["fit", "classes", "one against all", "low rank", "calibrated"])
def test_later_predictions_map_only_the_new_points(job, kernel):
    feature, seen = counted()
    model = JOBS[job](kernel.on(feature))
    f.predict(model, XS[:2] + 1)
    seen.clear()
    f.predict(model, XS[:5] + 2)
    assert seen == Counter(map(str, XS[:5] + 2))


def test_blocks_are_bounded_and_may_be_overwritten():
    xs = np.random.default_rng(1).normal(size=(2 * BLOCK_ROWS + 5, 2))
    buffer = np.empty((BLOCK_ROWS, 2))

    def doubled(block):
        block *= 2
        buffer[: len(block)] = block
        return buffer[: len(block)]

    kernel = f.dot.on(doubled, batched=True)
    assert np.allclose(f.gram(kernel, xs), 4 * xs @ xs.T)
    assert kernel([1, 2], [3, 4]) == 44


@pytest.mark.parametrize(
    ("xs", "kind", "function"),
    [
        (XS, np.ndarray, lambda block: block),
        (sparse.csr_array(XS), sparse.csr_array, lambda block: block),
        (pd.DataFrame(XS, columns=list("abc")), pd.DataFrame, lambda block: block[list("abc")]),
        (
            [{"a": a, "rest": rest} for a, *rest in XS],
            list,
            lambda rows: [[r["a"], *r["rest"]] for r in rows],
        ),
        ([" ".join(map(str, x)) for x in XS], list, lambda texts: np.loadtxt(texts, ndmin=2)),
    ],
)
def test_blocks_keep_the_users_form_even_after_loading(xs, kind, function, tmp_path):
    def embed(block):
        assert type(block) is kind
        return function(block)

    model = f.svc(RBF.on(embed, batched=True))(xs, THREE)
    f.save(model, tmp_path / "model.fsvm")
    loaded = f.load(tmp_path / "model.fsvm", functions={"embed": embed})
    expected = f.decision(f.svc(RBF)(XS, THREE), XS)
    assert np.allclose(f.decision(model, xs), expected, atol=1e-2)
    assert np.allclose(f.decision(loaded, xs), f.decision(model, xs))


def test_a_batched_feature_pickles_as_one():
    kernel = RBF.on(np.tanh, batched=True)
    assert pickle.loads(pickle.dumps(kernel)) == kernel != RBF.on(np.tanh)


@pytest.mark.parametrize(
    ("function", "found"),
    [(lambda xs: xs[1:], "59 rows"), (np.sum, "a float64"), (lambda xs: None, "a NoneType")],
)
def test_a_wrong_number_of_rows_is_refused_by_name(function, found):
    with pytest.raises(ValueError, match=f"batched feature embed gave {found} for 60 points"):
        f.svc(RBF.on(function, name="embed", batched=True))(XS, TWO)


def test_a_method_is_one_feature_though_its_object_cannot_be_pickled():
    class Embedding:
        rows = 0

        def embed(self, xs):
            self.rows += len(xs)
            return xs

    model = Embedding()

    def make(sigma):
        return f.svc(f.radial_bias(sigma).on(model.embed, batched=True))

    f.grid_search(make, {"sigma": [1, 2]}, XS, TWO)
    assert model.rows == len(XS)


def test_only_the_latest_features_are_kept(monkeypatch):
    monkeypatch.setattr(remembered, "MOST_FEATURES", 2)
    features = [counted() for _ in range(3)]
    with remembered.remembering_images():
        for number in (0, 1, 0, 2, 0, 1):
            f.gram(RBF.on(features[number][0]), XS)
    assert [max(seen.values()) for _, seen in features] == [1, 2, 1]


def stretched(xs, *, factor):
    return xs * [1, factor, 1]


def test_a_batched_features_parameter_tunes_and_saves(tmp_path):
    kernel = RBF.on(partial(stretched, factor=9.0), batched=True)
    model = f.tune(f.svc(kernel), XS, TWO, rounds=3).model
    f.save(model, tmp_path / "model.fsvm")
    loaded = f.load(tmp_path / "model.fsvm", functions={"stretched": stretched})
    assert loaded.kernel.parameters["factor"] == model.kernel.parameters["factor"] < 9
    assert np.allclose(f.decision(loaded, XS), f.decision(model, XS))
