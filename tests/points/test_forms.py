"""The form that data comes in never changes a prediction."""

import pickle
from collections import Counter, namedtuple

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import blobs

import fsvm as f
from fsvm import io

NAMES = ["a", "b", "c"]
KERNELS = [
    f.dot,
    f.radial_bias(2.0).on(f.scaled([1, 0.2, 3])),
    f.laplacian(0.3) + f.cosine,
    f.polynomial(2).on(f.columns(0, 2)) + f.periodic(2.0).on(f.columns(1)),
    f.vectorized(lambda xs, ys: (xs * [1, 2, 3]) @ ys.T),
]
WRAPPERS = [lambda learn: learn, f.standardized, f.calibrated, f.one_vs_all]


def shuffled(record, rng):
    return {key: record[key] for key in rng.permutation(list(record)).tolist()}


def named_forms(frame, rng):
    """The frame in each form that has names. The first point keeps its order of columns."""
    first, *rest = frame.to_dict("records")
    row = namedtuple("Row", frame.columns)
    return {
        "frame": frame,
        "structured": frame.to_records(index=False),
        "named tuples": [row(**record) for record in (first, *rest)],
        "dicts": [first, *(shuffled(record, rng) for record in rest)],
        "series": [series for _, series in frame.iterrows()],
    }


@pytest.mark.parametrize("seed", range(20))
def test_any_form_to_train_and_any_form_to_predict(seed):
    rng = np.random.default_rng(seed)
    xs, labels = blobs(30, 2 + seed % 2, seed=seed)
    learn = WRAPPERS[seed % 4](f.svc(KERNELS[seed % 5], tolerance=1e-9))
    expected, frame = f.decision(learn(xs, labels), xs), pd.DataFrame(xs, columns=NAMES)
    plain = [xs, xs.tolist(), list(map(tuple, xs)), np.ma.array(xs), xs.astype(object)]
    wider = frame.assign(note="text", gap=np.nan)[rng.permutation([*NAMES, "note", "gap"])]
    asked = [*plain, sparse.csr_array(xs), *named_forms(wider, rng).values()]
    for form, training in named_forms(frame, rng).items():
        model = learn(training, labels)
        for points in asked:
            np.testing.assert_allclose(f.decision(model, points), expected, atol=1e-5, err_msg=form)
    for training in (
        plain if seed % 4 == 1 else [*plain, sparse.csr_array(xs)][: 6 - (seed % 5 == 4)]
    ):
        model = learn(training, labels)
        for points in [*plain, frame, sparse.coo_array(xs)]:
            np.testing.assert_allclose(f.decision(model, points), expected, atol=1e-5)


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_unread_columns_are_not_checked_stored_or_demanded(wrap, classes, tmp_path):
    rng, (xs, labels) = np.random.default_rng(0), blobs(30, classes)
    frame = pd.DataFrame(xs, columns=NAMES)
    learn = wrap(f.svc(f.radial_bias(2.0).on(f.columns("c", "a")), tolerance=1e-9))
    expected = f.decision(learn(frame, labels), frame)
    private = frame.assign(b=np.nan, name=[f"secret {at}" for at in range(30)])
    for training in named_forms(private, rng).values():
        f.save(model := learn(training, labels), tmp_path / "model")
        assert b"secret" not in (tmp_path / "model").read_bytes() + pickle.dumps(model)
        for each in (model, f.load(tmp_path / "model")):
            for points in (frame[["a", "c"]], private.to_numpy()):
                np.testing.assert_allclose(f.decision(each, points), expected, atol=1e-6)
    by_position = wrap(f.svc(f.radial_bias(2.0).on(f.columns(2, 0)), tolerance=1e-9))
    for grid in (private[NAMES].to_numpy(), private.to_numpy(), private.to_numpy().tolist()):
        model = by_position(grid, labels)
        assert b"secret" not in pickle.dumps(model)
        np.testing.assert_allclose(f.decision(model, grid), expected, atol=1e-6)


def test_records_in_differing_orders_are_refused_by_a_model_with_no_names():
    model = f.svc(f.dot)([[0, 1], [1, 0]], [0, 1])
    with pytest.raises(ValueError, match="differing orders"):
        f.predict(model, [{"a": 1, "b": 0}, {"b": 0, "a": 1}])


def test_scaled_matches_two_points_by_name():
    kernel = f.dot.on(f.scaled([1, 10]))
    assert kernel({"a": 1, "b": 2}, {"b": 3, "a": 4}) == 604


BAGS = [Counter(text.split()) for text in ("red", "red blue blue", "green blue")]


@pytest.mark.parametrize("form", [Counter, dict])
def test_bags_keep_every_key(form):
    bags = list(map(form, BAGS))
    expected = [[1, 1, 0], [1, 5, 2], [0, 2, 2]]
    assert f.gram(f.dot, bags).tolist() == [[f.dot(x, y) for y in bags] for x in bags] == expected
    assert f.gram(f.dot, bags[:1], bags[1:2]).tolist() == [[1]]
    assert f.gram(lambda x, y: type(x) is form, bags).all()


@pytest.mark.parametrize("keys", [12, 20_000])
@pytest.mark.parametrize(
    "kernel",
    [f.dot, f.radial_bias(4.0), f.cosine, f.laplacian(0.1).on(f.scaled(2)), f.chi_squared(0.1),
     f.normalized(f.histogram_intersection)],
    ids=str,
)  # fmt: skip
def test_keys_never_seen_in_training_still_count(kernel, keys, tmp_path):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.4 if keys < 99 else 0.03, (30, keys)).astype(float)
    counts[:20, -keys // 4 :] = 0
    bags = [{f"w{at}": row[at] for at in np.flatnonzero(row)} for row in counts]
    learn, labels = f.svc(kernel, tolerance=1e-9), np.arange(20) % 2
    f.save(learn(bags[:20], labels), tmp_path / "model")
    expected = f.decision(learn(counts[:20], labels), counts)
    model = f.load(tmp_path / "model")
    np.testing.assert_allclose(f.decision(model, bags), expected, atol=1e-6)
    np.testing.assert_allclose(f.decision(model, bags[-1:]), expected[-1:], atol=1e-6)


def test_a_model_owns_its_numbers():
    for points in ([{"a": 0.0}, {"a": 2.0}], [{"a": 1}, {"b": 2}], [[0.0], [2.0, 2.0]]):
        kernel = f.dot.on(np.mean) if isinstance(points[0], list) else f.dot
        same = pickle.loads(pickle.dumps(points))
        expected, model = (
            f.decision(f.svc(kernel)(same, [0, 1]), same),
            f.svc(kernel)(points, [0, 1]),
        )
        for point in points:
            point.clear()
        np.testing.assert_array_equal(f.decision(model, same), expected)


def test_points_known_by_identity_are_kept_as_they_are():
    values = {object(): 0.0, object(): 2.0}
    model = f.svc(f.dot.on(values.get))(list(values), [0, 1])
    assert f.predict(model, list(values)).tolist() == [0, 1]


def test_what_a_function_reads_is_its_own_business():
    model = f.svc(f.dot.on(np.nanmean))([[0, np.nan], [4, 4]], [0, 1])
    assert f.predict(model, [[0, 0, 1], [5, 5, 5]]).tolist() == [0, 1]
    assert f.predict(model, [[0], [5, 5, 5]]).tolist() == [0, 1]


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array, np.ma.masked_invalid])
def test_an_error_names_the_callers_row(wrap, form):
    xs, labels = blobs(9000, 3)
    learn = wrap(f.svc(f.radial_bias(2.0)))
    model = learn(form(xs[:60]), labels[:60])
    xs[[8765, 47], 1] = np.nan
    with pytest.raises(ValueError, match="row 8665"):
        f.predict(model, form(xs[100:]))
    for use in (learn, lambda *data: f.cross_validate(learn, *data)):
        with pytest.raises(ValueError, match="row 47"):
            use(form(xs[:60]), labels[:60])


def test_masked_values_are_gaps():
    xs = np.ma.array([[0.0], [1], [2]], mask=[[0], [1], [0]])
    for points in (xs, list(xs)):
        with pytest.raises(ValueError, match="gap, first in row 1"):
            f.svc(f.dot)(points, [0, 1, 1])
    with pytest.raises(ValueError, match="missing value"):
        f.svc(f.dot)(xs.data, xs[:, 0])


def test_large_labels_are_kept_apart():
    labels = [1, 2**63, 2**63 + 1]
    assert f.predict(f.svc(f.dot)([[0], [3], [6]], labels), [[0], [3], [6]]).tolist() == labels


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize(
    "kernel", [f.dot, f.radial_bias(1.0).on(f.scaled([1, 2])), f.dot.on(f.columns(0, 1))], ids=str
)
def test_sparse_rows_stay_open_ended(wrap, kernel, tmp_path):
    for name, text in {
        "train": "1 1:1 2:1\n-1 1:-1\n" * 2,
        "wide": "1 1:1 3:1\n",
        "thin": "1 1:1\n",
    }.items():
        (tmp_path / name).write_text(text)
    model = wrap(f.svc(kernel))(*io.read_libsvm(tmp_path / "train"))
    for name in ("wide", "thin"):
        assert np.isfinite(f.decision(model, io.read_libsvm(tmp_path / name)[0])).all()


def test_standardized_sparse_rows_stay_small_and_exact(tmp_path):
    wide = sparse.csr_array(([1.0, 2], ([0, 1], [0, 10**6])))
    f.save(f.standardized(f.svc(f.dot))(wide, [0, 1]), tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 10_000
    times = 1.7e9 + np.linspace(0, 600, 40)[:, None]
    for kernel in (f.dot, f.radial_bias(1.0), f.polynomial(2)):
        learn = f.standardized(f.svc(kernel, tolerance=1e-8))
        forms = times, sparse.csr_array(times)
        expected, found = (f.decision(learn(xs, np.arange(40) > 12), xs) for xs in forms)
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_columns_may_be_listed_in_an_array():
    assert f.columns(np.array([2, 0]), 1) == f.columns(2, 0, 1)


def test_a_choice_within_a_choice_of_columns_predicts_and_saves(tmp_path):
    frame = pd.DataFrame({"a": [0, 1], "b": [0, 2], "c": ["x", "y"]})
    f.save(f.svc(f.dot.on(f.columns("b")).on(f.columns("c", "b")))(frame, [0, 1]), tmp_path / "m")
    assert f.load(tmp_path / "m").decision(frame).tolist() == [-1, 1]


def test_ranks_demand_no_column_that_is_not_read():
    kernel = f.dot.on(f.columns("rank(0)", 1)).on(f.with_ranks({0: [0, 4, 9]}))
    model = f.svc(kernel)([(1, 0, "u"), (8, 1, "u")], [0, 1])
    assert model.decision([(1, 0)]) == model.decision([(1, 0, "u")])
