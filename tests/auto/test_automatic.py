"""What `automatic` chooses, and what it says of that."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.model_selection import TimeSeriesSplit
from support import customers

import fsvm as f
from fsvm.auto import batch_tuned, batches, first_kernel
from fsvm.tuning import objective

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TRAIN = slice(200)
TEST = slice(200, None)


def normal(count, width, seed=0):
    return np.random.default_rng(seed).normal(size=(count, width))


XS = normal(1200, 3)
NOISE = normal(1200, 1, seed=1)[:, 0]
VALUES = np.sin(2 * XS[:, 0]) + XS[:, 1] / 2 + NOISE / 10
LABELS = VALUES > 0


@pytest.fixture
def calls(monkeypatch):
    """The rows in each batch, and the number of times that the held-out loss is found."""
    seen = {"batches": [], "held out": []}

    def spy(module, name, record):
        original = getattr(module, name)

        def recorded(*arguments, **options):
            record(*arguments)
            return original(*arguments, **options)

        monkeypatch.setattr(module, name, recorded)

    spy(batches, "_slopes", lambda space, source, rows, at: seen["batches"].append(rows))
    spy(objective, "held_out_loss", lambda *arguments: seen["held out"].append(1))
    return seen


def test_a_rare_class_is_ranked_well_and_predicted_with_few_errors():
    xs = normal(4000, 4)
    scores = xs[:, 0] + xs[:, 1]
    labels = scores + normal(4000, 1, seed=1)[:, 0] > 2.3
    model = f.automatic(f.svc)(xs[:400], labels[:400])
    assert model.learner.task.class_weight == "balanced"
    assert f.roc_auc(labels[400:], model.decision(xs[400:])) > f.roc_auc(labels, scores) - 0.03
    best_accuracy = f.accuracy(labels[400:], scores[400:] > 2.3)
    assert f.accuracy(labels[400:], model.predict(xs[400:])) > best_accuracy - 0.02
    assert model.report.converged
    np.testing.assert_allclose(
        model.learner(xs[:400], labels[:400]).decision(xs), model.decision(xs)
    )


def test_a_rare_class_that_nothing_predicts_is_not_predicted():
    labels = NOISE > 1.3
    model = f.automatic(f.svc)(XS[TRAIN], labels[TRAIN])
    assert model.predict(XS[TEST]).mean() < 0.03


def test_a_callers_class_weight_stands():
    labels = VALUES + NOISE > 1.5
    model = f.automatic(lambda k: f.svc(k, class_weight={True: 20}))(XS[TRAIN], labels[TRAIN])
    assert model.learner.task.class_weight == {True: 20}
    assert model.predict(XS[TEST]).mean() > 1.5 * labels.mean()


@pytest.mark.parametrize(
    "wrap", [lambda x: x, f.one_vs_all, f.calibrated, f.standardized, f.low_rank(rank=60)]
)
def test_many_unequal_classes(wrap, tmp_path):
    labels = np.digitize(VALUES, [-1.2, 0.6, 1.2])
    model = f.automatic(lambda k: wrap(f.svc(k)))(XS[TRAIN], labels[TRAIN])
    f.save(model, tmp_path / "model")
    assert f.accuracy(labels[TEST], f.load(tmp_path / "model").predict(XS[TEST])) > 0.83


def test_c_is_larger_for_many_classes(monkeypatch):
    def chosen_c():
        return f.automatic(f.svc)(XS[:60], np.digitize(VALUES[:60], [-0.5, 0.5])).parameters["C"]

    larger = chosen_c()
    monkeypatch.setattr(batch_tuned, "MANY_CLASSES_FACTOR", 1)
    assert larger == pytest.approx(3 * chosen_c(), rel=0.02)


def test_ten_classes_of_digits():
    pixels, digits = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(digits))
    train, test = order[:300], order[300:]
    with warnings.catch_warnings(action="ignore"):
        model = f.automatic(f.svc)(pixels[train], digits[train])
    assert f.accuracy(digits[test], model.predict(pixels[test])) > 0.94


@pytest.mark.parametrize(("task", "targets"), [(f.svc, LABELS), (f.svr, VALUES)])
def test_the_unit_of_the_weights_does_not_matter(task, targets):
    learn = f.automatic(task)
    plain = learn(XS[:100], targets[:100])
    weighted = learn(XS[:100], targets[:100], np.full(100, 1 / 300))
    assert weighted.decision(XS) == pytest.approx(plain.decision(XS), abs=0.02)


def test_rows_of_little_weight_do_not_sway_the_tuning():
    targets = np.where(np.arange(200) % 2, VALUES[TRAIN], 3 * XS[TRAIN, 2])
    weights = np.where(np.arange(200) % 2, 1, 1e-6)
    model = f.automatic(f.svr)(XS[TRAIN], targets, weights)
    assert f.r_squared(VALUES[TEST], model.predict(XS[TEST])) > 0.93


def test_one_wild_target_decides_no_scale():
    targets = np.append(VALUES[:199], 1e6)
    with pytest.warns(UserWarning, match=r"targets \[1000000.0\] are far beyond"):
        model = f.automatic(f.svr)(XS[TRAIN], targets)
        again = model.learner(XS[TRAIN], targets)
    assert f.r_squared(VALUES[TEST], model.predict(XS[TEST])) > 0.8
    np.testing.assert_allclose(again.predict(XS), model.predict(XS))


def test_skewed_targets_are_right_on_average():
    counts = np.random.default_rng(2).exponential(np.exp(XS[:, 0] / 2))
    model = f.automatic(f.svr)(XS[:400], counts[:400])
    assert model.predict(XS[:400]).mean() == pytest.approx(counts[:400].mean())
    assert model.predict(XS[400:]).mean() == pytest.approx(counts[400:].mean(), rel=0.12)


def test_a_contrast_of_correlated_columns():
    xs = normal(500, 1) + 0.02 * normal(500, 30, seed=1)
    targets = xs[:, :15].sum(axis=1) - xs[:, 15:].sum(axis=1)
    model = f.automatic(f.svr)(xs[TRAIN], targets[TRAIN])
    assert f.r_squared(targets[TEST], model.predict(xs[TEST])) > 0.9


def test_a_trend_is_followed_some_way_but_a_wild_cell_is_not():
    xs = np.random.default_rng(0).uniform(0, 10, (100, 2))
    model = f.automatic(f.svr)(xs, xs[:, 0] + NOISE[:100] / 10)
    near, wild = model.predict([[12, 5], [1e9, 5]])
    assert near == pytest.approx(12, abs=0.3)
    assert 10 < wild < 14


def test_a_task_that_changes_the_kernel_is_obeyed():
    learn = f.automatic(lambda k: f.svr(k + 0.01 * f.polynomial(2).named("mine")))
    model = pickle.loads(pickle.dumps(learn))(XS[TRAIN], (XS[:, 0] * XS[:, 1])[TRAIN])
    assert model.parameters["mine_gamma"] != 1 and "polynomial(2" in repr(model.kernel)
    # Only the polynomial goes on growing so far out.
    assert model.predict([[8, 8, 0]])[0] == pytest.approx(64, rel=0.2)
    hidden = f.automatic(lambda k: f.svr(f.vectorized(lambda xs, ys: f.gram(k, xs, ys))))
    with pytest.raises((TypeError, ValueError), match="chooses its kernel only in training"):
        hidden(XS[TRAIN], VALUES[TRAIN])


def test_an_indefinite_summand_does_not_stop_the_tuning():
    model = f.automatic(lambda k: f.svc(k + f.sigmoid(1.0)))(XS[:100], LABELS[:100])
    assert f.accuracy(LABELS[TEST], model.predict(XS[TEST])) > 0.8


def test_start_resumes_from_a_saved_models_parameters(calls, tmp_path):
    f.save(f.automatic(f.svr)(XS[:180], VALUES[:180]), tmp_path / "model")
    yesterday = f.load(tmp_path / "model")
    rounds = len(calls["batches"])
    today = f.automatic(f.svr)(XS[TRAIN], VALUES[TRAIN], start=yesterday)
    assert len(calls["batches"]) - rounds < rounds / 3
    for name in ("smooth_factor_0", "smooth_factor_2", "C"):
        assert today.parameters[name] == pytest.approx(yesterday.parameters[name], rel=0.6)
    assert f.r_squared(VALUES[TEST], today.predict(XS[TEST])) > 0.96
    with pytest.raises(TypeError, match="start= needs"):
        f.automatic(f.svr)(XS, VALUES, start=f.svr(f.dot)(XS[:9], VALUES[:9]))


def test_only_groups_and_own_folds_bring_in_the_held_out_loss(calls):
    f.automatic(f.svr)(XS[:60], VALUES[:60])
    assert not calls["held out"]
    f.automatic(f.svr, folds=TimeSeriesSplit(2))(XS[:60], VALUES[:60])
    assert calls["held out"]
    for seen in calls.values():
        seen.clear()
    groups = np.arange(150) // 3
    f.automatic(f.svr, folds=2)(XS[:150], VALUES[:150], groups=groups)
    assert calls["held out"]
    assert all(len(set(groups[rows])) == len(rows) == 50 for rows in calls["batches"])


def test_all_the_rows_count_though_a_batch_is_small(calls):
    f.automatic(f.svr, sample=50)(XS[:300], VALUES[:300])
    assert max(map(len, calls["batches"])) == 50
    assert len(np.unique(np.concatenate(calls["batches"]))) > 290


def test_with_groups_it_is_about_as_sure_as_it_is_right():
    xs, labels, groups = customers(80, seed=1)
    new, truth, _ = customers(500, seed=99)
    model = f.automatic(lambda k: f.calibrated(f.svc(k)))(xs, labels, groups=groups)
    confidence = model.probability(new).max(axis=1).mean()
    assert confidence == pytest.approx(f.accuracy(truth, model.predict(new)), abs=0.08)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_few_rows_fit(count):
    xs = np.arange(count)[:, None] ** 2
    labels = np.arange(count) >= count // 2
    assert f.automatic(f.svc)(xs, labels).report.converged
    assert f.automatic(f.svr)(xs, np.arange(count)).report.converged
    assert f.automatic(f.svr)(xs, np.full(count, 7.0)).predict([[3]]) == pytest.approx(7, abs=0.3)


def test_the_learner_refits_sparse_rows():
    xs = sparse.csr_array(XS[:60].clip(min=0))
    model = f.automatic(f.svr)(xs, VALUES[:60])
    np.testing.assert_allclose(model.learner(xs, VALUES[:60]).predict(xs), model.predict(xs))


def test_a_time_limit_and_ctrl_c_keep_what_there_is(monkeypatch, press_ctrl_c):
    with pytest.warns(UserWarning, match="nothing was tuned"):
        model = f.automatic(f.svc, time_limit=0)(XS[TRAIN], LABELS[TRAIN])
    assert f.accuracy(LABELS[TEST], model.predict(XS[TEST])) > 0.8

    def pressed(*arguments, slopes=batches._slopes):
        press_ctrl_c()
        return slopes(*arguments)

    monkeypatch.setattr(batches, "_slopes", pressed)
    with pytest.raises(f.Interrupted) as caught:
        f.automatic(f.svc)(XS[TRAIN], LABELS[TRAIN])
    assert "C" in caught.value.model.parameters


def shops(count, seed):
    random = np.random.default_rng(seed)
    area = random.uniform(50, 500, count)
    return pd.DataFrame(
        {
            "area": area,
            "rent": 1000 * area * random.normal(1, 0.05, count),
            "age": np.where(random.random(count) < 0.1, np.nan, random.uniform(0, 1, count)),
            "town": random.choice(["Ely", "Rye"], count),
        }
    )


def test_a_model_prints_as_a_table_of_its_columns(tmp_path):
    frame = shops(150, 0).drop(columns="rent").assign(id=[f"s{n}" for n in range(150)])
    targets = frame.area + 100 * (frame.town == "Ely")
    with pytest.warns(UserWarning, match="like ids"):
        model = f.automatic(f.svr)(frame, targets)
    headline, header, *lines, last = str(model).splitlines()
    assert headline == "automatic svr model, converged"
    assert header.split() == ["column", "read", "as", "counts"]
    assert [line.split()[:2] for line in lines[:2]] == [["area", "numbers"], ["town", "levels"]]
    assert "numbers, some missing" in lines[2] and lines[2].endswith(" 0%")
    assert last == "left out: ['id']"
    # Shuffling moves the first term by 150 on average, and the second by 50.
    assert model.shares[0] == pytest.approx(0.75, abs=0.07)
    f.save(model, tmp_path / "model")
    assert str(f.load(tmp_path / "model")) == str(model)
    assert str(model.learner(frame, targets)) == str(model)


def test_a_wide_table_prints_briefly():
    xs = normal(40, 60)
    lines = str(f.automatic(f.svc)(xs, xs[:, 7] > 0)).splitlines()
    assert len(lines) == 15 and lines[2].startswith("7 ") and lines[-1].startswith("48 more")


def test_one_class_finds_unusual_rows_of_each_kind(tmp_path):
    frame = shops(400, 0)
    frame.loc[0, "rent"] = 1e12
    model = f.automatic(f.one_class)(frame)
    usual = shops(1000, 1)
    typical = {"area": 300.0, "rent": 3e5, "age": 0.5, "town": "Ely"}
    changes = [{"rent": 1e12}, {"age": 4.0}, {"area": 60.0, "rent": 4.9e5}]
    unusual = [typical | change for change in changes]
    f.save(model, tmp_path / "model")
    for each in (model, f.load(tmp_path / "model"), model.learner(frame)):
        assert each.predict([typical, *unusual]).tolist() == [1, -1, -1, -1]
        assert 0.02 < np.mean(each.predict(usual) == -1) < 0.1
    with warnings.catch_warnings(action="ignore"):
        assert model.predict([typical | {"town": "Wem"}]) == [-1]
    assert str(model).startswith("automatic one_class model")
    wider = f.automatic(lambda k: f.one_class(k, nu=0.3))(frame)
    assert np.mean(wider.predict(usual) == -1) == pytest.approx(0.3, abs=0.06)


def test_many_rows_get_more_ramps_and_a_mostly_zero_column_gets_its_share():
    def ramp_count(values):
        return len(first_kernel._knots_of({"x": values}, taken=set())["x"]) - 1

    assert ramp_count(NOISE) == 8
    assert ramp_count(normal(20_000, 1)[:, 0]) == 24
    assert ramp_count(np.where(XS[:, 0] > 1.5, np.exp(NOISE), 0)) == 8
