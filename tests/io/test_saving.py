import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from saved_models import CASES, CODES, FUNCTIONS, XS, overlap

import fsvm as f
from fsvm._base.errors import FormatError, KernelError
from fsvm._base.schema import KINDS, import_every_kind
from fsvm.sklearn import SVC

VERSION_1 = Path(__file__).parent / "version_1"
FIXTURES = sorted(Path(__file__).parent.glob("version_*/*.fsvm"))


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_predicts_exactly_the_same(name, tmp_path):
    learn, xs, targets = CASES[name]
    f.save(model := learn(xs, targets), tmp_path / "model")
    loaded = f.load(tmp_path / "model", functions=FUNCTIONS)
    for use in (f.decision, f.predict):
        np.testing.assert_array_equal(use(loaded, xs), use(model, xs), strict=True)
    assert (repr(loaded), loaded.report) == (repr(model), model.report)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_files_of_every_version_keep_opening(path):
    scores, labels = json.loads((path.parent / "outputs.json").read_text())[path.stem]
    model, xs = f.load(path, functions=FUNCTIONS), CASES[path.stem][1]
    np.testing.assert_allclose(f.decision(model, xs), scores, atol=1e-9)
    assert f.predict(model, xs).tolist() == pytest.approx(labels)


def test_the_fixtures_cover_every_kind():
    import_every_kind()
    text = b"".join(path.read_bytes() for path in FIXTURES)
    assert [kind for kind in KINDS if f'"kind": "{kind}"'.encode() not in text] == []


def test_functions_are_handed_back_by_name():
    path = VERSION_1 / "functions.fsvm"
    with pytest.raises(ValueError, match=r"\['overlap', 'squares'\]"):
        f.load(path, functions={"root": np.sqrt})
    with pytest.raises(ValueError, match="is a function wrong"):
        f.load(path, functions=FUNCTIONS | {"root": np.square})
    assert f.load(
        path, functions=FUNCTIONS | {"overlap": f.as_kernel(overlap)}
    ).classes.tolist() == [0, 1, 2]


def test_a_step_is_checked_by_what_it_makes_of_made_up_inputs(tmp_path):
    def doubled(state, inner, points):
        return 2 * inner.decision(points)

    parts = {"points": lambda _, xs: xs**2, "outputs": {"doubled": doubled}}
    step = f.Step("mine", values=lambda _, values: values + 1, **parts)
    f.save(step(f.svr(f.dot))(XS, CODES), tmp_path / "model")
    assert f.load(tmp_path / "model", functions={"mine": step})
    for wrong in (
        {"values": lambda _, values: values + 1.001},
        {"values": None},
        {"points": lambda _, xs: xs[:, ::-1] ** 2},
        {"outputs": {"doubled": lambda state, inner, points: inner.decision(points)}},
    ):
        with pytest.raises(ValueError, match="is a function wrong"):
            f.load(tmp_path / "model", functions={"mine": replace(step, **wrong)})


def test_a_preprocessor_that_refuses_made_up_rows_saves_and_one_of_version_3_is_checked(tmp_path):
    sizes = {"S": [1], "M": [2], "L": [3]}
    sized = f.preprocessor(len, lambda _, words: [sizes[word] for word in words], name="sized")
    f.save(sized(f.svc(f.dot))(list("SSLL"), [0, 0, 1, 1]), tmp_path / "model")
    assert f.load(tmp_path / "model", functions={"sized": sized}).predict(["L"]) == [1]
    wrong = f.preprocessor(len, lambda state, xs: xs, name="logged")
    with pytest.raises(ValueError, match="is a function wrong"):
        f.load(VERSION_1.with_name("version_3") / "preprocessed.fsvm", functions={"logged": wrong})


class Own:
    classes = (-1, 1)

    def decision(self, xs):
        return np.zeros(len(xs))


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (lambda: f.svc(lambda a, b: len(a & b))([{1}, {2}], [0, 1]), "use pickle"),
        (lambda: f.svc(lambda a, b: len(a) * len(b))([{0: [{1}]}, {}], [0, 1]), "use pickle"),
        (lambda: f.one_vs_all(lambda *_: Own())(XS, CODES), "use pickle"),
        (Own, "use pickle"),
        (lambda: f.svc(f.dot.on(lambda x: x) + (lambda x, y: 1))(XS, CODES), "own name="),
    ],
)
def test_the_rest_is_refused_before_writing(train, message, tmp_path):
    (path := tmp_path / "model").write_text("precious")
    with pytest.raises((TypeError, ValueError), match=message):
        f.save(train(), path)
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


def test_a_column_of_gaps_is_saved_and_rows_of_kernel_values_are_not(tmp_path):
    xs = np.column_stack([XS, np.full(24, np.nan)])
    with pytest.warns(UserWarning, match="only gaps"):
        f.save(model := f.imputed(f.svc(f.dot))(xs, CODES), tmp_path / "model")
    assert np.array_equal(f.load(tmp_path / "model").decision(xs), model.decision(xs))
    with pytest.raises(TypeError, match="rows of kernel values"):
        f.save(SVC(kernel="precomputed").fit(XS @ XS.T, CODES).model_, tmp_path / "model")


DAYS = pd.Timestamp("2022-02-01") + pd.to_timedelta(100 * CODES + np.arange(24), "D")
TIMES = {
    "bins across a change of clocks": pd.cut(DAYS.tz_localize("America/New_York"), 3),
    "bins of durations": pd.cut(DAYS[0] - DAYS, 3),
    "quarters": DAYS.to_period("Q"),
    "nanoseconds": pd.Categorical(DAYS[0] + pd.to_timedelta(CODES, "ns")),
    "short durations": pd.Categorical(pd.to_timedelta(CODES, "ns")),
    "numpy's times": pd.Series(list(CODES.astype("M8[ns]")), dtype=object),
    "numpy's durations": pd.Series(list(CODES.astype("m8[ns]")), dtype=object),
}


@pytest.mark.parametrize("name", TIMES)
def test_times_come_back_as_they_were_as_levels_and_as_labels(name, tmp_path):
    frame = pd.DataFrame({"when": TIMES[name]})
    for kernel, xs, labels in (f.overlap, frame, CODES), (f.dot, XS, frame.when):
        f.save(model := f.svc(kernel)(xs, labels), tmp_path / "model")
        loaded = f.load(tmp_path / "model")
        np.testing.assert_array_equal(loaded.decision(xs), model.decision(xs))
        assert list(map(str, loaded.classes)) == list(map(str, model.classes))


def test_a_model_that_would_not_load_is_not_written(tmp_path):
    model = f.svc(f.dot)(XS, CODES == 0)
    for damaged in replace(model, bias=np.nan), replace(model, support=model.support[1:]):
        with pytest.raises(ValueError, match="would not load again"):
            f.save(damaged, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    (path := tmp_path / "model").write_text("precious")

    def full(_):
        raise OSError("disk full")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="disk full"):
        f.save(f.svc(f.dot)(XS, CODES), path)
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


def edited(name, path, change, compression=zipfile.ZIP_STORED):
    with (
        zipfile.ZipFile(name if isinstance(name, Path) else VERSION_1 / f"{name}.fsvm") as old,
        zipfile.ZipFile(path, "w", compression) as new,
    ):
        for member in old.namelist():
            content = old.read(member)
            new.writestr(member, change(content.decode()) if member == "model.json" else content)
    return path


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "later version"),
        ('"kind": "radial_bias"', '"kind": "os.system"', "unknown kind"),
        ('{"kind": "radial_bias", "sigma": 0.8}', "null", "'kernel' of its machine cannot be None"),
        ('"dtype": "<f8"', '"dtype": "O"', "array of object"),
        (
            '"sigma": 0.8',
            '"sigma": ' + '{"kind": "list", "items": [' * 150 + "]}" * 150,
            "100 deep",
        ),
    ],
    ids=range(5),
)
def test_an_edited_file_is_refused_with_the_reason(old, new, message, tmp_path):
    with pytest.raises(FormatError, match=message):
        f.load(edited("svc", tmp_path / "model", lambda text: text.replace(old, new)))


def test_cut_compressed_and_foreign_files(tmp_path):
    path, whole = tmp_path / "model", (VERSION_1 / "svc.fsvm").read_bytes()
    with pytest.raises(FormatError, match="compressed"):
        f.load(edited("svc", path, str, zipfile.ZIP_DEFLATED))
    for content, message in (
        (whole[:10], "cut short"),
        (whole[:-9], "cut short"),
        (b"svm_type", "not a saved"),
    ):
        path.write_bytes(content)
        with pytest.raises(FormatError, match=message):
            f.load(path)


def test_fuzzed_manifests_give_a_model_that_works_or_our_error(tmp_path):
    rng, loaded = random.Random(0), 0

    def mutate(text):
        words = text.split(", ")
        at = rng.randrange(len(words))
        words[at] = rng.choice(
            [
                rng.choice(words),
                words[at].split(": ")[0] + ": " + rng.choice(["null", "-1", "[]", '"x"', "1e999"]),
            ]
        )
        return ", ".join(words)

    for _ in range(400):
        path = rng.choice(FIXTURES)
        try:
            model = f.load(edited(path, tmp_path / "model", mutate), functions=FUNCTIONS)
        except (FormatError, KernelError):
            continue
        loaded += 1
        assert repr(model) and f.predict(model, CASES[path.stem][1]).shape == (24,)
    assert 0 < loaded < 400
