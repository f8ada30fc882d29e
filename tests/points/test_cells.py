"""A cell means the same whatever type holds it, under kernels that the caller chose."""

import warnings
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from support import blobs

import fsvm as f

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

XS, LABELS = blobs(40, features=2)
XS = (XS * [1, 1000]).round(2)
HOLES = np.where(np.arange(80).reshape(40, 2) % 14 == 0, np.nan, XS)
RBF = f.radial_bias(2.0)
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def as_dicts(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize("container", [*FRAMES, as_dicts])
@pytest.mark.parametrize("cell_type", [Decimal, str])
def test_decimals_and_digits_are_numbers(cell_type, container, tmp_path):
    cells = [[None if x != x else cell_type(f"{x:.2f}") for x in column] for column in HOLES.T]
    points = container({"a": cells[0], "b": cells[1]})
    for learn in f.imputed(f.standardized(f.svc(RBF))), f.standardized(f.imputed(f.svc(RBF))):
        np.testing.assert_allclose(
            learn(points, LABELS).decision(points), learn(HOLES, LABELS).decision(HOLES)
        )
    whole = container({"b": cells[1]})
    f.save(f.svc(RBF)(whole, LABELS), tmp_path / "model")
    expected = f.svc(RBF)(XS[:, 1], LABELS).decision(XS[:, 1])
    np.testing.assert_allclose(f.load(tmp_path / "model").decision(whole), expected)


def test_digits_stay_text_for_a_kernel_on_text():
    rows = [{"code": f"{abs(x):.2f}", "size": y} for x, y in XS]
    kernel = f.spectrum(1).on(f.columns("code")) + RBF.on(f.columns("size"))
    assert f.imputed(f.standardized(f.svc(kernel)))(rows, LABELS).keys.tolist() == ["size"]


LARGE = [2**60, 2**60 + 1, None, 2**60]


@pytest.mark.parametrize(
    "points",
    [
        pd.DataFrame({"id": pd.array(LARGE, "Int64")}),
        pd.DataFrame({"id": pd.array(LARGE, "Int64")}).astype("category"),
        pl.DataFrame({"id": LARGE}),
        pa.table({"id": LARGE}),
        [{"id": np.nan if cell is None else cell} for cell in LARGE],
    ],
)
def test_large_ids_stay_apart_beside_a_missing_value(points):
    assert f.gram(f.overlap, points)[0].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    "points",
    [
        pa.table({"x": pa.array([3, 5, 3]).dictionary_encode()}),
        pa.table({"x": pa.array([3, 5, 3]).dictionary_encode()}).to_pandas(
            types_mapper=pd.ArrowDtype
        ),
        pl.DataFrame({"x": pl.Series(["3", "5", "3"], dtype=pl.Categorical)}),
        pl.DataFrame({"x": pl.Series(["3", "5", "3"], dtype=pl.Enum(["5", "3"]))}),
    ],
)
def test_a_declared_category_holds_levels_even_if_they_are_digits(points):
    assert f.gram(f.overlap, points)[0].tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match="'x' is categorical"):
        f.gram(f.dot, points)


@pytest.mark.parametrize("inner", [pl.Array(pl.Float64, 2), pl.List(pl.Float64)])
def test_a_column_of_vectors_is_read(inner):
    frame = pl.DataFrame({"v": XS.tolist()}, schema={"v": inner})
    for kernel in f.dot, f.dot.on(f.columns("v")):
        for points in frame, frame.to_arrow():
            np.testing.assert_allclose(f.gram(kernel, points), XS @ XS.T)


@pytest.mark.parametrize("container", FRAMES)
def test_a_users_function_gets_the_frame_that_the_caller_gave(container):
    frame = container({"a": XS[:, 0], "b": ["x", None] * 20})
    seen = []
    f.preprocessor(seen.append, lambda state, xs: xs)(f.svc(f.overlap))(frame, LABELS)
    assert type(seen[0]) is type(frame) and seen[0].equals(frame)


@pytest.mark.parametrize("container", [np.array, lambda xs: pd.DataFrame(xs, columns=["a", "b"])])
def test_flags_are_scikit_learns_indicators(container, tmp_path):
    model = f.imputed(f.svc(RBF), flags=True)(container(HOLES), LABELS)
    filled = SimpleImputer(strategy="median", add_indicator=True).fit_transform(HOLES)
    f.save(model, tmp_path / "model")
    found = f.load(tmp_path / "model").decision(container(HOLES))
    np.testing.assert_allclose(found, f.svc(RBF)(filled, LABELS).decision(filled))
    assert model.support_vectors.shape[1] == 2
    assert repr(f.imputed(flags=True)(f.svc(f.dot))) == "imputed(svc(dot), flags=True)"


def test_a_kernel_that_chooses_columns_must_name_its_flags():
    frame = pd.DataFrame(HOLES, columns=["a", "b"])
    with pytest.raises(ValueError, match=r"add \['missing\(a\)'\]"):
        f.imputed(f.svc(RBF.on(f.columns("a"))), flags=True)(frame, LABELS)
    learn = f.standardized(f.imputed(f.svc(f.dot.on(f.columns("missing(a)")), C=100), flags=True))
    assert learn(frame, frame.a.isna()).predict([{"a": None}, {"a": 3}]).tolist() == [True, False]


@pytest.mark.parametrize("kernel", [RBF, RBF.on(f.columns("income", "missing(income)"))])
@pytest.mark.parametrize("extra", [{}, {"id": 1.5}])
def test_imputed_takes_an_absent_key_for_a_missing_value(kernel, extra, tmp_path):
    with_none = [{"age": x, "income": y if x > 0 else None, **extra} for x, y in XS]
    lacking = [{key: x for key, x in row.items() if x is not None} for row in with_none]
    learn = f.imputed(f.svc(kernel), flags=True)
    f.save(learn(lacking, LABELS), tmp_path / "model")
    expected = learn(with_none, LABELS).decision(with_none)
    np.testing.assert_allclose(f.load(tmp_path / "model").decision(lacking), expected)


def test_imputed_leaves_counters_as_bags():
    bags = [Counter({"a": x, "b": y} if x > 0 else {"a": x}) for x, y in XS]
    expected = f.svc(RBF)(bags, LABELS).decision(bags)
    np.testing.assert_allclose(f.imputed(f.svc(RBF))(bags, LABELS).decision(bags), expected)


@pytest.mark.parametrize("form", [pd.DataFrame, list])
@pytest.mark.parametrize("wrap", [f.imputed, lambda learn: f.standardized(f.imputed(learn))])
def test_a_column_that_was_always_missing_is_not_read(wrap, form):
    with pytest.warns(UserWarning, match="only gaps"):
        model = wrap(f.svc(RBF))(form([[x, None] for x in XS[:, 0]]), LABELS)
    assert model.decision(form([[1.0, "word"]])) == model.decision(form([[1.0, None]]))


def test_mostly_unseen_levels_get_a_warning_unless_they_are_to_be_expected():
    def rows(levels):
        return [{"town": level} for level in levels]

    model = f.svc(f.overlap, C=0.01)(rows("ab" * 20), [0, 1] * 20)
    with pytest.warns(UserWarning, match="column 'town'") as caught:
        model.predict(rows("xyza" * 2000))
    assert len({str(warning.message) for warning in caught}) == 1
    model.predict(rows("x"))
    model.predict(rows("xyzaaab"))
    f.svc(f.overlap)(rows(range(40)), LABELS).predict(rows(range(40, 80)))
    # Six support vectors are too few to show which levels are common.
    f.svc(f.overlap, C=0.01)(rows("aaaaaabc"), [0, 1] * 4, [1] * 6 + [0] * 2).predict(rows("abc"))


def test_intervals_and_numpys_strings_are_saved(tmp_path):
    frame = pd.DataFrame({"band": pd.cut(XS[:, 0], 4)})
    strings = np.where(LABELS > 0, "yes", "no").astype(np.dtypes.StringDType())
    for labels in strings, pd.cut(XS[:, 1], 2):
        model = f.svc(f.overlap)(frame, labels)
        f.save(model, tmp_path / "model")
        assert f.load(tmp_path / "model").predict(frame).tolist() == model.predict(frame).tolist()


@pytest.mark.parametrize("missing", [None, np.nan])
def test_a_missing_string_is_no_label(missing):
    labels = np.array(["a", "b", missing], np.dtypes.StringDType(na_object=missing))
    with pytest.raises(ValueError, match="missing value"):
        f.svc(f.dot)([0, 1, 2], labels)


def test_targets_are_standardised_beside_uneven_series():
    series = [XS[: 3 + n % 4, 0] + n / 9 for n in range(20)]
    targets = 1000.0 * np.arange(20)
    learn = f.svr(f.global_alignment(1.0))
    expected = learn(series, (targets - targets.mean()) / targets.std()).predict(series)
    with warnings.catch_warnings(action="error"):
        found = f.imputed(f.standardized(learn, targets=True))(series, targets).predict(series)
    np.testing.assert_allclose(found, expected * targets.std() + targets.mean())


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_values_in_memory_does_not_change_a_bit_of_the_model(seed):
    xs, labels = blobs(300, features=7, seed=seed)
    learn = f.standardized(f.svc(RBF))
    by_rows = learn(np.ascontiguousarray(xs), labels)
    by_columns = learn(np.asfortranarray(xs), labels)
    np.testing.assert_array_equal(by_rows.decision(xs), by_columns.decision(xs))
