import pickle
from collections import Counter, namedtuple
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import fsvm as f
from fsvm.explanation import contributions as module
from fsvm.layers.imputed import flag_name

KERNEL = f.radial_bias(2.0)


def normal(count, width, seed=0):
    return np.random.default_rng(seed).normal(size=(count, width))


def matrix(shares):
    return np.column_stack(list(shares.values()))


def assert_sums(model, xs, background, **options):
    shares = f.contributions(model, xs, background, **options)
    change = f.decision(model, xs) - f.decision(model, background).mean()
    np.testing.assert_allclose(matrix(shares).sum(axis=1), change, atol=1e-8)
    return shares


def by_definition(model, x, background):
    """The mean change at each column's step, over every order of the columns."""
    orders = list(permutations(range(len(x))))
    shares = np.zeros(len(x))
    for order in orders:
        rows = background.copy()
        for column in order:
            before = f.decision(model, rows).mean()
            rows[:, column] = x[column]
            shares[column] += f.decision(model, rows).mean() - before
    return shares / len(orders)


class Own:
    def __init__(self, decision):
        self.decision = decision


@pytest.fixture(scope="module")
def orders():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"no{i}" for i in range(80)],
            "price": np.where(np.arange(80) % 7, random.normal(size=80), np.nan),
            "count": random.integers(0, 5, 80),
            "shop": pd.Categorical(random.choice(["a", "b"], 80)),
            "when": pd.date_range("2024-01-01", periods=80).astype("datetime64[ns]"),
        }
    )
    labels = (frame["shop"] == "a") ^ (frame["count"] > 3)
    with pytest.warns(UserWarning, match="like ids"):
        return frame, f.calibrated(f.automatic(f.svc), folds=2)(frame, labels)


@pytest.mark.parametrize("width", [1, 10, 30])
def test_a_linear_model_has_its_closed_form(width):
    xs = normal(40, width)
    model = f.standardized(f.svr(f.dot))(xs * 5, xs.sum(axis=1))
    shares = f.contributions(model, xs[:3], xs[3:10], samples=1)
    expected = f.weights(model) * (xs[:3] - xs[3:10].mean(axis=0))
    np.testing.assert_allclose(matrix(shares), expected, atol=1e-10)


@pytest.mark.parametrize("learn", [f.svc(KERNEL), f.calibrated(f.low_rank(f.svc(KERNEL), rank=9))])
def test_a_gaussian_model_has_the_values_of_the_definition(learn):
    xs = normal(40, 4)
    model = learn(xs, xs[:, 0] * xs[:, 1] > 0)
    found = matrix(f.contributions(model, xs[:1], xs[5:11]))[0]
    np.testing.assert_allclose(found, by_definition(model, xs[0], xs[5:11]), atol=1e-10)


def test_samples_are_seeded_near_the_truth_and_blind_to_other_rows():
    model = Own(lambda xs: xs[:, 0] * xs[:, 1] * xs[:, 2])
    xs = normal(9, 12)
    shares = matrix(assert_sums(model, xs[:3], xs[3:]))
    np.testing.assert_allclose(
        shares[0, :3], by_definition(model, xs[0, :3], xs[3:, :3]), atol=0.03
    )
    assert not shares[:, 3:].any()
    assert (matrix(f.contributions(model, xs[2:3], xs[3:])) == shares[2]).all()
    assert (matrix(f.contributions(model, xs[2:3], xs[3:], seed=1)) != shares[2]).any()


def test_samples_are_exact_for_interactions_of_two_columns():
    model = Own(lambda xs: xs[:, 0] * xs[:, 1])
    xs = normal(5, 12)
    shares = matrix(f.contributions(model, xs[:1], xs[1:], samples=1))
    np.testing.assert_allclose(shares[0, :2], by_definition(model, xs[0, :2], xs[1:, :2]))


@pytest.mark.parametrize("width", [6, 14])
def test_few_cells_exist_at_once(monkeypatch, width):
    monkeypatch.setattr(module, "CELLS_AT_ONCE", 100)
    sizes = []
    model = Own(lambda xs: sizes.append(xs.size) or xs.sum(axis=1))
    xs = normal(30, width)
    shares = f.contributions(model, xs[:1], xs, samples=1)
    np.testing.assert_allclose(matrix(shares), xs[:1] - xs.mean(axis=0))
    assert max(sizes) <= 100


def test_only_the_columns_that_are_read_count_towards_the_ten():
    xs = normal(40, 15)
    labels = xs[:, 0] * xs[:, 1] > 0
    model = f.standardized(f.svc(KERNEL.on(f.columns(0, 1, -1))))(xs, labels)
    shares = matrix(f.contributions(model, xs[:1], xs[:6], samples=1))[0]
    narrow = xs[:, [0, 1, 14]]
    expected = by_definition(f.standardized(f.svc(KERNEL))(narrow, labels), narrow[0], narrow[:6])
    np.testing.assert_allclose(shares[[0, 1, 14]], expected, atol=1e-6)
    assert not shares[2:14].any()


def test_a_users_preprocessor_may_move_columns():
    flipped = f.preprocessor(lambda xs: {}, lambda state, xs: xs[:, ::-1], name="flipped")
    xs = normal(30, 3)
    model = flipped(f.svc(KERNEL.on(f.columns(0))))(xs, xs[:, 2] > 0)
    assert assert_sums(model, xs[:2], xs)[2].all()


def test_a_column_that_is_read_only_through_its_flag():
    rows = [{"a": np.nan if i % 2 else i, "b": i % 3} for i in range(20)]
    kernel = f.dot.on(f.columns(flag_name("a"), "b"))
    model = f.imputed(f.svc(kernel), flags=True)(rows, [i % 2 for i in range(20)])
    assert assert_sums(model, rows[:2], rows)["a"].all()


def test_a_table_in_any_form_order_and_dtype(orders):
    frame, model = orders
    shares = assert_sums(model, frame[:2], frame[5:15])
    assert list(shares) == list(frame) and not shares["id"].any()
    other = frame[5:15].drop(columns="id").iloc[:, ::-1]
    other = other.astype({"count": float, "shop": str, "when": str})
    for background in (other, other.to_dict("records"), pl.from_pandas(frame[5:15])):
        for xs in (frame[:2], frame[:2].to_dict("records"), pl.from_pandas(frame[:2])):
            found = f.contributions(model, xs, background)
            np.testing.assert_allclose([found[key] for key in frame], matrix(shares).T, atol=1e-9)
    assert pickle.loads(pickle.dumps(shares)).baselines.tolist() == shares.baselines.tolist()
    assert list(pd.DataFrame(shares)) == list(frame) and "2 rows" in str(shares)


def test_a_users_model_gets_rows_as_they_were_given(orders):
    frame, _ = orders
    model = Own(lambda rows: (rows["shop"].cat.codes * rows["when"].dt.day).to_numpy())
    assert_sums(model, frame[:3], frame[3:9])
    Row = namedtuple("Row", "a b")
    assert_sums(Own(lambda rows: [row.a * row.b for row in rows]), [Row(1, 2)], [Row(3, 5)])


def test_a_text_or_a_vector_is_one_column():
    rows = [{"text": "ab" * i, "vector": [i % 3, 1.0]} for i in range(1, 13)]
    kernel = f.spectrum(2).on(f.columns("text")) + KERNEL.on(f.columns("vector"))
    model = f.svc(kernel)(rows, [i % 2 for i in range(12)])
    assert list(assert_sums(model, rows[:2], rows)) == ["text", "vector"]


def test_images_sparse_rows_and_bags_agree_with_plain_rows():
    xs = (normal(30, 6) > 0.3) * normal(30, 6, seed=1)
    labels = xs[:, 0] + xs[:, 1] > 0
    learn = f.svc(KERNEL, tolerance=1e-9)
    expected = f.contributions(learn(xs, labels), xs[:2], xs[2:6])
    bags = [{key: value for key, value in enumerate(row) if value} for row in xs]
    forms = [xs.reshape(30, 2, 3), sparse.csr_array(xs), sparse.csr_matrix(xs), bags]
    for form in [*forms, list(map(Counter, bags)), list(map(tuple, xs))]:
        model = learn(form, labels)
        for count in (1, 2):
            shares = f.contributions(model, form[:count], form[2:6])
            for key in expected:
                np.testing.assert_allclose(shares.get(key, 0), expected[key][:count], atol=1e-6)


@pytest.mark.parametrize(
    "learn",
    [
        f.svc(KERNEL),
        f.standardized(f.calibrated(f.svc(KERNEL), folds=2)),
        f.one_vs_all(f.standardized(f.svc(KERNEL))),
        f.one_vs_one(f.calibrated(f.svc(KERNEL), folds=2)),
    ],
)
@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_classes_follow_explain(learn, classes):
    xs = normal(45, 3)
    model = learn(xs, np.array(list(classes))[xs[:, : len(classes)].argmax(axis=1)])
    for options in ({}, {"label": "a"}):
        shares = f.contributions(model, xs[:4], xs[4:7], **options)
        for row, total in enumerate(matrix(shares).sum(axis=1)):
            why = f.explain(model, xs[row], **options)
            usual = [f.explain(model, x, label=why.label, against=why.against) for x in xs[4:7]]
            assert total == pytest.approx(why.decision - np.mean([e.decision for e in usual]))
            assert shares.contrasts[row].label == why.label


def test_one_class_blames_the_unusual_column():
    xs = normal(60, 4)
    shares = assert_sums(f.one_class(KERNEL)(xs), [[0, 0, 7, 0]], xs)
    assert matrix(shares).argmin() == 2 and shares[2] < 0


def test_mistakes_are_named(orders, monkeypatch):
    frame, model = orders
    xs = normal(9, 2)
    plain = f.svc(f.dot)(xs, xs[:, 0] > 0)
    for arguments, message in [
        ((model, frame[:1], frame[:0]), "background needs at least one row"),
        ((model, frame[:1], frame.drop(columns="shop")), "background.*shop"),
        ((model, frame[:1], frame.to_numpy()), "named columns"),
        ((plain, xs, normal(3, 5)), "background.*2 features"),
        ((plain, [[0, 0], [0, np.nan]], xs), "row 1"),
        ((plain, xs, [[0, 0], [0, np.nan]]), "background.*row 1"),
        ((f.svc(f.spectrum(1))(["a", "b"], [0, 1]), ["a"], ["b"]), "no columns"),
        ((Own(lambda rows: rows[:, 0] * len(rows)), xs, xs), "do not sum"),
    ]:
        with pytest.raises(ValueError, match=message):
            f.contributions(*arguments)
    monkeypatch.setattr(module, "MOST_SHARES_OF_SPARSE_ROWS", 10)
    with pytest.raises(ValueError, match="fewer rows"):
        f.contributions(plain, sparse.csr_array(xs), xs)
